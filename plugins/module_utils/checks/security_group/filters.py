"""Evaluate a packet against security groups, network ACLs and load balancer listeners."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable, Iterator, Sequence

from ...core.findings import Code
from ...core.text import few
from ...sources.cloud.model import ANY, EGRESS, Acl, AclEntry, Group, Listener, Rule, Site, Subnet
from ...sources.cloud.ranges import ALL_PORTS, RangeNeedsSplit, applies, port_text, shared, without
from .codes import NEEDS_GROUP, UNKNOWN_PATH, UNREADABLE_RULES
from .paths import Hop, Packet, Peer, Refusal

_FINAL_DENY = 32767


def _matches_traffic(rule: Rule | AclEntry, packet: Packet) -> bool:
    """Return whether the rule matches the packet's direction, protocol and ports. The peer is ignored."""
    return (
        rule.direction == packet.direction
        and rule.protocol in (ANY, packet.protocol)
        and bool(shared(rule.ports, packet.ports))
    )


def through_groups(site: Site, packet: Packet) -> Hop:
    """Evaluate the site's security groups. They have only allow rules, so one matching rule is enough."""
    hop = Hop(packet.direction, site.name, site.address, "")
    if not site.groups_known:
        # A new security group allows all egress and no ingress.
        if packet.direction == EGRESS:
            return replace(hop, detail="assumed: the groups of the new machines let everything out")
        return replace(hop, detail="their own groups have to admit it", doubt=NEEDS_GROUP)
    if site.groups is None:
        return replace(hop, detail="no security group filters this port")

    rules = [
        (group, rule)
        for group in site.groups
        for rule in group.rules or ()
        if _matches_traffic(rule, packet) and rule.version in (None, packet.peer.address.version)
    ]
    matching = [(group, rule) for group, rule in rules if _names(rule, packet.peer)]
    closed = without([packet.ports], (rule.ports for _, rule in matching))
    if not closed:
        group, rule = matching[0]
        return replace(hop, detail=f"group {group.name} admits {_describe(rule, packet)}")

    others = [rule for _, rule in rules]
    if any(_matches_part_of_peer(rule, packet.peer) for rule in others):
        raise RangeNeedsSplit(packet.peer.address)
    for doubt, detail in _doubts(site.groups, others, packet.peer, closed):
        return replace(hop, detail=detail, doubt=doubt)

    # Suggest the new rule for the group that already has a rule for this port. The owner will look for it there.
    owners = [group for group, rule in rules if rule.ports != ALL_PORTS] or site.groups
    own_ids = {group.id for group in site.groups}
    admitted = tuple(dict.fromkeys(rule.peer_group for rule in others if rule.peer_group not in ("", *own_ids)))
    refusal = Refusal(packet, owners[0] if owners else None, partial=closed != [packet.ports], admitted_groups=admitted)
    return replace(hop, detail=_not_admitted(site.groups, others, packet, closed), refusal=refusal)


def _names(rule: Rule, peer: Peer) -> bool:
    if rule.peer_group:
        return rule.peer_group in peer.groups and not peer.borrowed
    return any(prefix.contains(peer.address) for prefix in rule.peers or ())


def _matches_part_of_peer(rule: Rule, peer: Peer) -> bool:
    return not _names(rule, peer) and any(peer.address.contains(prefix) for prefix in rule.peers or ())


def _doubts(
    groups: Sequence[Group], rules: Sequence[Rule], peer: Peer, closed: list[range]
) -> Iterator[tuple[Code, str]]:
    """Yield the reasons why a port may be open although no known rule opens it."""

    def would_open(may_match: Callable[[Rule], bool]) -> str:
        candidates = [rule for rule in rules if may_match(rule)]
        return "" if without(closed, (rule.ports for rule in candidates)) else _peer_names(candidates)

    for group in groups:
        if group.rules is None:
            yield UNREADABLE_RULES, f"security group {group.name} cannot be read"
    if names := would_open(lambda rule: rule.peers is None):
        yield UNREADABLE_RULES, f"{names} cannot be read"
    if names := would_open(lambda rule: peer.borrowed and rule.peer_group in peer.groups):
        yield UNKNOWN_PATH, f"only some Neutron drivers count the address pair {peer.address} among the {names}"
    if names := would_open(lambda rule: not peer.groups_known and bool(rule.peer_group)):
        yield NEEDS_GROUP, f"it is admitted only if they are {names}"


def _not_admitted(groups: Sequence[Group], rules: Sequence[Rule], packet: Packet, closed: list[range]) -> str:
    if not groups:
        return "the port has port security and no security group"
    names = few(group.name for group in groups)
    if packet.is_reply:
        return f"no {packet.direction} rule of the stateless group {names} admits {_what(packet, closed)}"
    hint = f" (the port is open only {_towards(packet)} {_peer_names(rules)})" if rules else ""
    return f"no {packet.direction} rule of group {names} admits it{hint}"


def through_acl(subnet: Subnet, acl: Acl, packet: Packet) -> Hop:
    """Evaluate a network ACL.

    For each port, the matching entry with the lowest number decides. If no entry matches, the packet is denied.
    """
    undecided = [packet.ports]
    allowed_by: list[int] = []
    denied: dict[int, list[range]] = {}
    for entry in sorted(acl.entries, key=lambda entry: entry.number):
        decided = [ports for span in undecided if (ports := shared(span, entry.ports))]
        if decided and _matches_traffic(entry, packet) and applies(entry.peer, packet.peer.address):
            undecided = without(undecided, decided)
            if entry.allows:
                allowed_by.append(entry.number)
            else:
                denied[entry.number] = decided
    if undecided:
        denied.setdefault(_FINAL_DENY, []).extend(undecided)

    name = f"network ACL {acl.id}"
    if not denied:
        detail = f"{packet.direction} entry {few(allowed_by)} of {name} allows {_what(packet, [packet.ports])}"
        return Hop("acl", subnet.name, subnet.cidr, detail)
    number = min(denied)
    entry_name = (
        f"the final {packet.direction} entry" if number >= _FINAL_DENY else f"{packet.direction} entry {number}"
    )
    detail = f"{entry_name} of {name} denies {_what(packet, denied[number])}"
    return Hop("acl", subnet.name, subnet.cidr, detail, Refusal(packet, acl, number, partial=bool(allowed_by)))


def through_listener(site: Site, listener: Listener, packet: Packet) -> Hop:
    hop = Hop("balancer", site.name, site.address, "")
    address = packet.peer.address
    if listener.allowed and not any(applies(prefix, address) for prefix in listener.allowed):
        detail = f"its listener allows only {few(listener.allowed)}"
        return replace(hop, detail=detail, refusal=Refusal(packet, listener))
    whose = "the client's" if listener.keeps_client else "its own"
    return replace(hop, detail=f"forwards to {few(member.name for member in listener.members)} from {whose} address")


def _describe(rule: Rule, packet: Packet) -> str:
    protocol = "any protocol" if rule.protocol == ANY else rule.protocol.upper()
    ports = "" if rule.ports == ALL_PORTS else f" {port_text(rule.ports)}"
    replies = "the replies: " if packet.is_reply else ""
    return f"{replies}{protocol}{ports} {_towards(packet)} {rule.peer_name}"


def _what(packet: Packet, ports: Sequence[range]) -> str:
    return f"the replies to ports {few(map(port_text, ports))}" if packet.is_reply else "it"


def _towards(packet: Packet) -> str:
    return "to" if packet.direction == EGRESS else "from"


def _peer_names(rules: Sequence[Rule]) -> str:
    return few(dict.fromkeys(rule.peer_name for rule in rules))
