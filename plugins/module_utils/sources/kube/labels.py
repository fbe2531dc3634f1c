"""Label selectors, written as for `oc get -l` or as in an object."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Mapping, Sequence

from .objects import Object, dig

_KEY, _VALUE = r"[A-Za-z0-9][\w./-]*", r"[\w.-]*"
_TERM = re.compile(
    rf"!\s*(?P<lacks>{_KEY})"
    rf"|(?P<key>{_KEY})(?:\s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})|\s+(?P<word>in|notin)\s*\((?P<set>[\w.,\s-]*)\))?",
    re.ASCII,
)
_COMMA_BETWEEN_TERMS = re.compile(r",(?![^()]*\))")
# A BareMetalHost selector spells its operators as `oc get -l` does.
_SYNONYMS = {"=": "in", "==": "in", "!=": "notin", "!": "doesnotexist"}


@dataclass(frozen=True)
class Term:
    """One condition of a selector. `operator` is in, notin, exists, doesnotexist, gt or lt."""

    key: str
    operator: str
    values: Sequence[str] = ()

    @classmethod
    def of(cls, key: str, operator: str, values: Sequence[str] = ()) -> Term:
        return cls(key, _SYNONYMS.get(operator, operator.lower()), values)

    def matches(self, value: str | None) -> bool:
        """Whether the label's value meets the condition. None stands for a missing label."""
        if self.operator in ("exists", "doesnotexist"):
            return (value is not None) == (self.operator == "exists")
        if self.operator in ("gt", "lt"):
            numbers = [int(text) for text in (value, *self.values) if text and re.fullmatch(r"-?\d{1,19}", text)]
            if len(numbers) != 2 or value is None or len(self.values) != 1:
                return False
            return numbers[0] > numbers[1] if self.operator == "gt" else numbers[0] < numbers[1]
        return (value in self.values) == (self.operator == "in")


@dataclass(frozen=True)
class Selector:
    terms: Sequence[Term] = ()

    @classmethod
    def parse(cls, text: str) -> Selector:
        """Read a selector as `oc get -l` does. Raises ValueError with the part that is not a term."""
        terms = []
        for part in _COMMA_BETWEEN_TERMS.split(text) if text.strip() else ():
            found = _TERM.fullmatch(part.strip())
            if not found:
                raise ValueError(part.strip())
            listed = found["value"] if found["sign"] else found["set"]
            values = [] if listed is None else [value.strip() for value in listed.split(",")]
            operator = "!" if found["lacks"] else found["sign"] or found["word"] or "exists"
            terms.append(Term.of(found["lacks"] or found["key"], operator, values))
        return cls(terms)

    @classmethod
    def of(cls, selector: Object | None) -> Selector:
        """Read an object's matchLabels and matchExpressions."""
        exact = [Term(key, "in", [_text(value)]) for key, value in (dig(selector, "matchLabels") or {}).items()]
        expressions = [
            Term.of(one["key"], one["operator"], [_text(value) for value in one.get("values") or ()])
            for one in dig(selector, "matchExpressions") or ()
        ]
        return cls([*exact, *expressions])

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(term.matches(labels.get(term.key)) for term in self.terms)

    def selects(self, item: Object) -> bool:
        labels = dig(item, "metadata", "labels")
        return self.matches(labels if isinstance(labels, dict) else {})


def _text(value: object) -> str:
    """Convert a label's value to text. A BareMetalHost selector may use a number or a boolean."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
