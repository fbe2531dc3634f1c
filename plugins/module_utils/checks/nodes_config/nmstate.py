"""Of a host's NMState, what decides whether it reaches the cluster."""

from __future__ import annotations

import contextlib
import difflib
import ipaddress
from dataclasses import dataclass
from typing import Any, Iterator, Sequence

from ...core.hostnames import as_address
from ...sources.kube.objects import dig
from ...sources.nodes_file import Number

_FAMILIES = ("ipv4", "ipv6")
# NMState refuses a key that it does not know. Its keys differ by release, so only a near miss of these is told.
_IP_KEYS = ("enabled", "dhcp", "autoconf", "address")
_ROUTE_KEYS = ("destination", "next-hop-address", "next-hop-interface")


@dataclass(frozen=True)
class Link:
    """An interface. `addresses` are as typed, with their prefix lengths. `dynamic` are IP versions."""

    name: str
    is_ethernet: bool
    mac: str
    is_found_by_mac: bool
    dynamic: Sequence[int]
    addresses: Sequence[tuple[str, str]]

    @classmethod
    def of(cls, item: Any) -> Link:
        is_up = item.get("state") not in ("down", "absent", "ignore")
        families = {int(family[-1]): item.get(family) or {} for family in _FAMILIES}
        enabled = {version: one for version, one in families.items() if is_up and not _is_false(one.get("enabled"))}
        return cls(
            name=_text(item["name"]),
            is_ethernet=is_up and item.get("type") == "ethernet",
            mac=_text(item.get("mac-address")),
            is_found_by_mac=item.get("identifier") == "mac-address",
            dynamic=[v for v, one in enabled.items() if any(_is_true(one.get(key)) for key in ("dhcp", "autoconf"))],
            addresses=[_address(entry) for one in enabled.values() for entry in one.get("address") or ()],
        )


@dataclass(frozen=True)
class DefaultRoute:
    version: int
    gateway: str
    interface: str


@dataclass(frozen=True)
class Network:
    """`refusals` are why NMState would not take it."""

    links: Sequence[Link] = ()
    default_routes: Sequence[DefaultRoute] = ()
    has_resolver: bool = False
    refusals: Sequence[str] = ()

    @classmethod
    def of(cls, state: Any) -> Network:
        try:
            links = [Link.of(item) for item in state.get("interfaces") or ()]
            routes = [route for route in dig(state, "routes", "config") or () if route.get("state") != "absent"]
            servers = dig(state, "dns-resolver", "config", "server") or []
            defaults = [
                DefaultRoute(6 if ":" in to else 4, _text(one.get(_ROUTE_KEYS[1])), _text(one.get(_ROUTE_KEYS[2])))
                for one in routes
                if (to := _text(one.get("destination"))).endswith("/0")
            ]
            refusals = [*_misspelt_keys(state, routes), *_bad_addresses(links, routes, servers)]
            return cls(links, defaults, bool(servers), refusals)
        except (AttributeError, KeyError, TypeError):
            return cls(refusals=["its interfaces, addresses, routes or dns-resolver have the wrong form"])

    @property
    def addresses(self) -> list[str]:
        return [address for link in self.links for address, _ in link.addresses]

    def is_dynamic(self, version: int) -> bool:
        return any(version in link.dynamic for link in self.links)

    def is_on_link(self, address: str) -> bool:
        target = as_address(address)
        for own, length in (pair for link in self.links for pair in link.addresses):
            with contextlib.suppress(ValueError):
                if target and (target.is_link_local or target in ipaddress.ip_interface(f"{own}/{length}").network):
                    return True
        return False


def _misspelt_keys(state: Any, routes: Sequence[Any]) -> Iterator[str]:
    links = state.get("interfaces") or ()
    families = [link.get(family) or {} for link in links for family in _FAMILIES]
    places = [
        (state, ("interfaces",)),
        *((link, _FAMILIES) for link in links),
        *((family, _IP_KEYS) for family in families),
        *((route, _ROUTE_KEYS) for route in routes),
    ]
    for mapping, known in places:
        for key in (_text(key) for key in mapping if key not in known):
            for meant in difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.85):
                yield f"it has the key {key} for {meant}"


def _bad_addresses(links: Sequence[Link], routes: Sequence[Any], servers: Any) -> Iterator[str]:
    own = [pair for link in links for pair in link.addresses]
    if not isinstance(servers, list):
        yield "dns-resolver.config.server is no list"
        servers = []
    hops = filter(None, (_text(route.get("next-hop-address")) for route in routes))
    for text in (*(address for address, _ in own), *hops, *(_text(server).partition("%")[0] for server in servers)):
        if not as_address(text):
            yield f"{text[:60]} is no IP address"
    for text, length in own:
        address = as_address(text)
        if address and not (length.isascii() and length.isdigit() and int(length[:4]) <= address.max_prefixlen):
            yield f"{text} needs a prefix-length of at most {address.max_prefixlen}"


def _address(entry: Any) -> tuple[str, str]:
    address, _, length = _text(entry["ip"]).partition("/")
    return address, _text(entry.get("prefix-length")) or length


def _text(value: object) -> str:
    if isinstance(value, (dict, list)):
        raise TypeError
    return value.text if isinstance(value, Number) else "" if value is None else str(value)


def _is_false(value: object) -> bool:
    """NMState also takes booleans in quotes."""
    return _text(value).lower() in ("false", "no", "n", "off", "0")


def _is_true(value: object) -> bool:
    return bool(value) and not _is_false(value)
