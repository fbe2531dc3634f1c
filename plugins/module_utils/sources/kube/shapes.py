"""Check that an object's fields have the types that the checks expect, and name the first field that does not.

A shape is `str`, `int`, `bool`, `SCALAR`, a `Format`, a list of one shape, or a dict of shapes by field name. In such
a dict, a name that ends in `!` is required, and `*` stands for every field. Other fields are ignored.
"""

from __future__ import annotations

import base64
import ipaddress
from dataclasses import dataclass
from typing import Any, Callable, Mapping

from ...core.clock import from_timestamp
from ...core.urls import port_of
from .masks import is_masked

Shape = Any
# For a string field that also accepts a number or a boolean.
SCALAR = (str, int, float)

_WORDS = {
    str: "a string",
    int: "a whole number",
    bool: "a boolean",
    float: "a number",
    list: "a list",
    dict: "a mapping",
}


class WrongField(Exception):
    """A field has the wrong type or format. The message never quotes the value, which may be a secret."""

    def __init__(self, problem: str, path: str = "") -> None:
        super().__init__(problem)
        self.problem, self.path = problem, path

    def __str__(self) -> str:
        return f"{self.path.lstrip('.') or 'the object'} {self.problem}"


@dataclass(frozen=True)
class Format:
    """A string that `parse` accepts."""

    description: str
    parse: Callable[[str], object]


TIME = Format("a time", from_timestamp)
BASE64 = Format("base64", base64.b64decode)
CIDR = Format("an address or a CIDR", lambda text: not text or is_masked(text) or ipaddress.ip_network(text, False))
URL = Format("a URL", lambda text: is_masked(text) or port_of(text))


def require_shape(value: Any, shape: Shape, path: str = "") -> None:
    """Raise WrongField unless the value has the shape. A null is the same as a missing field."""
    try:
        _check(value, shape)
    except WrongField as error:
        raise WrongField(error.problem, path + error.path) from None


def _check(value: Any, shape: Shape) -> None:
    if shape is SCALAR:
        return None if isinstance(value, SCALAR) else _check(value, str)
    wanted: Any = shape if isinstance(shape, type) else str if isinstance(shape, Format) else type(shape)
    if not isinstance(value, wanted) or (wanted is int and isinstance(value, bool)):
        found = "null" if value is None else _WORDS.get(type(value), f"a {type(value).__name__}")
        raise WrongField(f"must be {_WORDS[wanted]}, but is {found}")
    if isinstance(shape, dict):
        _check_fields(value, shape)
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            require_shape(item, shape[0], f"[{index}]")
    elif isinstance(shape, Format):
        try:
            shape.parse(value)
        except ValueError:
            raise WrongField(f"is not {shape.description}") from None
    return None


def _check_fields(value: dict[str, Any], shape: Mapping[str, Shape]) -> None:
    for written, inner in shape.items():
        # dict's own methods also reach the values of a Secret that a must-gather has masked.
        for name in dict.keys(value) if written == "*" else (written.rstrip("!"),):
            field = dict.get(value, name)
            if not isinstance(name, str):
                raise WrongField("has a key that is not a string")
            if field is None and written.endswith("!"):
                raise WrongField("is missing", f".{name}")
            if field is not None and type(field) is not inner:
                require_shape(field, inner, f".{name}")
