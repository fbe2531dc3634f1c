"""Convert the replies of Neutron and Octavia to the common cloud model."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, Collection, Dict, Iterator, Mapping, Sequence

from .model import Cloud, Group, Listener, Member, Rule, Site, Subnet, protocol_name
from .openstack_routes import subnets_of
from .ranges import ALL_PORTS, ANYWHERE, Cidr

Document = Dict[str, Any]

_ROLE = re.compile("worker|master|control-?plane")


@dataclass
class Documents:
    ports: list[Document]
    networks: list[Document]
    subnets: list[Document]
    groups: list[Document]
    routers: list[Document] = field(default_factory=list)
    floating_ips: list[Document] = field(default_factory=list)
    address_groups: list[Document] = field(default_factory=list)
    balancers: list[Document] = field(default_factory=list)
    listeners: dict[str, list[Document]] = field(default_factory=dict)
    members: dict[str, list[Document]] = field(default_factory=dict)


def build(documents: Documents, cli_options: Mapping[str, str]) -> Cloud:
    groups = _groups(documents)
    subnets = subnets_of(documents.subnets, documents.networks, documents.routers, documents.ports)
    return Cloud(
        "openstack",
        list(subnets.values()),
        _Sites(documents, subnets, groups).all(),
        list(groups.values()),
        cli_options,
    )


def balancer_ports(documents: Documents, targets: Collection[Cidr]) -> set[str]:
    """Return the ports of the load balancers among the targets. Octavia is queried only if there are any."""
    requested = {ip["port_id"] for ip in documents.floating_ips if Cidr.parse(ip["floating_ip_address"]) in targets}
    return {
        port["id"]
        for port in filter(_is_balancer, documents.ports)
        if port["id"] in requested or any(Cidr.parse(ip["ip_address"]) in targets for ip in port["fixed_ips"])
    }


def _is_balancer(port: Document) -> bool:
    return bool(port["device_owner"] == "Octavia" or port["name"].startswith("ovn-lb-vip-"))


def _groups(documents: Documents) -> dict[str, Group]:
    names = {group["id"]: group["name"] or group["id"] for group in documents.groups}
    address_groups = {group["id"]: group for group in documents.address_groups}
    return {
        group["id"]: Group(
            group["id"],
            names[group["id"]],
            [_rule(rule, names, address_groups) for rule in group["security_group_rules"]],
            stateful=group.get("stateful") is not False,
        )
        for group in documents.groups
    }


def _rule(rule: Document, group_names: Mapping[str, str], address_groups: Mapping[str, Document]) -> Rule:
    version = 6 if rule["ethertype"] == "IPv6" else 4
    low, high = rule["port_range_min"], rule["port_range_max"]
    ports = ALL_PORTS if low is None or high is None else range(low, high + 1)
    blank = Rule(rule["direction"], protocol_name(rule["protocol"]), ports, "", version=version)
    if group := rule.get("remote_group_id"):
        return replace(blank, peer_name=f"members of {group_names.get(group, group)}", peer_group=group)
    if listed := rule.get("remote_address_group_id"):
        found = address_groups.get(listed)
        peers = [Cidr.parse(address) for address in found["addresses"]] if found else None
        return replace(blank, peer_name=f"address group {(found or {}).get('name') or listed}", peers=peers)
    prefix = Cidr.parse(rule["remote_ip_prefix"]) if rule["remote_ip_prefix"] else ANYWHERE[version]
    return replace(blank, peer_name=prefix.prefix, peers=[prefix])


class _Sites:
    def __init__(self, documents: Documents, subnets: Mapping[str, Subnet], groups: Mapping[str, Group]) -> None:
        self._documents, self._subnets, self._groups = documents, subnets, groups
        # Skip the ports of floating IPs and routers, because packets do not end there.
        self._ports = [port for port in documents.ports if not port["device_owner"].startswith("network:")]
        self._public = {
            (ip["port_id"], Cidr.parse(ip["fixed_ip_address"])): Cidr.parse(ip["floating_ip_address"])
            for ip in documents.floating_ips
            if ip["port_id"]
        }
        self._pairs: dict[str, dict[Cidr, list[Document]]] = defaultdict(lambda: defaultdict(list))
        for port in self._ports:
            for pair in port.get("allowed_address_pairs") or ():
                self._pairs[port["network_id"]][Cidr.parse(pair["ip_address"])].append(port)
        self._fixed = [(port, site) for port in self._ports for site in self._fixed_sites(port)]

    def all(self) -> list[Site]:
        sites = [
            self._balancer(port, site) if _is_balancer(port) else self._port(port, site) for port, site in self._fixed
        ]
        return [*sites, *self._unreserved_virtual_ips()]

    def _fixed_sites(self, port: Document) -> Iterator[Site]:
        for ip in port["fixed_ips"]:
            address = Cidr.parse(ip["ip_address"])
            hidden = Subnet(ip["subnet_id"], ip["subnet_id"], address, port["network_id"])
            subnet = self._subnets.get(ip["subnet_id"], hidden)
            public = self._public.get((port["id"], address))
            yield Site(port["name"] or port["id"], address, subnet, self._groups_of(port), public=public)

    def _groups_of(self, port: Document) -> list[Group] | None:
        if port.get("port_security_enabled") is False:
            return None
        return [self._groups.get(group) or Group(group, group, None) for group in port["security_groups"]]

    def _port(self, port: Document, site: Site) -> Site:
        pairs = self._pairs[port["network_id"]]
        holders = pairs.get(site.address, [])
        if port["device_id"]:
            return replace(site, holders=[site, *self._holding(site, holders)]) if holders else site
        # A port without a device only reserves the address. Its own security groups filter nothing.
        is_api = port["name"].endswith("-api-port")
        if is_api and not holders:
            holders = [holder for pair, ports in pairs.items() if pair.contains(site.address) for holder in ports]
        if is_api and not holders:
            return replace(site, opaque=f"no port has the virtual IP {site.address} among its allowed address pairs")
        return replace(site, holders=self._holding(site, holders))

    def _holding(self, virtual: Site, ports: Sequence[Document]) -> list[Site]:
        sites = [
            replace(virtual, name=port["name"] or port["id"], groups=self._groups_of(port), borrowed=True)
            for port in ports
        ]
        # The Machine API gives workers the masters' address pairs too, but keepalived never moves the API to a worker.
        return sorted([site for site in sites if not _is_worker(site)] or sites, key=lambda site: site.name)

    def _unreserved_virtual_ips(self) -> Iterator[Site]:
        reserved = {(site.subnet.network, site.address) for _, site in self._fixed}
        for subnet in self._subnets.values():
            for address, ports in self._pairs[subnet.network].items():
                if address.is_address and subnet.cidr.contains(address) and (subnet.network, address) not in reserved:
                    site = Site("virtual IP", address, subnet)
                    yield replace(site, holders=self._holding(site, ports))

    def _balancer(self, port: Document, site: Site) -> Site:
        # Octavia derives the groups of this port from the listeners, and keeps them in its own project.
        site = replace(site, groups=None)
        balancer = next((b for b in self._documents.balancers if b["vip_port_id"] == port["id"]), None)
        if balancer is None:
            return replace(site, opaque=f"the load balancer at {site.address} cannot be read")
        front = replace(site, name=balancer["name"] or balancer["id"], listeners={})
        keeps_client = balancer["provider"] == "ovn"
        listeners = {
            ("udp" if listener["protocol"] == "UDP" else "tcp", listener["protocol_port"]): Listener(
                listener["id"],
                list(self._members(listener["default_pool_id"], front, keeps_client)),
                keeps_client,
                [Cidr.parse(cidr) for cidr in listener.get("allowed_cidrs") or ()],
            )
            for listener in self._documents.listeners[balancer["id"]]
            if listener["admin_state_up"] and balancer["admin_state_up"] and listener["protocol"] != "SCTP"
        }
        return replace(front, listeners=listeners)

    def _members(self, pool: str, front: Site, keeps_client: bool) -> Iterator[Member]:
        for member in self._documents.members.get(pool, ()):
            address = Cidr.parse(member["address"])
            network = self._subnets.get(member.get("subnet_id") or "", front.subnet).network
            owners = [site for _, site in self._fixed if site.address == address]
            owners = [site for site in owners if site.subnet.network == network] or owners
            site = owners[0] if len(owners) == 1 else None
            # The bootstrap machine often stays in the pool after it is gone.
            is_gone = site is None and member["operating_status"] == "ERROR"
            if member["admin_state_up"] and member.get("weight") != 0 and not is_gone:
                senders = [front] if keeps_client or site is None else self._amphorae(front, site)
                yield Member(site.name if site else str(address), member["protocol_port"], site, senders)

    def _amphorae(self, front: Site, member: Site) -> list[Site]:
        """Return the sites that an amphora connects from. It has its own port, which only some credentials can see."""
        ports = {port["id"] for port in self._pairs[front.subnet.network].get(front.address, ())}
        seen = [site for port, site in self._fixed if port["id"] in ports and site.subnet is member.subnet]
        if seen:
            return [replace(site, name=front.name, listeners={}, groups=None) for site in seen]
        return [replace(front, address=member.subnet.cidr, subnet=member.subnet)]


def _is_worker(site: Site) -> bool:
    """Return whether the port is a worker's.

    Only the last role in a name counts, because the name starts with the cluster's name, which may contain any word.
    """
    names = [site.name, *(group.name for group in site.groups or ())]
    return {roles[-1] for name in names if (roles := _ROLE.findall(name.lower()))} == {"worker"}
