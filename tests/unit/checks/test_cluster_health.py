import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.cluster_health import openshift3 as three
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.cluster_health import openshift4 as four
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.cluster_health.operators import judge_operators
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.cluster_health.pools import Pool, judge_pool
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.pointer_config import Pointer
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.server_ca import ServerCa
from ansible_collections.scaleup.preflight.plugins.module_utils.core.certificates import parse_bundle
from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.releases import Playbook
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.objects import Node, Pod
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.operators import Operator
from tests.lab import manifests, openshift, pki, wire
from tests.lab.manifests import conditions

NEWEST = Playbook.of((3, 11))
DAYS = {"old": (-900, 400), "new": (-1, 3650), "expired": pki.EXPIRED, "expiring": (-900, 10), "early": (2, 3650)}
CA = {name: parse_bundle(pki.Authority(name, days).cert)[0] for name, days in DAYS.items()}


def said(findings):
    return " ".join(f"{finding.status.value}:{finding.name}" for finding in findings)


@pytest.mark.parametrize(
    ("progressing", "history", "verdict"),
    [
        (False, ["Completed"], ""),
        (False, ["Completed", "Partial", "Completed"], ""),
        (True, ["Partial", "Completed"], "fail:upgrade_in_progress"),
        (False, ["Partial", "Completed"], "fail:upgrade_in_progress"),
        (True, ["Partial"], "warn:install_unfinished"),
    ],
)
def test_an_upgrade_blocks_but_an_installation_that_waits_for_workers_does_not(progressing, history, verdict):
    status = {"conditions": conditions(Progressing=progressing), "history": [{"state": state} for state in history]}

    assert said(four.version({"status": status}, Playbook.of((4, 18)), rhel=True)) == verdict


DAEMON_FAILED = {
    "reason": "MachineConfigDaemonFailed",
    "message": "daemonset machine-config-daemon is not ready. status: (desired: 5, ready: 4, unavailable: 1)",
}
DAEMON_FAILED_EVERYWHERE = {**DAEMON_FAILED, "message": DAEMON_FAILED["message"].replace("le: 1", "le: 5")}
HUNG = {"reason": "RolloutHung", "message": 'DaemonSet "/openshift-multus/multus" rollout is not making progress'}
AWAITS_FIVE = {
    "reason": "Deploying",
    "message": 'DaemonSet "/openshift-multus/multus" is not available (awaiting 5 nodes)',
}


def crashing(*kinds):
    said = '{} "/ovn/ovnkube" rollout is not making progress - pod ovnkube-{} is in CrashLoopBackOff State'
    return {**HUNG, "message": "\n".join(said.format(kind, number) for number, kind in enumerate(kinds))}


def operator(name, **troubles):
    """Each trouble is the rest of a condition that is not as it should be."""
    well = {"Available": True, "Degraded": False, "Progressing": False}
    found = [{"type": kind, "status": str(well[kind] != (kind in troubles)), **troubles.get(kind, {})} for kind in well]
    return Operator.of({"metadata": {"name": name}, "status": {"conditions": found}})


@pytest.mark.parametrize(
    ("name", "trouble", "machines", "verdict"),
    [
        ("etcd", "Available", False, "fail:operator_unavailable"),
        ("etcd", "Degraded", False, "fail:operator_degraded"),
        ("etcd", "Progressing", False, "warn:operator_progressing"),
        ("console", "Available", False, "warn:operator_unavailable"),
        ("console", "Progressing", False, ""),
        ("machine-api", "Degraded", False, "warn:operator_degraded"),
        ("machine-api", "Degraded", True, "fail:operator_degraded"),
    ],
)
def test_only_the_operators_that_a_join_needs_block(name, trouble, machines, verdict):
    assert said(judge_operators([operator(name, **{trouble: {}})], [], machines, utc_now())) == verdict


