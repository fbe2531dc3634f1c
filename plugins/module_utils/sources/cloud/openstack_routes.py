"""Neutron's subnets, each with the routes that its network, its router and its own settings give it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

from .model import Appliance, Direct, NatRoute, Subnet
from .ranges import ANYWHERE, Cidr

Document = Mapping[str, Any]

_ROUTER_INTERFACES = (
    "network:router_interface",
    "network:router_interface_distributed",
    "network:ha_router_replicated_interface",
)


def subnets_of(
    subnets: Sequence[Document], networks: Sequence[Document], routers: Sequence[Document], ports: Sequence[Document]
) -> dict[str, Subnet]:
    topology = _Topology(subnets, routers, ports)
    by_id = {network["id"]: network for network in networks}
    return {
        subnet["id"]: Subnet(
            subnet["id"],
            subnet["name"] or subnet["cidr"],
            Cidr.parse(subnet["cidr"]),
            subnet["network_id"],
            by_id.get(subnet["network_id"], {}).get("name", ""),
            list(topology.routes(subnet)),
            filters_new_ports=by_id.get(subnet["network_id"], {}).get("port_security_enabled") is not False,
        )
        for subnet in subnets
    }


class _Topology:
    def __init__(self, subnets: Sequence[Document], routers: Sequence[Document], ports: Sequence[Document]) -> None:
        self._routers = {router["id"]: router for router in routers}
        self._owners = {(ip["subnet_id"], ip["ip_address"]): port for port in ports for ip in port["fixed_ips"]}
        self._on_network: dict[str, list[Direct]] = defaultdict(list)
        self._on_router: dict[str, list[Direct]] = defaultdict(list)
        direct = {subnet["id"]: Direct(Cidr.parse(subnet["cidr"]), subnet["network_id"]) for subnet in subnets}
        for route in direct.values():
            self._on_network[route.network].append(route)
        for (subnet, _), port in self._owners.items():
            if port["device_owner"] in _ROUTER_INTERFACES and subnet in direct:
                self._on_router[port["device_id"]].append(direct[subnet])

    def routes(self, subnet: Document) -> Iterator[Direct | NatRoute | Appliance]:
        for route in subnet.get("host_routes") or ():
            yield from self._via(subnet, route["nexthop"], Cidr.parse(route["destination"]), is_default=False)
        yield from self._on_network[subnet["network_id"]]
        if subnet["gateway_ip"]:
            yield from self._via(subnet, subnet["gateway_ip"], ANYWHERE[subnet["ip_version"]], is_default=True)

    def _via(
        self, subnet: Document, next_hop: str, destination: Cidr, is_default: bool
    ) -> Iterator[Direct | NatRoute | Appliance]:
        port = self._owners.get((subnet["id"], next_hop))
        if port and port["device_owner"] in _ROUTER_INTERFACES:
            for route in self._of_router(port["device_id"]):
                if route.destination.overlaps(destination):
                    yield route if destination.contains(route.destination) else replace(route, destination=destination)
        elif port or not is_default:
            yield Appliance(destination, f"{port['name'] or port['id']} at {next_hop}" if port else next_hop)

    def _of_router(self, router_id: str) -> Iterator[Direct | NatRoute | Appliance]:
        yield from self._on_router[router_id]
        router = self._routers.get(router_id, {})
        for route in router.get("routes") or ():
            yield Appliance(Cidr.parse(route["destination"]), route["nexthop"])
        gateway = router.get("external_gateway_info")
        if router and not gateway:
            return
        # Another project's router cannot be read, but a machine's own floating IP still shows its NAT address.
        gateway = gateway or {}
        addresses = [Cidr.parse(ip["ip_address"]) for ip in gateway.get("external_fixed_ips", ())]
        lent = [address for address in addresses if address.version == 4 and gateway.get("enable_snat", True)]
        name = f"router {router.get('name') or router_id}"
        yield NatRoute(ANYWHERE[4], name, lent[0] if lent else None, network=gateway.get("network_id", ""))
