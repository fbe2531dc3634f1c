"""Follow a packet from one site to another."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Sequence

from ...sources.cloud.model import EGRESS, INGRESS, Listener, Member, Site, Subnet
from ...sources.cloud.ranges import Cidr, Uneven
from .codes import UNKNOWN_ADDRESS, UNKNOWN_PATH
from .filters import through_acl, through_groups, through_listener
from .paths import Hop, Packet, Path, Peer, Refusal
from .routing import Way, way

LINUX_EPHEMERAL = range(32768, 61000)
GATEWAY_EPHEMERAL = range(1024, 65536)


@dataclass(frozen=True)
class _Call:
    """A connection as it appears at one point on its way."""

    protocol: str
    port: int
    client: Peer
    server: Peer
    client_ports: range = LINUX_EPHEMERAL

    def request(self, direction: str) -> Packet:
        peer = self.server if direction == EGRESS else self.client
        return Packet(direction, self.protocol, range(self.port, self.port + 1), peer)

    def both_ways(self, direction: str) -> list[Packet]:
        """What a filter without state has to admit, where the request passes it in `direction`."""
        request = self.request(direction)
        if self.protocol != "tcp":
            # An overlay does not reply to the sender's port: the way back is a flow of its own.
            return [request]
        return [
            request,
            replace(request, direction=INGRESS if direction == EGRESS else EGRESS, ports=self.client_ports),
        ]


def follow(source: Site, target: Site, dialled: Cidr, protocol: str, port: int) -> list[Path]:
    """Every path of a flow. A range is halved until all addresses of each part fare alike."""
    try:
        return [
            path
            for receiver in target.holders or [target]
            for path in _paths(source, receiver, dialled, protocol, port)
        ]
    except Uneven as uneven:
        halves = uneven.addresses.halves()
        if uneven.addresses == source.address:
            parts = [(replace(source, address=half), target, dialled) for half in halves]
        else:
            parts = [(source, replace(target, address=half), half) for half in halves]
        return [path for part in parts for path in follow(*part, protocol, port)]


def _paths(source: Site, receiver: Site, dialled: Cidr, protocol: str, port: int) -> Iterator[Path]:
    # A public address is a member of no group.
    server = Peer.at(receiver) if dialled == receiver.address else Peer(dialled)
    route = way(source, receiver, dialled)
    hops, arrived = _leg(source, receiver, route, _Call(protocol, port, Peer.at(source), server))
    start = Path(source.address, dialled, [_origin(source), *hops], [receiver], route.translated)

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


def _to_member(front: Path, listener: Listener, member: Member, arrived: _Call) -> Iterator[Path]:
    site = member.site
    if site is None:
        detail = f"no port that can be read owns {member.name}, a member of the load balancer"
        yield _extended(front, [Hop("target", member.name, None, detail, doubt=UNKNOWN_ADDRESS)])
        return
    if listener.keeps_client and site.address == arrived.client.address:
        detail = f"{site.name} may be sent its own call, which fails where the client's address is kept"
        yield _extended(front, [Hop("target", site.name, site.address, detail, doubt=UNKNOWN_PATH)])
        return
    for sender in member.senders:
        call = _Call(arrived.protocol, member.port, Peer.at(sender), Peer.at(site), GATEWAY_EPHEMERAL)
        if listener.keeps_client:
            # A rule that names the balancer's group admits what it forwards under any address.
            client = replace(arrived.client, groups=arrived.client.groups | call.client.groups)
            call = replace(call, client=client, client_ports=arrived.client_ports)
        try:
            hops, _ = _leg(sender, site, way(sender, site, site.address), call)
        except Uneven:
            if sender.address.is_address:
                raise
            detail = f"the balancer calls from somewhere in {sender.address}, of which only a part is admitted"
            hops = [Hop(INGRESS, site.name, site.address, detail, doubt=UNKNOWN_PATH)]
        yield _extended(front, [*hops, _destination(site)], site)


def _leg(sender: Site, receiver: Site, route: Way, call: _Call) -> tuple[list[Hop], _Call]:
    """The filters between two sites, and the call as it arrives."""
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


def _groups(site: Site, call: _Call, direction: str) -> list[Hop]:
    if site.groups is None and site.listeners is not None:
        return []
    stateful = all(group.stateful for group in site.groups or ())
    packets = [call.request(direction)] if stateful else call.both_ways(direction)
    return [through_groups(site, packet) for packet in packets]


def _acl(subnet: Subnet, call: _Call, direction: str) -> list[Hop]:
    """One hop for an ACL that lets request and reply through, so that a path stays short enough to read."""
    if subnet.acl is None:
        return []
    hops = [through_acl(subnet, subnet.acl, packet) for packet in call.both_ways(direction)]
    return [hop for hop in hops if hop.refusal] or [replace(hops[0], detail="; ".join(hop.detail for hop in hops))]


def _origin(site: Site) -> Hop:
    if site.subnet.id:
        return Hop("source", site.name, site.address, f"in subnet {site.subnet.name}")
    detail = f"no subnet that can be read holds {site.subnet.cidr}"
    return Hop("source", site.name, site.address, detail, doubt=UNKNOWN_ADDRESS)


def _destination(site: Site) -> Hop:
    if site.opaque:
        return Hop("target", site.name, site.address, site.opaque, doubt=UNKNOWN_PATH)
    return Hop("target", site.name, site.address, "holds the virtual IP" if site.borrowed else "")


def _extended(path: Path, hops: Sequence[Hop], *visited: Site) -> Path:
    return replace(path, hops=[*path.hops, *hops], visited=[*path.visited, *visited])
