"""The playbook's own kubeconfig against a real API server, and a dead balancer over real ssh."""

import json

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.playbook_needs import check
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from tests.lab import images, tools
from tests.lab.ansible import Controller
from tests.lab.api_front import JSON, Front
from tests.lab.in_process import as_role, as_task
from tests.lab.kube import may_read


@pytest.fixture
def told(kube4, monkeypatch, tmp_path):
    monkeypatch.setattr(check, "ansible_version", "2.16.14")
    monkeypatch.setenv("PATH", f"{tools.prefix('oc')}/bin", prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))

    def answer(questions, secret):
        pythons = {"value": {"own": [3, 6], "others": []}}
        return [Visit(host, dict.fromkeys(asked, pythons)) for host, asked in questions.items()]

    def ask(path, **variables):
        settings = {"preflight_kubeconfig": kube4.kubeconfig(), "openshift_kubeconfig_path": path, **variables}
        settings = {name: str(value) for name, value in settings.items() if value}
        return as_role(["playbook_needs"], Inventory({"new_workers": ["w1"]}, settings), answer)[0]

    return ask


def written(path, config):
    path.write_text(json.dumps(config))
    return path


def with_dead_token(cluster):
    return {**cluster.config(), "users": [{"name": "admin", "user": {"token": "a-dead-token"}}]}


def test_another_working_kubeconfig_passes(told, kube4):
    passed = told(kube4.kubeconfig("other"))

    assert passed.verdicts == ["pass ok"]
    assert "a kubeconfig that logs in" in passed.summary


def test_the_gates_own_kubeconfig_costs_only_the_request_for_the_pull_secret(told, kube4):
    assert told(kube4.kubeconfig("both"), preflight_kubeconfig=None).verdicts == ["pass ok"]
    assert [event["objectRef"]["name"] for event in kube4.audit("both")] == ["version", "pull-secret"]


def test_only_the_playbooks_kubeconfig_has_to_read_the_pull_secret(told, kube4):
    kube4.apply(images.pull_secret({"registry.lab.test": {"auth": "a-secret-login"}}))
    reader, admin = kube4.kubeconfig("reader", may_read("clusterversions.config.openshift.io")), kube4.kubeconfig()

    warned, passed = told(reader), told(admin, preflight_kubeconfig=reader)

    assert warned.verdicts == told(reader, preflight_kubeconfig=None).verdicts == ["warn kubeconfig_unusable"]
    assert "could not read the pull secret" in warned.summary
    assert passed.verdicts == ["pass ok"]
    assert "a-secret-login" not in passed.text


def test_a_dead_token_warns_without_being_shown(told, kube4, tmp_path):
    warned = told(written(tmp_path / "dead", with_dead_token(kube4)))

    assert warned.verdicts == ["warn kubeconfig_unusable"]
    assert "rejected" in warned.summary
    assert "a-dead-token" not in warned.text


def test_a_user_without_the_right_warns(told, kube4):
    assert "may not get" in told(kube4.kubeconfig("viewer", may_read("pods"))).summary


def test_a_kubeconfig_of_another_cluster_warns(told, kube4):
    with Front(kube4) as front:
        front.fault = lambda request, reply: (200, JSON, json.dumps({"metadata": {"uid": "another"}}).encode())

        assert "points to another cluster" in told(kube4.kubeconfig(token=True, server=front.url)).summary


def test_a_space_warns_also_behind_a_link(told, kube4, tmp_path):
    spaced = written(tmp_path / "my cluster", kube4.config())
    (tmp_path / "link").symlink_to(spaced)

    assert told(spaced).verdicts == told(tmp_path / "link").verdicts == ["warn kubeconfig_path_splits"]


def test_a_list_of_files_or_a_files_content_is_no_path(told, kube4):
    pasted = told(json.dumps(with_dead_token(kube4)))

    assert "no such file" in told(f"{kube4.kubeconfig()}:{kube4.kubeconfig()}").summary
    assert pasted.verdicts == ["warn kubeconfig_unusable"]
    assert "a-dead-token" not in pasted.text


def test_without_a_variable_it_is_the_file_in_the_home_folder(told, kube4, tmp_path):
    assert told(None).summary.endswith(".kube/config. There is no such file.")
    (tmp_path / ".kube").mkdir()
    written(tmp_path / ".kube/config", with_dead_token(kube4))
    assert told(None).codes == ["kubeconfig_unusable"]


def test_a_cluster_that_the_gate_cannot_read_adds_no_blocking_code(told, kube4, tmp_path):
    dead = written(tmp_path / "dead", with_dead_token(kube4))
    inventory = Inventory({"new_workers": ["w1"]}, {"openshift_kubeconfig_path": str(dead)})

    assert told(dead, preflight_kubeconfig=None).verdicts == ["pass ok", "skip not_tested"]
    assert as_task("playbook_needs", {}, inventory).verdicts == ["warn kubeconfig_unusable"]


def test_a_dead_balancer_blocks_until_it_is_back(kube3, hosts, tmp_path_factory):
    # The path of ssh's control socket has to be short.
    ansible = Controller(tmp_path_factory.mktemp("controller"), "2.9")
    variables = {"preflight_only": "playbook_needs", "preflight_kubeconfig": kube3.kubeconfig()}
    inventory = hosts.inventory(variables, masters=["master-0"], new_nodes=["node-2"], lb=["lb-0"])

    hosts["lb-0"].block(22, "reject", outsiders_only=False)
    blocked = ansible.preflight(inventory)
    hosts["lb-0"].unblock()
    repaired = ansible.preflight(inventory)

    assert (blocked.blocking_codes, blocked.finding("playbook_needs.no_login").subject) == (
        ["playbook_needs.no_login"],
        "lb-0",
    )
    assert (repaired.rc, repaired.finding("playbook_needs.ok").evidence.hosts) == (0, ["master-0", "lb-0"])
