"""One planted state gives one answer, from the role and from the check's own task. pytest-ansible drives both."""

import inspect
import json
import shutil
import sys
from typing import NamedTuple

import pytest

from tests.lab import addresses, config_server, machines, manifests, masters, openshift, tools
from tests.lab.aws_cloud import Aws, Vpc
from tests.lab.in_process import BY_NAME

NEW_MASTER = {"new_masters": ["master-3"]}
REGISTRY = {"glusterfs_registry": ["node-0", "node-2"]}


class Planted(NamedTuple):
    """The task runs on `host`, with no options."""

    inventory: str
    host: str = "localhost"


def on_3x(site, variables=None, **groups):
    return site.inventory({"preflight_kubeconfig": site.cluster.kubeconfig(), **(variables or {})}, **groups)


def a_new_master_in_etcd(site3):
    return Planted(on_3x(site3, etcd=[*openshift.MASTERS, "master-3"], **NEW_MASTER))


def a_dead_balancer(site3):
    inventory = on_3x(site3, {"preflight_scaleup": "etcd_migrate"}, lb=["lb-0"])
    site3.hosts["lb-0"].block(22, "reject", outsiders_only=False)
    return Planted(inventory, "lb-0")


def a_worker_that_refuses_ssh(site4, monkeypatch):
    monkeypatch.setenv("PATH", str(tools.prefix("oc") / "bin"), prepend=":")
    site4.hosts["worker-2"].block(22, "reject", outsiders_only=False)
    return Planted(site4.inventory(new_workers=["worker-2"]), "worker-2")


def a_release_with_a_known_defect(kube4):
    kube4.apply(openshift.cluster_version("4.18.23"))
    return for_machines(kube4, scaleup="machine")


def a_master_in_etcd_without_its_pod(site3):
    for master in ("master-1", "master-2"):
        site3.cluster.delete("Pod", f"master-etcd-{master}", "kube-system")
    return Planted(on_3x(site3, etcd=["master-0", "master-1"]))


def a_backlog_above_the_inventorys_limit(site4):
    site4.cluster.apply(manifests.csr("a", "worker-2"), manifests.csr("b"))
    return Planted(site4.inventory({"preflight_max_pending": 1}))


def for_machines(kube4, **named):
    settings = {"kubeconfig": kube4.kubeconfig(), **named}
    return Planted("[all:vars]\n" + "".join(f"preflight_{name}={value}\n" for name, value in settings.items()))


def a_dead_4x_master_without_its_signer(kube4):
    masters.install(kube4, None, version="4.14.1")
    masters.lose(kube4, "master-1")
    kube4.delete("Secret", "etcd-signer", "openshift-config")
    return for_machines(kube4, replace="master-1")


def more_machines_than_free_hosts(kube4):
    machines.install(kube4, "BareMetal")
    return for_machines(kube4, machine_set=machines.SET, machine_count=2)


def the_masters_pointer_config(kube4, tmp_path):
    (tmp_path / "worker.ign").write_text(machines.pointer(kube4, pool="master"))
    return for_machines(kube4, ignition_file=tmp_path / "worker.ign")


def a_new_host_with_a_nodes_name(kube4, tmp_path):
    kube4.apply(*machines.for_node_images(kube4))
    (tmp_path / "nodes-config.yaml").write_text(machines.NODES_CONFIG.replace("worker-3", "worker-1"))
    return for_machines(kube4, nodes_config=tmp_path)


def machines_that_the_approver_would_ignore(site4):
    site4.cluster.apply(manifests.csr("csr", state="Denied", age=60))
    site4.cluster.clone("CertificateSigningRequest", "csr", 102)
    return Planted(site4.inventory({"preflight_scaleup": "machine", "preflight_machine_count": 3}))


def a_rule_that_matches_nothing(site4):
    return Planted(site4.inventory({"preflight_rules": [{"kind": "clusteroperator", "name": "storage"}]}))


def a_pool_that_does_not_exist(site4):
    return Planted(site4.inventory({"openshift_node_machineconfigpool": "gpu"}))


def a_master_that_would_wait_for_sync_pods(site3):
    site3.cluster.apply(manifests.daemon_set("sync", "openshift-node", 5, available=4))
    return Planted(on_3x(site3, **NEW_MASTER))


def the_registry_incident(site3):
    openshift.heketi(site3.cluster, "registry", "default")
    return Planted(on_3x(site3, **REGISTRY))


def a_playbook_that_finds_the_registrys_key(site3):
    openshift.heketi(site3.cluster, "registry", "default", secret=None)
    return Planted(on_3x(site3, {"preflight_openshift_ansible_version": "3.11.146"}, **REGISTRY))


def etcd_in_another_folder(site3):
    for master in site3.masters:
        shutil.move(master.path("/etc/etcd"), master.path("/etc/etcd2"))
    config = site3.masters[0].path("/etc/etcd2/ca/openssl.cnf")
    config.write_text(config.read_text().replace("/etc/etcd/", "/etc/etcd2/"))
    return Planted(on_3x(site3, {"etcd_conf_dir": "/etc/etcd2"}, **NEW_MASTER), "master-0")


