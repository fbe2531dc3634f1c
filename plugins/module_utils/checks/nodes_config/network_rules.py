"""Find what NMState and assisted-service would refuse or ignore in a host's networkConfig."""

from __future__ import annotations

import re
from collections import Counter
from typing import Iterator

from ...core.findings import WARN, Finding
from .hosts import Host, unicast_mac
from .nmstate import Link
from .rules import BAD_NETWORK, MAC_DISAGREES, REPEATED

# systemd derives such a name from the card's position, so the card is found without a MAC address.
_PREDICTABLE = re.compile("en[abcdiopPsuvxX]")

_REFUSED = BAD_NETWORK.reworded(BAD_NETWORK.summary, "{fix}")
_NOT_ENABLED = BAD_NETWORK.reworded(
    "The interface {interface} of {host} gets no IPv{version} address, because its ipv{version} lacks enabled: true.",
    "Set enabled: true under ipv{version} of {interface}.",
)
_MAP_IT = "Add {port} and its macAddress to the host's interfaces, or correct the port's name."
_UNMAPPED_PORT = BAD_NETWORK.reworded(
    "The port {port} of {interface} is not among the interfaces of {host}, so no network card gets that name.", _MAP_IT
)
_UNMAPPED_PREDICTABLE_PORT = BAD_NETWORK.reworded(
    "The port {port} of {interface} is not among the interfaces of {host}. It works only if RHCOS gives a network "
    "card exactly that name, and assisted-service from before September 2024 refuses it.",
    _MAP_IT,
    WARN,
)
_MAPPED_TWICE = REPEATED.reworded(
    "The {what} {value} is given more than once under the interfaces of {host}.", "Give each interface its own name."
)
_DESCRIBED_TWICE = REPEATED.reworded(
    "The {what} {value} is given more than once in the networkConfig of {host}. NMState keeps only the last entry.",
    "Give each interface its own name, or merge the entries.",
)


def network_problems(host: Host) -> Iterator[Finding]:
    network = host.network
    for key in network.unknown_keys:
        yield _refused(host, f"NMState does not know the key {key.key} in {key.place}", key.advice)
    for problem in network.bad_values:
        yield BAD_NETWORK.about(host.label, host=host.label, problem=problem)
    yield from _repeated_names(host)
    yield from _mappings(host)
    yield from _ports(host)
    if not network.has_typing_errors:
        yield from _bonds(host)
        yield from _disabled_families(host)
        yield from _next_hops(host)


def _refused(host: Host, problem: str, fix: str) -> Finding:
    return _REFUSED.about(host.label, host=host.label, problem=problem, fix=fix)


def _kernel_links(host: Host) -> list[Link]:
    """Return the interfaces, except Open vSwitch bridges. Those may share a name with their internal interface."""
    return [link for link in host.network.links if link.kind != "ovs-bridge"]


def _repeated_names(host: Host) -> Iterator[Finding]:
    label, has_config = host.label, host.network.is_given
    for name, count in Counter(name for name, _ in host.interfaces).items():
        # Without a networkConfig, nothing reads the names.
        if count > 1 and (name or has_config):
            found = _MAPPED_TWICE.about(label, what="interface name", value=name or "''", host=label, hosts=[label])
            yield found.only_warning(not has_config)
    links = _kernel_links(host)
    kept = {link.name: link for link in links}
    for lost in (link for link in links if link is not kept[link.name]):
        found = _DESCRIBED_TWICE.about(label, what="interface name", value=lost.name, host=label, hosts=[label])
        has_other = kept[lost.name].addresses or kept[lost.name].dynamic
        yield found.only_warning(not (lost.addresses or (lost.dynamic and not has_other)))


def _mappings(host: Host) -> Iterator[Finding]:
    label, macs = host.label, dict(host.interfaces)
    for link in host.network.links:
        mac, other = unicast_mac(macs.get(link.name, "")), unicast_mac(link.mac)
        if mac and other and mac != other:
            yield MAC_DISAGREES.about(label, host=label, interface=link.name, mac=mac, other=other)
        is_found = link.name in macs or link.is_found_by_mac or _PREDICTABLE.match(link.name)
        if link.is_ethernet and macs and not is_found:
            fix = f"Add {link.name} and its macAddress to the host's interfaces, or correct the name."
            yield _refused(host, f"its interface {link.name} is not among those under interfaces", fix)


def _ports(host: Host) -> Iterator[Finding]:
    links = host.network.links
    known = {name for name, _ in host.interfaces}
    known |= {name for link in links if link.is_found_by_mac for name in (link.name, link.profile)}
    # A VLAN or a bond needs no MAC address.
    known |= {link.name for link in links if link.kind not in ("ethernet", "")}
    # _mappings reports these.
    known |= {link.name for link in links if link.is_ethernet and not _PREDICTABLE.match(link.name)}
    for link in (link for link in links if link.is_up and host.interfaces):
        for port in (port for port in link.ports if port not in known):
            code = _UNMAPPED_PREDICTABLE_PORT if _PREDICTABLE.match(port) else _UNMAPPED_PORT
            yield code.about(host.label, host=host.label, interface=link.name, port=port)


def _bonds(host: Host) -> Iterator[Finding]:
    for link in host.network.links:
        if link.kind == "bond" and link.is_up and not link.bond_mode:
            fix = "Set link-aggregation.mode to the mode that the switch expects, such as active-backup or 802.3ad."
            yield _refused(host, f"the bond {link.name} has no mode", fix)


def _disabled_families(host: Host) -> Iterator[Finding]:
    links = [link for link in host.network.links if link.is_up]
    asking = [(link, family) for link in links for family in link.families if family.asks_for_address]
    has_address = any(family.enabled for _, family in asking)
    configured = {name for link in host.network.links for name in (link.name, *link.ports)}
    has_spare_card = any(name not in configured for name, _ in host.interfaces)
    for link, family in asking:
        found = _NOT_ENABLED.about(host.label, host=host.label, interface=link.name, version=family.version)
        if family.enabled is None:
            yield found.only_warning(has_address and not family.addresses)
        elif not family.enabled and not has_address:
            # Users disable one IP family on purpose. That is a problem only if it leaves the host with no address.
            yield found.only_warning(has_spare_card)


def _next_hops(host: Host) -> Iterator[Finding]:
    links = {link.name: link for link in _kernel_links(host) if link.state != "ignore"}
    for route in (route for route in host.network.routes if route.is_unicast):
        link, family = links.get(route.interface), f"ipv{route.version}"
        name = f"the route to {route.destination[:60]}" if route.destination else "a route"
        if not route.interface:
            yield _refused(host, f"{name} has no next-hop-interface", "Set next-hop-interface in that route.")
        elif link and link.state == "absent":
            problem = f"{name} goes through {link.name}, whose state is absent"
            yield _refused(host, problem, "Correct its next-hop-interface, or remove the route.")
        elif link and not _may_route(link, route.version):
            problem = f"{name} goes through {link.name}, on which {family} is not enabled"
            fix = f"Correct its next-hop-interface, or set enabled: true under {family} of {link.name}."
            yield _refused(host, problem, fix)


def _may_route(link: Link, version: int) -> bool:
    """Return whether the family is enabled. An address without `enabled` passes, since it has its own finding."""
    families = (family for family in link.families if family.version == version)
    return any(family.enabled or (family.enabled is None and family.addresses) for family in families)
