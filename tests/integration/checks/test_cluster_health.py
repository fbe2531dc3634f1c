"""cluster_health on real servers, and gluster's devices on real hosts."""

import json

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.integration.kube.tasks import ask
from tests.lab import manifests, openshift, pki, processes, tools, wire
from tests.lab.in_process import as_task
from tests.lab.openshift import MCO, OPERATORS

CLUSTER_ROLE = tools.REPO / "tests/integration/kube/released_clusterrole.yml"
MACHINE_API = "openshift-machine-api"


def told(cluster, **params):
    return ask("cluster_health", cluster.config(), **params)


def test_every_fault_of_a_4x_cluster_is_reported_at_once(kube4):
    healthy = told(kube4)
    kube4.set_condition("ClusterVersion", "version", "Progressing", True)
    kube4.set_condition("ClusterOperator", "network", "Available", False, message="no OVN\ndetails")
    kube4.set_condition("ClusterOperator", "console", "Degraded", True)
    kube4.set_condition("MachineConfigPool", "worker", "RenderDegraded", True, message="bad ignition")
    kube4.patch("Network", "cluster", {"status": {"clusterNetwork": [{"cidr": "10.128.0.0/20", "hostPrefix": 23}]}})

    result = told(kube4, new_nodes=4)

    assert healthy.summary == "OpenShift 4.18 is ready to take new nodes."
    assert result.said == [
        ("upgrade_in_progress", "fail", "cluster"),
        ("operator_unavailable", "fail", "network"),
        ("no_host_subnets", "fail", "cluster"),
        ("operator_degraded", "warn", "console"),
        ("pool_not_rendered", "warn", "worker"),
    ]
    assert result.findings[1].summary == "The operator network is not available: no OVN; details"


def test_a_dead_worker_is_one_warning_that_names_it(kube4, ansible):
    kube4.set_condition("Node", "worker-1", "Ready", "Unknown", lastTransitionTime=wire.ago(3 * 3600))
    kube4.set_condition("ClusterOperator", "machine-config", "Degraded", True, reason="MachineConfigDaemonFailed")
    kube4.set_condition("ClusterOperator", "machine-config", "Available", False, reason="MachineConfigDaemonFailed")
    kube4.set_condition("ClusterOperator", "network", "Degraded", True, reason="RolloutHung")

    run = ansible.preflight("", preflight_scaleup="machine", preflight_kubeconfig=kube4.kubeconfig())

    assert run.rc == 0
    assert run.output.count("WARN  ") == run.output.count("Waiting for worker-1 (NotReady for 3 hours)") == 1


def test_a_deleted_rendered_config_blocks_and_one_that_may_not_be_read_is_not_tested(kube4):
    kube4.delete("MachineConfig", "rendered-worker-2a854b4a")
    rules = [
        rule for rule in yaml.safe_load(CLUSTER_ROLE.read_text())["rules"] if "machineconfigs" not in rule["resources"]
    ]

    assert told(kube4).said == [("pool_not_rendered", "fail", "worker")]
    assert ask("cluster_health", kube4.config("narrow", rules)).codes == ["ok", "not_tested"]


def test_4_19_takes_machines_but_no_rhel(kube4):
    kube4.apply(openshift.cluster_version("4.19.0"))

    assert (told(kube4).codes, told(kube4, scaleup="machine").codes) == (["rhel_workers_removed"], ["ok"])


def test_a_hosted_cluster_needs_no_pool(kube4):
    kube4.delete("MachineConfigPool", "worker")
    own = told(kube4, scaleup="machine")
    kube4.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    assert (own.codes, told(kube4, scaleup="machine").codes) == (["pool_missing"], ["ok"])


def test_what_a_4x_cluster_must_have_is_not_taken_as_healthy_when_absent(kube4):
    for name in OPERATORS:
        kube4.delete("ClusterOperator", name)
    without_operators = told(kube4)
    kube4.patch("ClusterVersion", "version", {"status": None})

    assert "no ClusterOperators" in without_operators.summary
    assert told(kube4).codes == ["malformed_object"]


def test_an_operator_that_is_absent_is_not_tested(kube4):
    kube4.delete("ClusterOperator", "network")

    assert told(kube4).codes == ["ok", "not_tested"]


def test_one_malformed_operator_hides_no_other(kube4):
    kube4.patch("ClusterOperator", "console", {"status": {"conditions": "fine"}})
    kube4.set_condition("ClusterOperator", "etcd", "Degraded", True)

    assert told(kube4).codes == ["operator_degraded", "malformed_object"]


def test_the_wrong_generation_of_cluster(kube3, kube4):
    assert (
        "scale-up of OpenShift 4.x, but the kubeconfig points to OpenShift 3.11"
        in told(kube3, scaleup="machine").summary
    )
    assert told(kube4, scaleup="master").codes == ["wrong_cluster"]


def test_user_data_from_before_a_new_ca_blocks_machines_only(kube4, ansible):
    renewed = pki.Authority("machine-config-server-ca")
    kube4.apply(manifests.config_map("machine-config-server-ca", MCO, {"ca-bundle.crt": renewed.cert}))
    settings = {"preflight_scaleup": "machine", "preflight_kubeconfig": kube4.kubeconfig()}

    blocked, rhel = ansible.preflight("", **settings), told(kube4)
    kube4.apply(openshift.worker_user_data(kube4, renewed))

    assert blocked.blocking_codes == ["cluster_health.user_data_untrusting"]
    assert rhel.codes == told(kube4, scaleup="machine").codes == ["ok"]


