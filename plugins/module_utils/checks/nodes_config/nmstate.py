"""The parts of a host's networkConfig that decide whether it reaches the cluster."""

from __future__ import annotations

import contextlib
import ipaddress
from dataclasses import dataclass
from typing import Any, Iterator, Sequence

from ...core.hostnames import as_address
from ...sources.kube.objects import dig
from ...sources.nodes_file import Number
from .nmstate_keys import FAMILIES, UnknownKey, unknown_keys

_FALSE = ("false", "no", "n", "off", "0")
_TRUE = ("true", "yes", "y", "on", "1")
_STATES = ("up", "down", "absent", "ignore", "unknown")
_BOND_MODES = ("balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb")


@dataclass(frozen=True)
class Family:
    """An interface's `ipv4` or `ipv6`. `addresses` are as typed, with their prefix lengths."""

    version: int
    enabled: bool | None
    """None if the key is missing, which NMState takes as false."""
    is_dynamic: bool
    addresses: Sequence[tuple[str, str]]

    @classmethod
    def of(cls, version: int, item: Any) -> Family:
        is_dynamic = any([_flag(item.get("dhcp")), _flag(item.get("autoconf"))])
        return cls(version, _flag(item.get("enabled")), is_dynamic, list(map(_address, item.get("address") or ())))

    @property
    def asks_for_address(self) -> bool:
        return self.is_dynamic or bool(self.addresses)


@dataclass(frozen=True)
class Link:
    """An interface in networkConfig. `ports` are those of a bond or a Linux bridge."""

    name: str
    kind: str
    state: str
    profile: str = ""
    mac: str = ""
    is_found_by_mac: bool = False
    families: Sequence[Family] = ()
    ports: Sequence[str] = ()
    bond_mode: str = ""

    @classmethod
    def of(cls, item: Any) -> Link:
        name, kind, state = _text(item["name"]), _text(item.get("type")), _text(item.get("state")) or "up"
        if state == "absent":
            return cls(name, kind, state)
        return cls(
            name,
            kind,
            state,
            profile=_text(item.get("profile-name")),
            mac=_text(item.get("mac-address")),
            is_found_by_mac=item.get("identifier") == "mac-address",
            families=[Family.of(int(family[-1]), item[family]) for family in FAMILIES if item.get(family)],
            ports=_ports(kind, item),
            bond_mode=_text(dig(item, "link-aggregation", "mode")),
        )

    @property
    def is_up(self) -> bool:
        return self.state not in ("down", "absent", "ignore")

    @property
    def is_ethernet(self) -> bool:
        return self.is_up and self.kind == "ethernet"

    @property
    def intended(self) -> list[Family]:
        """The IP families that the author meant to use, including any that lack `enabled`."""
        return [family for family in self.families if self.is_up and family.enabled is not False]

    @property
    def dynamic(self) -> list[int]:
        return [family.version for family in self.intended if family.is_dynamic]

    @property
    def addresses(self) -> list[tuple[str, str]]:
        return [pair for family in self.intended for pair in family.addresses]


@dataclass(frozen=True)
class Route:
    destination: str
    gateway: str
    interface: str
    is_unicast: bool

    @classmethod
    def of(cls, item: Any) -> Route:
        keys = ("destination", "next-hop-address", "next-hop-interface", "route-type")
        destination, gateway, interface, kind = (_text(item.get(key)) for key in keys)
        return cls(destination, gateway, interface, kind not in ("blackhole", "unreachable", "prohibit"))

    @property
    def version(self) -> int:
        return 6 if ":" in self.destination else 4


