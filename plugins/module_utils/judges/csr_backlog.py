"""Will the new nodes' certificate requests be approved and signed?"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Iterable, Iterator, Sequence

from ..findings import FAIL, PASS, WARN, Code, Finding, or_else
from ..hostnames import same_host
from ..versions import Version, dotted

APPROVER_HEADROOM = 100
APPROVER_WINDOW = timedelta(hours=1)
REQUESTS_PER_NODE = 2
SIGNING_GRACE = timedelta(minutes=2)
# A kubelet that gets no answer files a new request after about this long.
STALE = timedelta(minutes=15)
SLOW_REPLY_S = 2.0

_REVIEW = (
    "Approve those that you recognise (oc adm certificate approve NAME), delete the rest "
    "(oc delete csr NAME; denied ones still count), and find what files them. Run: oc get csr"
)

OK = Code("ok", PASS, "{pending} of {total} kubelet certificate requests are pending (limit {max_pending}).")
TOO_MANY = Code(
    "too_many_pending",
    FAIL,
    "{pending} kubelet certificate requests are pending, above the limit of {max_pending}. The oldest has waited "
    "{oldest_age_s}; most come from {nodes}. The playbook runs openssl on each of them on every try.",
    _REVIEW,
)
STALE_BACKLOG = Code(
    "stale",
    WARN,
    "Nobody approves the kubelets' certificate requests: {pending} pending, from {nodes}, for up to {oldest_age_s}.",
    _REVIEW,
)
NOT_ISSUED = Code(
    "not_issued",
    FAIL,
    "Approved requests are not being signed: {count} without a certificate, the oldest approved {waited_s} ago. "
    "The playbook can approve the new nodes' requests, but not sign them.",
    "Repair the signer: the controller manager (master-controllers on 3.x) and its signing certificate.",
)
NAME_TAKEN = Code(
    "new_host_pending",
    WARN,
    "A pending request already bears the name of this new host. The playbook will approve it without asking who "
    "filed it.",
    "Unless it is this host's own, from an earlier try, delete it. Run: oc delete csr {request!q}",
)
SLOW = Code(
    "slow_api",
    WARN,
    "The API server took {seconds:.1f} s over one request. Approval polls it, and gives up after about 3 minutes.",
    "Check the load on the masters and the latency of etcd's disks.",
)
APPROVER_STOPS = Code(
    "approver_cut_off",
    FAIL,
    "The machine approver of {release} stops approving above {limit} recent unapproved requests. There are {counted}, "
    "and the new machines add {added}.",
    _REVIEW,
    note="Only for machines: scaleup.yml approves its own requests.",
)


class State(Enum):
    PENDING = "pending"
    APPROVED = "approved"
    ISSUED = "issued"
    DENIED = "denied"
    FAILED = "failed"


@dataclass(frozen=True)
class Csr:
    name: str
    state: State
    kind: str  # a kubelet's client or serving; else multus or other
    node: str
    requestor: str
    created: datetime
    approved: datetime | None = None

    @property
    def from_a_node(self) -> bool:
        return self.from_kubelet or self.from_bootstrapper

    @property
    def from_kubelet(self) -> bool:
        return self.requestor.startswith("system:node:")

    @property
    def from_bootstrapper(self) -> bool:
        return self.requestor.endswith(":node-bootstrapper")


@dataclass
class Backlog:
    """Running totals, so that memory does not grow with the number of requests."""

    by_state: Counter[str] = field(default_factory=Counter)
    pending_by_kind: Counter[str] = field(default_factory=Counter)
    pending_by_node: Counter[str] = field(default_factory=Counter)
    example_by_node: dict[str, str] = field(default_factory=dict)
    oldest_pending: timedelta = timedelta()
    unsigned: int = 0
    oldest_unsigned: timedelta = timedelta()
    # Unapproved in the last hour, by the first release whose approver counts this way.
    recent: Counter[Version] = field(default_factory=Counter)

    def add(self, csr: Csr, now: datetime) -> None:
        if not csr.approved and now - csr.created < APPROVER_WINDOW:
            self.recent.update(_approvers_that_count(csr))
        if csr.kind not in ("client", "serving"):
            return
        self.by_state[csr.state.value] += 1
        if csr.state is State.PENDING:
            self.pending_by_kind[csr.kind] += 1
            self.pending_by_node[csr.node] += 1
            self.example_by_node.setdefault(csr.node, csr.name)
            self.oldest_pending = max(self.oldest_pending, now - csr.created)
        elif csr.state is State.APPROVED and csr.approved and now - csr.approved > SIGNING_GRACE:
            self.unsigned += 1
            self.oldest_unsigned = max(self.oldest_unsigned, now - csr.approved)


@dataclass(frozen=True)
class Observed:
    backlog: Backlog
    nodes: int = 0
    machines: int = 0
    slowest_s: float = 0.0
    release: Version | None = None
    complaints: Sequence[Finding] = ()


def judge(
    seen: Observed, max_pending: int | None = None, new_hosts: Iterable[str] = (), new_machines: int = 0
) -> Iterable[Finding]:
    backlog = seen.backlog
    limit = max(seen.nodes, seen.machines) + APPROVER_HEADROOM if max_pending is None else max_pending
    counts: dict[str, Any] = {
        "total": sum(backlog.by_state.values()),
        "pending": backlog.by_state[State.PENDING.value],
        "max_pending": limit,
        "by_state": backlog.by_state,
        "pending_by_kind": backlog.pending_by_kind,
        "pending_by_node": dict(backlog.pending_by_node.most_common(10)),
        "pending_nodes": len(backlog.pending_by_node),
        "oldest_age_s": backlog.oldest_pending,
    }

    def problems() -> Iterator[Finding]:
        yield from seen.complaints
        nodes = [node for node, _ in backlog.pending_by_node.most_common()]
        if counts["pending"] > limit:
            yield TOO_MANY.about("cluster", nodes=nodes, **counts)
        elif backlog.oldest_pending > STALE:
            yield STALE_BACKLOG.about("cluster", nodes=nodes, **counts)
        if backlog.unsigned:
            yield NOT_ISSUED.about("cluster", count=backlog.unsigned, waited_s=backlog.oldest_unsigned, **counts)
        yield from _names_taken(backlog, new_hosts)
        if new_machines and seen.release and seen.release >= (4,):
            yield from _approver_cut_off(seen, seen.release, new_machines)
        if seen.slowest_s > SLOW_REPLY_S:
            yield SLOW.about("cluster", seconds=round(seen.slowest_s, 2), **counts)

    return or_else(problems(), lambda: OK.about("cluster", **counts))


def _names_taken(backlog: Backlog, new_hosts: Iterable[str]) -> Iterator[Finding]:
    by_first_label: dict[str, list[str]] = {}
    for node in backlog.example_by_node:
        by_first_label.setdefault(node.lower().partition(".")[0], []).append(node)
    taken = {
        node: host
        for host in new_hosts
        for node in by_first_label.get(host.lower().partition(".")[0], ())
        if same_host(host, node)
    }
    for node, host in taken.items():
        yield NAME_TAKEN.about(host, request=backlog.example_by_node[node], node=node)


def _approvers_that_count(csr: Csr) -> Iterator[Version]:
    # cluster-machine-approver's pkg/controller/csr_check.go, at the tip of each release branch.
    yield (4, 1)
    if csr.from_a_node:
        yield (4, 11)
    if csr.from_a_node and csr.kind != "multus":
        yield (4, 14)
    if (csr.kind == "client" and csr.from_bootstrapper) or (csr.kind == "serving" and csr.from_kubelet):
        yield (4, 16)


def _approver_cut_off(seen: Observed, release: Version, new_machines: int) -> Iterator[Finding]:
    rule = max((first for first in ((4, 1), (4, 11), (4, 14), (4, 16)) if first <= release), default=(4, 1))
    size = 0 if release < (4, 2) else seen.machines if release < (4, 10) else max(seen.machines, seen.nodes)
    limit, counted, added = size + APPROVER_HEADROOM, seen.backlog.recent[rule], REQUESTS_PER_NODE * new_machines
    # A large batch alone is no fault: its requests come one by one, and are approved as they come.
    if counted + min(added, APPROVER_HEADROOM // 2) > limit:
        yield APPROVER_STOPS.about("cluster", release=dotted(release), limit=limit, counted=counted, added=added)
