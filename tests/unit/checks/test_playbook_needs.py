import sys

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.playbook_needs import check
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts import errors
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import system
from tests.lab.in_process import as_role, as_task

CLUSTER = {
    "masters": ["m1", "m2"],
    "etcd": ["m1", "e1"],
    "nodes": ["m1", "m2", "n1", "g1"],
    "lb": ["lb1"],
    "nfs": ["nfs1"],
    "glusterfs": ["g1"],
}
NODE, MASTER, ETCD = {"new_nodes": ["n2"]}, {"new_masters": ["m3"], "new_nodes": ["m3"]}, {"new_etcd": ["e2"]}


class Site:
    def __init__(self):
        self.failures, self.pythons, self.trips = {}, {"own": [2, 7], "others": []}, []

    def visit(self, questions, secret):
        self.trips += questions
        for host, asked in questions.items():
            answers = {} if host in self.failures else {one: {"value": self.pythons} for one in asked}
            yield Visit(host, answers, self.failures.get(host))

    def lose(self, host):
        self.failures[host] = errors.UNREACHABLE.about(host, problem="no route")

    def role(self, groups, version="3.11", **variables):
        return as_role(["playbook_needs"], self.inventory(groups, version, **variables), self.visit)[0]

    def task(self, host, groups):
        return as_task("playbook_needs", {}, self.inventory(groups, "3.11"), host, self.visit)

    def inventory(self, groups, version, **variables):
        settings = {"openshift_release": version, "preflight_openshift_ansible_version": version, **variables}
        return Inventory({**CLUSTER, **groups}, settings)


@pytest.fixture
def site(monkeypatch, tmp_path):
    monkeypatch.setattr(check, "ansible_version", "2.9.27")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(check.kubeconfig, "login", lambda *_: None)
    return Site()


@pytest.mark.parametrize(
    ("groups", "version", "visited"),
    [
        (NODE, "3.11", "n2 m1 m2 e1 lb1 nfs1 g1"),
        (NODE, "3.10.29", "n2 m1 m2 e1 lb1 nfs1"),
        (MASTER, "3.11", "m3 m1 m2 e1 lb1 nfs1 g1"),
        (ETCD, "3.11", "e2 m1 m2 e1 lb1 nfs1"),
        (NODE, "3.6", "n2 m1 m2"),
        (MASTER, "3.6", "m3 m1 m2 lb1"),
    ],
)
def test_it_logs_in_once_to_each_host_whose_facts_the_playbook_gathers(site, groups, version, visited):
    assert not site.role(groups, version).blocks
    assert site.trips == visited.split()


@pytest.mark.parametrize(
    ("host", "group"), [("m2", "masters"), ("lb1", "lb"), ("nfs1", "nfs"), ("e1", "etcd"), ("g1", "glusterfs")]
)
def test_a_dead_host_blocks_and_its_group_is_named(site, host, group):
    site.lose(host)

    told = site.role(NODE)

    assert told.said == [("no_login", "fail", host)]
    assert f"every host in [{group}]" in told.summary
    assert "no route" in told.summary


def test_a_dead_node_that_the_playbook_leaves_alone_passes(site):
    site.lose("n1")

    assert site.role(NODE).verdicts == ["pass ok"]


def test_a_host_that_gave_no_usable_answer_is_an_error(site):
    site.failures["lb1"] = errors.PROBE_FAILED.about("lb1", problem="it printed nothing")

    assert site.role(NODE).verdicts == ["error probe_failed"]


def test_a_dead_new_host_is_an_error(site):
    site.lose("n2")

    assert site.role(NODE).verdicts == ["error host_unreachable"]
    assert site.task("n2", NODE).verdicts[0] == "error host_unreachable"


def test_the_nodes_that_3_7_gathers_are_named_as_not_tested(site):
    assert "not_tested" in site.role(NODE, "3.7").codes
    assert "n1" not in site.trips