@dataclass(frozen=True)
class Network:
    """A host's parsed networkConfig. `bad_values` describes the values that NMState could not parse."""

    is_given: bool = False
    links: Sequence[Link] = ()
    routes: Sequence[Route] = ()
    dns_servers: Sequence[str] = ()
    unknown_keys: Sequence[UnknownKey] = ()
    bad_values: Sequence[str] = ()

    @classmethod
    def of(cls, state: Any) -> Network:
        try:
            links = [Link.of(item) for item in state.get("interfaces") or ()]
            routes = [Route.of(one) for one in dig(state, "routes", "config") or () if one.get("state") != "absent"]
            listed = dig(state, "dns-resolver", "config", "server") or []
            servers = list(map(_text, listed)) if isinstance(listed, list) else []
            bad_values = [*_bad_addresses(links, routes, servers), *_bad_settings(links, routes)]
            if not isinstance(listed, list):
                bad_values.append("dns-resolver.config.server is not a list")
            unknown = sorted(unknown_keys(state), key=lambda one: (one.place, one.key))
            return cls(bool(state), links, routes, servers, unknown, bad_values)
        except (AttributeError, KeyError, TypeError):
            return cls(True, bad_values=["its interfaces, addresses, routes or dns-resolver have the wrong form"])
        except _NotBoolean as error:
            return cls(True, bad_values=[f"enabled, dhcp and autoconf must be true or false, not {error}"])

    @property
    def addresses(self) -> list[str]:
        return [address for link in self.links for address, _ in link.addresses]

    @property
    def default_routes(self) -> list[Route]:
        return [route for route in self.routes if route.destination.endswith("/0")]

    @property
    def has_typing_errors(self) -> bool:
        """Whether a typing error hides what was meant. The routes and addresses cannot be judged then."""
        return bool(self.bad_values) or any(key.meant not in ("", "dns-resolver") for key in self.unknown_keys)

    def is_dynamic(self, version: int) -> bool:
        return any(version in link.dynamic for link in self.links)

    def is_on_link(self, address: str) -> bool:
        target = as_address(address)
        for own, length in (pair for link in self.links for pair in link.addresses):
            with contextlib.suppress(ValueError):
                if target and (target.is_link_local or target in ipaddress.ip_interface(f"{own}/{length}").network):
                    return True
        return False


class _NotBoolean(Exception):
    """Carries the value that is neither true nor false."""


def _bad_addresses(links: Sequence[Link], routes: Sequence[Route], servers: Sequence[str]) -> Iterator[str]:
    own = [(family.version, *pair) for link in links for family in link.intended for pair in family.addresses]
    gateways = (route.gateway for route in routes if route.gateway)
    for text in (*(text for _, text, _ in own), *gateways, *(server.partition("%")[0] for server in servers)):
        if "%" in text or not as_address(text):
            yield f"{text[:60]} is not an IP address"
    for version, text, length in own:
        address = as_address(text)
        if address and address.version != version:
            yield f"{text[:60]} is an IPv{address.version} address under ipv{version}"
        elif address and not (length.isascii() and length.isdigit() and int(length[:4]) <= address.max_prefixlen):
            yield f"{text[:60]} needs a prefix-length of at most {address.max_prefixlen}"
        elif address and version == 4 and int(length[:4]) < 31:
            subnet = ipaddress.ip_network((address, int(length[:4])), strict=False)
            if address in (subnet.network_address, subnet.broadcast_address):
                yield f"{address} is the first or last address of {subnet}, which no host may have"


def _bad_settings(links: Sequence[Link], routes: Sequence[Route]) -> Iterator[str]:
    if not any(link.is_up for link in links) and any(link.state == "down" for link in links):
        yield "every interface has the state down"
    for link in links:
        if link.state not in _STATES:
            yield f"{link.name[:60]} has the state {link.state[:60]}, which must be up, down, absent or ignore"
        # A mode may also be given by its number.
        if link.bond_mode not in ("", *_BOND_MODES, *map(str, range(len(_BOND_MODES)))):
            yield f"{link.name[:60]} has the mode {link.bond_mode[:60]}, which must be one of {', '.join(_BOND_MODES)}"
    for route in routes:
        if route.destination and not as_address(route.destination.partition("/")[0]):
            yield f"a route has the destination {route.destination[:60]}, which must be a network such as 0.0.0.0/0"


def _ports(kind: str, item: Any) -> list[str]:
    section = item.get({"bond": "link-aggregation", "linux-bridge": "bridge"}.get(kind)) or {}
    lists = [section.get(key) or [] for key in ("port", "ports", "ports-config")]
    if not all(isinstance(one, list) for one in lists):
        raise TypeError
    names = (_text(port["name"] if isinstance(port, dict) else port) for one in lists for port in one)
    return list(dict.fromkeys(names))


def _address(entry: Any) -> tuple[str, str]:
    address, _, length = _text(entry["ip"]).partition("/")
    return address, _text(entry.get("prefix-length")) or length


def _text(value: object) -> str:
    if isinstance(value, (dict, list)):
        raise TypeError
    return value.text if isinstance(value, Number) else "" if value is None else str(value)


def _flag(value: object) -> bool | None:
    """Return a boolean, or None if it is missing. NMState also takes booleans in quotes."""
    text = _text(value).lower()
    if text and text not in (*_TRUE, *_FALSE):
        raise _NotBoolean(text[:60])
    return text in _TRUE if text else None
