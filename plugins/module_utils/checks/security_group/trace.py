"""Follow a packet from one site to another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Sequence

from ...sources.cloud.model import EGRESS, INGRESS, Listener, Member, Site, Subnet
from ...sources.cloud.ranges import Cidr, RangeNeedsSplit
from .codes import UNKNOWN_ADDRESS, UNKNOWN_PATH
from .filters import through_acl, through_groups, through_listener
from .paths import Hop, Packet, Path, Peer, Refusal
from .routing import RouteResult, way

LINUX_EPHEMERAL = range(32768, 61000)
GATEWAY_EPHEMERAL = range(1024, 65536)


@dataclass(frozen=True)
class _Connection:
    """A connection as it appears at one point of its path."""

    protocol: str
    port: int
    client: Peer
    server: Peer
    client_ports: range = LINUX_EPHEMERAL

    def request(self, direction: str) -> Packet:
        peer = self.server if direction == EGRESS else self.client
        return Packet(direction, self.protocol, range(self.port, self.port + 1), peer)

    def both_ways(self, direction: str) -> list[Packet]:
        """Return the packets that a stateless filter must admit. The request passes the filter in `direction`."""
        request = self.request(direction)
        if self.protocol != "tcp":
            # An overlay does not reply to the sender's port. The return traffic is a separate flow.
            return [request]
        return [
            request,
            replace(request, direction=INGRESS if direction == EGRESS else EGRESS, ports=self.client_ports),
        ]


def follow(source: Site, target: Site, requested: Cidr, protocol: str, port: int) -> list[Path]:
    """Return every path of a flow. A range is halved until all addresses in each part have the same result."""
    try:
        return [
            path
            for receiver in target.holders or [target]
            for path in _paths(source, receiver, requested, protocol, port)
        ]
    except RangeNeedsSplit as uneven:
        halves = uneven.addresses.halves()
        if uneven.addresses == source.address:
            parts = [(replace(source, address=half), target, requested) for half in halves]
        else:
            parts = [(source, replace(target, address=half), half) for half in halves]
        return [path for part in parts for path in follow(*part, protocol, port)]


def _paths(source: Site, receiver: Site, requested: Cidr, protocol: str, port: int) -> Iterator[Path]:
    # A public address is a member of no group.
    server = Peer.at(receiver) if requested == receiver.address else Peer(requested)
    route = way(source, receiver, requested)
    hops, arrived = _hops_between(source, receiver, route, _Connection(protocol, port, Peer.at(source), server))
    start = Path(source.address, requested, [_origin(source), *hops], [receiver], route.translated)

    if route.lost or receiver.listeners is None:
        yield _extended(start, [_destination(receiver)])
        return
    listener = receiver.listeners.get((protocol, port))
    request = arrived.request(INGRESS)
    if listener is None or not listener.members:
        detail = "its listener on this port has no members" if listener else "it has no listener on this port"
        yield _extended(start, [Hop("balancer", receiver.name, receiver.address, detail, Refusal(request, None))])
        return
    front = _extended(start, [through_listener(receiver, listener, request)])
    for member in listener.members:
        yield from _to_member(front, listener, member, arrived)


def _to_member(front: Path, listener: Listener, member: Member, arrived: _Connection) -> Iterator[Path]:
    site = member.site
    if site is None:
        detail = f"no readable port has the address {member.name}, a member of the load balancer"
        yield _extended(front, [Hop("target", member.name, None, detail, doubt=UNKNOWN_ADDRESS)])
        return
    if listener.keeps_client and site.address == arrived.client.address:
        detail = f"{site.name} may be sent its own connection, which fails if the client's address is preserved"
        yield _extended(front, [Hop("target", site.name, site.address, detail, doubt=UNKNOWN_PATH)])
        return
    for sender in member.senders:
        call = _Connection(arrived.protocol, member.port, Peer.at(sender), Peer.at(site), GATEWAY_EPHEMERAL)
        if listener.keeps_client:
            # A rule that names the load balancer's group admits everything it forwards, from any source address.
            client = replace(arrived.client, groups=arrived.client.groups | call.client.groups)
            call = replace(call, client=client, client_ports=arrived.client_ports)
        try:
            hops, _ = _hops_between(sender, site, way(sender, site, site.address), call)
        except RangeNeedsSplit:
            if sender.address.is_address:
                raise
            detail = f"the load balancer connects from somewhere in {sender.address}, of which only a part is admitted"
            hops = [Hop(INGRESS, site.name, site.address, detail, doubt=UNKNOWN_PATH)]
        yield _extended(front, [*hops, _destination(site)], site)


def _hops_between(sender: Site, receiver: Site, route: RouteResult, call: _Connection) -> tuple[list[Hop], _Connection]:
    """Return the hops between two sites, and the connection as it arrives."""
    leaves_subnet = sender.subnet.id != receiver.subnet.id or route.translated is not None
    hops = _groups(sender, call, EGRESS)
    if leaves_subnet:
        hops += _acl(sender.subnet, call, EGRESS)
    if route.through:
        hops += _acl(route.through, call, INGRESS)
    if route.hop:
        hops.append(route.hop)
    if route.lost:
        return hops, call
    if route.translated:
        call = replace(call, client=Peer(route.translated))
    if route.through:
        call = replace(call, client_ports=GATEWAY_EPHEMERAL)
        hops += _acl(route.through, call, EGRESS)
    if leaves_subnet:
        hops += _acl(receiver.subnet, call, INGRESS)
    if not receiver.opaque:
        hops += _groups(receiver, call, INGRESS)
    return hops, call


def _groups(site: Site, call: _Connection, direction: str) -> list[Hop]:
    if site.groups is None and site.listeners is not None:
        return []
    stateful = all(group.stateful for group in site.groups or ())
    packets = [call.request(direction)] if stateful else call.both_ways(direction)
    return [through_groups(site, packet) for packet in packets]


def _acl(subnet: Subnet, call: _Connection, direction: str) -> list[Hop]:
    """Return the hops through the subnet's ACL. An admitted request and reply share one hop, to keep paths short."""
    if subnet.acl is None:
        return []
    hops = [through_acl(subnet, subnet.acl, packet) for packet in call.both_ways(direction)]
    return [hop for hop in hops if hop.refusal] or [replace(hops[0], detail="; ".join(hop.detail for hop in hops))]


def _origin(site: Site) -> Hop:
    if site.subnet.id:
        return Hop("source", site.name, site.address, f"in subnet {site.subnet.name}")
    detail = f"no readable subnet contains {site.subnet.cidr}"
    return Hop("source", site.name, site.address, detail, doubt=UNKNOWN_ADDRESS)


def _destination(site: Site) -> Hop:
    if site.opaque:
        return Hop("target", site.name, site.address, site.opaque, doubt=UNKNOWN_PATH)
    return Hop("target", site.name, site.address, "has the virtual IP" if site.borrowed else "")


def _extended(path: Path, hops: Sequence[Hop], *visited: Site) -> Path:
    return replace(path, hops=[*path.hops, *hops], visited=[*path.visited, *visited])
