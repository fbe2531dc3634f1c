"""The hosts of a nodes-config.yaml. Of their NMState, only what decides whether they reach the cluster is kept."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

from ...sources.kube.objects import dig
from ...sources.nodes_file import Number

_MAC = re.compile(r"[0-9a-f]{2}([:-])(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2}")


def unicast_mac(text: str) -> str | None:
    """In one spelling, from any of those that Go takes."""
    digits = re.sub("[:.-]", "", text.lower())
    is_valid = _MAC.fullmatch(text.lower()) and not int(digits[:2], 16) & 1
    return ":".join(re.findall("..", digits)) if is_valid else None


@dataclass(frozen=True)
class Link:
    """An interface of the NMState."""

    name: str
    is_ethernet: bool
    mac: str
    is_found_by_mac: bool
    is_dynamic: bool
    addresses: Sequence[str]

    @classmethod
    def of(cls, item: Any) -> Link:
        is_up = item.get("state") not in ("down", "absent", "ignore")
        families = [item.get(family) or {} for family in ("ipv4", "ipv6")]
        enabled = [family for family in families if is_up and not _is_false(family.get("enabled"))]
        return cls(
            name=_text(item["name"]),
            is_ethernet=is_up and item.get("type") == "ethernet",
            mac=_text(item.get("mac-address")),
            is_found_by_mac=item.get("identifier") == "mac-address",
            is_dynamic=any(f.get(key) and not _is_false(f[key]) for f in enabled for key in ("dhcp", "autoconf")),
            addresses=[_text(one["ip"]).partition("/")[0] for f in enabled for one in f.get("address") or ()],
        )


@dataclass(frozen=True)
class Network:
    links: Sequence[Link] = ()
    has_default_route: bool = False
    has_resolver: bool = False
    is_malformed: bool = False

    @classmethod
    def of(cls, state: Any) -> Network:
        try:
            routes = [route for route in dig(state, "routes", "config") or () if route.get("state") != "absent"]
            return cls(
                [Link.of(item) for item in state.get("interfaces") or ()],
                any(_text(route.get("destination")).endswith("/0") for route in routes),
                bool(dig(state, "dns-resolver", "config", "server")),
            )
        except (AttributeError, KeyError, TypeError):
            return cls(is_malformed=True)

    @property
    def addresses(self) -> list[str]:
        return [address for link in self.links for address in link.addresses]

    @property
    def is_static(self) -> bool:
        return bool(self.addresses) and not any(link.is_dynamic for link in self.links)


@dataclass(frozen=True)
class Host:
    """`label` is what findings call it, and `interfaces` are pairs of a name and a MAC address as typed."""

    label: str
    hostname: str
    role: str
    interfaces: Sequence[tuple[str, str]]
    hints: Mapping[str, Any]
    network: Network

    @classmethod
    def of(cls, number: int, item: Mapping[str, Any]) -> Host:
        return cls(
            label=item.get("hostname") or f"hosts[{number}]",
            hostname=item.get("hostname") or "",
            role=item.get("role") or "",
            interfaces=[(one.get("name") or "", one.get("macAddress") or "") for one in item.get("interfaces") or ()],
            hints=item.get("rootDeviceHints") or {},
            network=Network.of(item.get("networkConfig") or {}),
        )


def _text(value: object) -> str:
    if isinstance(value, (dict, list)):
        raise TypeError
    return value.text if isinstance(value, Number) else "" if value is None else str(value)


def _is_false(value: object) -> bool:
    """NMState also takes booleans in quotes."""
    return _text(value).lower() in ("false", "no", "n", "off", "0")
