"""The keys that NMState knows. It refuses a whole networkConfig for one key that it does not know."""

from __future__ import annotations

import difflib
from dataclasses import dataclass
from typing import Any, Iterator, Mapping, Sequence

from ...sources.kube.objects import dig

FAMILIES = ("ipv4", "ipv6")

# Each tuple has the keys of older and newer NMState releases, since the file does not say which one will read it.
_TOP = ("description", "hostname", "dns-resolver", "route-rules", "routes", "interfaces", "ovs-db", "ovn")
_SECTION = ("running", "config")
_DNS = ("server", "search", "options")
_BOND = ("mode", "options", "port", "ports", "ports-config")
_IPV4 = (
    *("enabled", "address", "allow-extra-address", "addr-gen-mode", "token", "forwarding", "prefix-route-metric"),
    *("dhcp", "dhcp-client-id", "dhcp-duid", "dhcp-send-hostname", "dhcp-custom-hostname"),
    *("auto-dns", "auto-gateway", "auto-routes", "auto-route-table-id", "auto-route-metric"),
)
_IPV6 = (*_IPV4, "autoconf")
_ADDRESS = (
    *("ip", "prefix-length", "mptcp-flags"),
    *(f"{which}-{suffix}" for which in ("valid", "preferred") for suffix in ("life-time", "left", "lft")),
)
_ROUTE = (
    *("state", "destination", "next-hop-interface", "next-hop-address", "metric", "table-id", "weight", "route-type"),
    *("cwnd", "source", "initcwnd", "initrwnd", "mtu", "quickack", "advmss", "lock-mtu", "vrf-name"),
)

_AS_ROUTE = "Remove it. Under routes.config add a route with destination, next-hop-address and next-hop-interface."
_AS_RESOLVER = "Remove it. List the DNS servers under dns-resolver.config.server."
_AS_ADDRESS = "Remove it. Each entry under ipv4.address or ipv6.address has an ip and a prefix-length."
# Keys that other tools have, or that belong to another level of the file.
_ADVICE = {
    **dict.fromkeys(("gateway", "gateway4", "gateway6", "routes"), _AS_ROUTE),
    **dict.fromkeys(("dns", "nameservers", "dns-resolver"), _AS_RESOLVER),
    **dict.fromkeys(("address", "addresses", "ip", "netmask", "prefix", "prefix-length"), _AS_ADDRESS),
    **dict.fromkeys(("dhcp", "enabled"), "Move it under ipv4 or ipv6."),
    "autoconf": "Remove it, or move it under ipv6.",
    "macAddress": "Remove it, or rename it to mac-address.",
    "slaves": "Rename it to port.",
}


@dataclass(frozen=True)
class UnknownKey:
    """A key that NMState would refuse. `meant` is the known key that it resembles, if there is one."""

    key: str
    place: str
    meant: str
    advice: str


def unknown_keys(state: Mapping[str, Any]) -> Iterator[UnknownKey]:
    """Yield the keys that NMState would refuse. A value of the wrong form raises AttributeError or TypeError."""
    yield from _outside(state, _TOP, "the top level")
    for section in ("routes", "dns-resolver"):
        yield from _outside(state.get(section), _SECTION, section)
    yield from _outside(dig(state, "dns-resolver", "config"), _DNS, "dns-resolver.config")
    for number, route in enumerate(dig(state, "routes", "config") or ()):
        yield from _outside(route, _ROUTE, f"routes.config[{number}]")
    for number, interface in enumerate(state.get("interfaces") or ()):
        # NMState reads only the name and the type of an absent interface.
        if interface.get("state") != "absent":
            yield from _of_interface(interface, f"interfaces[{number}]")


def _of_interface(interface: Mapping[str, Any], place: str) -> Iterator[UnknownKey]:
    # Each type of interface has keys of its own, so only the keys that are certainly wrong are reported here.
    yield from (one for one in _outside(interface, FAMILIES, place) if one.meant or one.key in _ADVICE)
    yield from _outside(interface.get("link-aggregation"), _BOND, f"{place}.link-aggregation")
    for family, known in zip(FAMILIES, (_IPV4, _IPV6)):
        yield from _outside(interface.get(family), known, f"{place}.{family}")
        for number, address in enumerate(dig(interface, family, "address") or ()):
            yield from _outside(address, _ADDRESS, f"{place}.{family}.address[{number}]")


def _outside(mapping: Mapping[str, Any] | None, known: Sequence[str], place: str) -> Iterator[UnknownKey]:
    for key in (key[:60] for key in (mapping or {}).keys() - set(known)):
        meant = "".join(difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.85))
        otherwise = f"Remove it, or use one of the keys of that level: {', '.join(known)}."
        yield UnknownKey(key, place, meant, f"Rename it to {meant}." if meant else _ADVICE.get(key, otherwise))
