"""Parse JSON or YAML from a file or a variable, with limits on its size and depth."""

from __future__ import annotations

import contextlib
import functools
import json
from typing import Any

from .libraries import require

MOST_DEPTH = 100
MOST_NODES = 1_000_000


class Unreadable(ValueError):
    """The text cannot be parsed. `cause` may quote it, so show only `where` if it contains secrets."""

    def __init__(self, cause: str, where: str = "") -> None:
        super().__init__(where)
        self.cause, self.where = cause, where


def parse_document(content: str | bytes, times_as_text: bool = False) -> Any:
    """Return the first document, as oc reads it."""
    # YAML refuses some JSON, such as one that is indented with tabs.
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(content)
    yaml = require("yaml", "PyYAML")
    loader = _loader(yaml, times_as_text)
    try:
        _require_bounded(yaml, yaml.parse(content, loader))
        return next(yaml.load_all(content, loader), None)
    except Unreadable:
        raise
    except yaml.MarkedYAMLError as error:
        raise Unreadable(error.problem, f"line {error.problem_mark.line + 1}" if error.problem_mark else "") from None
    except Exception as error:  # PyYAML lets the errors of int(), date() and the like escape.
        raise Unreadable(str(error).partition("\n")[0]) from None


@functools.lru_cache(maxsize=None)
def _loader(yaml: Any, times_as_text: bool) -> Any:
    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    # Go writes `=` and some forms of time without quotes, because it reads them as strings.
    for tag in ("value", "timestamp") if times_as_text else ("value",):
        loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
    return loader


def _require_bounded(yaml: Any, events: Any) -> None:
    """Reject a document that is too large or too deep.

    Nested aliases can expand a few hundred bytes to billions of values, so each alias counts at its full size.
    """
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in events:
        if isinstance(event, yaml.DocumentEndEvent):
            return
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            # An alias inside its own anchor would be a loop.
            sizes[event.anchor] = MOST_NODES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if total > MOST_NODES or len(opened) > MOST_DEPTH:
            limit = f"more than {MOST_NODES:,} values, counting aliases in full, or {MOST_DEPTH} levels"
            raise Unreadable("it is too large", limit)
