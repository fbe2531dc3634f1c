"""What the other checks make of a 4.x master that is added, replaced or dead."""

import random

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.request import scaleup_of
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.model import blocking_codes
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.terminal import summary
from tests.lab import machines, masters
from tests.lab.addresses import AWS_REGION
from tests.lab.in_process import as_role
from tests.lab.machines import NAMESPACE
from tests.lab.masters import member, members
from tests.unit import test_independence, test_odd_objects
from tests.unit.checks.master_runs import OF_THE_CLUSTER, blocking, check, gate, healthy, in_order
from tests.unit.checks.runs import faults, problems, role, task


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"replace": "master-1"}, "control_plane"),
        ({"machine_pool": "master"}, "control_plane"),
        ({"machine_pool": "master", "scaleup": "machine"}, "control_plane"),
        ({"machine_pool": "master", "scaleup": "worker"}, "worker"),
        ({"machine_pool": "infra", "scaleup": "machine"}, "machine"),
        ({"replace": ""}, "none"),
    ],
)
def test_the_settings_that_imply_a_control_plane_scale_up(settings, kind):
    assert scaleup_of(Inventory({}, {f"preflight_{name}": value for name, value in settings.items()})).name == kind


def test_a_replaced_master_contradicts_another_kind_of_scale_up():
    with pytest.raises(Stop, match="preflight_scaleup is master"):
        scaleup_of(Inventory({}, {"preflight_replace": "master-1", "preflight_scaleup": "master"}))


def test_a_3x_master_scale_up_on_4x_points_to_control_plane():
    assert "preflight_scaleup=control_plane" in task("cluster_health", healthy(), scaleup="master").remedy


@pytest.mark.parametrize("way", ["set", "copy"])
def test_a_healthy_replacement_draws_nothing(way):
    assert gate(healthy(way), replace="master-1") == []


def test_what_the_dead_master_explains_only_warns():
    cluster = healthy()
    masters.lose(cluster, "master-1")

    assert gate(cluster, replace="master-1") == [
        "warn cluster_health.operator_degraded",
        "warn control_plane.node_not_ready",
        "warn etcd_health.member_unhealthy",
    ]


def test_a_member_that_a_person_must_remove_is_the_only_block_and_is_printed_once():
    cluster = healthy(None)
    masters.lose(cluster, "master-1")

    report = test_independence.gate(cluster, OF_THE_CLUSTER, replace="master-1")

    assert blocking_codes(report) == ["etcd_health.member_unhealthy"]
    assert summary(report).count(f"member remove {member('master-1').id} &&\n") == 1


@pytest.mark.parametrize("replace", [None, "master-1"])
def test_an_addition_passes_at_each_step_after_the_member_is_removed(replace):
    cluster = healthy(None)
    masters.lose(cluster, "master-1")
    masters.report(cluster, members("master-0", "master-2"))
    with_its_node = blocking(cluster, replace=replace)
    masters.forget_node(cluster, "master-1")

    assert (with_its_node, blocking(cluster, replace=replace)) == ([], [])


@pytest.mark.parametrize(
    "line",
    [
        "StaticPodsDegraded: pod/kube-apiserver-master-2 container is waiting: CrashLoopBackOff",
        "StaticPodsDegraded: pod/kube-apiserver-master-10 container is waiting: CrashLoopBackOff",
        "ConfigObservationDegraded: the proxy is invalid",
        'NodeControllerDegraded: node "master-2" not ready',
    ],
)
def test_a_complaint_that_the_replaced_master_does_not_explain_still_blocks(line):
    cluster = healthy()
    masters.lose(cluster, "master-1")
    masters.degrade(
        cluster, "kube-apiserver", "A_B::C_D", "GuardControllerDegraded: Missing operand on node master-1", line
    )

    assert blocking(cluster, replace="master-1") == ["fail cluster_health.operator_degraded"]


def test_a_pod_that_fails_blocks_on_any_master_but_the_replaced_one():
    cluster = healthy()
    masters.start_pods(cluster, "master-1", is_etcd_ready=False)

    assert blocking(cluster, replace="master-1") == []
    assert blocking(cluster, replace="master-2") == [
        "fail control_plane.pod_not_ready",
        "fail etcd_health.quorum_at_risk",
    ]


