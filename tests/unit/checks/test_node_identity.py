"""The name under which a host will register."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.node_identity import judge as node_identity
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.node_identity.judge import Identity, MasterView
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.releases import Playbook
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.objects import Node

NEW = Identity("new", "node-2.lab.test", ["10.0.0.22"])


def standing(findings):
    return [(finding.name, finding.status.value) for finding in findings]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("localhost", ["localhost"]),
        ("localhost.localdomain", ["localhost"]),
        ("localhost6.localdomain6", ["localhost"]),
        ("localhosting-1", []),
        ("node_2", ["invalid_name"]),
        ("node-.lab", ["invalid_name"]),
        ("node..lab", ["invalid_name"]),
        ("node\n", ["invalid_name"]),
        ("(none)", ["invalid_name"]),
        ("", ["invalid_name"]),
        ("n" * 64, ["invalid_name"]),
        ("n" * 63, []),
        ("2nd-node.lab.test", []),
    ],
)
def test_which_names_a_node_can_have(name, codes):
    assert [finding.name for finding in node_identity.own_name(Identity("new", name), ["new"], [])] == codes


@pytest.mark.parametrize(
    ("node", "playbook", "status", "whose"),
    [
        (Node(NEW.name, addresses=("10.0.0.9",)), (3, 11), "fail", "another machine"),
        (Node(NEW.name, addresses=("10.0.0.22",)), (3, 11), "warn", "this host itself"),
        (Node(NEW.name, ready=False), (3, 11), "warn", "one that is not Ready"),
        (Node(NEW.name, addresses=("10.0.0.22",)), (4, 18), "fail", "this host itself"),
    ],
)
def test_a_node_of_that_name_exists(node, playbook, status, whose):
    (finding,) = node_identity.among_nodes(NEW, {node.name: node}, Playbook.of(playbook))
    assert (finding.name, finding.status.value, finding.evidence["whose"]) == ("already_a_node", status, whose)


@pytest.mark.parametrize(
    ("inventory_name", "playbook", "refused"),
    [
        ("worker-1", (4, 18), True),
        ("node", (4, 2), True),
        ("worker-1.lab.test", (4, 18), False),
        ("worker-100", (4, 18), False),
        ("worker-1", (4, 1, 9999), False),
        ("worker-1", (3, 11), False),
    ],
)
def test_the_playbook_searches_the_text_of_the_node_list(inventory_name, playbook, refused):
    found = node_identity.among_nodes(
        Identity(inventory_name, "fresh"), {"worker-10": Node("worker-10")}, Playbook.of(playbook)
    )
    assert standing(found) == [("substring_of_node", "fail")] * refused


@pytest.mark.parametrize(
    ("resolved", "no_proxy", "code"),
    [
        ([], None, "master_cannot_resolve"),
        (["10.0.0.9"], None, "master_resolves_elsewhere"),
        (["fd00::22", "10.0.0.22"], None, None),
        (["10.0.0.22"], "", "not_in_no_proxy"),
        (["10.0.0.22"], "10.0.0.0/16,ab.test", "not_in_no_proxy"),
        (["10.0.0.22"], ".svc, .lab.test", None),
    ],
)
def test_each_master_has_to_reach_the_kubelet_by_name(resolved, no_proxy, code):
    views = [MasterView("master-0", NEW.addresses), MasterView("master-1", resolved, no_proxy)]
    found = list(node_identity.from_masters(NEW, views, Playbook.of((3, 11))))

    assert [(f.name, f.status.value, f.evidence["masters"]) for f in found] == [(code, "fail", ["master-1"])] * bool(
        code
    )
    assert standing(node_identity.from_masters(NEW, views, Playbook.of((3, 9)))) == [(code, "warn")] * bool(code)


@pytest.mark.parametrize(
    ("full_name", "hostname", "name"),
    [
        ("node-2.lab.test", "node-2", "node-2.lab.test"),
        ("node-2.localdomain", "node-2", "node-2"),
        ("localhost", "localhost.localdomain", "10.0.0.22"),
    ],
)
def test_up_to_3_9_the_full_name_comes_first(full_name, hostname, name):
    assert node_identity.name_up_to_3_9(full_name, hostname, NEW.addresses) == name


def test_a_4x_masters_node_is_not_simply_to_be_deleted():
    master = Node(NEW.name, frozenset(["master"]), ready=False)

    (finding,) = node_identity.among_nodes(NEW, {master.name: master}, Playbook.of((4, 18)))

    assert finding.remedy.endswith(f"preflight_replace={NEW.name}")
