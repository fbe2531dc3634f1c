"""The network flows that a scale-up needs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator, Sequence

from ...core.findings import Observed, Stop, bad_input
from ...core.text import suggestion
from ...core.urls import KUBELET_PORT
from ...sources.cloud.model import PROTOCOLS, Flow
from ...sources.cloud.ranges import Cidr
from ...sources.dns import addresses_of
from ..common.reachability import Tried
from .codes import NO_PATH, UNRESOLVED_NAME

ETCD_PORTS = {2379: "etcd clients", 2380: "etcd peers"}

# Wider ranges are refused. A remedy admits the range that was checked, and must never open a port to everyone.
_SHORTEST_PREFIX = {4: 8, 6: 32}
_HOST_NAME = re.compile(r"([\w-]+\.)*[\w-]*[a-z][\w-]*\.?", re.ASCII | re.IGNORECASE)
# Whether a probe's outcome shows that the cloud let the packet through. A refused connection is not listed, because the
# firewall of either host may have refused it.
_REACHED = {"timeout": False, "answered": True, "tls": True, "stalled": True, "closed": True}


@dataclass(frozen=True)
class Peers:
    masters: Sequence[str]
    overlay_port: int | None
    internal_api: str | None = None
    hosted: bool = False
    # The cluster network of the IP family that nodes use between each other.
    primary_network: str = ""
    etcd_members: Sequence[str] = ()
    """The addresses of the masters that a new master's etcd has to talk to."""


def between(sources: Sequence[str], targets: Sequence[str], protocol: str, port: int, purpose: str) -> Iterator[Flow]:
    for source in dict.fromkeys(sources):
        for target in _same_family(source, targets) or targets:
            yield Flow(source, target, protocol, port, source, purpose)


def as_probed(host: str, purpose: str, tried: Tried) -> Iterator[Observed[Flow]]:
    """Yield the flows between the addresses that the host's probe used. A proxied connection yields none."""
    routed = [attempt for attempt in tried.attempts if attempt.source and not tried.proxy]
    if not routed and not tried.proxy:
        yield NO_PATH.about(host, name=tried.name)
    for attempt in routed:
        reached, is_spare = _REACHED.get(attempt.outcome), tried.is_spare(attempt)
        yield Flow(str(attempt.source), attempt.address, "tcp", tried.port, host, purpose, reached, is_spare)


def in_primary_family(addresses: Sequence[str], peers: Peers) -> Sequence[str]:
    """Return the addresses of a dual-stack node that the kubelet and the overlay use."""
    return (peers.primary_network and _same_family(peers.primary_network, addresses)) or addresses


def with_masters(address: str, subject: str, peers: Peers) -> Iterator[Flow]:
    """Yield the kubelet, overlay and etcd flows between a new node and the masters.

    No probe can test them, because nothing listens on the new node yet.
    """
    for master in _same_family(address, peers.masters):
        yield Flow(master, address, "tcp", KUBELET_PORT, subject, "kubelet")
        if peers.overlay_port:
            yield Flow(master, address, "udp", peers.overlay_port, subject, "overlay")
            yield Flow(address, master, "udp", peers.overlay_port, subject, "overlay")
    for member in _same_family(address, peers.etcd_members):
        for port, purpose in ETCD_PORTS.items():
            yield Flow(address, member, "tcp", port, subject, purpose)
            yield Flow(member, address, "tcp", port, subject, purpose)


def _same_family(address: str, others: Sequence[str]) -> list[str]:
    return [other for other in others if (":" in other) == (":" in address)]


def resolve(target: str, timeout: float) -> list[str]:
    if len(target) > 254 or not _HOST_NAME.fullmatch(target):
        return [target]
    addresses = addresses_of(target, timeout)
    if not addresses:
        raise Stop(UNRESOLVED_NAME.about(target, name=target, timeout=timeout))
    return addresses


def validate(flow: Flow) -> None:
    if _parse(flow.source).version != _parse(flow.target).version:
        raise bad_input(
            f"{flow.source} and {flow.target} are of different address families.",
            "Give two IPv4 addresses or two IPv6 addresses.",
        )
    if flow.protocol not in PROTOCOLS:
        raise bad_input(f"{flow.protocol} is not a protocol that can be checked.", suggestion(flow.protocol, PROTOCOLS))
    if not 0 < flow.port < 65536:
        raise bad_input(f"{flow.port} is not a port.", "Give a number from 1 to 65535.")


def _parse(end: str) -> Cidr:
    try:
        cidr = Cidr.parse(end)
    except ValueError:
        fix = "Write it like 10.0.0.9 or 10.0.0.0/24, without a scheme or a port."
        raise bad_input(f"'{end}' is neither an address nor a CIDR.", fix) from None
    if cidr.length < _SHORTEST_PREFIX[cidr.version]:
        raise bad_input(f"{end} is wider than any network of machines.", "Give the machines' subnet.")
    return cidr
