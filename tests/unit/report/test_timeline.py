"""What the playbook `watch` prints while it waits, and at the end."""

from dataclasses import replace
from functools import partial

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.join_status import check
from ansible_collections.scaleup.preflight.plugins.module_utils.watch.check import CHECK
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.timeline import Changes, ending
from tests.lab import in_process, plain_cluster, wire
from tests.lab.joins import node, request
from tests.lab.kube_signer import CSR
from tests.unit.checks.watching import Clock


def printed(monkeypatch, cluster, *steps, **options):
    """Return what is printed at each poll, and then the ending."""
    changes, polls = Changes(), []
    collect = partial(
        CHECK.collect, listener=lambda seen: polls.append(" ".join(" ".join(changes.lines(seen)).split()))
    )
    monkeypatch.setattr(check, "time", Clock(steps))
    monkeypatch.setitem(in_process.MODULES, CHECK.name, replace(CHECK, collect=collect))
    told = in_process.as_task(CHECK.name, {"wait": 5 * len(steps), **options}, cluster=cluster.client())
    return polls, "\n".join(ending(told.results[0]))


def test_a_fix_is_printed_once_and_only_when_the_stage_is_overdue(monkeypatch):
    cluster = plain_cluster.healthy()
    steps = [
        lambda: cluster.apply(request(cluster, "first", "w7")),
        lambda: None,
        lambda: cluster.patch(CSR, "first", {"metadata": {"creationTimestamp": wire.ago(121)}}),
        lambda: None,
    ]

    (waits, filed, same, overdue, still), _ = printed(monkeypatch, cluster, *steps, nodes=["w7"])

    assert ("no kubelet has filed" in waits, "the CSR first" in filed, "Fix:" in waits + filed) == (True, True, False)
    assert ("(stalled)" in overdue, overdue.endswith("oc adm certificate approve first")) == (True, True)
    assert (same, still) == ("", "")


def test_the_headline_counts_the_nodes_that_have_joined(monkeypatch):
    cluster = plain_cluster.healthy()
    cluster.apply(node(cluster, "w7"))

    _, some = printed(monkeypatch, cluster, nodes=["w7", "w8", "w9"])
    _, every = printed(monkeypatch, cluster, nodes=["w7"])

    assert some.startswith("NOT JOINED: 1 of 3 joined")
    assert (every.startswith("JOINED: 1 of 1"), "Only the name was matched" in every) == (True, True)
