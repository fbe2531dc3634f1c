import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.inventory.judge import Seen, judge
from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.scaleup import Scaleup

CLUSTER = {"masters": ["m1", "m2"], "etcd": ["m1", "m2"], "nodes": ["m1", "m2", "n1"]}
NEW_MASTER = {**CLUSTER, "new_masters": ["m3"], "new_nodes": ["m3"]}


def told(groups, scaleup=None):
    return [
        (finding.name, finding.status.value, finding.subject)
        for finding in judge("localhost", Seen(Scaleup.of(groups, scaleup)), None)
    ]


@pytest.mark.parametrize(
    ("groups", "name"),
    [
        ({**CLUSTER, "new_nodes": ["n2"], "new_masters": [], "new_etcd": []}, "node"),
        (NEW_MASTER, "master"),
        ({**CLUSTER, "new_etcd": ["e1"]}, "etcd"),
        ({"new_workers": ["w2"], "workers": ["w1"], "masters": ["m1"]}, "worker"),
    ],
)
def test_the_groups_tell_the_kind_of_scaleup(groups, name):
    assert Scaleup.of(groups).name == name
    assert told(groups) == [("ok", "pass", "inventory")]


FAULTS = {
    "nothing_to_add": (CLUSTER, None, "inventory"),
    "no_masters": ({"new_nodes": ["n2"]}, None, "inventory"),
    "no_etcd": ({**CLUSTER, "etcd": [], "new_etcd": ["e1"]}, None, "inventory"),
    "old_and_new": ({**CLUSTER, "new_nodes": ["m2"]}, None, "m2"),
    "new_master_in_etcd": ({**NEW_MASTER, "etcd": ["m3", "m1"]}, None, "m3"),
    "new_master_in_new_etcd": ({**NEW_MASTER, "new_etcd": ["m3"]}, "master", "m3"),
    "new_node_in_new_etcd": ({**CLUSTER, "new_nodes": ["n2"], "new_etcd": ["n2"]}, "etcd", "n2"),
    "new_master_not_in_new_nodes": ({**NEW_MASTER, "new_nodes": ["n2"]}, None, "m3"),
    "new_masters_in_node_run": (NEW_MASTER, "node", "inventory"),
    "mixed_versions": ({**CLUSTER, "new_nodes": ["n2"], "new_workers": ["w1"]}, None, "inventory"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_in_the_groups_blocks(code):
    groups, scaleup, subject = FAULTS[code]

    assert told(groups, scaleup) == [(code, "fail", subject)]


@pytest.mark.parametrize(
    ("groups", "scaleup"),
    [
        pytest.param(CLUSTER, "etcd_migrate", id="a migration adds nothing"),
        pytest.param({}, "machine", id="machines are in no group"),
        pytest.param({**CLUSTER, "etcd": [], "new_nodes": ["n2"]}, None, id="embedded etcd"),
        pytest.param({**CLUSTER, "masters": ["m1", "m3"], "new_etcd": ["m3"]}, None, id="a master joins etcd"),
        pytest.param({**CLUSTER, "new_nodes": ["n2"], "new_etcd": ["m1"]}, "node", id="an etcd fault in a node run"),
        pytest.param({**CLUSTER, "new_nodes": ["n1"], "new_etcd": ["e1"]}, "etcd", id="a node fault in an etcd run"),
        pytest.param({**CLUSTER, "etcd": ["m1", "n2"], "new_nodes": ["n2"]}, None, id="a member becomes a node"),
    ],
)
def test_a_rule_holds_only_for_the_runs_that_it_concerns(groups, scaleup):
    assert told(groups, scaleup) == [("ok", "pass", "inventory")]


def test_a_named_run_with_an_empty_group_says_which():
    (finding,) = judge("localhost", Seen(Scaleup.of({**CLUSTER, "new_nodes": ["n2"]}, "etcd")), None)

    assert finding.summary == "There is nothing to add: no host is in new_etcd."


def test_mixed_groups_only_warn_once_the_run_is_named():
    assert told(FAULTS["mixed_versions"][0], "node") == [("mixed_versions", "warn", "inventory")]


def test_new_nodes_and_new_members_are_two_runs_and_both_are_checked():
    groups = {**CLUSTER, "new_nodes": ["n2"], "new_etcd": ["e1"]}

    assert Scaleup.of(groups).new_hosts == ["n2", "e1"]
    assert told(groups) == [("two_runs", "warn", "inventory")]


def test_groups_keep_their_order():
    assert Scaleup.of({"masters": ["m9", "m1"], "new_nodes": ["n"]}).first_master == "m9"


def test_an_unknown_kind_suggests_the_nearest():
    with pytest.raises(Stop) as stop:
        Scaleup.of(CLUSTER, "etcd-migrate")

    assert stop.value.finding.remedy == "Did you mean etcd_migrate?"


def test_a_new_host_outside_osev3_would_lack_the_clusters_variables():
    groups = {**CLUSTER, "new_nodes": ["n2"]}

    assert told({**groups, "OSEv3": CLUSTER["nodes"]}) == [("not_in_osev3", "warn", "n2")]
    assert told({**groups, "OSEv3": [*CLUSTER["nodes"], "n2"]}) == [("ok", "pass", "inventory")]


@pytest.mark.parametrize(
    ("groups", "verdict"),
    [
        ({**CLUSTER, "new_nodes": ["n1"]}, "warn"),
        ({"workers": ["w1"], "new_workers": ["w1"]}, "warn"),
        ({**NEW_MASTER, "masters": ["m1", "m2", "m3"]}, "warn"),
        ({**NEW_MASTER, "masters": ["m3", "m1", "m2"]}, "fail"),
        ({**CLUSTER, "etcd": ["e1", "m1"], "new_etcd": ["e1"]}, "fail"),
        ({**CLUSTER, "etcd": ["m1", "m2"], "new_etcd": ["m2"]}, "warn"),
    ],
)
def test_a_host_that_is_old_and_new_blocks_only_where_the_playbook_minds(groups, verdict):
    assert [said[:2] for said in told(groups)] == [("old_and_new", verdict)]