def test_a_task_tries_its_own_host_and_says_which_it_did_not(site):
    site.lose("m2")

    assert site.task("m2", NODE).said == [("no_login", "fail", "m2")]
    assert site.task("lb1", NODE).verdicts == ["pass ok"]
    assert "m1, m2, e1, lb1, nfs1" in site.task("localhost", NODE).findings[1].summary


@pytest.mark.parametrize(
    ("version", "ansible", "code", "requirement"),
    [
        ("3.10", "2.9.27", "ansible_too_new", "ansible>=2.4,<2.8"),
        ("3.11", "2.9.27", "ok", None),
        ("3.11", "2.16.3", "ansible_too_new", "ansible>=2.6,<2.10"),
        ("4.10", "2.9.27", "ok", None),
        ("4.11", "2.9.27", "ansible_too_old", "ansible-core>=2.12.2,<2.14"),
        ("4.18", "2.16.14", "ok", None),
        ("4.18", "2.17.0rc1", "python_too_old", "ansible-core>=2.12.2,<2.17"),
    ],
)
def test_an_ansible_that_the_playbook_or_the_hosts_rule_out_warns(
    site, monkeypatch, version, ansible, code, requirement
):
    monkeypatch.setattr(check, "ansible_version", ansible)
    monkeypatch.setattr(check.shutil, "which", lambda name: name)

    told = site.role(NODE if version < "4" else {"new_workers": ["w1"]}, version)

    assert (told.codes, told.blocks) == ([code], False)
    assert told.remedy.endswith(f"pip install '{requirement}'" if requirement else "")


def test_a_newer_python_counts_only_where_ansible_may_discover_it(site, monkeypatch):
    monkeypatch.setattr(check, "ansible_version", "2.18.1")
    site.pythons, workers = {"own": [3, 6], "others": [[3, 9]]}, {"new_workers": ["w1"]}

    assert "python_too_old" not in site.role(workers, "4.18").codes
    assert "python_too_old" in site.role(workers, "4.18", ansible_python_interpreter="/usr/bin/python3").codes


def test_only_4x_needs_oc_on_the_controller(site, monkeypatch, tmp_path):
    (tmp_path / "openssl").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    workers = {"new_workers": ["w1"]}

    assert site.role(NODE).codes == ["ok"]
    assert site.role(workers, "4.10").only.evidence == {"program": "oc"}
    (tmp_path / "oc").touch(0o755)
    assert site.role(workers, "4.10").codes == ["ok"]


def test_the_probe_finds_the_pythons_on_the_path(monkeypatch, tmp_path):
    (tmp_path / "python3.9").touch(0o755)
    (tmp_path / "python3.11").touch(0o644)
    monkeypatch.setenv("PATH", str(tmp_path))

    assert system.pythons() == {"own": sys.version_info[:2], "others": [[3, 9]]}


@pytest.mark.parametrize(("problem", "verdict"), [(None, "pass ok"), ("Forbidden.", "warn kubeconfig_unusable")])
def test_a_playbook_that_may_not_read_the_pull_secret_warns(site, monkeypatch, problem, verdict):
    login = check.judge.Login("openshift_kubeconfig_path", "/kubeconfig", pull_secret_problem=problem)
    monkeypatch.setattr(check.kubeconfig, "login", lambda *_: login)
    monkeypatch.setattr(check.shutil, "which", lambda name: name)

    assert site.role({"new_workers": ["w1"]}, "4.10").verdicts == [verdict]


def test_a_playbook_without_any_kubeconfig_warns_and_names_the_default(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))

    told = Site().role({"new_workers": ["w1"]}, "4.18")

    (found,) = (finding for finding in told.findings if finding.code == "playbook_needs.kubeconfig_unusable")
    assert (found.status, found.evidence["path"], found.evidence["is_default"]) == (
        "warn",
        f"{tmp_path}/.kube/config",
        True,
    )
