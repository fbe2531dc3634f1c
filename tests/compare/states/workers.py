"""OpenShift 4.18: playbooks/scaleup.yml."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import yaml

from tests.compare import rendered
from tests.compare.services import KUBELET_PORT
from tests.compare.state import DAMAGE, States
from tests.lab import addresses, config_server, kube, manifests, openshift, pki, processes, tools
from tests.lab.serving import Relay

STATES = state = States("4.18")

FIRST_OC = "Get cluster nodes"
ACTIVE = "Fail if new_workers group contains active nodes"
RHEL = "Fail if not using RHEL8"
FIPS = "Fail if host FIPS status does not match"
IGNITION = "Fetch bootstrap ignition file locally"
APPROVAL = "Approve node CSRs"
ELSEWHERE = "The scale-up may run from another machine, so a problem on the controller only warns."
KUBECONFIG = "openshift_kubeconfig_path"


def _kubeconfig(scene, change=lambda config: None, name="kubeconfig"):
    config = scene.cluster.config(server=scene.cluster.public_url)
    change(config)
    path = Path(tempfile.mkdtemp(), name)
    path.write_text(json.dumps(config))
    return path


def _restore_kubeconfig(scene):
    return lambda _: scene.variables.pop(KUBECONFIG)


def _playbook_logs_in_with(scene, *rules):
    """The playbook's user may read all but secrets, and has these `rules` too. The gate's is an administrator."""
    groups = ["config.openshift.io", "machineconfiguration.openshift.io", "certificates.k8s.io"]
    reads = [
        {"apiGroups": groups, "resources": ["*"], "verbs": ["get", "list"]},
        *kube.may_read("nodes", "nodes/proxy", "configmaps"),
    ]
    scene.variables[KUBECONFIG] = scene.cluster.kubeconfig("scaler", [*reads, *rules], server=scene.cluster.public_url)
    scene.for_gate["preflight_kubeconfig"] = scene.site.kubeconfig


@state()
def healthy_worker(scene):
    pass


@state("inventory.nothing_to_add", stops_at="Ensure [new_workers] group is populated")
def misspelt_new_workers(scene):
    scene.groups.update(new_workers=[], new_worker=["worker-2"])
    scene.for_gate["preflight_only"] = "inventory"
    return lambda _: scene.groups.clear()


@state(warns="inventory.old_and_new")
def in_workers_and_new_workers(scene):
    scene.groups["workers"] = ["worker-2"]


@state("node_identity.already_a_node", stops_at=ACTIVE)
def worker_is_a_node_already(scene):
    scene.cluster.apply(openshift.node4("worker-2", ready=False))
    return lambda _: scene.cluster.delete("Node", "worker-2")


@state("node_identity.substring_of_node", stops_at=ACTIVE)
def name_is_part_of_a_nodes(scene):
    scene.cluster.apply(openshift.node4("worker-20"))

    def list_it_by_address(_):
        line = scene.worker.inventory_line("3.6").replace("worker-2", scene.worker.address, 1)
        scene.groups["new_workers"], scene.lines = [], ["[new_workers]", line]

    return list_it_by_address


@state(enough=ACTIVE)
def name_contains_a_nodes(scene):
    scene.groups["new_workers"] = ["worker-10"]


@state("node_identity.invalid_name", stops_at=APPROVAL)
def underscore_in_the_host_name(scene):
    scene.renames(scene.worker, "worker_2")


@state("node_requirements.os_unsupported", stops_at=RHEL)
def rhel_8_2(scene):
    scene.worker.set_release("8.2")
    return lambda _: scene.worker.set_release("8.4")


@state("node_requirements.os_unsupported", stops_at="Install openshift packages")
def rhel_10(scene):
    scene.worker.set_release("10.0")


@state(enough="Install openshift packages")
def rhel_9(scene):
    scene.worker.set_release("9.4")


@state("node_requirements.fips_mismatch", stops_at=FIPS)
def fips_cluster_plain_host(scene):
    rendered.change(scene.cluster, {"fips": True})
    return lambda _: scene.worker.set_fips(True)


@state("mcs_endpoint.timeout", stops_at=IGNITION)
def port_22623_closed_to_a_floating_ip(scene):
    scene.master.block(config_server.PORT, "drop")
    scene.worker.use_floating_ip()
    scene.for_gate["preflight_timeout"] = 8
    return lambda _: scene.worker.release_floating_ip()


@state("mcs_endpoint.refused", stops_at=IGNITION)
def port_22623_refused(scene):
    scene.master.block(config_server.PORT, "reject", outsiders_only=False)


@state("mcs_endpoint.no_route", stops_at=IGNITION)
def port_22623_prohibited(scene):
    scene.master.block(config_server.PORT, "prohibit", outsiders_only=False)


@state("api_endpoint.no_dns", "mcs_endpoint.no_dns", stops_at=IGNITION)
def api_int_in_no_dns(scene):
    scene.worker.resolve(addresses.API_INT)
    return lambda _: scene.worker.resolve(addresses.API_INT, scene.master.address)


@state("mcs_endpoint.tls_failed", stops_at=IGNITION)
def plain_http_on_22623(scene):
    scene.site.config_server.tls = None


@state("mcs_endpoint.no_reply", stops_at=IGNITION)
def config_server_hangs(scene):
    scene.site.config_server.stall, scene.for_gate["preflight_timeout"] = True, 8


@state("mcs_endpoint.bad_status", stops_at=IGNITION)
def config_server_answers_503(scene):
    scene.site.config_server.status = 503


@state("cluster_health.pool_missing", "mcs_endpoint.unknown_pool", stops_at=IGNITION)
def pool_does_not_exist(scene):
    scene.variables["openshift_node_machineconfigpool"] = "gpu"
    return lambda _: scene.variables.update(openshift_node_machineconfigpool="worker")


@state(warns="mcs_endpoint.bad_certificate", enough=IGNITION)
def config_server_certificate_expired(scene):
    server = scene.site.config_server
    server.present(server.ca.issue("server", names=[addresses.API_INT], days=(-730, -1)))


@state("mcs_endpoint.proxy_failed", stops_at=IGNITION)
def host_proxy_is_dead(scene):
    def export(**variables):
        scene.worker.write("/root/.bashrc", "".join(f"export {name}={value}\n" for name, value in variables.items()))

    proxy = f"http://{scene.master.address}:3128"
    export(https_proxy=proxy)
    return lambda _: export(https_proxy=proxy, no_proxy=addresses.API_INT)


@state("mcs_endpoint.wrong_cluster", stops_at=IGNITION)
def another_cluster_first_in_the_kubeconfig(scene):
    other = {"name": "other", "cluster": {"server": "https://api.other.test:6443"}}
    scene.variables[KUBECONFIG] = _kubeconfig(scene, lambda config: config["clusters"].insert(0, other))

    def run_the_printed_command(finding):
        command = re.search(r"oc config view.*", finding.remedy)[0]
        oc, path = f"{tools.prefix('oc')}/bin", scene.variables[KUBECONFIG]
        path.write_text(processes.run(*command.split(), env={"PATH": oc, "KUBECONFIG": str(path)}).stdout)

    return run_the_printed_command


@state("api_endpoint.refused", stops_at=APPROVAL)
def api_port_closed_to_the_worker(scene):
    scene.worker.nft("table inet f { chain o { type filter hook output priority 0; tcp dport 6443 reject; }; }")
    return lambda _: scene.worker.nft("delete table inet f")


@state(warns="playbook_needs.kubeconfig_unusable", stops_at=FIRST_OC, differs=ELSEWHERE)
def dead_token_in_the_playbooks_kubeconfig(scene):
    scene.variables[KUBECONFIG] = _kubeconfig(scene, lambda config: config["users"][0].update(user={"token": "dead"}))
    scene.for_gate["preflight_kubeconfig"] = scene.site.kubeconfig
    return _restore_kubeconfig(scene)


@state(warns="playbook_needs.kubeconfig_unusable", stops_at="Get cluster pull-secret", differs=ELSEWHERE)
def playbook_may_not_read_the_pull_secret(scene):
    _playbook_logs_in_with(scene)
    return _restore_kubeconfig(scene)


@state(enough="Get cluster pull-secret")
def only_the_gate_may_not_read_the_pull_secret(scene):
    reads = yaml.safe_load((tools.REPO / "docs/clusterrole.yml").read_text())["rules"]
    scene.for_gate["preflight_kubeconfig"] = scene.cluster.kubeconfig("gate", reads, server=scene.cluster.public_url)


@state(stops_at=APPROVAL, differs="A miss: only a POST tells whether a user may approve CSRs, and the gate only reads.")
def playbook_may_not_approve_csrs(scene):
    _playbook_logs_in_with(scene, *kube.may_read("secrets"))


@state(stops_at=APPROVAL, differs="A miss: the gate does not test whether the masters reach the kubelet's port.")
def kubelet_port_is_closed(scene):
    scene.worker.block(KUBELET_PORT, "reject", outsiders_only=False)


@state(warns="playbook_needs.kubeconfig_path_splits", stops_at=FIRST_OC, differs=ELSEWHERE)
def space_in_the_kubeconfigs_path(scene):
    scene.variables[KUBECONFIG] = path = _kubeconfig(scene, name="my cluster")
    return lambda _: scene.variables.update({KUBECONFIG: shutil.copy(path, path.with_name("cluster"))})


@state(warns="playbook_needs.program_missing", stops_at=FIRST_OC, differs=ELSEWHERE)
def no_oc(scene):
    scene.environment["PATH"] = processes.SYSTEM_PATH
    return lambda _: scene.environment.clear()


@state(warns="playbook_needs.python_too_old", stops_at="Gathering Facts", differs=ELSEWHERE)
def newest_ansible_on_python_3_6(scene):
    scene.ansible = "newest"
    return lambda _: setattr(scene, "ansible", "2.16")


@state(warns="playbook_needs.ansible_too_old", stops_at="before its first task", differs=ELSEWHERE)
def ansible_2_9(scene):
    scene.ansible = "2.9"


@state(
    "csr_backlog.too_many_pending",
    differs="A policy: the backlog shows that nobody approves CSRs. The playbook approves its own.",
    enough=APPROVAL,
)
def backlog_of_requests(scene):
    scene.cluster.apply(manifests.csr("csr", node="worker-1", age=7200))
    scene.cluster.clone("CertificateSigningRequest", "csr", 110)


@state("inventory.all_left_out", differs="A policy: the playbook would succeed, but add no node.")
def limit_leaves_out_the_worker(scene):
    scene.groups["workers"], scene.arguments = ["worker-1"], ["--limit", "localhost,workers"]


@state("inventory.mixed_versions", differs="A policy: the gate cannot tell which playbook is meant.", enough=ACTIVE)
def groups_of_both_generations(scene):
    scene.groups.update(masters=["master-0"], new_nodes=["node-2"])
    scene.for_gate["preflight_only"] = "inventory"
    return lambda _: scene.groups.clear()


@state("node_identity.duplicate_name", differs=DAMAGE)
def two_workers_of_one_name(scene):
    scene.groups["new_workers"] = ["worker-2", "worker-3"]
    scene.renames(scene.hosts["worker-3"], "worker-2")


@state("cluster_health.upgrade_in_progress", differs=DAMAGE)
def upgrade_is_under_way(scene):
    history = scene.cluster.get("ClusterVersion", "version")["status"]["history"]
    going = {**history[0], "version": "4.18.4", "state": "Partial", "completionTime": None}
    status = {"desired": {"version": "4.18.4"}, "history": [going, *history]}
    scene.cluster.patch("ClusterVersion", "version", {"status": status})
    scene.cluster.set_condition("ClusterVersion", "version", "Progressing", True)


@state("cluster_health.pool_not_rendered", "mcs_endpoint.unknown_pool", stops_at="Check cluster FIPS status")
def rendered_config_was_deleted(scene):
    rendered = scene.cluster.get("MachineConfigPool", "worker")["status"]["configuration"]["name"]
    scene.cluster.delete("MachineConfig", rendered)


@state(warns="cluster_health.operator_degraded")
def dead_worker_degrades_the_operators(scene):
    scene.cluster.apply(openshift.node4("worker-1", ready="Unknown"))
    for name, reason in {"machine-config": "MachineConfigDaemonFailed", "network": "RolloutHung"}.items():
        scene.cluster.set_condition("ClusterOperator", name, "Degraded", True, reason=reason)


@state("mcs_endpoint.no_port", stops_at=IGNITION)
def kubeconfigs_server_has_no_port(scene):
    scene.enter_context(Relay((addresses.LOOPBACK, scene.cluster.port), port=443))
    server = f"https://{addresses.API}"
    scene.hosts.resolve(addresses.API, addresses.LOOPBACK)
    scene.variables[KUBECONFIG] = _kubeconfig(
        scene, lambda config: config["clusters"][0]["cluster"].update(server=server)
    )
    named = {"openshift_node_bootstrap_server": f"https://{addresses.API_INT}:{config_server.PORT}"}
    return lambda _: scene.variables.update(named)


@state("api_endpoint.timeout", stops_at=APPROVAL)
def api_port_is_dropped(scene):
    scene.master.block(scene.cluster.port, "drop", outsiders_only=False)
    scene.for_gate["preflight_timeout"] = 8


@state("api_endpoint.no_route", stops_at=APPROVAL)
def api_port_is_prohibited(scene):
    scene.master.block(scene.cluster.port, "prohibit", outsiders_only=False)


@state("api_endpoint.certificate_out_of_date", stops_at=APPROVAL)
def api_certificate_expired(scene):
    scene.api_is_answered_by(ca=scene.cluster.ca, days=pki.EXPIRED)


@state("api_endpoint.certificate_wrong_name", stops_at=APPROVAL)
def api_int_leads_to_the_router(scene):
    scene.api_is_answered_by().present(scene.cluster.ca.issue("router", names=["*.apps.lab.test"]))


@state("api_endpoint.tls_failed", stops_at=APPROVAL)
def plain_http_on_the_api_port(scene):
    scene.api_is_answered_by().tls = None


@state("api_endpoint.no_reply", stops_at=APPROVAL)
def api_hangs(scene):
    scene.api_is_answered_by(ca=scene.cluster.ca).stall, scene.for_gate["preflight_timeout"] = True, 8
