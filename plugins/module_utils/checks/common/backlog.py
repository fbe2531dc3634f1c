"""Count a cluster's CSRs, also as the machine approver counts them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Iterator

from ...core.versions import Version
from ...playbooks.releases import Playbook, approvers_that_count
from ...sources.kube.csrs import NODE_PREFIX, Csr, State

# The approver stops when the last hour's unapproved CSRs outnumber the nodes or Machines by more than this.
APPROVER_HEADROOM = 100
APPROVER_WINDOW = timedelta(hours=1)
SIGNING_GRACE = timedelta(minutes=2)
# A kubelet that gets no answer files a new CSR after this long.
KUBELET_RETRY = timedelta(minutes=15)


@dataclass
class Backlog:
    """Running totals, so that memory does not grow with the number of CSRs."""

    by_state: Counter[str] = field(default_factory=Counter)
    pending_by_kind: Counter[str] = field(default_factory=Counter)
    pending_by_node: Counter[str] = field(default_factory=Counter)
    example_by_node: dict[str, str] = field(default_factory=dict)
    oldest_pending: timedelta = timedelta()
    unsigned: int = 0
    oldest_unsigned: timedelta = timedelta()
    recent: Counter[Version] = field(default_factory=Counter)
    """The last hour's unapproved CSRs, by the first release whose approver counts them."""

    def add(self, csr: Csr, now: datetime) -> None:
        if not csr.approved and now - csr.created < APPROVER_WINDOW:
            self.recent.update(_counted_by(csr))
        if not csr.is_of_kubelet:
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


def approver_limit(playbook: Playbook, nodes: int, machines: int) -> int:
    """The most recent unapproved CSRs with which this release's approver still works."""
    return playbook.approver_allowance(nodes, machines) + APPROVER_HEADROOM


def _counted_by(csr: Csr) -> Iterator[Version]:
    from_kubelet, from_bootstrapper = (
        csr.requestor.startswith(NODE_PREFIX),
        csr.requestor.endswith(":node-bootstrapper"),
    )
    is_of_a_join = (csr.kind == "client" and from_bootstrapper) or (csr.kind == "serving" and from_kubelet)
    return approvers_that_count(from_kubelet or from_bootstrapper, csr.kind == "multus", is_of_a_join)
