"""Label selectors, as `oc get -l` takes them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Sequence

from .objects import Object, dig

_KEY, _VALUE = r"[A-Za-z0-9][\w./-]*", r"[\w.-]*"
_TERM = re.compile(
    rf"!\s*(?P<lacks>{_KEY})"
    rf"|(?P<key>{_KEY})(?:\s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})|\s+(?P<word>in|notin)\s*\((?P<set>[\w.,\s-]*)\))?",
    re.ASCII,
)
_COMMA_BETWEEN_TERMS = re.compile(r",(?![^()]*\))")


@dataclass(frozen=True)
class Term:
    """Without `values`, it asks only whether the label is there."""

    key: str
    values: Sequence[str] | None = None
    negated: bool = False

    def matches(self, item: Object) -> bool:
        labels = dig(item, "metadata", "labels") or {}
        return (self.key in labels and (self.values is None or labels[self.key] in self.values)) != self.negated


def parse_selector(text: str) -> list[Term]:
    """Raises ValueError with the part that is no term."""
    terms = []
    for part in _COMMA_BETWEEN_TERMS.split(text) if text.strip() else ():
        found = _TERM.fullmatch(part.strip())
        if not found:
            raise ValueError(part.strip())
        listed = found["value"] if found["sign"] else found["set"]
        values = None if listed is None else [value.strip() for value in listed.split(",")]
        negated = bool(found["lacks"]) or found["sign"] == "!=" or found["word"] == "notin"
        terms.append(Term(found["lacks"] or found["key"], values, negated))
    return terms
