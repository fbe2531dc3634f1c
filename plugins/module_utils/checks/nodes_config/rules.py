"""The rules that the installer and a booted host's own validation apply to the hosts in the file."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Collection, Iterable, Iterator, Sequence

from ...core.findings import FAIL, WARN, Codes, Finding
from ...core.hostnames import as_address, is_localhost, is_node_name
from .hosts import Host, unicast_mac

_DEVICE = re.compile(r"/dev/(disk/by-path/)?[^/]+")
_SECOND_NIC = (
    "Only warns if the host may get one by DHCP, on an interface that is not described or in the other IP family."
)

CODES = Codes()
NO_INTERFACE = CODES.add(
    "no_interface",
    FAIL,
    "{host} has no interface with a macAddress. A booted host needs one to find its entry in the file.",
    "Add interfaces to the host, each with a name and a macAddress.",
)
BAD_MAC = CODES.add(
    "bad_mac",
    FAIL,
    "The macAddress of {host}'s interface {interface} is '{mac}', which is not a unicast MAC address.",
    "Write it like 52:54:00:ab:cd:ef.",
)
REPEATED = CODES.add(
    "repeated",
    FAIL,
    "The {what} {value} is given more than once, for {hosts}.",
    "Give each host a unique value.",
    "Only warns for a repeated interface name if the host loses no address because of it.",
)
TAKEN = CODES.add(
    "taken",
    FAIL,
    "The {what} {value} is given to a new host, but belongs to {owner}.",
    "Choose another. If this host replaces a node, drain that Node, save a copy of it and delete it.",
    note="Only warns if a name matches a node's name only without the domain, or if the probe host cannot tell which "
    "machine answers at an address.",
)
BAD_ROLE = CODES.add("bad_role", FAIL, "The role of {host} is {role}.", "Set it to worker, or leave it out.")
BAD_HOSTNAME = CODES.add(
    "bad_hostname",
    FAIL,
    "The host name {host} would be refused once the host has booted.",
    "Use at most 63 lower-case letters, digits, dashes and dots, and no form of localhost.",
)
BAD_HINT = CODES.add(
    "bad_device_hint",
    FAIL,
    "The root device hint {hint} of {host} is refused.",
    "Use a deviceName directly in /dev/ or /dev/disk/by-path/, or wwn or serialNumber.",
)
BAD_NETWORK = CODES.add(
    "bad_network_config",
    FAIL,
    "The networkConfig of {host} is refused: {problem}.",
    "Correct it. To try a copy of that part, run: nmstatectl gc FILE",
    "The remedy is more specific if the cause is known. Only warns if the host may still join.",
)
MAC_DISAGREES = CODES.add(
    "mac_disagrees",
    WARN,
    "{host} has the MAC address {mac} for {interface} under interfaces, and {other} in its networkConfig.",
    "Use the same MAC address in both places, unless you mean to change the card's address.",
)
NO_ROUTE = CODES.add(
    "no_default_route",
    FAIL,
    "{host} has static addresses and no default route. The installation does not start without one.",
    "Under routes.config add one with destination 0.0.0.0/0 or ::/0, next-hop-address and next-hop-interface.",
    f"Also reported for a default route that cannot work. {_SECOND_NIC} A gateway outside the subnet also only warns.",
)
BAD_ROUTE = NO_ROUTE.reworded("The default route of {host} {why}.", "Correct it under routes.config.")
NO_RESOLVER = CODES.add(
    "no_resolver",
    FAIL,
    "{host} has static addresses and no DNS server, so it would find neither the API nor the registry.",
    "In its networkConfig add dns-resolver.config.server, as a list of addresses.",
    _SECOND_NIC,
)
NO_HOSTNAME = CODES.add(
    "no_hostname",
    WARN,
    "{host} has static addresses and no hostname. Unless reverse DNS names it, its node gets no proper name.",
    "Give it a hostname.",
)


def host_problems(host: Host) -> Iterator[Finding]:
    label = host.label
    if not host.interfaces:
        yield NO_INTERFACE.about(label, host=label)
    for number, (name, mac) in enumerate(host.interfaces):
        if not unicast_mac(mac):
            yield BAD_MAC.about(label, host=label, interface=name or number, mac=mac[:60])
    if host.role not in ("", "master", "worker"):
        yield BAD_ROLE.about(label, host=label, role=host.role)
    name = host.hostname
    if name and (not is_node_name(name) or is_localhost(name)):
        yield BAD_HOSTNAME.about(label, host=label)
    for hint, value in host.hints.items():
        if value and (
            hint in ("wwnWithExtension", "wwnVendorExtension")
            or (hint == "deviceName" and not _DEVICE.fullmatch(value))
        ):
            yield BAD_HINT.about(label, host=label, hint=f"{hint}: {value}")
    yield from _static(host)


def _static(host: Host) -> Iterator[Finding]:
    label, network = host.label, host.network
    versions = {address.version for address in map(as_address, network.addresses) if address}
    if not versions or network.has_typing_errors or any(map(network.is_dynamic, versions)):
        return
    # An interface that is only a bond's port or a VLAN's base does not need its own entry.
    described = {link.name for link in network.links}
    may_use_dhcp = any(link.dynamic for link in network.links) or (
        len(host.interfaces) > 1
        and all(link.is_ethernet for link in network.links)
        and any(name not in described for name, _ in host.interfaces)
    )
    yield from (found.only_warning(may_use_dhcp) for found in _routes(host, versions))
    if not network.dns_servers:
        yield NO_RESOLVER.about(label, host=label).only_warning(may_use_dhcp)
    if not host.hostname:
        yield NO_HOSTNAME.about(label, host=label)


def _routes(host: Host, versions: Collection[int]) -> Iterator[Finding]:
    label, network = host.label, host.network
    routes = [route for route in network.default_routes if route.version in versions]
    if not routes:
        yield NO_ROUTE.about(label, host=label)
    names = {name for link in network.links for name in (link.name, link.profile) if name}
    names |= {name for name, _ in host.interfaces if name}
    for route in routes:
        if route.interface not in names:
            why = f"goes through {route.interface or 'no next-hop-interface'}, which is not one of its interfaces"
            yield BAD_ROUTE.about(label, host=label, why=why)
        elif route.gateway in network.addresses:
            yield BAD_ROUTE.about(label, host=label, why=f"leads to its own address, {route.gateway}")
        elif route.gateway and not network.is_on_link(route.gateway):
            why = f"leads to {route.gateway}, which is outside its subnets"
            yield BAD_ROUTE.about(label, host=label, why=why).only_warning()


def repetitions(hosts: Sequence[Host]) -> Iterator[Finding]:
    """Yield a finding for each repeated MAC address, host name and IP address.

    MAC addresses are normalized first. The installer compares them as typed, but a booted host would match either
    entry.
    """
    yield from _repeated("MAC address", ((unicast_mac(mac), h) for h in hosts for _, mac in h.interfaces))
    yield from _repeated("host name", ((host.hostname, host) for host in hosts))
    addresses = ((as_address(address), host) for host in hosts for address in set(host.network.addresses))
    yield from _repeated("address", ((str(one), host) for one, host in addresses if one and not one.is_link_local))


def _repeated(what: str, pairs: Iterable[tuple[str | None, Host]]) -> Iterator[Finding]:
    owners = defaultdict(list)
    for value, host in pairs:
        owners[value].append(host.label)
    for value, labels in owners.items():
        if value and len(labels) > 1:
            yield REPEATED.about(value, what=what, value=value, hosts=labels)
