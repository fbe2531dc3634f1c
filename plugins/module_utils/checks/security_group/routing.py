"""Find the route between two subnets, and the source address after NAT."""

from __future__ import annotations

from dataclasses import dataclass

from ...sources.cloud.model import Appliance, Direct, NatRoute, Site, Subnet
from ...sources.cloud.ranges import Cidr, applies
from .codes import UNKNOWN_PATH
from .paths import Hop


@dataclass(frozen=True)
class RouteResult:
    """The result of routing a packet.

    `hop` is None for direct delivery. `lost` means that it is unknown how the packet arrives.
    """

    hop: Hop | None = None
    translated: Cidr | None = None
    through: Subnet | None = None
    lost: bool = False


def are_joined(one: Subnet, other: Subnet) -> bool:
    return one.network == other.network or any(
        isinstance(route, Direct) and route.network == other.network for route in one.routes
    )


def way(sender: Site, receiver: Site, requested: Cidr) -> RouteResult:
    if sender.subnet.id == receiver.subnet.id and requested == receiver.address:
        return RouteResult()
    is_public = requested != receiver.address
    route = _route(sender.subnet, requested if is_public else _routed_as(receiver))
    if isinstance(route, Appliance):
        return _unknown(f"the route to {route.destination} leads through {route.name}", lost=True)
    if isinstance(route, NatRoute) and (is_public or route.network == receiver.subnet.network):
        return _translation(sender, receiver, requested, route)
    if is_public:
        # A machine on the external network itself reaches a public address under its own address.
        is_outside = isinstance(route, Direct) or not sender.subnet.id
        return (
            RouteResult()
            if is_outside
            else _unknown(f"subnet {sender.subnet.name} has no route to {requested}", lost=True)
        )

    back = _route(receiver.subnet, _routed_as(sender))
    if isinstance(back, Appliance):
        return _unknown(f"the route back to {back.destination} leads through {back.name}")
    if _delivers(route, receiver.subnet) and _delivers(back, sender.subnet):
        return RouteResult()
    return _unknown(f"no readable route connects subnet {sender.subnet.name} to {receiver.subnet.name}")


def _routed_as(site: Site) -> Cidr:
    """Return the address to look up routes for.

    A planned machine outside every subnet uses the routes of the subnet that was assumed for it.
    """
    subnet = site.subnet.cidr
    return site.address if subnet.contains(site.address) else Cidr(subnet.version, subnet.first, subnet.first)


def _route(subnet: Subnet, destination: Cidr) -> Direct | NatRoute | Appliance | None:
    """Return the matching route with the longest prefix. If several are equal, the first one wins."""
    routes = sorted(subnet.routes, key=lambda route: -route.destination.length)
    return next((route for route in routes if applies(route.destination, destination)), None)


def _delivers(route: Direct | NatRoute | None, subnet: Subnet) -> bool:
    return isinstance(route, Direct) and route.network in ("", subnet.network)


def _translation(sender: Site, receiver: Site, requested: Cidr, route: NatRoute) -> RouteResult:
    if route.uses_public_address and sender.public:
        address, whose = sender.public, "its own public address"
    elif route.address:
        address, whose = route.address, f"the address of {route.name}"
    else:
        return _unknown(f"the source has no public address, and {route.name} is not known to provide one", lost=True)
    detail = f"the source {sender.address} becomes {address}, {whose}"
    if requested != receiver.address:
        detail += f"; the destination {requested} becomes {receiver.address}"
    return RouteResult(Hop("nat", route.name, address, detail), address, route.subnet)


def _unknown(detail: str, lost: bool = False) -> RouteResult:
    return RouteResult(Hop("nat", "route", None, detail, doubt=UNKNOWN_PATH), lost=lost)
