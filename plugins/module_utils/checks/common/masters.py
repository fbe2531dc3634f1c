"""The masters of an OpenShift 4 cluster, each with its Node, its Machine and its etcd member."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum
from typing import Sequence

from ...core.findings import Finding, Stop, bad_input
from ...core.hostnames import same_host
from ...core.text import few
from ...playbooks.etcd_operator import EtcdOperator, quorum
from ...sources.kube import basics
from ...sources.kube.etcd import EtcdStatus
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node, Pod

USUAL_SIZE = 3
# A new Node is NotReady at first, and again when it reboots into its config.
_BOOT_WITHIN = timedelta(hours=1)


class Membership(Enum):
    NONE = "none"
    LEARNER = "learner"
    VOTER = "voter"


@dataclass(frozen=True)
class Master:
    """A control-plane host. Its Node, its Machine or its member may be gone, or may not exist yet."""

    name: str = ""
    """The name of its member, which is that of its Node. It is empty if nothing shows it."""
    address: str = ""
    membership: Membership = Membership.NONE
    member_id: str = ""
    complaint: str = ""
    """What the etcd operator says is wrong with its member."""
    node: Node | None = None
    machine: Machine | None = None
    pod: Pod | None = None

    @property
    def title(self) -> str:
        return self.name or self.address or "an unnamed member"

    @property
    def is_member(self) -> bool:
        return self.membership is not Membership.NONE

    @property
    def votes(self) -> bool:
        return self.membership is Membership.VOTER

    @property
    def is_up(self) -> bool:
        return bool(self.node and self.node.ready)

    @property
    def is_serving(self) -> bool:
        return self.is_up and bool(self.pod and self.pod.ready)

    @property
    def is_deleting(self) -> bool:
        return bool(self.machine and self.machine.deleted)

    @property
    def problem(self) -> str:
        """Why its member cannot be counted on. Its Node and pod count too, because the operator's report may lag."""
        if self.complaint:
            return f"the etcd operator reports that it {self.complaint}"
        if not self.votes:
            return ""
        if self.is_up:
            return "its etcd pod is not ready" if self.pod and not self.pod.ready else ""
        return "its Node is not Ready" if self.node else "it has no Node"

    @property
    def names(self) -> list[str]:
        """Everything that a person or an operator's message may call it."""
        of_node = self.node.addresses if self.node else ()
        known = (self.name, self.node and self.node.name, self.machine and self.machine.name, self.address, *of_node)
        return list(dict.fromkeys(name for name in known if name))


@dataclass(frozen=True)
class ControlPlane:
    operator: EtcdOperator
    topology: str
    now: datetime
    masters: Sequence[Master]
    machines: Sequence[Machine] = ()
    """The control plane's Machines, also those without a Node."""
    status: EtcdStatus = field(default_factory=EtcdStatus)
    doubt: str = ""
    """Why the membership is not known. Each Node is then taken for a voter."""
    stale_addresses: Sequence[str] = ()
    """The addresses in etcd-endpoints whose members have been removed."""
    unread: Sequence[Finding] = ()

    @property
    def voters(self) -> list[Master]:
        return [master for master in self.masters if master.votes]

    @property
    def healthy_voters(self) -> list[Master]:
        return [master for master in self.voters if not master.problem]

    @property
    def sick(self) -> list[Master]:
        return [master for master in self.masters if master.problem]

    @property
    def has_quorum(self) -> bool:
        # With fencing, Pacemaker restores the quorum on the node that is left.
        needed = 1 if self.topology == basics.TWO_NODES else quorum(len(self.voters))
        # The operator counts learners when it judges the quorum, and etcd does not.
        has_learner = any(master.is_member and not master.votes for master in self.masters)
        return (self.status.is_quorate or has_learner) and len(self.healthy_voters) >= needed

    @property
    def desired_size(self) -> int:
        return self.status.desired_size or {basics.SINGLE_NODE: 1, basics.TWO_NODES: 2}.get(self.topology, USUAL_SIZE)

    @property
    def is_short(self) -> bool:
        return len(self.voters) < self.desired_size

    @property
    def has_spare(self) -> bool:
        """Whether a successor votes beside an old member. `desired_size` stays 3 on a cluster that has grown to 5."""
        return len(self.voters) > self.desired_size and len(self.voters) % 2 == 0

    @property
    def needs_machines(self) -> bool:
        """Whether the operator goes by the Machines. It does while at least one of them is Running."""
        return self.operator.follows_machines and any(machine.phase == "Running" for machine in self.machines)

    def of_node(self, name: str) -> Master | None:
        return next((master for master in self.masters if master.node and master.node.name == name), None)

    def named(self, name: str) -> Master | None:
        """Return the master with this name or address. If its name has been used again, return the old member."""
        exact = [master for master in self.masters if name in master.names]
        found = exact or [master for master in self.masters if any(same_host(name, own) for own in master.names)]
        return min(found, key=lambda master: not master.is_member, default=None)

    def is_reinstalled(self, master: Master) -> bool:
        """Whether its Node is a new host, which has the address of a member that had failed before."""
        since = self.status.degraded_since
        return bool(master.votes and master.complaint and master.node and since and master.node.created > since)


def leaving_masters(plane: ControlPlane, replaced: str | None) -> list[Master]:
    """Return the masters that are being replaced: the named one, and those whose removal has begun."""
    named = plane.named(replaced) if replaced else None

    def is_on_its_way_out(master: Master) -> bool:
        if master.is_member:
            return master.is_deleting or (master.votes and not master.node and not master.machine)
        is_joining = bool(master.node and plane.now - master.node.created < _BOOT_WITHIN)
        return master.is_deleting or not (master.is_up or is_joining)

    return [master for master in plane.masters if master is named or is_on_its_way_out(master)]


def require_known(plane: ControlPlane, replaced: str | None, nodes: Sequence[Node]) -> None:
    """Raise Stop unless `replaced` is a master, or may be one that has been removed already."""
    if not replaced or plane.named(replaced) or any(machine.name == replaced for machine in plane.machines):
        return
    if any(same_host(node.name, replaced) for node in nodes):
        raise _not_a_master(f"{replaced} is not a control-plane node.", "For a worker, leave preflight_replace out.")
    # With an even number of voters, one may have been removed from a larger control plane.
    if not (plane.is_short or plane.has_spare) and all(master.name for master in plane.voters):
        # No name is suggested. The nearest one is often the successor, or another healthy master.
        voters = few(master.name for master in plane.voters)
        raise _not_a_master(
            f"No master or etcd member is called {replaced}. The voting members are {voters}.",
            "If it has been replaced already, leave preflight_replace out. Otherwise correct the name.",
        )


def _not_a_master(problem: str, fix: str) -> Stop:
    return bad_input(f"The node to replace cannot be found. {problem}", fix)
