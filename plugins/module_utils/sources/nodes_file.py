"""Read nodes-config.yaml as the YAML library of `oc adm node-image` does."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Sequence

from ..core.documents import Unreadable, parse_document
from ..core.findings import Stop, bad_input
from ..core.libraries import require
from .given_file import read_file

FILE_NAME = "nodes-config.yaml"
# It travels to the pod in a config map, which holds no more.
MOST_MIB = 1
# Some 700 hosts with static addresses.
MOST_VALUES = 20_000


@dataclass(frozen=True)
class Number:
    """As it was typed, without quotes."""

    text: str


@dataclass(frozen=True)
class NodesFile:
    """`repeated` are the keys, each with its line, that replace an earlier one."""

    path: str
    content: Any
    repeated: Sequence[tuple[str, int]]
    has_more_documents: bool


def located(path: str) -> str:
    """oc is given the folder."""
    return os.path.join(path, FILE_NAME) if os.path.isdir(path) else path


def load(path: str) -> NodesFile:
    """Raises Unreadable if it is not YAML."""
    text = read_file(path, MOST_MIB)
    # This also refuses what is too deep, or too large with its aliases.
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
    return NodesFile(path, content, repeated, _goes_on(yaml, loader))


def host_count(path: str) -> int:
    """0 for a file that cannot be used. nodes_config says why."""
    try:
        hosts = load(located(path)).content["hosts"]
    except (Stop, Unreadable, KeyError, TypeError):
        return 0
    return len(hosts) if isinstance(hosts, list) else 0


def _size(content: Any) -> int:
    size, waiting = 0, [content]
    while waiting:
        value = waiting.pop()
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        size += 1
    return size


def _goes_on(yaml: Any, loader: Any) -> bool:
    """By events, since nothing has bounded the later documents."""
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
