"""Convert the replies of EC2 and ELB to the common cloud model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Collection, Dict, Iterator, Mapping, Sequence

from .aws_routes import name_of, subnets_of
from .model import EGRESS, INGRESS, PROTOCOLS, Cloud, Group, Listener, Member, Rule, Site, Subnet, protocol_name
from .ranges import ALL_PORTS, Cidr

Document = Dict[str, Any]

_NETWORK_BALANCER = "ELB net/"
_MACHINE_INTERFACES = ("interface", "efa", "trunk", "branch")
_LISTENER_PROTOCOLS = {"UDP": ["udp"], "TCP_UDP": ["tcp", "udp"]}


@dataclass
class Documents:
    interfaces: list[Document]
    groups: list[Document]
    subnets: list[Document]
    acls: list[Document]
    route_tables: list[Document]
    nat_gateways: list[Document] = field(default_factory=list)
    prefix_lists: dict[str, list[Document]] = field(default_factory=dict)
    balancers: list[Document] = field(default_factory=list)
    listeners: dict[str, list[Document]] = field(default_factory=dict)
    attributes: dict[str, list[Document]] = field(default_factory=dict)
    targets: dict[str, list[Document]] = field(default_factory=dict)


def build(documents: Documents, cli_options: Mapping[str, str]) -> Cloud:
    lists = {name: [Cidr.parse(entry["Cidr"]) for entry in entries] for name, entries in documents.prefix_lists.items()}
    groups = _groups(documents.groups, lists)
    subnets = subnets_of(documents.subnets, documents.acls, documents.route_tables, documents.nat_gateways, lists)
    return Cloud("aws", subnets, _Sites(documents, subnets, groups).all(), list(groups.values()), cli_options)


def prefix_list_ids(documents: Documents) -> set[str]:
    permissions = [permission for group in documents.groups for _, permission in _permissions(group)]
    in_rules = {entry["PrefixListId"] for permission in permissions for entry in permission.get("PrefixListIds", ())}
    routes = [route for table in documents.route_tables for route in table["Routes"]]
    return in_rules | {route["DestinationPrefixListId"] for route in routes if "DestinationPrefixListId" in route}


def balancer_names(documents: Documents, targets: Collection[Cidr]) -> set[str]:
    """Return the names of the network load balancers among the targets. ELB is queried only for those."""
    return {
        name
        for interface in documents.interfaces
        if (name := _balancer_name(interface)) and any(a in targets for pair in _addresses(interface) for a in pair)
    }


def target_group_arns(listener: Document) -> list[str]:
    actions = listener["DefaultActions"]
    weighted = [group for action in actions for group in action.get("ForwardConfig", {}).get("TargetGroups", ())]
    arns = (group.get("TargetGroupArn") for group in (*actions, *weighted) if group.get("Weight") != 0)
    return list(dict.fromkeys(filter(None, arns)))


def _balancer_name(interface: Document) -> str:
    """Return the name of the interface's load balancer. Only the description has it: `ELB net/<name>/<id>`."""
    description: str = interface.get("Description", "")
    return description.split("/")[1] if description.startswith(_NETWORK_BALANCER) else ""


def _addresses(interface: Document) -> Iterator[tuple[Cidr, Cidr | None]]:
    """Yield each private address with its public address, starting with the primary one."""
    entries = {
        entry["PrivateIpAddress"]: entry
        for entry in (interface, *interface.get("PrivateIpAddresses", ()))
        if "PrivateIpAddress" in entry
    }
    for address, entry in entries.items():
        is_primary = address == interface.get("PrivateIpAddress")
        public = (entry.get("Association") or (interface.get("Association") if is_primary else None) or {}).get(
            "PublicIp"
        )
        yield Cidr.parse(address), Cidr.parse(public) if public else None
    for entry in interface.get("Ipv6Addresses", ()):
        yield Cidr.parse(entry["Ipv6Address"]), None


def _permissions(group: Document) -> Iterator[tuple[str, Document]]:
    for direction, key in ((INGRESS, "IpPermissions"), (EGRESS, "IpPermissionsEgress")):
        for permission in group.get(key, ()):
            yield direction, permission


def _groups(groups: Sequence[Document], lists: Mapping[str, list[Cidr]]) -> dict[str, Group]:
    # Terraform or CloudFormation generates the group names. The installer puts its own name in a tag.
    names = {group["GroupId"]: name_of(group, group["GroupName"]) for group in groups}
    return {
        group["GroupId"]: Group(
            group["GroupId"],
            names[group["GroupId"]],
            [
                rule
                for direction, permission in _permissions(group)
                for rule in _rules(direction, permission, names, lists)
            ],
        )
        for group in groups
    }