def no_openssl_cnf_before_an_etcd_scaleup(site3):
    (site3.ca_dir / "openssl.cnf").unlink()
    return Planted(on_3x(site3, new_etcd=["master-3"]), "master-0")


def a_dead_member_before_a_master_scaleup(site3):
    site3.etcd.kill("master-2")
    return Planted(on_3x(site3, **NEW_MASTER), "master-0")


def a_node_scaleup_without_the_bootstrap_kubeconfig(site3):
    for name in ("bootstrap.kubeconfig", "ca.serial.txt"):
        site3.masters[0].path(f"/etc/origin/master/{name}").unlink()
    return Planted(on_3x(site3), "master-0")


def an_existing_node_under_a_new_alias(site3):
    alias = site3.hosts["node-1"].inventory_line().replace("node-1", "app03", 1)
    return Planted(on_3x(site3, new_nodes=[]) + f"[new_nodes]\n{alias}\n", "app03")


def a_new_master_with_a_nodes_memory(site3):
    site3.hosts["master-3"].set_memory(8)
    return Planted(on_3x(site3, **NEW_MASTER), "master-3")


def a_worker_that_cannot_resolve_api_int(site4):
    site4.workers[0].resolve(addresses.API_INT)
    return Planted(site4.inventory(new_workers=["worker-2"]), "worker-2")


def a_dropped_port_and_a_short_timeout(site4):
    site4.master.block(config_server.PORT, outsiders_only=False)
    return Planted(site4.inventory({"preflight_timeout": 1}, new_workers=["worker-2"]), "worker-2")


def a_kubeconfig_that_only_the_gate_has(site4):
    return Planted(
        site4.hosts.inventory({"preflight_kubeconfig": site4.kubeconfig}, new_workers=["worker-2"]), "worker-2"
    )


def machines_that_no_group_admits(kube4, vpc):
    # These addresses are only compared with rules. The task follows port 22623 alone, so the rest is open.
    for name, address in zip(openshift.MASTERS, Vpc.MASTERS):
        kube4.patch("Node", name, {"status": {"addresses": [{"type": "InternalIP", "address": address}]}})
    kube4.patch("Network", "cluster", {"status": {"networkType": "Calico"}})
    vpc.admit("master", kube4.port, vpc.groups["other"])
    vpc.admit("other", 10250, vpc.groups["master"])
    settings = {"scaleup": "machine", "kubeconfig": kube4.kubeconfig(), "timeout": 60, "cloud_provider": "aws"}
    settings.update(cloud_target=Vpc.MASTERS[0], machine_addresses="10.0.2.0/24", machine_groups="other")
    return Planted("\n".join(["[all:vars]", *(f"preflight_{name}={value}" for name, value in settings.items())]))


def a_worker_that_cannot_resolve_its_registry(site4):
    site4.workers[0].resolve("registry.lab.test")
    return Planted(site4.inventory(new_workers=["worker-2"]), "worker-2")


def a_worker_without_repositories(site4):
    return Planted(site4.inventory({"preflight_thorough": True}, new_workers=["worker-2"]), "worker-2")


def a_node_scaleup_against_4x(site4):
    inventory = site4.hosts.inventory(
        {"preflight_kubeconfig": site4.kubeconfig}, masters=["master-0"], new_nodes=["node-2"]
    )
    return Planted(inventory)


def an_absent_admin_secret(site3):
    openshift.heketi(site3.cluster, cli_key="admin-key", secret=None)
    return Planted(on_3x(site3, glusterfs=["node-0", "node-2"]))


def a_node_scaleup_that_signs_nothing(site3):
    return Planted(on_3x(site3), "master-0")


def a_name_that_one_master_cannot_resolve(site3):
    planted = Planted(on_3x(site3), "node-2")
    site3.masters[1].resolve("node-2")
    return planted


def a_ca_that_is_on_the_second_member(site3):
    return Planted(on_3x(site3, etcd=["master-1", "master-0", "master-2"], **NEW_MASTER), "master-1")