def test_with_a_second_dead_master_each_check_blocks_and_none_advises_a_removal():
    cluster = healthy()
    masters.lose(cluster, "master-1", "master-2")

    results = role(["control_plane", "cluster_health", "etcd_health"], cluster, replace="master-1")

    assert all(told.blocks and "oc delete" not in told.text for told in results)
    assert "disaster recovery" in results[0].remedy


@pytest.mark.parametrize(
    ("way", "forbidden", "steps"),
    [
        (None, "", [f"member remove {member('master-1').id}", "oc delete node master-1"]),
        ("set", "", ["oc delete machines.machine.openshift.io -n openshift-machine-api lab-master-1"]),
        ("set", "etcds", ["member remove", "', master-1, '", "oc delete machines"]),
    ],
)
def test_a_dead_master_blocks_a_workers_scale_up_and_its_removal_starts_with_a_backup(way, forbidden, steps):
    cluster = healthy(way)
    masters.lose(cluster, "master-1")
    cluster.forbidden.add(forbidden)

    told = check("control_plane", cluster, scaleup="machine")

    assert told.verdicts == ["fail node_not_ready"]
    assert in_order(told.remedy, "cluster-backup.sh", *steps)


def test_a_dead_master_whose_machine_is_being_deleted_is_left_to_the_operator_at_first():
    cluster = healthy()
    masters.lose(cluster, "master-1")
    masters.delete_machine(cluster, "master-1")

    remedy = check("control_plane", cluster, scaleup="machine").remedy

    assert "wait for the etcd operator to remove its member" in remedy
    assert in_order(remedy, "cluster-backup.sh", "member remove")


def test_one_of_two_nodes_with_fencing_can_be_replaced():
    cluster = healthy(None, names=("master-0", "master-1"))
    masters.forget_node(cluster, "master-2")
    cluster.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "DualReplica"}})
    masters.lose_node(cluster, "master-1")

    assert blocking(cluster, replace="master-1") == []
    assert "oc " not in check("control_plane", cluster, replace="master-1").remedy


def machine_set(cluster, **variables):
    return check("machine_set", cluster, **{"replace": "master-1", **variables})


@pytest.mark.parametrize(
    ("way", "platform", "said"),
    [
        ("set", "AWS", "The ControlPlaneMachineSet is active"),
        ("copy", "GCP", "as a copy of lab-master-1"),
        (None, "AWS", "a person must approve both CSRs"),
    ],
)
def test_it_says_how_this_cluster_makes_a_master(way, platform, said):
    told = machine_set(healthy(way, platform))

    assert (problems(told), said in told.summary) == ([], True)


def test_an_inactive_set_warns_and_its_template_is_not_what_is_judged():
    cluster = healthy("copy")
    cluster.apply(masters.control_plane_set(state="Inactive", userDataSecret={"name": "gone"}))

    assert problems(machine_set(cluster)) == ["warn control_plane_set_inactive"]


@pytest.mark.parametrize(("condition", "reason"), [("Degraded", "ExcessIndexes"), ("Error", "ContinuousErrors")])
def test_a_set_that_has_stopped_blocks(condition, reason):
    cluster = healthy()
    cluster.set_condition("ControlPlaneMachineSet", "cluster", condition, True, NAMESPACE, reason=reason, message="No")

    told = machine_set(cluster)

    assert (problems(told), reason in told.summary) == (["fail control_plane_set_degraded"], True)


def test_a_node_without_a_machine_stops_the_set_and_blocks_unless_it_is_the_replaced_one():
    cluster = healthy()
    cluster.delete("Machine", "lab-master-1", NAMESPACE)
    cluster.set_condition("ControlPlaneMachineSet", "cluster", "Degraded", True, NAMESPACE, reason="UnmanagedNodes")

    assert [machine_set(cluster, replace=name).status for name in ("master-1", "master-2")] == ["warn", "fail"]


def test_a_fourth_machine_would_stop_an_active_set():
    assert problems(machine_set(healthy(), replace=None)) == ["warn control_plane_set_degraded"]


