"""The hosts of a nodes-config.yaml."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

from .nmstate import Network

_MAC = re.compile(r"[0-9a-f]{2}([:-])(?:[0-9a-f]{2}\1){4}[0-9a-f]{2}|[0-9a-f]{4}(?:\.[0-9a-f]{4}){2}")


def unicast_mac(text: str) -> str | None:
    """Return the MAC address in lower case with colons, or None if it is not a unicast address that Go accepts."""
    digits = re.sub("[:.-]", "", text.lower())
    is_valid = _MAC.fullmatch(text.lower()) and not int(digits[:2], 16) & 1 and int(digits, 16)
    return ":".join(re.findall("..", digits)) if is_valid else None


@dataclass(frozen=True)
class Host:
    """A host in the file. `label` is its name in findings. `interfaces` are (name, MAC address) pairs as typed."""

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

    @property
    def macs(self) -> set[str]:
        """All of this host's MAC addresses in the file, normalized."""
        typed = (*(mac for _, mac in self.interfaces), *(link.mac for link in self.network.links))
        return set(filter(None, map(unicast_mac, typed)))
