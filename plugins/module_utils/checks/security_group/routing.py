"""How a packet gets from one subnet to another, and under which source address."""

from __future__ import annotations

from dataclasses import dataclass

from ...sources.cloud.model import Appliance, Direct, Outward, Site, Subnet
from ...sources.cloud.ranges import Cidr, applies
from .codes import UNKNOWN_PATH
from .paths import Hop


@dataclass(frozen=True)
class Way:
    """`hop` is None for plain delivery. A way is `lost` when nobody can say how the packet looks at its end."""

    hop: Hop | None = None
    translated: Cidr | None = None
    through: Subnet | None = None
    lost: bool = False


def are_joined(one: Subnet, other: Subnet) -> bool:
    return one.network == other.network or any(
        isinstance(route, Direct) and route.network == other.network for route in one.routes
    )


def way(sender: Site, receiver: Site, dialled: Cidr) -> Way:
    if sender.subnet.id == receiver.subnet.id and dialled == receiver.address:
        return Way()
    is_public = dialled != receiver.address
    route = _route(sender.subnet, dialled if is_public else _routed_as(receiver))
    if isinstance(route, Appliance):
        return _unknown(f"the route to {route.destination} leads through {route.name}", lost=True)
    if isinstance(route, Outward) and (is_public or route.network == receiver.subnet.network):
        return _translation(sender, receiver, dialled, route)
    if is_public:
        # A machine on the external network itself reaches a public address under its own address.
        is_outside = isinstance(route, Direct) or not sender.subnet.id
        return Way() if is_outside else _unknown(f"subnet {sender.subnet.name} has no route to {dialled}", lost=True)

    back = _route(receiver.subnet, _routed_as(sender))
    if isinstance(back, Appliance):
        return _unknown(f"the route back to {back.destination} leads through {back.name}")
    if _delivers(route, receiver.subnet) and _delivers(back, sender.subnet):
        return Way()
    return _unknown(f"no route that can be read joins subnet {sender.subnet.name} to {receiver.subnet.name}")


def _routed_as(site: Site) -> Cidr:
    """Machines planned beyond every subnet borrow one, and with it the routes that lead there."""
    subnet = site.subnet.cidr
    return site.address if subnet.holds(site.address) else Cidr(subnet.version, subnet.first, subnet.first)


def _route(subnet: Subnet, destination: Cidr) -> Direct | Outward | Appliance | None:
    """The longest prefix wins, and among equals the one listed first."""
    routes = sorted(subnet.routes, key=lambda route: -route.destination.length)
    return next((route for route in routes if applies(route.destination, destination)), None)


def _delivers(route: Direct | Outward | None, subnet: Subnet) -> bool:
    return isinstance(route, Direct) and route.network in ("", subnet.network)


def _translation(sender: Site, receiver: Site, dialled: Cidr, route: Outward) -> Way:
    if route.uses_public_address and sender.public:
        address, whose = sender.public, "its own public address"
    elif route.address:
        address, whose = route.address, f"the address of {route.name}"
    else:
        return _unknown(f"the source has no public address, and {route.name} is not known to lend it one", lost=True)
    detail = f"the source {sender.address} becomes {address}, {whose}"
    if dialled != receiver.address:
        detail += f"; the destination {dialled} becomes {receiver.address}"
    return Way(Hop("nat", route.name, address, detail), address, route.subnet)


def _unknown(detail: str, lost: bool = False) -> Way:
    return Way(Hop("nat", "route", None, detail, doubt=UNKNOWN_PATH), lost=lost)