def test_the_template_is_judged_as_a_machine_sets_is_and_the_fix_edits_the_right_object():
    cluster = healthy()
    cluster.apply(masters.control_plane_set(securityGroups=None))
    lacking = machine_set(cluster)
    cluster.apply(masters.control_plane_set(ami={"id": "ami-other"}))
    unproven = machine_set(cluster)
    cluster.apply(masters.control_plane_set(ami="ami-other"))

    assert lacking.verdicts[0] == "fail incomplete_spec"
    assert lacking.remedy.endswith(f"oc edit controlplanemachinesets.machine.openshift.io -n {NAMESPACE} cluster")
    assert problems(unproven) == ["warn unproven_spec"]
    assert machine_set(cluster).verdicts == ["error malformed_object"]


def test_the_fix_for_a_copy_edits_no_running_masters_machine():
    cluster = healthy("copy")
    cluster.apply(masters.machine("master-1", securityGroups=None))

    assert machine_set(cluster).remedy.endswith(
        f"oc get machines.machine.openshift.io -n {NAMESPACE} lab-master-1 -o yaml"
    )


def test_a_replacement_that_failed_predicts_the_next_and_the_lost_masters_own_machine_does_not():
    cluster = healthy()
    failed = {"status": {"phase": "Failed", "errorMessage": "Can't find created instance."}}
    cluster.patch("Machine", "lab-master-1", failed, NAMESPACE)
    lost = machine_set(cluster)
    cluster.apply(masters.machine("master-3", age=600, phase="Failed"))

    assert (problems(lost), problems(machine_set(cluster))) == ([], ["fail machine_failed"])


def test_only_the_replaced_machines_failure_domain_is_judged():
    subnet = {"type": "Filters", **machines.tagged("masters")}
    zones = [{"placement": {"availabilityZone": zone}, "subnet": subnet} for zone in (f"{AWS_REGION}a", "us-east-1b")]
    cluster = healthy()
    cluster.apply(masters.control_plane_set(domains={"aws": zones}, subnet=None))

    one, every = machine_set(cluster), machine_set(cluster, replace=None)

    assert (problems(one), "last joined" in one.summary) == ([], True)
    assert ("other_cluster", "warn", "controlplanemachineset/cluster (us-east-1b)") in every.said


VSPHERE_DOMAIN = {
    "name": "a",
    "region": "r",
    "zone": "z",
    "server": machines.VCENTER,
    "topology": {"datacenter": "dc", "computeCluster": "/dc/host/c", "datastore": "ds", "networks": ["lan"]},
}
IN_VSPHERE_DOMAIN = {
    "template": "lab-x7k2p-rhcos-r-z",
    "network": {"devices": [{"networkName": "lan"}]},
    "workspace": {
        "datacenter": "dc",
        "datastore": "ds",
        "folder": "/dc/vm/lab-x7k2p",
        "resourcePool": "/dc/host/c/Resources",
    },
}


@pytest.mark.parametrize(
    ("platform", "domain", "of_machine"),
    [
        ("Azure", {"zone": "2", "subnet": "b"}, {"zone": "2", "subnet": "b"}),
        ("GCP", {"zone": "europe-west1-c"}, {"zone": "europe-west1-c"}),
        ("OpenStack", {"availabilityZone": "b", "rootVolume": {"volumeType": "ssd"}}, {"availabilityZone": "b"}),
        ("VSphere", {"name": "a"}, IN_VSPHERE_DOMAIN),
    ],
)
def test_a_failure_domain_gives_the_provider_spec_that_its_machine_has(platform, domain, of_machine):
    cluster = healthy(platform=platform)
    cluster.patch(
        "Infrastructure", "cluster", {"spec": {"platformSpec": {"vsphere": {"failureDomains": [VSPHERE_DOMAIN]}}}}
    )
    cluster.apply(
        masters.control_plane_set(platform, domains={platform.lower(): [domain]}),
        masters.machine("master-1", platform, True, **of_machine),
    )

    assert machine_set(cluster).summary.endswith("ago, before the last upgrade: lab-master-1.")


def test_on_bare_metal_a_new_master_needs_a_free_host_unless_it_can_take_the_replaced_ones():
    cluster = healthy("copy", "BareMetal")
    with_a_spare = machine_set(cluster, replace=None)
    cluster.delete("BareMetalHost", "spare-0", NAMESPACE)

    assert problems(with_a_spare) == []
    assert problems(machine_set(cluster, replace=None)) == ["fail too_few_hosts"]
    assert problems(machine_set(cluster)) == ["warn too_few_hosts"]


