"""EC2's subnets, each with its network ACL and its routes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Iterator, Mapping, Sequence

from .model import EGRESS, INGRESS, PROTOCOLS, Acl, AclEntry, Appliance, Direct, NatRoute, Subnet, protocol_name
from .ranges import ALL_PORTS, Cidr

Document = Mapping[str, Any]


def name_of(document: Document, otherwise: str) -> str:
    tags = document.get("Tags") or document.get("TagSet") or ()
    return next((tag["Value"] for tag in tags if tag["Key"] == "Name" and tag["Value"]), otherwise)


def subnets_of(
    subnets: Sequence[Document],
    acls: Sequence[Document],
    tables: Sequence[Document],
    nat_gateways: Sequence[Document],
    prefix_lists: Mapping[str, list[Cidr]],
) -> list[Subnet]:
    acl_of: dict[str, Acl] = {}
    for document in acls:
        acl = Acl(document["NetworkAclId"], [_entry(entry) for entry in document["Entries"]])
        acl_of.update((link["SubnetId"], acl) for link in document["Associations"])
    bare = [
        Subnet(
            subnet["SubnetId"],
            name_of(subnet, subnet["SubnetId"]),
            cidr,
            subnet["VpcId"],
            acl=acl_of.get(subnet["SubnetId"]),
        )
        for subnet in subnets
        for cidr in _cidrs(subnet)
    ]
    # A subnet without a table of its own uses the main table of its VPC.
    table_of = {
        table["VpcId"] if link.get("Main") else link.get("SubnetId"): table
        for table in tables
        for link in table["Associations"]
    }
    gateways = {gateway["NatGatewayId"]: gateway for gateway in nat_gateways}

    def routes(subnet: Subnet) -> Iterator[Direct | NatRoute | Appliance]:
        for route in (table_of.get(subnet.id) or table_of.get(subnet.network) or {}).get("Routes", ()):
            block = route.get("DestinationCidrBlock") or route.get("DestinationIpv6CidrBlock")
            for destination in [Cidr.parse(block)] if block else prefix_lists.get(route["DestinationPrefixListId"], ()):
                yield _route(route, destination, subnet.network, gateways, bare)

    return [replace(subnet, routes=list(routes(subnet))) for subnet in bare]


def _cidrs(subnet: Document) -> list[Cidr]:
    blocks = [
        subnet.get("CidrBlock"),
        *(link["Ipv6CidrBlock"] for link in subnet.get("Ipv6CidrBlockAssociationSet", ())),
    ]
    return [Cidr.parse(block) for block in blocks if block]


def _entry(entry: Document) -> AclEntry:
    protocol = protocol_name(entry["Protocol"])
    ports = entry.get("PortRange") if protocol in PROTOCOLS else None
    return AclEntry(
        entry["RuleNumber"],
        entry["RuleAction"] == "allow",
        EGRESS if entry["Egress"] else INGRESS,
        protocol,
        range(ports["From"], ports["To"] + 1) if ports else ALL_PORTS,
        Cidr.parse(entry.get("CidrBlock") or entry["Ipv6CidrBlock"]),
    )


def _route(
    route: Document, destination: Cidr, vpc: str, gateways: Mapping[str, Document], subnets: Sequence[Subnet]
) -> Direct | NatRoute | Appliance:
    via = next((value for key, value in route.items() if key.endswith(("Id", "Arn")) and "Destination" not in key), "")
    if route.get("State") == "blackhole":
        return Appliance(destination, f"{via}, which no longer exists")
    if via == "local":
        return Direct(destination, vpc)
    if via.startswith("pcx-"):
        return Direct(destination)
    if via.startswith("igw-"):
        return NatRoute(destination, f"internet gateway {via}", None)
    gateway = gateways.get(via, {})
    public = [address["PublicIp"] for address in gateway.get("NatGatewayAddresses", ()) if address.get("PublicIp")]
    if len(public) != 1:
        return Appliance(destination, via)
    home = next((subnet for subnet in subnets if subnet.id == gateway.get("SubnetId")), None)
    return NatRoute(destination, f"NAT gateway {via}", Cidr.parse(public[0]), uses_public_address=False, subnet=home)
