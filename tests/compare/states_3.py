"""OpenShift 3.11: the scale-ups of nodes, masters and etcd."""

import re
import shutil

from tests.compare.state import States
from tests.lab import etcd_ca, openshift, pki

STATES = state = States("3.11")

SANITY = "Run variable sanity checks"
NODE_GROUPS = "Validate openshift_node_groups"
ACCESSIBLE = "Ensure that all non-node hosts are accessible / Gathering Facts"
APPROVAL = "Approve node certificates when bootstrapping"
CLIENT_CERTIFICATE = "Sign and create the client crt"
MEMBER_ADD = "Add new etcd members to cluster"
ETCD_FACTS = "set etcd host and ip facts"
ETCD_HEALTH = "Verify cluster is healthy"
HEKETI = "Verify heketi service"
THREE = {"masters": 3}


def _unset(scene, name):
    return lambda _: scene.variables.update({name: None})


def _ungroup(scene, group):
    return lambda _: scene.groups.pop(group)


# Nodes


@state()
def healthy_node(scene):
    pass


@state(warns="inventory.old_and_new")
def in_nodes_and_new_nodes(scene):
    scene.groups["nodes"] = ["master-0", *openshift.NODES, "node-2"]


@state("inventory.new_masters_in_node_run", stops_at="Ensure there are new_nodes")
def new_masters_in_a_node_run(scene):
    scene.groups.update(new_masters=["master-3"], new_nodes=["master-3", "node-2"])
    scene.for_gate["preflight_scaleup"] = "node"


@state("inventory.several_nfs_hosts", stops_at="g_nfs_hosts is single host")
def two_nfs_hosts(scene):
    scene.groups["nfs"] = ["nfs-0", "nfs-1"]
    return lambda _: scene.groups["nfs"].pop()


@state("playbook_needs.no_login", stops_at=ACCESSIBLE)
def balancer_is_down(scene):
    scene.groups["lb"] = ["lb-0"]
    scene.hosts["lb-0"].block(22, "reject", outsiders_only=False)
    return _ungroup(scene, "lb")


@state("playbook_needs.no_login", stops_at=ACCESSIBLE)
def nfs_host_is_down(scene):
    scene.groups["nfs"] = ["nfs-0"]
    scene.hosts["nfs-0"].block(22, "reject", outsiders_only=False)


@state("playbook_needs.no_login", stops_at=ACCESSIBLE)
def stand_alone_etcd_host_is_down(scene):
    scene.groups["etcd"] = ["master-0", "etcd-1"]
    scene.hosts["etcd-1"].block(22, "reject", outsiders_only=False)


@state("playbook_needs.no_login", stops_at="Initialize basic host facts / Gathering Facts")
def old_gluster_host_is_down(scene):
    scene.groups["glusterfs"] = ["node-0"]
    scene.hosts["node-0"].block(22, "reject", outsiders_only=False)


@state("node_identity.name_override", stops_at="Fail when openshift_kubelet_name_override is defined")
def name_override_on_a_new_node(scene):
    scene.host_variable("node-2", "openshift_kubelet_name_override=node-2")
    return lambda _: scene.lines.clear()


@state("inventory.variable_unset", stops_at="Ensure openshift_master_cluster_hostname is set", scene=THREE)
def three_masters_without_a_cluster_hostname(scene):
    scene.variables["openshift_master_cluster_hostname"] = None
    return lambda _: scene.variables.pop("openshift_master_cluster_hostname")


@state("inventory.variable_refused", stops_at="At least one master is schedulable")
def unschedulable_master(scene):
    scene.host_variable("master-0", "openshift_schedulable=false")
    return lambda _: scene.lines.clear()


@state("inventory.variable_refused", stops_at="assert openshift_release in openshift_image_tag")
def image_tag_of_another_release(scene):
    scene.variables["openshift_image_tag"] = "v3.10.45"


@state("inventory.variable_refused", stops_at=SANITY)
def calico_beside_the_default_network(scene):
    scene.variables["openshift_use_calico"] = True
    return lambda _: scene.variables.update(openshift_use_openshift_sdn=False)


@state("inventory.variable_removed", stops_at=SANITY)
def openshift_hostname_on_an_old_master(scene):
    scene.host_variable("master-0", "openshift_hostname=master-0")


@state("inventory.variable_unset", stops_at=NODE_GROUPS)
def no_node_group(scene):
    scene.variables["openshift_node_group_name"] = None


@state("inventory.unknown_node_group", stops_at=NODE_GROUPS)
def misspelt_node_group(scene):
    name = "openshift_node_group_name"
    scene.variables[name] = "node-config-computer"
    return lambda finding: scene.variables.update({name: re.search(r"mean (.*)\?", finding.remedy)[1]})


@state(
    warns="inventory.variable_unset",
    stops_at=SANITY,
    differs="A password is often given to the scale-up alone, with -e, so its absence only warns.",
)
def no_registry_password(scene):
    scene.variables.update(
        oreg_url="registry.redhat.io/openshift3/ose-${component}:${version}", oreg_auth_password=None
    )


@state("node_requirements.network_manager_inactive", stops_at="Verify NetworkManager is active")
def network_manager_is_off(scene):
    scene.node.set_service("NetworkManager", False)


@state("master_ca.bootstrap_kubeconfig_missing", stops_at="Copy master bootstrap config locally")
def no_bootstrap_kubeconfig(scene):
    scene.for_gate["preflight_kubeconfig"] = scene.cluster.kubeconfig(server=scene.cluster.internal_url)
    scene.master.path("/etc/origin/master/bootstrap.kubeconfig").unlink()


