"""Which complaints of an operator does the master that is being replaced explain?"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Sequence

from ...sources.kube.etcd import is_about_too_few_members
from ...sources.kube.operators import Trouble
from ..common.masters import ControlPlane, leaving_masters

# These controllers complain of a lost master or member, and may not name it.
_OF_A_LOST_MASTER = ("NodeController", "EtcdMembers_", "EtcdMembersDegraded", "EtcdEndpoints", "DefragController")
# From 4.9 to 4.13, the controller that adds members says this.
_ANY_UNHEALTHY_MEMBER = "unhealthy members found during reconciling members"


@dataclass(frozen=True)
class Replacement:
    titles: Sequence[str]
    nodes: Sequence[str]
    """The names of the Nodes that are being replaced."""
    leaving: Sequence[str]
    staying: Sequence[str]
    """These two have the masters' names and addresses."""
    is_short: bool
    """Whether etcd lacks a healthy member."""

    @classmethod
    def of(cls, plane: ControlPlane, replaced: str | None) -> Replacement | None:
        """Return None if no master is leaving or gone, or if a second one is sick."""
        leaving = leaving_masters(plane, replaced)
        staying = [master for master in plane.masters if master not in leaving]
        if not (leaving or plane.is_short) or not plane.has_quorum or any(master.problem for master in staying):
            return None
        gone = [replaced] if replaced and not plane.named(replaced) else []
        return cls(
            titles=[master.title for master in leaving] or gone or ["the master that was removed"],
            nodes=[master.node.name for master in leaving if master.node],
            leaving=[*gone, *plane.stale_addresses, *(name for master in leaving for name in master.names)],
            staying=[name for master in staying for name in master.names],
            is_short=plane.is_short or bool(plane.sick),
        )

    def explains(self, trouble: Trouble) -> bool:
        lines_by_controller: dict[str, list[str]] = {}
        for line in trouble.lines:
            controller = re.match(r"\w+Degraded(?=: )", line)
            lines_by_controller.setdefault(controller[0] if controller else "", []).append(line)
        if not lines_by_controller:
            return self.is_short and trouble.is_only(*_OF_A_LOST_MASTER)
        return all(
            self._explains(" ".join(lines), [controller] if controller else trouble.reasons)
            for controller, lines in lines_by_controller.items()
        )

    def _explains(self, text: str, controllers: Sequence[str]) -> bool:
        # Such a message lists every member, or none.
        if is_about_too_few_members(text) or _ANY_UNHEALTHY_MEMBER in text:
            return self.is_short
        if _mentions(text, self.staying):
            return False
        is_of_a_lost_master = all(controller.startswith(_OF_A_LOST_MASTER) for controller in controllers)
        return _mentions(text, self.leaving) or (self.is_short and is_of_a_lost_master)


def _mentions(text: str, names: Sequence[str]) -> bool:
    """A pod's name ends with its node's, so a dash may come before a name."""
    return any(re.search(rf"(?<![\w.]){re.escape(name)}(?![\w-]|\.\d)", text) for name in names)
