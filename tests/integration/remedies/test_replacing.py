"""The walks of docs/replacing-a-node.md, from the first block to the pass.

The lab has no controllers, so the tests set the status that these would.
"""

import shutil

import pytest

from tests.lab import manifests, openshift
from tests.lab.openshift import MASTERS, NODES

applies = pytest.mark.applies


def lose(site, name):
    site.hosts[name].block(22, "reject", outsiders_only=False)
    site.cluster.set_condition("Node", name, "Ready", "Unknown")


@applies("node_identity.already_a_node")
def test_a_dead_4x_worker_gives_way_to_a_host_of_its_name(operator4, site4):
    cluster = site4.cluster
    cluster.set_condition("Node", "worker-1", "Ready", "Unknown")
    cluster.set_condition("ClusterOperator", "machine-config", "Degraded", True, reason="MachineConfigDaemonFailed")
    cluster.set_condition("ClusterOperator", "network", "Degraded", True, reason="RolloutHung")
    assert operator4.gate() == []

    operator4.groups["new_workers"] = ["worker-1"]
    assert operator4.gate() == ["node_identity.already_a_node"]
    operator4.run("node_identity.already_a_node")
    assert operator4.gate("cluster_health") == ["cluster_health.operator_degraded"]
    assert "wait until the operator has noticed" in operator4.told("cluster_health.operator_degraded").remedy
    cluster.apply(*map(openshift.operator, ("machine-config", "network")))
    assert operator4.gate() == []


@applies("cluster_health.gluster_pods")
def test_a_dead_3x_infra_node_with_gluster(operator3, site3, blank_disk):
    cluster = site3.cluster
    openshift.heketi(cluster)
    operator3.groups.update(nodes=[*MASTERS, *NODES], glusterfs=[*NODES, "node-2"])
    operator3.variables.update(glusterfs_devices=[blank_disk], openshift_storage_glusterfs_heketi_admin_key="admin-key")
    lose(site3, "node-1")
    cluster.set_condition("Pod", "glusterfs-storage-node-1", "Ready", False, "glusterfs")

    assert operator3.gate() == ["cluster_health.gluster_pods", "playbook_needs.no_login"]
    assert operator3.told("playbook_needs.no_login").remedy.count("gone for good") == 1
    listed = operator3.run("cluster_health.gluster_pods")
    assert "make the group list exactly the gluster hosts" in operator3.told("cluster_health.gluster_pods").remedy
    assert "glusterfs-storage-node-1" in listed
    operator3.delist("playbook_needs.no_login")
    assert operator3.gate() == []


@applies("control_plane.node_not_ready", "etcd_health.member_unhealthy", "master_ca.file_missing", "etcd_ca.missing")
def test_the_first_master_with_its_cas(operator3, site3, tmp_path):
    cluster = site3.cluster
    operator3.groups.update(masters=MASTERS, etcd=MASTERS, nodes=[*MASTERS, *NODES], new_masters=["master-3"])
    shutil.copytree(site3.ca_dir, tmp_path / "backup")
    site3.etcd.kill("master-0")
    lose(site3, "master-0")
    cluster.apply(manifests.daemon_set("sync", "openshift-node", 5, available=4))

    assert {code.partition(".")[2] for code in operator3.gate()} == {"host_unreachable", "no_login"}
    assert operator3.last.output.count("If the host is gone for good") == 1
    operator3.delist("master_ca.host_unreachable")

    assert operator3.gate() == [
        "cluster_health.sync_unavailable",
        "control_plane.node_not_ready",
        "etcd_ca.missing",
        "master_ca.file_missing",
    ]
    assert "master-0" in operator3.told("cluster_health.sync_unavailable").summary
    assert "not_in_inventory" not in operator3.last.output
    for code in ("control_plane.node_not_ready", "etcd_health.member_unhealthy", "master_ca.file_missing"):
        operator3.run(code)
    missing = operator3.told("etcd_ca.missing")
    assert "etcd_ca.tgz" not in missing.remedy
    shutil.copytree(tmp_path / "backup", site3.hosts[missing.subject].path(missing.evidence.folder), dirs_exist_ok=True)
    cluster.apply(manifests.daemon_set("sync", "openshift-node", 4))

    assert operator3.gate() == []
    assert len(site3.etcd.member_list()) == 2