@state("api_endpoint.refused", stops_at=APPROVAL)
def node_cannot_reach_the_api(scene):
    scene.node.nft("table inet f { chain o { type filter hook output priority 0; tcp dport 8443 reject; }; }")


@state("node_identity.master_cannot_resolve", stops_at=APPROVAL)
def master_cannot_resolve_the_node(scene):
    # All hosts boot first. The API server, which is the master's, runs on the controller.
    scene.inventory()
    scene.master.resolve("node-2")
    scene.hosts.resolve_on_controller("node-2")


@state("cluster_health.node_not_synced", stops_at="Wait for sync DS to set annotations on all nodes")
def old_node_never_synced(scene):
    scene.cluster.patch("Node", "node-1", {"metadata": {"annotations": {"node.openshift.io/md5sum": None, "a": "b"}}})


@state("heketi_secret.no_key", stops_at=HEKETI)
def heketi_is_called_without_a_key(scene):
    scene.adds_registry_storage("the-servers-key")
    return lambda finding: scene.variables.update({re.search(r"Set (\w+)", finding.remedy)[1]: "the-servers-key"})


@state("heketi_secret.wrong_key", stops_at=HEKETI)
def stale_heketi_key_in_the_inventory(scene):
    scene.adds_registry_storage("the-servers-key", cli_key="the-servers-key")
    scene.variables["openshift_storage_glusterfs_registry_heketi_admin_key"] = "an-older-key"


@state()
def heketi_pod_has_its_own_key(scene):
    scene.adds_registry_storage("the-servers-key", cli_key="the-servers-key")


# Masters


@state("inventory.new_master_not_in_new_nodes", stops_at="Ensure there are new_masters and new_nodes")
def new_master_is_no_new_node(scene):
    scene.adds_master()
    scene.groups["new_nodes"] = ["node-2"]


@state("inventory.new_master_in_etcd", stops_at="Report control plane errors")
def new_master_in_etcd(scene):
    scene.adds_master()
    scene.lines += ["[etcd:children]", "new_masters"]
    return lambda _: scene.lines.clear()


@state(warns="inventory.old_and_new")
def in_masters_and_new_masters(scene):
    scene.adds_master()
    scene.groups["masters"] = ["master-0", "master-3"]


@state("etcd_ca.file_missing", stops_at="Create the client csr", enough=CLIENT_CERTIFICATE)
def etcd_ca_without_openssl_cnf(scene):
    scene.adds_master()
    config = scene.site.ca_dir / "openssl.cnf"
    config.unlink()
    fragments = ["openssl.cnf", "openssl_append.cnf"]
    return lambda _: config.write_text("".join((config.parent / "fragments" / name).read_text() for name in fragments))


@state("etcd_ca.missing", stops_at="Create etcd client certificates for master hosts / fail")
def etcd_ca_folder_is_empty(scene):
    scene.adds_master()
    shutil.rmtree(scene.site.ca_dir)
    scene.site.ca_dir.mkdir()


@state("etcd_ca.key_mismatch", stops_at=CLIENT_CERTIFICATE)
def etcd_ca_has_another_key(scene):
    scene.adds_master()
    (scene.site.ca_dir / "ca.key").write_text(pki.Authority().key)


@state("etcd_ca.serial_in_use", stops_at=CLIENT_CERTIFICATE)
def etcd_ca_serial_was_reset(scene):
    scene.adds_master()
    (scene.site.ca_dir / "serial").write_text("01")


# etcd


@state(warns="etcd_health.single_member")
def healthy_member(scene):
    scene.adds_member()


@state("inventory.etcd_run_not_alone", stops_at="Check for etcd stand-alone hosts on atomic")
def etcd_run_while_new_nodes_is_filled(scene):
    scene.adds_member()
    scene.groups["new_nodes"] = ["node-2"]
    return _ungroup(scene, "new_nodes")


@state("inventory.etcd_run_skips_host", stops_at=ETCD_FACTS)
def new_member_is_a_plain_node(scene):
    scene.adds_member("node-1")
    return lambda _: scene.groups.update(nodes=["master-0", "node-0"])


@state("inventory.old_and_new")
def in_etcd_and_new_etcd(scene):
    scene.adds_member()
    scene.groups["etcd"] = ["master-0", "etcd-3"]


@state(warns="etcd_ca.file_missing")
def etcd_play_rewrites_openssl_cnf(scene):
    scene.adds_member()
    (scene.site.ca_dir / "openssl.cnf").unlink()


@state("etcd_ca.wrong_host", stops_at=ETCD_HEALTH, scene=THREE)
def etcd_group_was_reordered(scene):
    scene.adds_member()
    scene.groups["etcd"] = ["master-1", "master-0", "master-2"]
    return lambda finding: scene.variables.update([re.search(r"(etcd_ca_host)=([\w-]+)", finding.remedy).groups()])


@state("etcd_ca.foreign_ca", differs="The playbook signs with the wrong CA in silence.", enough=CLIENT_CERTIFICATE)
def etcd_ca_was_minted_anew(scene):
    scene.adds_master()
    shutil.rmtree(scene.site.ca_dir)
    etcd_ca.write_ca(scene.site.ca_dir)


@state("etcd_health.member_unhealthy", "etcd_health.quorum_at_risk", stops_at=MEMBER_ADD, scene=THREE)
def etcd_member_is_dead(scene):
    scene.adds_member()
    scene.site.etcd.kill("master-2")
