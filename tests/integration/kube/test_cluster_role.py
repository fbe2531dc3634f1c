"""The shipped ClusterRole is enough for the whole gate, holds nothing spare, and the gate only reads."""

import http.client
import itertools
from pathlib import Path

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.integration.machines.runs import task
from tests.lab import machines, manifests, masters, openshift, tools, wire
from tests.lab.addresses import LOOPBACK
from tests.lab.in_process import as_role

RULES = yaml.safe_load((tools.REPO / "docs/clusterrole.yml").read_text())["rules"]
FROM_AN_IMAGE = {"customDeploy": None, "image": {"url": "http://images.invalid/rhcos", "checksum": "1"}}
RELEASED = yaml.safe_load(Path(__file__).with_name("released_clusterrole.yml").read_text())["rules"]
USER = "system:serviceaccount:default:preflight"


def rights_in(rules):
    """One right is one verb on one resource, or on one name of it."""
    return [
        {"apiGroups": [group], "resources": [resource], "verbs": [verb], "resourceNames": [name] if name else []}
        for rule in rules
        for group, resource, verb, name in itertools.product(
            rule["apiGroups"], rule["resources"], rule["verbs"], rule.get("resourceNames", [None])
        )
    ]


RIGHTS = rights_in(RULES)


def status_of(cluster, token, uri):
    connection = http.client.HTTPSConnection(LOOPBACK, cluster.port, context=cluster.ca.client_context())
    try:
        wire.call(connection, "GET", uri, headers={"Authorization": f"Bearer {token}"})
    except wire.ApiError as error:
        return error.status
    return 200


def rights_that_are_needed(cluster, events):
    """Those without which the server refuses a request that the gate made, for a kind that it serves."""
    token, needed = cluster.token("preflight"), []
    served = {kind.plural for kind in cluster.kinds.values()}
    for right in RIGHTS:
        (resource,) = right["resources"]
        uris = {event["requestURI"] for event in events if event.get("objectRef", {}).get("resource") == resource}
        if uris and resource in served:
            cluster.grant(USER, [other for other in RIGHTS if other != right])
            if any(status_of(cluster, token, uri) == 403 for uri in uris):
                needed.append(right)
    return needed


def runs_on_4x(site, ansible):
    cluster = site.cluster
    managed = openshift.worker_user_data(cluster, openshift.root_ca())
    cluster.apply(wire.merged(managed, {"metadata": {"name": "worker-user-data-managed"}}))
    cluster.delete("Secret", "worker-user-data", "openshift-machine-api")
    kubeconfig = cluster.kubeconfig("preflight", RULES, token=True, server=cluster.public_url)
    cluster.clear_audit()
    yield ansible.preflight(site.inventory({"openshift_kubeconfig_path": kubeconfig}))
    yield ansible.preflight("", preflight_scaleup="machine", preflight_kubeconfig=kubeconfig)
    machines.install(cluster, "BareMetal", **FROM_AN_IMAGE)
    yield ansible.preflight("", preflight_machine_set=machines.SET, preflight_kubeconfig=kubeconfig)
    windows, operator = {"machine.openshift.io/os-id": "Windows"}, "windows-machine-config-operator"
    cluster.apply(
        machines.machine_set("BareMetal", labels=windows, **FROM_AN_IMAGE),
        wire.merged(machines.controllers(name=operator), {"metadata": {"namespace": f"openshift-{operator}"}}),
    )
    yield ansible.preflight("", preflight_machine_set=machines.SET, preflight_kubeconfig=kubeconfig)
    machines.as_aro(cluster, "10.77.0.40")
    yield ansible.preflight("", preflight_machine_set=machines.SET, preflight_kubeconfig=kubeconfig)
    machines.set_platform(cluster, "AWS")


def results_for_a_master(cluster):
    """In this process, which is quicker. Each release trusts other config maps, and each way boots another secret."""
    kubeconfig = cluster.config("preflight", RULES, token=True)
    settings = {"preflight_replace": "master-1", "preflight_kubeconfig": kubeconfig, "preflight_timeout": 30}
    for version, way, platform in (("4.14.1", None, "AWS"), ("4.16.1", "copy", "BareMetal"), ("4.18.3", "set", "AWS")):
        masters.install(cluster, way, platform, version)
        yield from as_role(["etcd_ca", "etcd_health", "boot_config"], Inventory({}, settings))


