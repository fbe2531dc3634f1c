from dataclasses import replace
from datetime import timedelta

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.control_plane.judge import (
    OPENSHIFT_3,
    OPENSHIFT_4,
    Seen,
    judge,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.objects import Node, Pod
from tests.lab import manifests, wire

MASTERS = ["m0", "m1", "m2"]
OK = [("ok", "cluster")]


def cluster(layout, more=(), lease_ages=None, **pods):
    """Every component runs on every master, unless a keyword gives its pods."""
    nodes = [*(Node(name, frozenset(["master"])) for name in MASTERS), *more]
    everywhere = {part.name: on(*MASTERS) for part in layout.components}
    return Seen(nodes, layout, {**everywhere, **pods}, lease_ages or {})


def on(*nodes):
    return [Pod(f"pod-{node}", node) for node in nodes]


def said(seen, **options):
    return [(finding.name, finding.subject) for finding in judge("localhost", replace(seen, **options), utc_now())]


@pytest.mark.parametrize(
    ("running", "etcd_hosts", "missing"),
    [
        ([], None, []),
        (["m0", "m1"], None, ["m2"]),
        (["m0", "m1"], ["m0", "m1"], []),
        (["m0", "m2"], ["m0", "m1"], ["m1"]),
        (["m0"], ["m0.example.com", "m1.example.com"], ["m1"]),
        (["m0", "m1"], ["first", "second"], []),
        (["m0", "m1"], ["first", "second", "third"], ["m2"]),
        ([], [], []),
    ],
)
def test_which_masters_of_3x_need_an_etcd_pod(running, etcd_hosts, missing):
    seen = cluster(OPENSHIFT_3, etcd=on(*running))

    assert said(seen, etcd_hosts=etcd_hosts) == ([("pod_missing", node) for node in missing] or OK)


def test_an_arbiter_runs_etcd_and_nothing_else():
    arbiter = [Node("a", frozenset(["arbiter"]))]

    assert said(cluster(OPENSHIFT_4, arbiter, etcd=on(*MASTERS, "a"))) == OK
    assert said(cluster(OPENSHIFT_4, arbiter)) == [("pod_missing", "a")]


def test_a_pod_that_is_being_replaced_does_not_count_against_its_successor():
    leaving = Pod("old", "m0", ready=False)

    assert said(cluster(OPENSHIFT_4, **{"config server": [leaving, *on(*MASTERS)]})) == OK


@pytest.mark.parametrize(("seconds", "verdict"), [(290, OK), (310, [("node_silent", "m1")])])
def test_a_lease_may_be_five_minutes_old(seconds, verdict):
    assert said(cluster(OPENSHIFT_4, lease_ages={"m1": timedelta(seconds=seconds)})) == verdict


def test_pods_without_a_master_node_are_no_pass():
    seen = Seen([], OPENSHIFT_3, {"API server": on("m0")})

    assert said(seen) == [("unknown_layout", "cluster")]


@pytest.mark.parametrize(
    ("changes", "trouble"),
    [
        ({"metadata": {"deletionTimestamp": wire.ago(5)}}, "it is being deleted"),
        (
            {"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "NodeLost"}]}},
            "Running (NodeLost)",
        ),
        ({"status": None}, "it is Pending"),
        (
            {
                "status": {
                    "conditions": [],
                    "initContainerStatuses": [{"name": "setup", "state": {"terminated": {"reason": "Error"}}}],
                }
            },
            "container setup is Error",
        ),
    ],
)
def test_a_pod_whose_containers_look_ready_may_not_be(changes, trouble):
    pod = Pod.of(wire.merged(manifests.pod("etcd", "openshift-etcd", "m0"), changes))

    assert not pod.ready
    assert trouble in pod.trouble
