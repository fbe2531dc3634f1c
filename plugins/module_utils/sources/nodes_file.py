"""Read nodes-config.yaml as the YAML library of `oc adm node-image` does."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Sequence

from ..core.documents import Unreadable, parse_document
from ..core.findings import Stop, bad_input
from ..core.libraries import require
from ..core.values import to_bool, to_text
from .given_file import read_file

FILE_NAME = "nodes-config.yaml"
# oc passes the file to its pod in a ConfigMap, which is limited to this size.
MOST_MIB = 1
# Enough for about 700 hosts with static addresses.
MOST_VALUES = 20_000


@dataclass(frozen=True)
class Number:
    """An unquoted number, as it was typed."""

    text: str


@dataclass(frozen=True)
class NodesFile:
    """The loaded file. `repeated` lists each key that replaces an earlier one, with its line number."""

    path: str
    content: Any
    repeated: Sequence[tuple[str, int]]
    has_more_documents: bool


def located(path: str) -> str:
    """Return the file's path. Like oc, accept the directory that contains it."""
    return os.path.join(path, FILE_NAME) if os.path.isdir(path) else path


def load(path: str) -> NodesFile:
    """Load the file. Raises Unreadable if it is not YAML."""
    text = read_file(path, MOST_MIB)
    # This also refuses a document that is nested too deeply, or is too large once its aliases are expanded.
    parse_document(text)
    yaml = require("yaml", "PyYAML")
    repeated: list[tuple[str, int]] = []
    loader = _loader(yaml, repeated)(text)
    try:
        content = loader.get_data() if loader.check_data() else None
    except (yaml.YAMLError, RecursionError):
        raise Unreadable("it is not YAML") from None
    if _size(content) > MOST_VALUES:
        raise bad_input(f"{path} has more than {MOST_VALUES:,} values.", "Add the hosts in several rounds.")
    return NodesFile(path, content, repeated, _has_more_documents(yaml, loader))


def host_count(path: str) -> int:
    """Return the number of hosts, or 0 if the file cannot be used."""
    try:
        hosts = load(located(path)).content["hosts"]
    except (Stop, Unreadable, KeyError, TypeError):
        return 0
    return len(hosts) if isinstance(hosts, list) else 0


@dataclass(frozen=True)
class ListedHost:
    hostname: str
    addresses: Sequence[str]
    """Its static addresses."""
    has_other_addresses: bool
    """Whether it may also get an address by DHCP or autoconf."""


def listed_hosts(path: str) -> list[ListedHost]:
    """Return the file's hosts, with only what identifies their Nodes."""
    try:
        hosts = _field(load(located(path)).content, "hosts")
    except Unreadable:
        hosts = None
    if not hosts or not isinstance(hosts, list):
        fix = "Correct the file. To see what is wrong with it, run the gate with the same preflight_nodes_config."
        raise bad_input(f"{path} is not YAML with a list of hosts.", fix)
    return [_listed(host) for host in hosts]


def _listed(host: Any) -> ListedHost:
    interfaces = _items(_field(_field(host, "networkConfig"), "interfaces"))
    families = [_field(interface, family) for interface in interfaces for family in ("ipv4", "ipv6")]
    addresses = [_field(address, "ip") for family in families for address in _items(_field(family, "address"))]
    is_dynamic = any(to_bool(_field(family, way)) for family in families for way in ("dhcp", "autoconf"))
    name = _field(host, "hostname")
    return ListedHost(
        hostname=to_text(name.text if isinstance(name, Number) else name).strip().lower(),
        addresses=[address for address in addresses if isinstance(address, str)],
        has_other_addresses=is_dynamic or len(_items(_field(host, "interfaces"))) > len(interfaces),
    )


def _field(mapping: Any, name: str) -> Any:
    """Return a field of a mapping. As in Go, the key is case-insensitive."""
    fields = {key.lower(): value for key, value in mapping.items()} if isinstance(mapping, dict) else {}
    return fields.get(name.lower())


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _size(content: Any) -> int:
    size, waiting = 0, [content]
    while waiting:
        value = waiting.pop()
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        size += 1
    return size


def _has_more_documents(yaml: Any, loader: Any) -> bool:
    """Return whether another document follows.

    It reads only parser events, because later documents have had no size check.
    """
    try:
        while loader.check_event(yaml.DocumentStartEvent, yaml.DocumentEndEvent, yaml.ScalarEvent):
            loader.get_event()
        return bool(loader.check_event(yaml.MappingStartEvent, yaml.SequenceStartEvent))
    except yaml.YAMLError:
        return True


def _loader(yaml: Any, repeated: list[tuple[str, int]]) -> Any:
    def number(_: Any, node: Any) -> Any:
        # PyYAML would take the MAC address 52:54:00:12:34:56 for a number in base 60. Go's library does not.
        return node.value if ":" in node.value else Number(node.value)

    def mapping(loader: Any, node: Any) -> dict[str, Any]:
        met = set()
        for key, _ in node.value:
            name = str(key.value)
            if name in met and name != "<<":
                repeated.append((name, key.start_mark.line + 1))
            met.add(name)
        loader.flatten_mapping(node)
        return {str(key.value): loader.construct_object(value, deep=True) for key, value in node.value}

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    constructors = {"int": number, "float": number, "timestamp": lambda _, node: node.value, "map": mapping}
    for tag, constructor in constructors.items():
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", constructor)
    return loader
