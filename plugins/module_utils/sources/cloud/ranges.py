"""Ranges of addresses and of ports."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass
from typing import Any, Iterable

ALL_PORTS = range(65536)


@dataclass(frozen=True, order=True)
class Cidr:
    """A prefix or a single address. Unlike an `ipaddress` network, it can be compared across IP families."""

    version: int
    first: int
    last: int

    @classmethod
    def parse(cls, text: str) -> Cidr:
        # Neutron keeps the host bits of a prefix as they were typed.
        network = ipaddress.ip_network(text, strict=False)
        return cls(network.version, int(network.network_address), int(network.broadcast_address))

    @property
    def is_address(self) -> bool:
        return self.first == self.last

    @property
    def length(self) -> int:
        return (32 if self.version == 4 else 128) - (self.last - self.first).bit_length()

    @property
    def prefix(self) -> str:
        return str(self._network())

    def contains(self, other: Cidr) -> bool:
        return self.version == other.version and self.first <= other.first and other.last <= self.last

    def overlaps(self, other: Cidr) -> bool:
        return self.contains(other) or other.contains(self)

    def halves(self) -> tuple[Cidr, Cidr]:
        middle = (self.first + self.last) // 2
        return Cidr(self.version, self.first, middle), Cidr(self.version, middle + 1, self.last)

    def _network(self) -> Any:
        family = ipaddress.IPv4Network if self.version == 4 else ipaddress.IPv6Network
        return family((self.first, self.length))

    def __str__(self) -> str:
        return self.prefix.partition("/")[0] if self.is_address else self.prefix


ANYWHERE = {4: Cidr.parse("0.0.0.0/0"), 6: Cidr.parse("::/0")}


class RangeNeedsSplit(Exception):
    """Raised if the addresses in a range have different results. The caller must evaluate each half separately."""

    def __init__(self, addresses: Cidr) -> None:
        super().__init__(addresses)
        self.addresses = addresses


def applies(prefix: Cidr, addresses: Cidr) -> bool:
    """Return whether `prefix` contains all of the addresses. Raise RangeNeedsSplit if it contains only some."""
    if prefix.contains(addresses):
        return True
    if addresses.contains(prefix):
        raise RangeNeedsSplit(addresses)
    return False


def merged(cidrs: Iterable[Cidr]) -> list[Cidr]:
    """Return the fewest prefixes that cover exactly these addresses."""
    result: list[Cidr] = []
    for cidr in sorted(set(cidrs), key=lambda cidr: (cidr.version, cidr.first, -cidr.last)):
        if result and result[-1].contains(cidr):
            continue
        while result and _are_halves(result[-1], cidr):
            cidr = Cidr(cidr.version, result.pop().first, cidr.last)
        result.append(cidr)
    return result


def _are_halves(lower: Cidr, upper: Cidr) -> bool:
    size = upper.last - upper.first + 1
    return lower == Cidr(upper.version, upper.first - size, upper.first - 1) and lower.first % (2 * size) == 0


def outside(whole: Cidr, parts: list[Cidr]) -> list[Cidr]:
    """Return the ranges of `whole` that none of the parts covers."""
    inside = [part for part in parts if part.overlaps(whole)]
    if not inside:
        return [whole]
    if any(part.contains(whole) for part in inside):
        return []
    return [rest for half in whole.halves() for rest in outside(half, inside)]


def shared(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def without(spans: Iterable[range], cuts: Iterable[range]) -> list[range]:
    """Return the ports of `spans` that are in none of the cuts."""
    left = list(spans)
    for cut in cuts:
        sides = (range(cut.start), range(cut.stop, ALL_PORTS.stop))
        left = [shared(span, side) for span in left for side in sides if shared(span, side)]
    return left


def port_text(ports: range, separator: str = "-") -> str:
    return str(ports[0]) if len(ports) == 1 else f"{ports[0]}{separator}{ports[-1]}"