def _rules(
    direction: str, permission: Document, names: Mapping[str, str], lists: Mapping[str, list[Cidr]]
) -> Iterator[Rule]:
    protocol = protocol_name(permission["IpProtocol"])
    ports = range(permission["FromPort"], permission["ToPort"] + 1) if protocol in PROTOCOLS else ALL_PORTS
    for key, address in (("IpRanges", "CidrIp"), ("Ipv6Ranges", "CidrIpv6")):
        for entry in permission.get(key, ()):
            yield Rule(direction, protocol, ports, entry[address], [Cidr.parse(entry[address])])
    for entry in permission.get("PrefixListIds", ()):
        yield Rule(direction, protocol, ports, f"prefix list {entry['PrefixListId']}", lists.get(entry["PrefixListId"]))
    for entry in permission.get("UserIdGroupPairs", ()):
        group = entry["GroupId"]
        yield Rule(direction, protocol, ports, f"members of {names.get(group, group)}", peer_group=group)


class _Sites:
    def __init__(self, documents: Documents, subnets: Sequence[Subnet], groups: Mapping[str, Group]) -> None:
        self._documents, self._groups = documents, groups
        self._subnets = {(subnet.id, subnet.cidr.version): subnet for subnet in subnets}
        self._sites = [(interface, site) for interface in documents.interfaces for site in self._sites_of(interface)]

    def all(self) -> list[Site]:
        balancers = {balancer["LoadBalancerName"]: balancer for balancer in self._documents.balancers}
        return [
            self._balancer(balancers[name], site) if (name := _balancer_name(interface)) in balancers else site
            for interface, site in self._sites
        ]

    def _sites_of(self, interface: Document) -> Iterator[Site]:
        name = name_of(interface, _instance(interface) or interface["NetworkInterfaceId"])
        groups = self._named([group["GroupId"] for group in interface["Groups"]])
        description = interface.get("Description", "")
        is_machine = interface.get("InterfaceType", "interface") in _MACHINE_INTERFACES and not description.startswith(
            "ELB "
        )
        for address, public in _addresses(interface):
            hidden = Subnet(interface["SubnetId"], interface["SubnetId"], address, interface["VpcId"])
            subnet = self._subnets.get((interface["SubnetId"], address.version), hidden)
            opaque = "" if is_machine else f"{address} belongs to a service that cannot be followed ({description})"
            yield Site(name, address, subnet, groups, public=public, opaque=opaque)

    def _named(self, ids: Sequence[str]) -> list[Group]:
        return [self._groups.get(group) or Group(group, group, None) for group in ids]

    def _balancer(self, balancer: Document, site: Site) -> Site:
        # Unlike a machine, a network load balancer without a group admits everything.
        groups = self._named(balancer.get("SecurityGroups", ())) or None
        front = replace(site, name=balancer["LoadBalancerName"], groups=groups, listeners={}, opaque="")
        listeners = {
            (protocol, listener["Port"]): self._listener(listener, front)
            for listener in self._documents.listeners[balancer["LoadBalancerArn"]]
            for protocol in _LISTENER_PROTOCOLS.get(listener["Protocol"], ["tcp"])
        }
        return replace(front, listeners=listeners)

    def _listener(self, listener: Document, front: Site) -> Listener:
        arns = target_group_arns(listener)
        targets = [target for arn in arns for target in self._documents.targets[arn]]
        attributes = {entry["Key"]: entry["Value"] for arn in arns for entry in self._documents.attributes[arn]}
        by_default = "UDP" in listener["Protocol"] or any(target["Target"]["Id"].startswith("i-") for target in targets)
        keeps_client = attributes.get("preserve_client_ip.enabled", str(by_default).lower()) == "true"
        return Listener(listener["ListenerArn"], list(self._members(targets, front)), keeps_client)

    def _members(self, targets: Sequence[Document], front: Site) -> Iterator[Member]:
        for target in targets:
            name, state = target["Target"]["Id"], target["TargetHealth"]["State"]
            site = self._registered(name, front.subnet.network)
            # The bootstrap machine often stays registered after it is gone.
            is_gone = site is None and state == "unhealthy"
            if state not in ("draining", "unhealthy.draining", "unused") and not is_gone:
                yield Member(site.name if site else name, target["Target"]["Port"], site, [front])

    def _registered(self, target: str, vpc: str) -> Site | None:
        """Return the site of a target.

        A target is an address, or an instance. An instance is reached at the primary address of its first interface.
        """
        for interface, site in self._sites:
            is_first = _instance(interface) == target and interface["Attachment"]["DeviceIndex"] == 0
            if site.subnet.network == vpc and (is_first or str(site.address) == target):
                return site
        return None


def _instance(interface: Document) -> str | None:
    instance: str | None = interface.get("Attachment", {}).get("InstanceId")
    return instance
