"""OpenShift 3.11: playbooks/openshift-node/scaleup.yml."""

import re

from tests.compare.state import DAMAGE, States
from tests.lab import addresses, config_server, openshift, pki
from tests.lab.proxy import Proxy

STATES = state = States("3.11")

SANITY = "Run variable sanity checks"
NODE_GROUPS = "Validate openshift_node_groups"
ACCESSIBLE = "Ensure that all non-node hosts are accessible / Gathering Facts"
APPROVAL = "Approve node certificates when bootstrapping"
THREE = {"masters": 3}


@state()
def healthy_node(scene):
    pass


@state(warns="inventory.old_and_new")
def in_nodes_and_new_nodes(scene):
    scene.groups["nodes"] = ["master-0", *openshift.NODES, "node-2"]


@state("inventory.old_and_new", differs=DAMAGE, enough="Verify NetworkManager is active")
def old_master_in_new_nodes(scene):
    scene.groups["new_nodes"] = ["master-0"]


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
    return lambda _: scene.groups.pop("lb")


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


@state(
    "api_endpoint.kubeconfig_invalid",
    "master_ca.bootstrap_kubeconfig_missing",
    stops_at="Copy master bootstrap config locally",
)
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


@state("inventory.no_masters", stops_at="Set openshift_version")
def no_masters(scene):
    scene.groups["masters"] = []
    scene.for_gate["preflight_only"] = "inventory"


@state("master_ca.several_certificates", stops_at="Validate ca.crt from cluster")
def chain_in_the_first_masters_ca(scene):
    return scene.chains_the_ca()


@state("master_ca.file_unusable", stops_at="Validate ca.crt from cluster")
def first_masters_ca_is_empty(scene):
    scene.master.write("/etc/origin/master/ca.crt", "")


@state("node_requirements.selinux", stops_at="Verify SELinux is enabled")
def enterprise_without_selinux(scene):
    scene.variables["openshift_deployment_type"] = "openshift-enterprise"
    scene.node.set_selinux("disabled")


@state("node_requirements.kernel_too_old", stops_at="Ensure minimum kernel version")
def old_kernel_on_rhel_7_6(scene):
    scene.node.set_release("7.6")
    python = scene.line["ansible_python_interpreter"]
    scene.node.write("/usr/local/bin/old-python", f'#!/bin/sh\nexec setarch --uname-2.6 {python} "$@"\n', 0o755)
    scene.host_variable("node-2", "ansible_python_interpreter=/usr/local/bin/old-python")
    # The playbook asks uname, and the gate reads this file.
    scene.node.write("/run/osrelease", scene.node.run("setarch", "--uname-2.6", "uname", "-r").stdout)
    scene.node.run("mount", "--bind", "/run/osrelease", "/proc/sys/kernel/osrelease")


@state(enough="Ensure minimum kernel version")
def newer_kernel_on_rhel_7_6(scene):
    scene.node.set_release("7.6")


@state("node_identity.localhost", stops_at=APPROVAL)
def node_calls_itself_localhost(scene):
    scene.renames(scene.node, "localhost")
    return lambda _: scene.renames(scene.node, "node-2")


@state("node_identity.existing_host", stops_at=APPROVAL)
def old_node_under_a_new_alias(scene):
    scene.host_variable("node-2", f"ansible_host={scene.hosts['node-1'].address}")


@state("node_identity.master_resolves_elsewhere", stops_at=APPROVAL)
def stale_record_of_the_node(scene):
    scene.inventory()
    scene.hosts.resolve("node-2", scene.hosts["node-1"].address)
    return lambda _: scene.hosts.resolve("node-2", scene.node.address)


@state("node_identity.oc_through_proxy", stops_at=APPROVAL)
def first_masters_proxy_refuses_the_api(scene):
    proxy = scene.enter_context(Proxy(address=addresses.CONTROLLER))
    proxy.status, login = 403, f"export https_proxy={proxy.url}"
    scene.master.write("/root/.bashrc", f"{login}\n")
    return lambda finding: scene.master.write("/root/.bashrc", f"{login} no_proxy={finding.remedy.split()[1]}\n")


@state("api_endpoint.certificate_untrusted", stops_at=APPROVAL)
def api_name_leads_to_another_cluster(scene):
    scene.inventory()
    scene.node.resolve(addresses.API_INT, scene.node.address)
    scene.enter_context(config_server.ConfigServer(scene.node, port=scene.cluster.port, ca=pki.Authority("other")))
