import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.common.backlog import Backlog
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.csr_backlog.judge import Seen, judge
from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.csrs import Csr
from tests.lab import pki, wire
from tests.lab.manifests import csr

CLIENT = "kubernetes.io/kube-apiserver-client"


def backlog(*items, times=1):
    counted = Backlog()
    for request in [Csr.of(item) for item in items] * times:
        counted.add(request, utc_now())
    return counted


def codes(counted, slowest_s=0, **options):
    return [
        finding.name
        for finding in judge("localhost", Seen(counted, nodes=5, slowest_s=slowest_s, **options), utc_now())
    ]


def foreign(subject, user, **state):
    """A request that is not for a kubelet's certificate."""
    request = wire.b64(pki.signing_request(subject))
    return wire.merged(csr("x", user=user, signer=CLIENT, **state), {"spec": {"request": request}})


@pytest.mark.parametrize(("pending", "code"), [(0, "ok"), (105, "ok"), (106, "too_many_pending")])
def test_the_default_limit_is_a_hundred_above_the_nodes(pending, code):
    assert codes(backlog(csr("a"), times=pending)) == [code]


def test_a_limit_of_zero_is_a_limit():
    assert codes(backlog(csr("a")), max_pending=0) == ["too_many_pending"]


@pytest.mark.parametrize("state", ["Issued", "Denied", "Failed"])
def test_settled_requests_are_no_backlog(state):
    assert codes(backlog(csr("a", state=state, age=7200), times=200)) == ["ok"]


@pytest.mark.parametrize("state", ["Pending", "Approved"])
def test_other_signers_requests_are_no_backlog(state):
    assert codes(backlog(foreign("alice", "alice", state=state, age=7200), times=200)) == ["ok"]


@pytest.mark.parametrize(("age", "code"), [(800, "ok"), (1000, "stale")])
def test_a_small_backlog_warns_once_the_kubelet_would_have_asked_again(age, code):
    assert codes(backlog(csr("a", age=age))) == [code]


def test_the_signer_has_two_minutes_from_the_approval_not_from_the_request():
    just_approved = wire.merged(csr("a", state="Approved"), {"metadata": {"creationTimestamp": wire.ago(7200)}})

    assert codes(backlog(just_approved)) == ["ok"]
    assert codes(backlog(csr("a", state="Approved", age=130))) == ["not_issued"]


def test_only_a_pending_request_in_that_very_name_warns():
    counted = backlog(csr("a", "worker-10"), csr("b", "worker-1", "Issued"), csr("c", "worker-2.example.com"))

    assert codes(counted, new_names=["worker-1", "worker-2.other.com"]) == ["ok"]
    assert codes(counted, new_names=["Worker-2", "worker-2.example.com"]) == ["new_host_pending"]


@pytest.mark.parametrize(("seconds", "code"), [(1.9, "ok"), (2.1, "slow_api")])
def test_a_slow_api_warns(seconds, code):
    assert codes(backlog(), seconds) == [code]


def cut_off(release, counted, new=1):
    seen = Seen(counted, nodes=30, machines=10, release=release, max_pending=9999, new_machines=new)
    return [f.evidence for f in judge("localhost", seen, utc_now()) if f.name == "approver_cut_off"]


# Ten Machines and the new one count from 4.2 on, and the 30 nodes from 4.10 on.
@pytest.mark.parametrize(("minor", "limit"), [(1, 100), (2, 111), (9, 111), (10, 130), (18, 130)])
def test_the_approvers_limit_by_release_with_room_for_one_csr_at_a_time(minor, limit):
    assert cut_off((4, minor), backlog(csr("a"), times=limit - 1)) == []
    assert cut_off((4, minor), backlog(csr("a"), times=limit))[0]["limit"] == limit


REQUESTS = {
    "a user's": (foreign("alice", "alice"), [10]),
    "multus": (foreign("system:multus:w", "system:node:w"), [10, 11, 13]),
    "ovn": (foreign("system:ovn-node:w", "system:node:w"), [10, 11, 13, 14, 15]),
    "a renewal": (csr("a", user="system:node:w"), [10, 11, 13, 14, 15]),
    "serving": (csr("a", serving=True), [10, 11, 13, 14, 15, 16]),
    "denied": (csr("a", state="Denied"), [10, 11, 13, 14, 15, 16]),
    "issued": (csr("a", state="Issued"), []),
    "older than an hour": (csr("a", age=3700), []),
}


@pytest.mark.parametrize("kind", REQUESTS)
def test_what_each_releases_approver_counts(kind):
    request, minors = REQUESTS[kind]
    counted = backlog(request, times=200)

    assert [minor for minor in (10, 11, 13, 14, 15, 16) if cut_off((4, minor), counted)] == minors


def test_a_large_batch_of_machines_alone_is_no_fault():
    assert cut_off((4, 18), backlog(), new=500) == []


def test_3x_has_no_machine_approver():
    assert cut_off((3, 11), backlog(csr("a"), times=200)) == []
