"""Compare host names with each other, with addresses and with NO_PROXY."""

from __future__ import annotations

import ipaddress
import re
from typing import Iterable

LONGEST_NODE_NAME = 63
_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"


def is_localhost(name: str) -> bool:
    return bool(re.match(r"localhost[46]?(\.|$)", name))


def is_node_name(name: str) -> bool:
    """Whether a kubelet can register under this name."""
    return len(name) <= LONGEST_NODE_NAME and bool(re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name))


def as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def canonical(host: str) -> str:
    """Return a name or an address in its normal form."""
    return str(as_address(host) or host.lower().rstrip("."))


def routable(addresses: Iterable[str]) -> set[str]:
    """Return the IP addresses that can identify a machine, in their normal form."""
    parsed = filter(None, map(as_address, addresses))
    return {str(one) for one in parsed if not (one.is_loopback or one.is_link_local or one.is_unspecified)}


def same_host(one: str, other: str) -> bool:
    """Whether two names are equal, or one is the other without its domain."""
    short, long = sorted((one.lower(), other.lower()), key=len)
    return short == long or (long.startswith(f"{short}.") and "." not in short and as_address(long) is None)


def bypasses_proxy(host: str, port: int, no_proxy: str) -> bool:
    """Whether a Go program, such as oc or the API server, connects to this host without the proxy."""
    host = host.lower()
    address = as_address(host)
    if host == "localhost" or (address and address.is_loopback):
        return True
    for entry in (part.strip().lower() for part in no_proxy.split(",")):
        name = entry[: -len(f":{port}")] if entry.endswith(f":{port}") else entry
        if entry == "*" or name.strip("[]") == host:
            return True
        if address:
            if _in_network(address, entry):
                return True
        elif name.strip("*.") and host.endswith("." + name.lstrip("*.")):
            return True
    return False


def old_go_bypasses_proxy(host: str, no_proxy: str) -> bool:
    """Whether 3.x connects to this host without the proxy. Go 1.10 and older accept no `*.` and no CIDR."""
    entries = [entry for entry in no_proxy.split(",") if "*" not in entry and "/" not in entry]
    return no_proxy == "*" or bypasses_proxy(host, 0, ",".join(re.sub(r":\d+\s*$", "", entry) for entry in entries))


def _in_network(address: ipaddress.IPv4Address | ipaddress.IPv6Address, network: str) -> bool:
    try:
        return address in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False
