"""Paths to a field of an object, such as status.readyReplicas or metadata.labels['a.b/c']."""

from __future__ import annotations

import re
from typing import Any, Mapping, Sequence

_STEP = re.compile(r"""\[(\d+)\]|\['([^']+)'\]|\["([^"]+)"\]|(?:^|\.)((?:\\\.|[\w/:-])+)""")


def parse_path(text: str) -> list[str]:
    """Split a field path into its steps.

    The syntax of `oc get -o jsonpath` is accepted too. Raises ValueError for a filter, a wildcard or any other
    syntax.
    """
    text = text[1:-1].strip() if text.startswith("{") and text.endswith("}") else text
    text, position = text.lstrip("$"), 0
    steps: list[str] = []
    while position < len(text) or not steps:
        found = _STEP.match(text, position)
        if not found:
            raise ValueError
        steps.append(next(filter(None, found.groups())).replace("\\.", "."))
        position = found.end()
    return steps


def follow(value: Any, steps: Sequence[str]) -> Any:
    """Return the value at the path, or None if it is missing. Dots in a label or file name need no escaping."""
    if not steps:
        return value
    if isinstance(value, list) and steps[0].isdecimal():
        return follow(value[int(steps[0])], steps[1:]) if int(steps[0]) < len(value) else None
    for length in range(len(steps), 0, -1) if isinstance(value, Mapping) else ():
        key = ".".join(steps[:length])
        if key in value:
            return follow(value[key], steps[length:])
    return None