def runs_on_3x(site, ansible, disk):
    cluster = site.cluster
    openshift.heketi(cluster, cli_key="admin-key", gluster_nodes=["node-0"])
    openshift.heketi(cluster, "registry", "default", cli_key="admin-key", gluster_nodes=["node-1"])
    cluster.apply(manifests.csr("csr"))
    inventory = site.inventory(
        {"glusterfs_devices": [disk]},
        new_masters=["master-3"],
        new_nodes=["master-3", "node-2", "node-3"],
        glusterfs=["node-0", "node-2"],
        glusterfs_registry=["node-1", "node-3"],
    )
    for host, group in {"master-3": "master", "node-2": "compute", "node-3": "infra"}.items():
        inventory = inventory.replace(f"\n{host} ", f"\n{host} openshift_node_group_name=node-config-{group} ")
    kubeconfig = cluster.kubeconfig("preflight", RULES, token=True)
    cluster.clear_audit()
    # These two versions read different DeploymentConfigs.
    for version, only in (("3.11.200", []), ("3.11.100", ["heketi_secret"])):
        settings = {"preflight_openshift_ansible_version": version, "preflight_only": only}
        yield ansible.preflight(inventory, preflight_kubeconfig=kubeconfig, **settings)


@pytest.mark.root
def test_the_role_is_enough_and_no_more_and_nothing_is_written(request, kube3, kube4, hosts, ansible, blank_disk):
    runs = list(runs_on_4x(request.getfixturevalue("site4"), ansible))
    of_masters = list(results_for_a_master(kube4))
    hosts.reset()
    runs += runs_on_3x(request.getfixturevalue("site3"), ansible, blank_disk)
    events = {cluster: cluster.audit() for cluster in (kube3, kube4)}

    assert [(run.rc, run.blocking_codes) for run in runs] == [(0, [])] * 7
    assert [code for run in runs for code in run.codes if "forbidden" in code] == []
    assert [told for told in of_masters if told.blocks] == []
    for event in itertools.chain(*events.values()):
        # The new hosts also send a HEAD, without credentials, to see that the API's port answers.
        assert event["verb"] in (("get", "list") if "objectRef" in event else ("get", "head"))
        assert "subresource" not in event.get("objectRef", {})
    needed = [right for cluster in events for right in rights_that_are_needed(cluster, events[cluster])]
    assert [right for right in RIGHTS if right not in needed] == []


def test_secrets_and_config_maps_are_granted_by_name_only():
    sensitive = [right for right in RIGHTS if right["resources"][0] in ("secrets", "configmaps")]

    assert sensitive
    assert all(right["resourceNames"] and right["verbs"] == ["get"] for right in sensitive)


@pytest.mark.root
def test_the_first_released_role_still_lets_a_healthy_cluster_through(site4, ansible):
    machines.install(site4.cluster, "BareMetal", **FROM_AN_IMAGE)
    kubeconfig = site4.cluster.kubeconfig("preflight", RELEASED, token=True, server=site4.cluster.public_url)

    workers = ansible.preflight(site4.inventory({"openshift_kubeconfig_path": kubeconfig}))
    rhcos = ansible.preflight("", preflight_scaleup="machine", preflight_kubeconfig=kubeconfig)

    assert (workers.blocking_codes, rhcos.blocking_codes) == ([], [])


def test_the_second_released_role_still_lets_a_healthy_machine_set_through(kube4, ansible):
    machines.install(kube4, "BareMetal", **FROM_AN_IMAGE)
    rules = yaml.safe_load(Path(__file__).with_name("released_clusterrole_2.yml").read_text())["rules"]
    kubeconfig = kube4.kubeconfig("preflight", rules, token=True)

    run = ansible.preflight("", preflight_machine_set=machines.SET, preflight_kubeconfig=kubeconfig)

    assert (run.rc, run.blocking_codes) == (0, [])


def test_only_the_optional_role_reads_the_signers_and_an_older_role_reads_no_members(kube4):
    optional = yaml.safe_load((tools.REPO / "docs/clusterrole-optional.yml").read_text())["rules"]
    masters.install(kube4, None)

    assert set(task("etcd_ca", kube4, RULES).verdicts) == {"skip not_tested"}
    assert task("etcd_ca", kube4, [*RULES, *optional]).verdicts == ["pass ok"]
    assert task("etcd_health", kube4, RELEASED).verdicts == ["error api_forbidden"]
