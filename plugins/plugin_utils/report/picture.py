"""Lay out the path of a packet, hop by hop, for the page to draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from .causes import TIMEOUTS, Cause, Story
from .model import Json

HOPS_IN_A_ROW = 6
WIDTH = 960
ROW_HEIGHT = 130
_LONGEST_LABEL = 18
_KINDS = {
    "source": "source",
    "egress": "outbound rules",
    "nat": "NAT",
    "acl": "network ACL",
    "balancer": "load balancer",
    "ingress": "inbound rules",
    "target": "target",
}
_OUTCOMES = {"pass": "passes", "blocked": "dropped here", "unknown": "cannot tell", "unreached": "not reached"}


@dataclass(frozen=True)
class Hop:
    kind: str
    name: str
    address: str
    verdict: str
    detail: str = ""

    @classmethod
    def of(cls, evidence: Json) -> Hop:
        kind, name, address, verdict, detail = (
            str(evidence.get(key) or "") for key in ("kind", "name", "address", "verdict", "detail")
        )
        return cls(_KINDS.get(kind, kind), name, address, verdict if verdict in _OUTCOMES else "unknown", detail)

    @property
    def outcome(self) -> str:
        return _OUTCOMES[self.verdict]


@dataclass(frozen=True)
class Node:
    """A positioned hop. `arrival` and `departure` style the lines beside it: "live", "dead", or "" for none."""

    hop: Hop
    x: int
    y: int
    arrival: str
    departure: str

    @property
    def labels(self) -> list[str]:
        """Return the labels, shortened because SVG text does not wrap. The page also lists every hop in full."""
        texts = (self.hop.kind, self.hop.name, self.hop.address)
        # Names that share a cluster's prefix differ at their end, and those that share a domain at their start.
        half = _LONGEST_LABEL // 2
        return [text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}" for text in texts]


@dataclass(frozen=True)
class Picture:
    subject: str
    hops: Sequence[Hop]

    @property
    def width(self) -> int:
        return WIDTH

    @property
    def height(self) -> int:
        return self.nodes[-1].y + ROW_HEIGHT

    @property
    def reach(self) -> int:
        """Return half the distance between two hops."""
        return self.width // min(len(self.hops), HOPS_IN_A_ROW) // 2

    @property
    def nodes(self) -> list[Node]:
        last_reached = next((index for index, hop in enumerate(self.hops) if hop.verdict != "pass"), len(self.hops))
        wires = ["", *("live" if index < last_reached else "dead" for index in range(len(self.hops) - 1)), ""]
        nodes = []
        for index, hop in enumerate(self.hops):
            row, column = divmod(index, HOPS_IN_A_ROW)
            nodes.append(Node(hop, (2 * column + 1) * self.reach, row * ROW_HEIGHT, wires[index], wires[index + 1]))
        return nodes

    @property
    def caption(self) -> str:
        stops = [f"{hop.name}: {hop.outcome}" for hop in self.hops if hop.verdict in ("blocked", "unknown")]
        return "; ".join([f"The path of a packet from {self.subject}", *stops])


def picture(cause: Cause) -> Picture | None:
    """Return the picture for the cause's first story, or None if that has no packet path."""
    story = cause.variants[0].example
    hops = _modelled(story) or _probed(story.finding)
    return Picture(hops[0].name, hops) if hops else None


def _modelled(story: Story) -> list[Hop]:
    for finding in story.findings:
        path = finding["evidence"].get("path")
        # In other checks' evidence, `path` is a file path.
        if finding["code"].startswith("security_group.") and isinstance(path, list):
            return [Hop.of(hop) for hop in path]
    return []


def _probed(finding: Json) -> list[Hop]:
    if finding["code"] not in TIMEOUTS:
        return []
    source, address, port = (str(finding["evidence"].get(key) or "") for key in ("source", "address", "port"))
    return [
        Hop("source", finding["subject"], source, "pass"),
        Hop("filter", "group or firewall", "", "unknown", "Nothing came back, so the packets are lost on the way."),
        Hop("target", f"server, port {port}" if port else "server", address, "unreached"),
    ]