def test_an_expired_config_server_ca(kube4):
    kube4.apply(manifests.config_map("root-ca", "kube-system", {"ca.crt": pki.Authority(days=pki.EXPIRED).cert}))

    assert told(kube4, scaleup="machine").said == [("config_server_ca_expired", "fail", "cluster")]


def test_a_custom_pool_may_boot_with_the_workers_user_data(kube4):
    kube4.apply(*openshift.pool("infra"))

    assert told(kube4, scaleup="machine", pool="infra").codes == ["ok"]


def test_user_data_that_gets_its_ca_elsewhere_is_unchecked_and_not_untrusting(kube4):
    def verdict(ignition):
        kube4.patch("Secret", "worker-user-data", {"data": {"userData": wire.b64(json.dumps(ignition))}}, MACHINE_API)
        return told(kube4, scaleup="machine").said[0][:2]

    def pointing_at(source):
        return {"ignition": {"version": "3.2.0", "config": {"merge": [{"source": source}]}}}

    security = {"tls": {"certificateAuthorities": [{"source": "s3://bucket/ca"}]}}
    remote_ca = wire.merged(
        pointing_at("https://api-int.lab.test:22623/config/worker"), {"ignition": {"security": security}}
    )

    assert verdict(remote_ca) == verdict(pointing_at("s3://bucket/worker.ign")) == ("user_data_unchecked", "warn")
    assert verdict("#cloud-config") == ("user_data_unchecked", "warn")
    assert verdict(pointing_at("https://api-int.lab.test:22623/config/worker")) == ("user_data_untrusting", "fail")


def test_what_stops_a_3x_master_only_warns_for_a_node(kube3):
    healthy = told(kube3, scaleup="master")
    kube3.apply(manifests.daemon_set("sync", "openshift-node", 5, available=4))
    service = {"namespace": "openshift-metrics-server", "name": "metrics-server"}
    spec = {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 1, "versionPriority": 1}
    status = {"conditions": manifests.conditions(Available=False)}
    name = "v1beta1.metrics.k8s.io"
    kube3.apply(manifests.manifest("APIService", name, spec={**spec, "service": service}, status=status))

    master, node = told(kube3, scaleup="master"), told(kube3, scaleup="node")

    assert healthy.codes == ["ok"]
    assert master.said == [("sync_unavailable", "fail", "cluster"), ("api_service_unavailable", "fail", name)]
    assert (node.codes, node.status) == (master.codes, "warn")


def test_an_old_node_that_never_synced(kube3):
    kube3.set_condition("Node", "node-0", "Ready", False)
    kube3.patch("Node", "node-1", {"metadata": {"annotations": None}})

    result = told(kube3)

    assert (result.codes, result.evidence["nodes"]) == (["node_not_synced"], ["node-1"])


def test_gluster_needs_its_pods_and_blank_devices(site3, ansible, blank_disk):
    openshift.heketi(site3.cluster)
    members = ["node-0", "node-1", "node-2"]
    only = {"preflight_only": "cluster_health"}

    healthy = ansible.preflight(site3.inventory({"glusterfs_devices": [blank_disk]}, glusterfs=members), **only)
    site3.cluster.delete("Pod", "glusterfs-storage-node-1", "glusterfs")
    processes.run("mkswap", blank_disk)
    inventory = site3.inventory(glusterfs=members).replace(
        "\nnode-2 ", f"\nnode-2 glusterfs_devices='{json.dumps([blank_disk, '/dev/null'])}' "
    )
    blocked = ansible.preflight(inventory, **only)

    assert (healthy.rc, healthy.result("cluster_health").status) == (0, "pass")
    assert [(f.code.partition(".")[2], f.subject) for f in blocked.result("cluster_health").findings] == [
        ("gluster_devices_unset", "node-0"),
        ("gluster_devices_unset", "node-1"),
        ("gluster_device_in_use", "node-2"),
        ("gluster_device_missing", "node-2"),
        ("gluster_pods", "glusterfs"),
    ]
    assert "is not blank (swap)" in blocked.finding("cluster_health.gluster_device_in_use").summary


def test_a_negative_count_is_refused():
    assert ask("cluster_health", None, new_nodes=-1).codes == ["bad_input"]


def test_an_inventory_that_was_not_updated_after_an_upgrade_warns(kube3):
    def with_release(release):
        inventory = Inventory({"masters": ["m"], "new_nodes": ["n"]}, {"openshift_release": release})
        return as_task("cluster_health", {"kubeconfig": kube3.config()}, inventory).verdicts

    assert (with_release("v3.10"), with_release("3.11.146")) == (["warn inventory_of_other_release"], ["pass ok"])


def test_a_cluster_without_its_infrastructure_object_is_not_passed_in_silence(kube4):
    kube4.delete("Infrastructure", "cluster")

    assert told(kube4).codes == ["ok", "not_tested"]
