"""What upstream's group evaluation and sanity checks refuse, and in which versions."""

import re

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import bad_input
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab.in_process import as_role, as_task

CLUSTER = {"masters": ["m1", "m2"], "etcd": ["m1", "m2"], "nodes": ["m1", "m2", "n1"], "new_nodes": ["n2"]}
ETCD_RUN = {"new_nodes": [], "new_etcd": ["e1"]}
HEALTHY = {
    "openshift_deployment_type": "origin",
    "openshift_node_group_name": "node-config-compute",
    "openshift_master_cluster_hostname": "api",
}
ENTERPRISE = {"openshift_deployment_type": "openshift-enterprise", "oreg_auth_password": "s3cret"}


def inventory(variables=None, version="3.11", by_host=None, kind=Inventory, **groups):
    release = ".".join(version.split(".")[:2])
    settings = {**HEALTHY, "openshift_release": release, "preflight_openshift_ansible_version": version}
    settings = {name: value for name, value in {**settings, **(variables or {})}.items() if value is not None}
    groups = {**CLUSTER, **groups}
    return kind({**groups, "all": [host for hosts in groups.values() for host in hosts]}, settings, by_host)


def told(*arguments, **options):
    return as_role(["inventory"], inventory(*arguments, **options))[0]


# The code, the fault, its look-alike, and the last version that lets the fault by.
VARIABLES = [
    ("variable_refused", {"openshift_deployment_type": "enterprise"}, ENTERPRISE, "3.7"),
    ("variable_refused", {"openshift_release": "3.11.1.2"}, {"openshift_release": "v3.11"}, "3.10.27"),
    ("variable_refused", {**ENTERPRISE, "openshift_image_tag": "3.11"}, {"openshift_image_tag": "3.11"}, "3.7"),
    ("variable_refused", {"openshift_image_tag": "v3.7.1"}, {"openshift_image_tag": "v3.11.1"}, "3.9"),
    ("variable_refused", {"openshift_pkg_version": "3.11.1"}, {"openshift_pkg_version": "-3.11.1"}, "3.9.33"),
    (
        "variable_refused",
        {"openshift_use_calico": "true"},
        {"openshift_use_calico": "true", "openshift_use_openshift_sdn": "false"},
        "3.7",
    ),
    ("variable_refused", {"openshift_public_hostname": "a" * 64}, {"openshift_public_hostname": "a" * 63}, "3.7"),
    (
        "variable_refused",
        {"openshift_metrics_storage_kind": "nfs"},
        {"openshift_metrics_storage_kind": "nfs", "openshift_enable_unsupported_configurations": True},
        "3.9.20",
    ),
    ("variable_refused", {"openshift_schedulable": "false"}, {"openshift_schedulable": "true"}, "3.9.29"),
    ("variable_removed", {"openshift_hostname": "m"}, {"openshift_public_hostname": "m"}, "3.11.22"),
    ("variable_removed", {"openshift_node_labels": {}}, {}, "3.10"),
    ("variable_unset", {"openshift_node_group_name": None}, {}, "3.9"),
    ("variable_unset", {"openshift_master_cluster_hostname": None}, {}, "3.11.154"),
    (
        "variable_unset",
        {"openshift_cloudprovider_kind": "aws"},
        {"openshift_cloudprovider_kind": "aws", "openshift_clusterid": "prod"},
        "3.6",
    ),
    (
        "unknown_node_group",
        {"openshift_node_group_name": "gpu"},
        {"openshift_node_group_name": "gpu", "openshift_node_groups": [{"name": "gpu", "labels": []}]},
        "3.9",
    ),
]


@pytest.mark.parametrize(("code", "fault", "look_alike", "older"), VARIABLES)
def test_a_variable_blocks_from_the_version_that_refuses_it(code, fault, look_alike, older):
    assert set(told(fault).verdicts) == {f"fail {code}"}
    assert told(look_alike).verdicts == ["pass ok"]
    assert told(fault, older).verdicts == ["pass ok"]


def test_a_backport_counts_within_its_release():
    removed = {"openshift_hostname": "m"}

    assert [told(removed, version).blocks for version in ("3.10.53", "3.10.54", "3.11.23")] == [False, True, True]


def test_the_masters_variables_count_and_an_existing_nodes_do_not():
    def on(host):
        return told(by_host={host: {"openshift_hostname": host}})

    assert on("m2").said == [("variable_removed", "fail", "m2")]
    assert on("n1").verdicts == ["pass ok"]


def test_one_new_master_needs_no_cluster_hostname_as_upstream_counts():
    assert not told({"openshift_master_cluster_hostname": None}, new_masters=["n2"]).blocks