@pytest.mark.parametrize(
    ("found", "down", "status"),
    [
        (operator("machine-config", Degraded=DAEMON_FAILED), ["worker"], "warn"),
        (operator("machine-config", Degraded=DAEMON_FAILED, Available=DAEMON_FAILED), ["worker"], "warn"),
        (operator("machine-config", Degraded=DAEMON_FAILED, Available={}), ["worker"], "warn"),
        (operator("machine-config", Degraded=DAEMON_FAILED), [], "fail"),
        (operator("machine-config", Degraded=DAEMON_FAILED), ["master", "worker"], "fail"),
        (operator("machine-config", Degraded=DAEMON_FAILED_EVERYWHERE), ["worker"], "fail"),
        (operator("machine-config", Degraded={"reason": "MachineConfigServerFailed"}), ["worker"], "fail"),
        (operator("network", Degraded=HUNG), ["worker"], "warn"),
        (operator("network", Degraded=HUNG), [], "fail"),
        (operator("network", Degraded=crashing("DaemonSet")), ["worker"], "warn"),
        (operator("network", Degraded=crashing("DaemonSet", "DaemonSet")), ["worker"], "fail"),
        (operator("network", Degraded=crashing("Deployment")), ["worker"], "fail"),
        (operator("network", Degraded=HUNG, Progressing=AWAITS_FIVE), ["worker"], "fail"),
        (operator("network", Degraded={"reason": "ApplyOperatorConfig"}), ["worker"], "fail"),
        (operator("etcd", Degraded={"reason": "EtcdMembers_UnhealthyMembers"}), ["worker"], "fail"),
        (operator("machine-config", Degraded={"reason": "RequiredPoolsFailed"}), [], "warn"),
        (operator("machine-config", Degraded={"reason": "RequiredPoolsFailed"}), ["master"], "fail"),
        (operator("kube-controller-manager", Degraded={"reason": "GarbageCollector_Error"}), [], "warn"),
        (
            operator("kube-controller-manager", Degraded={"reason": "GarbageCollector_Error::StaticPods_Error"}),
            [],
            "fail",
        ),
        (
            operator(
                "kube-controller-manager",
                Degraded={"reason": "GarbageCollector_Error"},
                Available={"reason": "StaticPods_ZeroNodesActive"},
            ),
            [],
            "fail",
        ),
    ],
)
def test_an_operator_counts_by_its_reason(found, down, status):
    nodes = [Node(role, frozenset([role]), ready=role not in down) for role in ("master", "worker")]

    assert [finding.status.value for finding in judge_operators([found], nodes, False, utc_now())] == [status]


def test_the_operators_that_miss_one_master_say_the_same():
    lost = {"reason": "NodeController_MasterNodesReady", "message": 'not ready: node "master-1" not ready since'}
    found = [operator(name, Degraded=lost) for name in ("kube-apiserver", "kube-scheduler")]

    told = {(f.status.value, f.summary) for f in judge_operators(found, [], False, utc_now())}

    assert told == {("fail", "Waiting for the master master-1 (NotReady).")}


def test_a_long_message_keeps_the_cause_at_its_end():
    found = operator("etcd", Degraded={"message": "wrapped: " * 200 + "\nthe disk is full"})

    (finding,) = judge_operators([found], [], False, utc_now())

    assert finding.summary.endswith("the disk is full")


OLD = "rendered-worker-2a854b4a"
HALF_WAY = {"spec": {"configuration": {"name": "new"}}, "status": {"updatedMachineCount": 1}}


@pytest.mark.parametrize(
    ("changes", "configs", "verdict"),
    [
        ({}, {OLD: "4.18.1"}, ""),
        ({"spec": {"paused": True}}, {OLD: "4.18.1"}, "warn:pool_unsettled"),
        ({"spec": {"paused": True}}, {OLD: "4.16.9"}, "fail:upgrade_in_progress"),
        (HALF_WAY, {OLD: "4.17.9", "new": "4.18.3"}, ""),
        (HALF_WAY, {OLD: "4.18.3"}, "fail:pool_not_rendered"),
        ({"status": {"conditions": conditions(Updating=True)}}, {OLD: ""}, "warn:pool_unsettled"),
        ({"status": {"conditions": conditions(Updating=True)}}, {}, "fail:pool_not_rendered"),
        ({"status": {"conditions": conditions(Degraded=True, NodeDegraded=True)}}, {OLD: ""}, "warn:pool_unsettled"),
        ({"status": {"conditions": conditions(RenderDegraded=True)}}, {OLD: ""}, "warn:pool_not_rendered"),
        ({"status": {"conditions": conditions(RenderDegraded=True)}}, {}, "fail:pool_not_rendered"),
        ({"status": {"configuration": {"name": None}}}, {}, "fail:pool_not_rendered"),
    ],
)
def test_a_pool_blocks_only_when_it_has_no_config_of_this_release_to_serve(changes, configs, verdict):
    pool = Pool(wire.merged(openshift.pool("worker", machines=0)[0], changes), configs)

    assert said(judge_pool("worker", (4, 18), False, pool)) == verdict


@pytest.mark.parametrize(
    ("networks", "room"),
    [
        ({"10.128.0.0/20": 23}, 8),
        ({"10.128.0.0/20": 23, "10.132.0.0/22": 24}, 12),
        ({"10.128.0.0/14": 23, "fd01::/61": 64}, 8),
    ],
)
def test_the_last_host_subnet_may_be_taken(networks, room):
    entries = [{"cidr": cidr, "hostPrefix": prefix} for cidr, prefix in networks.items()]
    network = {"networkType": "OVNKubernetes", "clusterNetwork": entries}

    assert said(four.host_subnets(network, room - 2, 2)) == ""
    assert said(four.host_subnets(network, room - 2, 3)) == "fail:no_host_subnets"


def test_a_network_plugin_without_host_subnets_has_no_limit():
    calico = {"networkType": "Calico", "clusterNetwork": [{"cidr": "10.128.0.0/22", "hostPrefix": 23}]}

    assert said(four.host_subnets(calico, 500, 1)) == ""


