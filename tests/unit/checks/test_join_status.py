"""join_status on plain data."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import joins, plain_cluster
from tests.lab.in_process import as_task
from tests.lab.joins import machine, node, request
from tests.lab.kube_signer import CSR
from tests.unit.checks.runs import task
from tests.unit.checks.watching import of_nodes

NEW = "worker-7"
CONFIG = "machineconfiguration.openshift.io/"


@pytest.fixture
def kube3():
    return plain_cluster.healthy("3.11")


@pytest.fixture
def kube4():
    return plain_cluster.healthy(None)


@pytest.fixture(params=["kube3", "kube4"])
def kube(request):
    return request.getfixturevalue(request.param)


def told(cluster, **options):
    return task("join_status", cluster, **(options or {"nodes": [NEW]}))


def annotated(cluster, **notes):
    return node(cluster, NEW, metadata={"annotations": {CONFIG + key: value for key, value in notes.items()}})


def test_a_node_whose_requests_were_swept_away_has_joined(kube):
    kube.apply(node(kube, f"{NEW}.lab.test", age=7200))

    assert told(kube).summary.startswith("Joined as worker-7.lab.test. Only the name was matched.")


def test_a_request_that_does_not_fit_is_never_advised(kube4):
    misfits = {
        "stranger": ({"user": "mallory"}, "it should come from the node bootstrapper"),
        "admin": ({"user": "system:admin"}, "it should come from the node bootstrapper"),
        "masters": ({"groups": ["system:nodes", "system:masters"]}, "system:masters"),
        "named": ({"names": ["api.lab.test"]}, "it also asks for api.lab.test"),
        "neighbour": ({"serving": True, "user": "system:node:worker-0"}, "it should come from the node itself"),
        "--all": ({}, "no kubelet names a CSR like that"),
    }
    for name, (how, why) in misfits.items():
        kube4.apply(request(kube4, name, NEW, **how), request(kube4, "other", "worker-70", state="Issued"))

        result = told(kube4)

        assert result.verdicts == ["fail no_request", "warn request_suspect"], name
        assert why in result.findings[1].summary
        assert "certificate approve" not in result.text
        kube4.delete(CSR, name)


def test_a_new_3x_master_asks_as_the_administrator(kube3):
    kube3.apply(request(kube3, "node-csr-Ab_3", NEW, user="system:admin"))

    assert told(kube3).remedy.endswith("approve node-csr-Ab_3")


def test_a_serving_request_may_name_only_the_nodes_own_addresses(kube4):
    made = node(kube4, NEW)
    own = made["status"]["addresses"][0]["address"]
    kube4.apply(made, request(kube4, "odd", NEW, serving=True, names=[NEW, "127.9.9.9"], age=60))
    assert told(kube4).verdicts == ["fail request_suspect"]

    kube4.apply(request(kube4, "plain", NEW, serving=True, names=[NEW, own]))
    assert told(kube4).verdicts == ["fail request_pending", "warn request_suspect"]
    assert told(kube4).remedy.endswith("approve plain")


def test_only_the_latest_request_counts_and_the_time_runs_from_the_first(kube4):
    kube4.apply(node(kube4, NEW, age=2000), request(kube4, "a", NEW, serving=True, age=1800))
    kube4.apply(request(kube4, "b", NEW, serving=True, age=900))
    assert (told(kube4).evidence["request"], told(kube4).evidence["stage_s"] // 60) in [("b", 29), ("b", 30)]

    kube4.apply(request(kube4, "b", NEW, serving=True, age=900, state="Issued"))
    assert told(kube4).codes == ["ok"]


def test_a_first_request_in_an_old_nodes_name_is_advised_only_if_that_node_is_down(kube4):
    kube4.apply(node(kube4, NEW, ready=False, age=9000), request(kube4, "again", NEW))
    assert of_nodes(told(kube4)) == {NEW: "request_pending"}

    kube4.apply(node(kube4, NEW, age=9000))
    assert told(kube4).verdicts == ["warn request_suspect", "pass ok"]


def test_a_short_name_that_fits_two_nodes_is_not_guessed(kube4):
    kube4.apply(node(kube4, f"{NEW}.east.test"), request(kube4, "west", f"{NEW}.west.test"))

    assert told(kube4).verdicts == ["error ambiguous_name"]
    assert told(kube4, nodes=[f"{NEW}.west.test"]).codes == ["request_pending"]


def test_each_machine_of_a_set_is_told_apart(kube4):
    joins.machine_set(kube4, 8)
    uninitialized = {"taints": [{"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}]}
    kube4.apply(
        machine("a", "Provisioning", conditions=[{"type": "InstanceExists", "status": "False", "message": "No quota"}]),
        machine("b", "Provisioned"),
        *(machine("c", "Provisioned", age=3 * 3600), request(kube4, "late", "ip-c")),
        *(machine("d", "Provisioned"), node(kube4, "ip-d")),
        *(machine("e", "Running", node="ip-e"), node(kube4, "ip-e", spec=uninitialized)),
        *(machine("f", "Running", node="ip-f"), node(kube4, "ip-f")),
        *(machine("g", "Provisioned"), request(kube4, "timely", "ip-g")),
        machine("leaving", "Deleting"),
        machine("foreign", "Failed", owner="lab-worker-b"),
    )

    result = told(kube4, machine_set="lab-worker-a")
    found = {finding.subject: finding for finding in result.findings if "stage" in finding.evidence}

    assert of_nodes(result) == {
        "a": "machine_pending",
        "b": "no_request",
        "c": "request_pending",
        "d": "not_linked",
        "e": "not_linked",
        "f": "ok",
        "g": "request_pending",
        "lab-worker-a": "no_machine",
    }
    assert found["a"].summary == (
        "The join has not passed the machine stage for 10 minutes: the Machine is Provisioning (No quota)."
    )
    assert "more than 2 hours after the Machine" in found["c"].summary
    assert "rules allow it now" in found["g"].summary
    assert "asks for 8 machines, and has 7" in found["lab-worker-a"].summary
    assert of_nodes(told(kube4, nodes=["ip-f", "f"])) == {"ip-f": "ok", "f": "ok"}
    assert told(kube4, machine_set="lab-wroker-a").remedy == "Did you mean lab-worker-a?"


def test_a_set_without_replicas_has_not_joined(kube4):
    joins.machine_set(kube4, 0)

    assert of_nodes(told(kube4, machine_set="lab-worker-a")) == {"lab-worker-a": "no_machine"}


def test_with_a_count_only_new_machines_are_followed_and_awaited(kube4):
    def subjects(**options):
        return of_nodes(told(kube4, machine_set="lab-worker-a", **options))

    joins.machine_set(kube4, 1)
    kube4.apply(machine("old", "Running", node="worker-0", age=30 * 86400))
    before = subjects(), subjects(count=1)
    kube4.apply(machine("new", "Provisioned"))

    assert before == ({"old": "ok"}, {"lab-worker-a": "no_machine"})
    assert subjects(count=1) == {"new": "no_request"}


def test_a_failure_of_an_earlier_try_does_not_end_the_wait_for_a_later_machine(kube4):
    joins.machine_set(kube4, 2)
    kube4.apply(machine("earlier", "Failed", age=7200), machine("later", "Provisioning", age=20))
    waiting = told(kube4, machine_set="lab-worker-a")
    kube4.apply(machine("later", "Running", node="worker-0", age=20))

    assert [finding.evidence["final"] for finding in waiting.findings[:2]] == [False, False]
    assert of_nodes(told(kube4, machine_set="lab-worker-a", wait=3600)) == {"earlier": "machine_failed", "later": "ok"}


def test_a_machine_that_has_its_host_and_an_error_shows_the_error(kube4):
    stuck = machine("a", "Provisioning", errorMessage="Image provisioning failed")
    kube4.apply({**stuck, "spec": {"providerID": "baremetalhost:///a"}})

    assert "Image provisioning failed" in told(kube4, nodes=["a"]).summary


def test_a_final_failure_ends_the_wait_and_its_look_alike_does_not(kube4):
    def outcome(*objects):
        kube4.apply(*objects)
        result = told(kube4, nodes=[NEW])
        if result.evidence["final"]:
            assert told(kube4, nodes=["worker-8", NEW], wait=3600).codes[0] == result.codes[0]
        return result.codes[0], result.evidence["final"]

    assert outcome(request(kube4, "old", NEW, state="Denied", age=3000)) == ("request_refused", False)
    assert outcome(request(kube4, "new", NEW, state="Denied")) == ("request_refused", False)
    assert outcome(annotated(kube4, state="Working", desiredConfig="next")) == ("config_pending", False)
    assert outcome(annotated(kube4, desiredConfig="next")) == ("config_pending", False)
    assert outcome(annotated(kube4, state="Degraded", reason="bad file data:,hush")) == ("config_degraded", False)
    assert "hush" not in told(kube4).text
    assert outcome(annotated(kube4, state="Unreconcilable")) == ("config_degraded", True)
    assert outcome(machine(NEW, "Failed", errorMessage="No such image")) == ("machine_failed", True)


def test_the_wait_has_an_end(kube4):
    assert told(kube4, nodes=[NEW], wait=1, interval=600).verdicts == ["fail no_request"]


def test_by_default_it_follows_the_inventorys_new_hosts(kube4):
    kube4.apply(node(kube4, "ip-7"))
    inventory = Inventory({"new_workers": ["seven", "eight"]}, by_host={"seven": {"ansible_host": "IP-7.lab.test"}})

    result = as_task("join_status", {}, inventory, cluster=kube4.client())

    assert result.said == [("no_request", "fail", "eight"), ("ok", "pass", "seven")]


@pytest.mark.parametrize("options", [{}, {"nodes": ["a"], "wait": -1}, {"nodes": ["a"], "wait": 10**6}])
def test_bad_input_is_refused(options):
    assert as_task("join_status", options).codes == ["bad_input"]