SAME = [
    ("inventory", a_new_master_in_etcd, "fail new_master_in_etcd"),
    ("playbook_needs", a_worker_that_refuses_ssh, "error host_unreachable, warn ansible_too_new"),
    ("known_issues", a_release_with_a_known_defect, "warn affected"),
    ("control_plane", a_master_in_etcd_without_its_pod, "fail pod_missing"),
    ("csr_backlog", a_backlog_above_the_inventorys_limit, "fail too_many_pending, warn new_host_pending"),
    ("csr_backlog", machines_that_the_approver_would_ignore, "fail approver_cut_off"),
    ("site_rules", a_rule_that_matches_nothing, "fail no_match"),
    ("cluster_health", a_pool_that_does_not_exist, "fail pool_missing"),
    ("cluster_health", a_master_that_would_wait_for_sync_pods, "fail sync_unavailable"),
    ("machine_set", more_machines_than_free_hosts, "fail too_few_hosts"),
    ("boot_config", the_masters_pointer_config, "fail other_pool"),
    ("nodes_config", a_new_host_with_a_nodes_name, "fail taken, skip not_tested"),
    ("heketi_secret", the_registry_incident, "fail no_key"),
    ("heketi_secret", a_playbook_that_finds_the_registrys_key, "pass ok"),
    ("etcd_ca", etcd_in_another_folder, "pass ok"),
    ("etcd_ca", no_openssl_cnf_before_an_etcd_scaleup, "fail file_missing"),
    ("etcd_health", a_dead_member_before_a_master_scaleup, "warn member_unhealthy"),
    ("etcd_ca", a_dead_4x_master_without_its_signer, "fail missing"),
    ("etcd_health", a_dead_4x_master_without_its_signer, "fail member_unhealthy, skip not_tested"),
    ("master_ca", a_node_scaleup_without_the_bootstrap_kubeconfig, "fail bootstrap_kubeconfig_missing"),
    ("node_identity", an_existing_node_under_a_new_alias, "fail existing_host"),
    ("node_requirements", a_new_master_with_a_nodes_memory, "warn low_memory"),
    ("api_endpoint", a_worker_that_cannot_resolve_api_int, "fail no_dns"),
    ("mcs_endpoint", a_dropped_port_and_a_short_timeout, "fail timeout"),
    ("mcs_endpoint", a_kubeconfig_that_only_the_gate_has, "warn playbook_has_no_kubeconfig"),
    ("security_group", machines_that_no_group_admits, "fail blocked"),
    ("image_pull", a_worker_that_cannot_resolve_its_registry, "fail unreachable"),
    ("packages", a_worker_without_repositories, "fail missing"),
]
# docs/tasks.md gives the reasons. Each has the role's answer, then the task's.
MEANT = [
    (
        "playbook_needs",
        a_dead_balancer,
        "fail no_login" + ", warn python_too_old" * 3,
        "fail no_login, warn ansible_too_new",
    ),
    ("cluster_health", a_node_scaleup_against_4x, "error wrong_cluster", "pass ok"),
    ("heketi_secret", an_absent_admin_secret, "warn secret_missing", "fail secret_missing"),
    ("etcd_ca", a_node_scaleup_that_signs_nothing, "skip skipped", "pass ok"),
    ("etcd_ca", a_ca_that_is_on_the_second_member, "fail wrong_host", "fail missing"),
    ("node_identity", a_name_that_one_master_cannot_resolve, "fail master_cannot_resolve", "pass ok"),
]


@pytest.fixture
def vpc(tmp_path, monkeypatch):
    with Aws(tmp_path) as aws:
        for name, value in aws.environment.items():
            monkeypatch.setenv(name, value)
        yield Vpc(aws)


@pytest.fixture
def both(request, ansible_adhoc, tmp_path):
    """The findings of the role and of the task for a state."""

    def answers(check, plant):
        planted = plant(*map(request.getfixturevalue, inspect.signature(plant).parameters))
        inventory = tmp_path / "hosts"
        inventory.write_text(
            f"localhost ansible_connection=local ansible_python_interpreter={sys.executable}\n{planted.inventory}\n"
            f"[all:vars]\nansible_ssh_args=-C\npreflight_only={check}\npreflight_report_dir={tmp_path}\n"
        )
        hosts = ansible_adhoc(inventory=str(inventory), connection="ssh")
        hosts.localhost.include_role(name="scaleup.preflight.preflight")
        task = getattr(hosts[planted.host], f"scaleup.preflight.{check}")()[planted.host]
        assert (task["check"], task["changed"], task["msg"]) == (check, False, task["findings"][0]["summary"])
        results = json.loads((tmp_path / "preflight.json").read_text())["results"]
        return [f for result in results if result["check"] == check for f in result["findings"]], task["findings"]

    return answers


def verdicts(findings):
    return ", ".join(f"{finding['status']} {finding['code'].partition('.')[2]}" for finding in findings)


def names(value):
    return getattr(value, "__name__", value if value in BY_NAME else "")


def test_every_check_has_a_state():
    assert {check for check, _, _ in SAME} == set(BY_NAME)


@pytest.mark.root
@pytest.mark.parametrize(("check", "plant", "expected"), SAME, ids=names)
def test_the_role_and_the_task_agree(both, check, plant, expected):
    def problems(findings):
        return [(f["code"], f["status"], f["subject"], f["remedy"]) for f in findings if f["status"] != "pass"]

    role, task = both(check, plant)

    assert verdicts(task) == expected
    assert problems(role) == problems(task)


@pytest.mark.root
@pytest.mark.parametrize(("check", "plant", "of_role", "of_task"), MEANT, ids=names)
def test_a_difference_that_is_meant(both, check, plant, of_role, of_task):
    assert [verdicts(findings) for findings in both(check, plant)] == [of_role, of_task]