def test_a_cluster_without_a_network_object_is_not_passed_in_silence():
    assert said(four.host_subnets({}, 5, 1)) == "skip:not_tested"


@pytest.mark.parametrize(
    ("bundle", "trusted", "verdict"),
    [
        (["new", "expired"], ["new"], ""),
        (["old", "new"], ["old", "new"], ""),
        (["old", "new"], ["old"], "warn:user_data_untrusting"),
        (["new"], ["old"], "fail:user_data_untrusting"),
        (["expired", "new"], ["expired"], "fail:user_data_untrusting"),
        (["expired"], ["expired"], "fail:config_server_ca_expired"),
        (["early"], ["early"], "fail:config_server_ca_expired"),
        (["expiring"], ["expiring"], "warn:config_server_ca_expiring"),
        ([], ["new"], "warn:user_data_unchecked"),
    ],
)
def test_whether_a_new_machine_will_trust_the_config_server(bundle, trusted, verdict):
    pointer = Pointer("worker-user-data", authorities=[CA[name] for name in trusted])
    seen = four.UserData(ServerCa([CA[name] for name in bundle]), [pointer])

    assert said(four.user_data(seen, utc_now())) == verdict


@pytest.mark.parametrize(
    ("playbook", "masters", "verdict"),
    [
        ((3, 10, 41), True, "warn:sync_unavailable"),
        ((3, 10, 51), False, "warn:sync_unavailable"),
        ((3, 10, 51), True, "fail:sync_unavailable"),
        ((3, 10, 52), False, "fail:node_not_synced warn:sync_unavailable"),
        ((3, 11, 3), False, "warn:sync_unavailable"),
        ((3, 11, 4), False, "fail:node_not_synced warn:sync_unavailable"),
        ((3, 11, 4), True, "warn:node_not_synced fail:sync_unavailable"),
    ],
)
def test_what_each_playbook_waits_for_on_a_cluster_from_before_the_annotation(playbook, masters, verdict):
    sync = manifests.daemon_set("sync", "openshift-node", 2, available=1)

    assert said(three.sync([Node("old", synced=False)], sync, [], masters, Playbook.of(playbook))) == verdict


def test_a_sync_daemon_set_that_runs_nowhere_is_not_available():
    assert said(three.sync([], {"status": {}}, [], True, NEWEST)) == "fail:sync_unavailable"


def test_a_master_is_blocked_by_one_node_that_the_present_sync_pods_missed():
    nodes, sync = [Node("a"), Node("b", synced=False)], manifests.daemon_set("sync", "openshift-node", 2)

    assert said(three.sync(nodes, sync, [], True, NEWEST)) == "fail:node_not_synced"


def test_a_node_left_by_an_earlier_try_need_not_be_synced_yet():
    nodes, sync = [Node("node-2.example.com", synced=False)], manifests.daemon_set("sync", "openshift-node", 1)

    assert said(three.sync(nodes, sync, ["node-2"], False, NEWEST)) == ""
    assert said(three.sync(nodes, sync, ["node-3"], False, NEWEST)) == "fail:node_not_synced"


@pytest.mark.parametrize(("masters", "verdict"), [(False, "fail:sync_unavailable"), (True, "warn:sync_unavailable")])
def test_only_a_master_scaleup_creates_a_missing_sync_daemon_set(masters, verdict):
    assert said(three.sync([], None, [], masters, NEWEST)) == verdict


@pytest.mark.parametrize(
    ("name", "status"),
    [("v1.route.openshift.io", "fail"), ("v1beta1.admission.online.openshift.io", "warn"), ("v1.example.com", "warn")],
)
def test_only_an_api_that_the_playbook_waits_for_blocks_a_master(name, status):
    services = [three.ApiService(name, "no endpoints"), three.ApiService("v1.apps")]

    assert said(three.api_services(services, masters=True)) == f"{status}:api_service_unavailable"


@pytest.mark.parametrize(
    ("ready", "verdict"), [("ab", ""), ("abn", ""), ("a", "fail:gluster_pods"), ("abx", "fail:gluster_pods")]
)
def test_the_ready_gluster_pods_must_equal_the_groups_old_hosts(ready, verdict):
    gluster = three.GlusterPods("glusterfs", "glusterfs", "glusterfs=storage-pod", ["a", "b"], ["n"])
    pods = [Pod(f"gluster-{node}", node, node in ready) for node in "abnx"]

    assert said(three.gluster_pods(gluster, pods, [Node(name) for name in "abnx"])) == verdict


@pytest.mark.parametrize(
    ("holds", "verdict"),
    [
        ("", ""),
        ("xfs", "fail:gluster_device_in_use"),
        ("LVM2_member", "warn:gluster_device_in_use"),
        (None, "error:gluster_device_unread"),
    ],
)
def test_a_gluster_device_must_be_blank(holds, verdict):
    assert said(three.gluster_device(three.Device("n", "/dev/sdb", True, holds))) == verdict