def test_a_misspelt_node_group_gets_the_nearest():
    assert told({"openshift_node_group_name": "node-config-computer"}).remedy == "Did you mean node-config-compute?"


def test_what_the_scaleup_may_get_with_e_only_warns():
    assert set(told(dict.fromkeys(HEALTHY)).verdicts) == {"warn variable_unset"}
    assert set(told({**ENTERPRISE, "oreg_auth_password": None}).verdicts) == {"warn variable_unset"}
    assert told({**ENTERPRISE, "oreg_auth_password": None, "oreg_url": "mirror/${component}"}).codes == ["ok"]


def test_a_closed_vault_blocks_nothing_and_is_said_where_the_value_matters():
    class Vaulted(Inventory):
        def _variable(self, host, name):
            if name in ("oreg_auth_password", "openshift_image_tag") and self.defines(host, name):
                raise bad_input(f"The variable {name} is vaulted.", "Give the vault's password.")
            return super()._variable(host, name)

    assert told(ENTERPRISE, kind=Vaulted).verdicts == ["pass ok"]
    assert set(told({"openshift_image_tag": "?"}, kind=Vaulted).verdicts) == {"pass ok", "skip not_tested"}


def test_a_task_takes_the_playbooks_version():
    site = inventory({"openshift_hostname": "m"})

    assert as_task("inventory", {}, site).blocks
    assert not as_task("inventory", {"openshift_ansible_version": "3.11.22"}, site).blocks


def test_only_one_nfs_host():
    assert told(nfs=["a", "b"]).verdicts == ["fail several_nfs_hosts"]
    assert told(nfs=["a"]).verdicts == told(version="3.6", nfs=["a", "b"]).verdicts == ["pass ok"]


def test_embedded_etcd_is_refused_by_3_7_and_3_9():
    allowed = {"openshift_master_unsupported_embedded_etcd": True}

    assert [told(None, v, etcd=[]).blocks for v in ("3.6", "3.7", "3.9", "3.10")] == [False, True, True, False]
    assert [told(allowed, v, etcd=[]).codes for v in ("3.7", "3.9")] == [["ok"], ["embedded_etcd"]]


def test_an_etcd_run_needs_new_nodes_empty_and_the_node_run_can_go_first():
    both = told(new_etcd=["e1"])

    assert both.verdicts == ["fail etcd_run_not_alone", "warn two_runs"]
    assert "preflight_scaleup=node" in both.remedy
    assert told({"preflight_scaleup": "node"}, new_etcd=["e1"]).verdicts == told(**ETCD_RUN).verdicts == ["pass ok"]
    assert told(version="3.7", new_etcd=["e1"]).verdicts == ["warn two_runs"]


def test_a_host_that_is_new_twice_keeps_its_own_code():
    assert told(new_etcd=["n2"]).codes == ["new_node_in_new_etcd", "two_runs"]


@pytest.mark.parametrize(
    ("groups", "host"),
    [({"new_etcd": ["n1"]}, "n1"), ({"etcd": ["m1", "n1"]}, "n1"), ({"nodes": ["m1", "n1"]}, "m2")],
)
def test_an_etcd_run_needs_each_host_to_be_master_and_node_or_neither(groups, host):
    assert told(**{**ETCD_RUN, **groups}).said == [("etcd_run_skips_host", "fail", host)]


def test_a_master_that_is_a_node_may_join_etcd():
    assert told(new_nodes=[], etcd=["m1"], new_etcd=["m2"]).verdicts == ["pass ok"]


def test_a_new_host_that_misses_the_variables_of_osev3_blocks_for_that_one_cause():
    unset = dict.fromkeys(HEALTHY)

    left_out = told(unset, by_host={"m1": HEALTHY, "m2": HEALTHY}, OSEv3=["m1", "m2", "n1"])

    assert left_out.said == [("variable_unset", "fail", "n2"), ("not_in_osev3", "warn", "n2")]
    assert {finding.remedy for finding in left_out.findings} == {"List its group under [OSEv3:children]."}
    assert told(OSEv3=["m1", "m2", "n1"]).verdicts == ["warn not_in_osev3"]


def test_an_etcd_run_beside_a_stand_alone_member_needs_the_version_in_the_inventory():
    run = {**ETCD_RUN, "etcd": ["e0"]}

    blocked = told(**run)
    settings = dict(re.findall(r"(\w+)=(\S*\d)", blocked.remedy))

    assert (blocked.verdicts, len(settings)) == (["fail variable_unset"], 2)
    assert (
        told(settings, **run).verdicts == told(None, "3.9", **run).verdicts == told(etcd=["e0"]).verdicts == ["pass ok"]
    )
