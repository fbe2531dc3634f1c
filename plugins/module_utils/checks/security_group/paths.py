"""The records of a packet's path through the cloud."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from ...core.findings import Code
from ...sources.cloud.model import Acl, Group, Listener, Site
from ...sources.cloud.ranges import Cidr


@dataclass(frozen=True)
class Peer:
    """The other end of a packet, as a filter sees it."""

    address: Cidr
    subnet: Cidr | None = None
    groups: frozenset[str] = frozenset()
    groups_known: bool = True
    borrowed: bool = False

    @classmethod
    def at(cls, site: Site) -> Peer:
        groups = frozenset(group.id for group in site.groups or ())
        return cls(site.address, site.subnet.cidr, groups, site.groups_known, site.borrowed)


@dataclass(frozen=True)
class Packet:
    """A packet at a filter. A request has one destination port. A reply may go to any ephemeral port."""

    direction: str
    protocol: str
    ports: range
    peer: Peer

    @property
    def is_reply(self) -> bool:
        return len(self.ports) > 1


@dataclass(frozen=True)
class Refusal:
    """A refused packet and the filter that refused it. In an ACL, a new entry needs a lower number than `number`."""

    packet: Packet
    by: Group | Acl | Listener | None
    number: int = 0
    partial: bool = False
    admitted_groups: tuple[str, ...] = ()
    """The ids of other security groups whose members would be admitted."""


@dataclass(frozen=True)
class Hop:
    kind: str
    name: str
    address: Cidr | None
    detail: str
    refusal: Refusal | None = None
    doubt: Code | None = None

    @property
    def verdict(self) -> str:
        if self.refusal:
            return "blocked"
        return "unknown" if self.doubt else "pass"


@dataclass(frozen=True)
class Path:
    """One path of a flow, from a part of its source range to one of the sites that serve its target."""

    source: Cidr
    target: Cidr
    hops: Sequence[Hop]
    visited: Sequence[Site] = ()
    translated: Cidr | None = None

    @property
    def drops(self) -> list[Hop]:
        return [hop for hop in self.hops if hop.refusal]

    @property
    def refusals(self) -> list[Refusal]:
        return [hop.refusal for hop in self.hops if hop.refusal]

    def evidence(self) -> list[dict[str, str]]:
        shown: list[dict[str, str]] = []
        for hop in self.hops:
            verdict = _verdict_after({earlier["verdict"] for earlier in shown}, hop)
            address = str(hop.address or "")
            shown.append(
                {"kind": hop.kind, "name": hop.name, "address": address, "verdict": verdict, "detail": hop.detail}
            )
        return shown


def _verdict_after(earlier: set[str], hop: Hop) -> str:
    if "blocked" in earlier:
        return "unreached"
    return "unknown" if "unknown" in earlier and hop.kind == "target" else hop.verdict
