"""Count a cluster's CSRs, both in total and by the machine approver's rules."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Collection, Iterator

from ...core.versions import Version
from ...playbooks.releases import Playbook, approvers_that_count
from ...sources.kube.csrs import NODE_PREFIX, Csr, State

# The approver stops when the last hour's unapproved CSRs outnumber the nodes or Machines by more than this.
APPROVER_HEADROOM = 100
APPROVER_WINDOW = timedelta(hours=1)
SIGNING_GRACE = timedelta(minutes=2)
# A kubelet that gets no answer files a new CSR after this long.
KUBELET_RETRY = timedelta(minutes=15)
# An issued CSR is deleted after this long at the earliest. A pending one stays for a day.
ISSUED_KEPT = timedelta(hours=1)


@dataclass
class Backlog:
    """Running totals, so that memory does not grow with the number of CSRs."""

    by_state: Counter[str] = field(default_factory=Counter)
    pending_by_kind: Counter[str] = field(default_factory=Counter)
    pending_by_node: Counter[str] = field(default_factory=Counter)
    example_by_node: dict[str, str] = field(default_factory=dict)
    pending_ages: dict[str, tuple[timedelta, timedelta]] = field(default_factory=dict)
    """The ages of each node's newest and oldest pending CSR."""
    issued_ages: dict[str, timedelta] = field(default_factory=dict)
    """The age of the newest issued CSR that each node filed itself."""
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
            ages = (*self.pending_ages.get(csr.node, ()), now - csr.created)
            self.pending_ages[csr.node] = min(ages), max(ages)
        elif csr.state is State.ISSUED and csr.requestor.startswith(NODE_PREFIX):
            node = csr.requestor[len(NODE_PREFIX) :]
            self.issued_ages[node] = min(self.issued_ages.get(node, timedelta.max), now - csr.created)
        elif csr.state is State.APPROVED and csr.approved and now - csr.approved > SIGNING_GRACE:
            self.unsigned += 1
            self.oldest_unsigned = max(self.oldest_unsigned, now - csr.approved)

    @property
    def oldest_pending(self) -> timedelta:
        return max((oldest for _, oldest in self.pending_ages.values()), default=timedelta())

    def waiting(self, ready_nodes: Collection[str]) -> dict[str, timedelta]:
        """Return how long each node has waited. A Ready node is left out if its pending CSRs are superseded."""
        return {
            node: oldest
            for node, (newest, oldest) in self.pending_ages.items()
            if not (node in ready_nodes and is_superseded(newest, self.issued_ages.get(node)))
        }


def is_superseded(age: timedelta, age_of_issued: timedelta | None = None) -> bool:
    """Whether a live kubelet no longer waits for its newest pending CSR.

    A kubelet that still waited would have filed a newer one. The CSR that it did get may have been deleted since.
    """
    return age > ISSUED_KEPT or (age_of_issued is not None and age_of_issued <= age)


def approver_limit(playbook: Playbook, nodes: int, machines: int) -> int:
    """Return the highest number of recent unapproved CSRs at which this release's approver still works."""
    return playbook.approver_allowance(nodes, machines) + APPROVER_HEADROOM


def _counted_by(csr: Csr) -> Iterator[Version]:
    from_kubelet, from_bootstrapper = (
        csr.requestor.startswith(NODE_PREFIX),
        csr.is_from_bootstrapper,
    )
    is_of_a_join = (csr.kind == "client" and from_bootstrapper) or (csr.kind == "serving" and from_kubelet)
    return approvers_that_count(from_kubelet or from_bootstrapper, csr.kind == "multus", is_of_a_join)
