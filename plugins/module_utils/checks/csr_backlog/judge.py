"""Judge whether the new nodes' CSRs will be approved and signed."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Iterable, Iterator, Sequence

from ...core.backups import deleting
from ...core.findings import FAIL, PASS, WARN, Codes, Finding, or_else
from ...core.hostnames import same_host
from ...core.versions import Version, dotted
from ...playbooks.releases import Playbook
from ...sources.kube.csrs import State
from ..common.backlog import APPROVER_HEADROOM, KUBELET_RETRY, Backlog, approver_limit

SLOW_REPLY_S = 2.0

_REVIEW = (
    "Save a copy of the CSRs with oc get csr -o yaml. Approve those that you recognise (oc adm certificate approve "
    "NAME), delete the rest (oc delete csr NAME; denied ones still count), and find what creates them. Run: oc get csr"
)

CODES = Codes()
OK = CODES.add("ok", PASS, "{pending} of {total} kubelet certificate requests are pending (limit {max_pending}).")
TOO_MANY = CODES.add(
    "too_many_pending",
    FAIL,
    "{pending} kubelet certificate requests are pending, above the limit of {max_pending}. The oldest has waited "
    "{oldest_age_s}; most come from {nodes}. The playbook runs openssl on each of them at every retry.",
    _REVIEW,
)
STALE_BACKLOG = CODES.add(
    "stale",
    WARN,
    "Kubelet CSRs are not being approved: {pending} pending, from {nodes}, for up to {oldest_age_s}.",
    _REVIEW,
)
NOT_ISSUED = CODES.add(
    "not_issued",
    FAIL,
    "Approved CSRs are not being signed: {count} without a certificate, the oldest approved {waited_s} ago. "
    "The playbook can approve the new nodes' CSRs, but cannot sign them.",
    "Repair the signer: the controller manager (master-controllers on 3.x) and its signing certificate.",
)
NAME_TAKEN = CODES.add(
    "new_host_pending",
    WARN,
    "A pending CSR already has the name of this new host. The playbook will approve it without checking who created "
    "it.",
    "Unless this host created it in an earlier attempt, save a copy and delete it. Run: "
    + deleting("csr {request!q}", "csr"),
)
SLOW = CODES.add(
    "slow_api",
    WARN,
    "The API server took {seconds:.1f} s to answer one request. The playbook polls it to approve CSRs, and gives up "
    "after about 3 minutes.",
    "Check the load on the masters and the latency of etcd's disks.",
)
APPROVER_STOPS = CODES.add(
    "approver_cut_off",
    FAIL,
    "The machine approver of {release} stops approving when more than {limit} recent CSRs are unapproved. There are "
    "{counted}, and the new machines add {added}.",
    _REVIEW,
    note="Only for machines: scaleup.yml approves its own CSRs.",
)


@dataclass(frozen=True)
class Seen:
    backlog: Backlog
    nodes: int = 0
    machines: int = 0
    slowest_s: float = 0.0
    release: Version | None = None
    complaints: Sequence[Finding] = ()
    max_pending: int | None = None
    new_names: Sequence[str] = ()
    new_machines: int = 0
    ready_nodes: frozenset[str] = frozenset()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    backlog = seen.backlog
    limit = max(seen.nodes, seen.machines) + APPROVER_HEADROOM if seen.max_pending is None else seen.max_pending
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
        waiting = backlog.waiting(seen.ready_nodes)
        if counts["pending"] > limit:
            yield TOO_MANY.about("cluster", nodes=nodes, **counts)
        elif max(waiting.values(), default=timedelta()) > KUBELET_RETRY:
            own = {
                "pending": sum(backlog.pending_by_node[node] for node in waiting),
                "oldest_age_s": max(waiting.values()),
            }
            yield STALE_BACKLOG.about("cluster", nodes=[node for node in nodes if node in waiting], **{**counts, **own})
        if backlog.unsigned:
            yield NOT_ISSUED.about("cluster", count=backlog.unsigned, waited_s=backlog.oldest_unsigned, **counts)
        yield from _names_taken(backlog, seen.new_names)
        if seen.new_machines and seen.release and not Playbook.of(seen.release).is_3x:
            yield from _approver_cut_off(seen, Playbook.of(seen.release))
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


def _approver_cut_off(seen: Seen, playbook: Playbook) -> Iterator[Finding]:
    # The new Machines exist before their CSRs do, so they raise the limit.
    limit = approver_limit(playbook, seen.nodes, seen.machines + seen.new_machines)
    # A node files its second CSR only when its first is approved, and a large batch does not arrive all at once.
    counted, added = seen.backlog.recent[playbook.approver_counting], min(seen.new_machines, APPROVER_HEADROOM // 2)
    if counted + added > limit:
        release = dotted(playbook.release)
        yield APPROVER_STOPS.about("cluster", release=release, limit=limit, counted=counted, added=added)
