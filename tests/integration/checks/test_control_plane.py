"""control_plane finds each layout on a real server, through the labels that its pods really carry."""

from tests.integration.kube.tasks import ask
from tests.lab import manifests, openshift
from tests.lab.openshift import MASTERS, MCO

KUBEADM = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


def told(cluster, **params):
    return ask("control_plane", cluster.config(), **params)


def test_a_guard_or_an_installer_does_not_stand_in_for_a_missing_pod(kube4):
    healthy = told(kube4)
    kube4.delete("Pod", "kube-apiserver-master-0", "openshift-kube-apiserver")
    kube4.delete("Pod", "machine-config-server-master-2", MCO)

    result = told(kube4)

    assert healthy.summary.startswith("All 15 control-plane pods on master-0, master-1, master-2 are ready")
    assert result.said == [("pod_missing", "fail", "master-0"), ("pod_missing", "fail", "master-2")]
    assert [finding.evidence["component"] for finding in result.findings] == ["API server", "config server"]


def test_a_roll_out_excuses_one_pod_of_its_own_operator_on_one_master_of_three(kube4):
    def statuses():
        return [finding.status for finding in told(kube4).findings]

    kube4.delete("Pod", "kube-apiserver-master-1", "openshift-kube-apiserver")
    kube4.set_condition("ClusterOperator", "etcd", "Progressing", True, reason="NodeInstaller")
    assert statuses() == ["fail"]

    kube4.set_condition("ClusterOperator", "kube-apiserver", "Progressing", True, reason="NodeInstaller")
    assert statuses() == ["warn"]

    kube4.delete("Pod", "kube-apiserver-master-2", "openshift-kube-apiserver")
    assert statuses() == ["fail", "fail"]

    for name in ("master-0", "master-2"):
        kube4.delete("Node", name)
    assert statuses() == ["fail"]


def test_a_crashing_container_is_named_with_its_reason_and_restarts(kube3):
    kube3.apply(openshift.static_pod3("controllers", "master-1", ready=False, restarts=14, message="back-off 5m0s"))

    result = told(kube3)

    assert result.said == [("pod_not_ready", "fail", "master-1")]
    assert "container controllers is CrashLoopBackOff (back-off 5m0s). Restarts: 14." in result.summary


def test_a_lost_master_is_one_finding_whatever_its_pods_say(kube4):
    kube4.set_condition("Node", "master-1", "Ready", "Unknown")
    kube4.set_condition("Node", "worker-0", "Ready", False)
    kube4.apply(manifests.lease("master-2", age=3600))
    kube4.delete("Lease", "master-0", "kube-node-lease")

    assert told(kube4).said == [("node_not_ready", "fail", "master-1"), ("node_silent", "fail", "master-2")]


def test_etcd_members_of_4_3(kube4):
    kube4.apply(openshift.cluster_version("4.3.40"))
    for node in MASTERS:
        kube4.delete("Pod", f"etcd-{node}", "openshift-etcd")
    without = told(kube4)
    kube4.apply(*(manifests.pod(f"etcd-member-{n}", "openshift-etcd", n, {"k8s-app": "etcd"}) for n in MASTERS))

    assert (without.codes, told(kube4).codes) == (["pod_missing"] * 3, ["ok"])


def test_a_single_node(kube4):
    kube4.reset(keep=openshift.KINDS_4)
    openshift.openshift4(kube4, masters=["master-0"], workers=[])

    assert told(kube4).summary == "All 5 control-plane pods on master-0 are ready (OpenShift 4 layout)."


def test_a_hosted_control_plane_is_not_tested(kube4):
    kube4.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    result = told(kube4)

    assert (result.verdicts, "this is a hosted cluster" in result.summary) == (["skip not_tested"], True)


def test_stand_alone_etcd_needs_no_pod_unless_the_masters_should_run_it(kube3):
    for node in MASTERS:
        kube3.delete("Pod", f"master-etcd-{node}", "kube-system")

    assert told(kube3).summary.endswith("are ready (OpenShift 3 layout).")
    assert told(kube3, etcd_hosts=["master-1"]).said == [("pod_missing", "fail", "master-1")]


def test_3_9_is_skipped_but_3_10_without_pods_is_not(kube3):
    kube3.reset(keep=openshift.KINDS_3)
    kube3.apply(manifests.node("master-0", ["master"], kubeletVersion="v1.9.1+a0ce1bc657"))
    old = told(kube3)
    kube3.apply(manifests.node("master-0", ["master"], kubeletVersion="v1.10.0+b81c8f8"))

    assert (old.status, "3.9 runs its control plane as systemd services" in old.summary) == ("skip", True)
    assert told(kube3).said == [("unknown_layout", "error", "cluster")]


def test_kubeadm(kube3):
    kube3.reset(keep=openshift.KINDS_3)
    kube3.apply(manifests.node("cp", ["control-plane"]))
    for name in KUBEADM:
        kube3.apply(manifests.pod(f"{name}-cp", "kube-system", "cp", {"tier": "control-plane", "component": name}))

    assert told(kube3).summary == "All 4 control-plane pods on cp are ready (kubeadm layout)."
    assert ask("cluster_health", kube3.config()).summary == "This cluster is not OpenShift."


def test_the_role_expects_etcd_where_the_inventory_does_and_nothing_of_a_half_joined_master(site3, ansible):
    cluster = site3.cluster
    cluster.apply(openshift.node3("master-3", "master", ready=False))
    for node in ("master-1", "master-2"):
        cluster.delete("Pod", f"master-etcd-{node}", "kube-system")
    inventory = site3.inventory(new_masters=["master-3"], etcd=["master-0", "master-1"])

    run = ansible.preflight(inventory.replace("\nmaster-3 ", "\nfourth "), preflight_only="control_plane")

    findings = run.result("control_plane").findings
    assert [(finding.code, finding.subject) for finding in findings] == [("control_plane.pod_missing", "master-1")]
