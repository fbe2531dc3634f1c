"""OpenShift 4's ClusterOperators."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .cluster import Cluster, Listing, shared
from .kinds import OPERATORS
from .objects import Object, condition, dig, holds, reason

# Matches the messages of the machine-config operator and of the network operator.
_AWAITED = re.compile(r"(?:is not ready\. status: \([^()]*unavailable: |is not available \(awaiting )(\d{1,6})")
_CRASHING = re.compile(r'(\w+ "[^"]{1,300}") rollout is not making progress - pod \S+ is in CrashLoopBackOff')


@dataclass(frozen=True)
class Trouble:
    """Why an operator is unhealthy. An operator with several controllers gives a reason for each failing one."""

    reasons: tuple[str, ...]
    message: str
    lines: tuple[str, ...] = ()
    """The whole message. Each line begins with the name of the condition that it comes from."""

    def is_only(self, *beginnings: str) -> bool:
        return all(one.startswith(beginnings) for one in self.reasons)


@dataclass(frozen=True)
class Operator:
    """A ClusterOperator's status.

    `awaits` is the largest number of pods that it reports missing from one DaemonSet. `crashing` names the workload of
    each pod that it reports in a crash loop.
    """

    name: str
    unavailable: Trouble | None = None
    degraded: Trouble | None = None
    progressing: Trouble | None = None
    awaits: int = 0
    crashing: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: Object) -> Operator:
        def trouble(name: str, reason_of: str = "") -> Trouble:
            given = condition(item, name).get("reason") or condition(item, reason_of).get("reason")
            lines = str(condition(item, name).get("message") or "").splitlines()
            return Trouble(tuple(str(given).split("::")), reason(item, name), tuple(filter(str.strip, lines)))

        said = " ".join(str(one.get("message")) for one in dig(item, "status", "conditions") or [])
        return cls(
            item["metadata"]["name"],
            # An early machine-config operator gives its reason only for being degraded.
            None if holds(item, "Available") else trouble("Available", reason_of="Degraded"),
            trouble("Degraded") if holds(item, "Degraded") else None,
            trouble("Progressing") if holds(item, "Progressing") else None,
            max(map(int, _AWAITED.findall(said)), default=0),
            tuple(_CRASHING.findall(str(condition(item, "Degraded").get("message")))),
        )

    @property
    def is_rolling_out_a_revision(self) -> bool:
        reasons = self.progressing.reasons if self.progressing else ()
        return any(one.startswith("NodeInstaller") for one in reasons)


@shared
def read_operators(cluster: Cluster) -> Listing[list[Operator]]:
    listing = cluster.list(OPERATORS, Operator.of)
    if not listing.value and not listing.malformed:
        raise cluster.transport.bad_reply("it has a ClusterVersion but no ClusterOperators")
    return listing
