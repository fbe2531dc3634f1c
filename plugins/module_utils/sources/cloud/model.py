"""A cloud's network, in terms that fit every provider."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, Sequence

from .ranges import Cidr

INGRESS, EGRESS = "ingress", "egress"
ANY = "any"
PROTOCOLS = ("tcp", "udp")

_PROTOCOL_NAMES = {"": ANY, "0": ANY, "-1": ANY, "6": "tcp", "17": "udp"}


def protocol_name(protocol: object) -> str:
    """One spelling for what the clouds give as a name in any case, as a number or as null."""
    text = "" if protocol is None else str(protocol).lower()
    return _PROTOCOL_NAMES.get(text, text)


@dataclass(frozen=True)
class Rule:
    """Admits the addresses in `peers`, or the members of `peer_group`. `peers` is None if they could not be read."""

    direction: str
    protocol: str
    ports: range
    peer_name: str
    peers: Sequence[Cidr] | None = ()
    peer_group: str = ""
    version: int | None = None
    """The one address family that the rule is about, if it names one."""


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
class Outward:
    """A route that translates the source: to the sender's public address if it may and has one, else to `address`."""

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
    routes: Sequence[Direct | Outward | Appliance] = ()
    acl: Acl | None = None
    filters_new_ports: bool = True


@dataclass(frozen=True, eq=False)
class Site:
    """What sends or answers at an address: a port, a virtual IP, a balancer, or machines that do not exist yet."""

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
    """The address is only an allowed address pair of the port."""
    listeners: Mapping[tuple[str, int], Listener] | None = None
    """For a balancer, by protocol and port."""
    opaque: str = ""
    """Why a packet cannot be followed to its end here."""


@dataclass(frozen=True)
class Member:
    """A balancer's backend. `senders` are the places from which the balancer calls it."""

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
    """Empty admits everyone."""


@dataclass(frozen=True)
class Cloud:
    provider: str
    subnets: Sequence[Subnet]
    sites: Sequence[Site]
    groups: Sequence[Group]
    cli_options: Mapping[str, str] = field(default_factory=dict)
    """What points the provider's command at the cloud that was read."""


@dataclass(frozen=True)
class Flow:
    """Traffic that has to get through. An end written as a CIDR stands for machines that may not exist yet.

    `reached` is True when a live probe got through, and False when it timed out. A flow `is_spare` when the other
    address family does its job.
    """

    source: str
    target: str
    protocol: str
    port: int
    subject: str
    purpose: str
    reached: bool | None = None
    is_spare: bool = False
