"""A model of a cloud's network that is common to all providers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, Sequence

from .ranges import Cidr

INGRESS, EGRESS = "ingress", "egress"
ANY = "any"
PROTOCOLS = ("tcp", "udp")

_PROTOCOL_NAMES = {"": ANY, "0": ANY, "-1": ANY, "6": "tcp", "17": "udp"}


def protocol_name(protocol: object) -> str:
    """Normalize a protocol. Clouds give it as a name in any letter case, as a number or as null."""
    text = "" if protocol is None else str(protocol).lower()
    return _PROTOCOL_NAMES.get(text, text)


@dataclass(frozen=True)
class Rule:
    """A security group rule.

    It admits the addresses in `peers`, or the members of `peer_group`. `peers` is None if they could not be read.
    """

    direction: str
    protocol: str
    ports: range
    peer_name: str
    peers: Sequence[Cidr] | None = ()
    peer_group: str = ""
    version: int | None = None
    """The IP version that the rule is limited to, if any."""


@dataclass(frozen=True, eq=False)
class Group:
    """A security group. `rules` is None if it could not be read."""

    id: str
    name: str
    rules: Sequence[Rule] | None
    stateful: bool = True


@dataclass(frozen=True)
class AclEntry:
    number: int
    allows: bool
    direction: str
    protocol: str
    ports: range
    peer: Cidr


@dataclass(frozen=True, eq=False)
class Acl:
    id: str
    entries: Sequence[AclEntry]


@dataclass(frozen=True)
class Direct:
    """A route that delivers packets unchanged to `network`, or to any network if that is empty."""

    destination: Cidr
    network: str = ""


@dataclass(frozen=True)
class NatRoute:
    """A route with source NAT.

    The source becomes the sender's public address, if it has one and `uses_public_address` is set. Otherwise it
    becomes `address`.
    """

    destination: Cidr
    name: str
    address: Cidr | None
    uses_public_address: bool = True
    network: str = ""
    subnet: Subnet | None = None


@dataclass(frozen=True)
class Appliance:
    """A route to something whose rules cannot be read."""

    destination: Cidr
    name: str


@dataclass(frozen=True, eq=False)
class Subnet:
    id: str
    name: str
    cidr: Cidr
    network: str
    network_name: str = ""
    routes: Sequence[Direct | NatRoute | Appliance] = ()
    acl: Acl | None = None
    filters_new_ports: bool = True


@dataclass(frozen=True, eq=False)
class Site:
    """An endpoint at an address: a port, a virtual IP, a load balancer, or machines that do not exist yet."""

    name: str
    address: Cidr
    subnet: Subnet
    groups: Sequence[Group] | None = None
    """None where no group filters the traffic."""
    groups_known: bool = True
    public: Cidr | None = None
    holders: Sequence[Site] = ()
    """For a virtual IP, the ports that may answer for it."""
    borrowed: bool = False
    """Whether the address is only an allowed address pair of the port."""
    listeners: Mapping[tuple[str, int], Listener] | None = None
    """For a load balancer, its listeners by protocol and port."""
    opaque: str = ""
    """Why a packet cannot be followed to its end here."""


@dataclass(frozen=True)
class Member:
    """A load balancer's backend. `senders` are the sites from which the load balancer connects to it."""

    name: str
    port: int
    site: Site | None
    senders: Sequence[Site]


@dataclass(frozen=True, eq=False)
class Listener:
    id: str
    members: Sequence[Member]
    keeps_client: bool
    allowed: Sequence[Cidr] = ()
    """The allowed client ranges. If it is empty, all clients are allowed."""


@dataclass(frozen=True)
class Cloud:
    provider: str
    subnets: Sequence[Subnet]
    sites: Sequence[Site]
    groups: Sequence[Group]
    cli_options: Mapping[str, str] = field(default_factory=dict)
    """The options that point the provider's CLI at the cloud that was read."""


@dataclass(frozen=True)
class Flow:
    """Traffic that must get through.

    An endpoint written as a CIDR stands for machines that may not exist yet. `reached` is True if a live probe got
    through, and False if it timed out. `is_spare` is True if the other IP family can carry the traffic instead.
    """

    source: str
    target: str
    protocol: str
    port: int
    subject: str
    purpose: str
    reached: bool | None = None
    is_spare: bool = False
