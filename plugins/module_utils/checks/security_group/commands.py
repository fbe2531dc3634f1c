"""Build the `openstack` or `aws` commands for the narrowest change that admits the refused traffic."""

from __future__ import annotations

import shlex
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from ...core.text import inert
from ...sources.cloud.model import Acl, Cloud, Group, Listener
from ...sources.cloud.ranges import ANYWHERE, Cidr, merged, port_text
from .paths import Packet, Peer, Refusal

# Above this number, one rule admits the whole subnet. Rule quotas are small: 60 for an AWS group, 20 for an ACL.
MOST_RULES = 4


class Commands:
    def __init__(self, cloud: Cloud) -> None:
        self._cloud = cloud
        self._group_names = Counter(group.name for group in cloud.groups)
        self._acl_numbers: dict[tuple[Acl, str], set[int]] = defaultdict(set)

    def admitting(self, refusals: Iterable[Refusal]) -> list[str]:
        peers: dict[Refusal, list[Peer]] = defaultdict(list)
        for refusal in refusals:
            whoever = replace(refusal.packet, peer=Peer(ANYWHERE[4]))
            peers[replace(refusal, packet=whoever, partial=False, admitted_groups=())].append(refusal.packet.peer)
        options = [word for option in self._cloud.cli_options.items() for word in option]
        return [
            shlex.join([*words, *options])
            for refusal, refused in peers.items()
            for words in self._words(refusal, _prefixes(refused))
        ]

    def _words(self, refusal: Refusal, prefixes: Sequence[Cidr]) -> Iterator[list[str]]:
        by, packet = refusal.by, refusal.packet
        if isinstance(by, Listener):
            # The option replaces the whole list.
            allowed = [word for cidr in (*by.allowed, *prefixes) for word in ("--allowed-cidr", cidr.prefix)]
            yield ["openstack", "loadbalancer", "listener", "set", *allowed, by.id]
        for cidr in prefixes:
            if isinstance(by, Acl) and (number := self._free_number(by, packet.direction, refusal.number)):
                yield _aws_acl_entry(by, number, packet, cidr)
            elif isinstance(by, Group) and self._cloud.provider == "aws":
                yield _aws_rule(by, packet, cidr)
            elif isinstance(by, Group):
                yield _openstack_rule(self._handle(by), packet, cidr)

    def _handle(self, group: Group) -> str:
        """Return the group's name, or its ID if the name is ambiguous or unsafe to print in a command."""
        name = group.name
        is_safe = self._group_names[name] == 1 and not name.startswith("-") and inert(name, 100) == name
        return name if is_safe else group.id

    def _free_number(self, acl: Acl, direction: str, below: int) -> int | None:
        taken = self._acl_numbers[acl, direction]
        taken.update(entry.number for entry in acl.entries if entry.direction == direction)
        number = next((number for number in range(below - 1, 0, -1) if number not in taken), None)
        taken.add(number or 0)
        return number


def _prefixes(peers: Sequence[Peer]) -> list[Cidr]:
    exact = merged(peer.address for peer in peers)
    if len(exact) <= MOST_RULES:
        return exact
    # A NAT address is never widened to its subnet, because the neighbouring addresses belong to other tenants.
    return merged([*exact, *(peer.subnet for peer in peers if peer.subnet)])


def _openstack_rule(group: str, packet: Packet, cidr: Cidr) -> list[str]:
    return [
        *("openstack", "security", "group", "rule", "create", f"--{packet.direction}"),
        *("--ethertype", f"IPv{cidr.version}", "--protocol", packet.protocol),
        *("--dst-port", port_text(packet.ports, ":"), "--remote-ip", cidr.prefix, group),
    ]


def _aws_rule(group: Group, packet: Packet, cidr: Cidr) -> list[str]:
    command = ["aws", "ec2", f"authorize-security-group-{packet.direction}", "--group-id", group.id]
    if cidr.version == 4:
        return [*command, "--protocol", packet.protocol, "--port", port_text(packet.ports), "--cidr", cidr.prefix]
    ports = f"FromPort={packet.ports[0]},ToPort={packet.ports[-1]}"
    return [
        *command,
        "--ip-permissions",
        f"IpProtocol={packet.protocol},{ports},Ipv6Ranges=[{{CidrIpv6={cidr.prefix}}}]",
    ]


def _aws_acl_entry(acl: Acl, number: int, packet: Packet, cidr: Cidr) -> list[str]:
    return [
        *("aws", "ec2", "create-network-acl-entry", "--network-acl-id", acl.id, f"--{packet.direction}"),
        *("--rule-number", str(number), "--rule-action", "allow"),
        *("--protocol", "6" if packet.protocol == "tcp" else "17"),
        *("--port-range", f"From={packet.ports[0]},To={packet.ports[-1]}"),
        *("--cidr-block" if cidr.version == 4 else "--ipv6-cidr-block", cidr.prefix),
    ]