@pytest.mark.parametrize("way", ["set", "copy", None])
def test_a_must_gather_gives_the_same_verdicts(way, tmp_path):
    cluster = healthy(way)
    masters.lose(cluster, "master-1")
    settings = {"preflight_replace": "master-1", "preflight_must_gather": str(cluster.must_gather(tmp_path))}

    assert sorted(set(faults(as_role(OF_THE_CLUSTER, Inventory({}, settings))))) == gate(cluster, replace="master-1")


def test_a_must_gather_without_machines_does_not_show_that_a_cloud_cluster_has_none(tmp_path):
    cluster = healthy("copy")
    cluster.objects = {key: item for key, item in cluster.objects.items() if key[0] != "Machine"}
    settings = {"preflight_replace": "master-1", "preflight_must_gather": str(cluster.must_gather(tmp_path))}

    assert as_role(["machine_set"], Inventory({}, settings))[0].verdicts == ["skip not_tested"]


def test_no_mutated_object_crashes_a_check():
    cluster, chance = healthy(), random.Random(0)
    cluster.apply(
        masters.control_plane_set(domains={"aws": [{"placement": {"availabilityZone": "a"}, "subnet": {"id": "s"}}]})
    )
    masters.lose(cluster, "master-0")
    names = ("cluster", "lab-master-0", "etcd-endpoints", "etcd-all-bundles", "etcd-signer", "etcd")
    possible = [one for one in test_odd_objects.mutations(cluster) if one[0][2] in names]
    for key, path, value in chance.sample(possible, 60):
        mutated = cluster.copy()
        mutated.objects[key] = test_odd_objects.replaced(cluster.objects[key], path, value)

        assert not [fault for fault in gate(mutated, replace="master-0") if "crashed" in fault], (key, path, value)


def boot_config(cluster, **variables):
    return check("boot_config", cluster, **{"scaleup": None, "machine_pool": "master", **variables})


@pytest.mark.parametrize(("way", "status"), [("set", "fail"), ("copy", "fail"), (None, "warn")])
def test_the_masters_user_data_is_judged_and_is_never_replaced_with_the_workers(way, status):
    cluster = healthy(way)
    before = boot_config(cluster)
    stale = machines.pointer(cluster, test_independence.OTHER_CA, pool="master")
    cluster.apply(machines.user_data("master-user-data", stale))
    untrusting = role(["boot_config", "cluster_health"], cluster, machine_pool="master")
    cluster.apply(machines.user_data("master-user-data", "{"))

    broken = boot_config(cluster)

    assert (before.verdicts, "/config/master" in before.summary) == (["pass ok"], True)
    assert (untrusting[0].verdicts, broken.verdicts) == ([f"{status} user_data_untrusting"], [f"{status} not_ignition"])
    assert not any("worker" in told.text for told in (*untrusting, broken))


def test_without_the_masters_secret_the_workers_does_not_stand_in():
    cluster = healthy(None)
    for name in ("master-user-data", "master-user-data-managed"):
        cluster.delete("Secret", name, NAMESPACE)

    assert boot_config(cluster).verdicts == ["skip not_tested"]


def test_a_new_master_that_would_boot_as_a_worker_blocks(tmp_path):
    cluster = healthy()
    cluster.apply(masters.control_plane_set(userDataSecret={"name": "worker-user-data"}))
    for pool in ("worker", "master"):
        (tmp_path / pool).write_text(machines.pointer(cluster, pool=pool))

    ways = [{}, {"ignition_file": str(tmp_path / "worker")}, {"nodes_config": str(tmp_path)}]
    for told in (boot_config(cluster, **named) for named in ways):
        assert told.verdicts == ["fail other_pool"]
        assert "secret/master-user-data-managed" in told.remedy
    assert boot_config(cluster, ignition_file=str(tmp_path / "master")).verdicts == ["pass ok"]
    assert boot_config(cluster, replace="master-1", machine_pool="infra").verdicts == ["error bad_input"]


def test_a_new_host_with_a_masters_name_is_not_told_to_delete_its_node(tmp_path):
    (tmp_path / "nodes-config.yaml").write_text(machines.NODES_CONFIG.replace("worker-3", "master-1"))

    assert task("nodes_config", healthy("copy", "BareMetal"), path=str(tmp_path)).remedy.endswith(
        "preflight_replace=master-1"
    )
