"""Parse and validate a site's rules."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Mapping, Sequence

from ...core.findings import Stop, bad_input
from ...core.text import suggestion
from ...core.values import to_bool, to_count, to_items, to_text
from ...sources.kube.labels import Selector
from .fields import parse_path

KEYS = (
    "kind",
    "name",
    "namespace",
    "labels",
    "condition",
    "field",
    "equals",
    "at_least",
    "at_most",
    "absent",
    "severity",
    "description",
    "remedy",
)
MOST_RULES = 200
MOST_CHARACTERS = 1000

_ALSO_CALLED = {
    **dict.fromkeys(("count", "min"), "at_least"),
    "selector": "labels",
    "value": "equals",
    "max": "at_most",
    "path": "field",
}
_QUANTITY = re.compile(r"[0-9]{1,30}(\.[0-9]{1,9})?([mkMGTPE]|[KMGTPE]i)?")
_SEVERITIES = {"fail": False, "warn": True, "warning": True}
_STATUSES = ("true", "false", "unknown")
_FORM = "Write a list such as [{kind: clusteroperator, name: storage, condition: Available}]."


@dataclass(frozen=True)
class Rule:
    kind: str
    name: str = ""
    namespace: str = ""
    labels: str = ""
    condition: str = ""
    status: str = "True"
    path: str = ""
    steps: Sequence[str] = ()
    equals: str | bool | None = field(default=None, repr=False)
    least_value: int | str | None = None
    """A number, or a quantity such as 32Gi."""
    most_value: int | str | None = None
    least_count: int | None = None
    most_count: int | None = None
    absent: bool = False
    warns: bool = False
    description: str = ""
    remedy: str = ""

    @property
    def subject(self) -> str:
        """The subject of the rule's findings. A waiver's `host` is compared with it."""
        return "/".join(part for part in (self.namespace, self.kind.lower(), self.name) if part)


def parse_rules(value: object, name: str) -> list[Rule]:
    # Only the first document would be read, and the other rules would be silently ignored.
    if isinstance(value, str) and re.search(r"(?m)^---\s+\S", re.sub(r"^\ufeff?(?:\s|#.*\n)*(?:---)?", "", value)):
        raise bad_input(f"{name} has several YAML documents.", "Remove the lines with ---, and write one list.")
    entries = to_items(value, name)
    # Accept the whole text of a variables file, as a lookup returns it.
    if len(entries) == 1 and isinstance(entries[0], Mapping) and list(entries[0]) == ["preflight_rules"]:
        entries = to_items(entries[0]["preflight_rules"], name)
    if len(entries) > MOST_RULES:
        raise bad_input(f"{name} has {len(entries)} rules.", f"Give at most {MOST_RULES}.")
    return [_Entry(entry, f"{name}, rule {number}").rule() for number, entry in enumerate(entries, start=1)]


class _Entry:
    """Parses one rule. No message quotes `equals` or a whole entry, because they may contain a Secret's value."""

    def __init__(self, entry: object, where: str) -> None:
        self._where = where
        if not isinstance(entry, Mapping):
            raise self._wrong("it is not a dictionary", f"{_FORM} To read rules from a file, use -e @FILE.")
        self._given: dict[str, Any] = {to_text(key): value for key, value in entry.items()}
        for key, value in self._given.items():
            if key not in KEYS:
                word = re.split(r"[\s:=]", key)[0][:40]
                hint = (
                    "Put a colon and a space after it."
                    if word in KEYS
                    else suggestion(_ALSO_CALLED.get(word, word), KEYS)
                )
                raise self._wrong(f"there is no key {word + '...' * (word != key)!r}", hint)
            # An unset variable must not widen the rule, or drop its test.
            if value in (None, {}, []) or (key != "equals" and not to_text(value).strip()):
                raise self._wrong(f"{key} is empty", "Give it a value, or leave the key out.")

    def rule(self) -> Rule:
        given, path = self._given, self._text("field")
        absent = to_bool(given.get("absent"), f"{self._where}: absent")
        is_of_value = bool(path) and "equals" not in given
        if "equals" in given and not path:
            raise self._wrong("equals has no field", "Add field, such as status.phase.")
        least, most = (None, None) if is_of_value else self._counts(absent)
        condition, status = self._condition()
        return Rule(
            kind=self._kind(),
            name=self._name("name"),
            namespace=self._name("namespace"),
            labels=self._labels(),
            condition=condition,
            status=status,
            path=path,
            steps=self._steps(path) if path else (),
            equals=self._equals(),
            least_value=self._quantity("at_least", 1) if is_of_value else None,
            most_value=self._quantity("at_most", 0) if is_of_value else None,
            least_count=least,
            most_count=most,
            absent=absent,
            warns=_SEVERITIES[self._choice(self._text("severity") or "fail", "severity", list(_SEVERITIES))],
            description=" ".join(self._text("description").split()),
            remedy=" ".join(self._text("remedy").split()),
        )

    def _counts(self, absent: bool) -> tuple[int | None, int | None]:
        least = to_count(self._given.get("at_least"), f"{self._where}: at_least", least=1)
        most = to_count(self._given.get("at_most"), f"{self._where}: at_most")
        if absent and (least or most is not None):
            raise self._wrong(
                f"absent and {'at_least' if least else 'at_most'} contradict each other", "Remove one of them."
            )
        if least and most is not None and least > most:
            raise self._wrong("at_least is more than at_most", "Correct one of them.")
        return least, most

    def _quantity(self, key: str, least: int) -> int | str | None:
        value = self._given.get(key)
        text = to_text(value).strip()
        if value is None or text.isdigit():
            return to_count(None if value is None else text, f"{self._where}: {key}", least=least)
        if not _QUANTITY.fullmatch(text):
            raise self._wrong(f"{key} is {text[:40]!r}", "Give a number, or a quantity such as 32Gi or 500m.")
        return text

    def _wrong(self, problem: str, fix: str) -> Stop:
        return bad_input(f"{self._where}: {problem}.", fix)

    def _text(self, key: str) -> str:
        value = self._given.get(key)
        if isinstance(value, (bool, float, list, tuple, Mapping)):
            raise self._wrong(f"{key} must be one piece of text", "Put it in quotes, or write one rule for each value.")
        if len(to_text(value)) > MOST_CHARACTERS:
            raise self._wrong(f"{key} is longer than {MOST_CHARACTERS} characters", "Shorten it.")
        return to_text(value).strip()

    def _choice(self, word: str, what: str, choices: Sequence[str]) -> str:
        if word.lower() not in choices:
            raise self._wrong(f"{what} cannot be {word!r}", f"Choose from: {', '.join(choices)}.")
        return word.lower()

    def _kind(self) -> str:
        kind = self._text("kind")
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", kind):
            fix = "Write one kind as for oc get, such as pods or deployment.apps. An object's name goes into name."
            raise self._wrong(f"kind is {kind!r}" if kind else "it has no kind", fix)
        return kind

    def _name(self, key: str) -> str:
        name = self._text(key)
        if name in (".", "..") or re.search(r"^-|[/%*,\s]", name):
            raise self._wrong(f"{key} is {name!r}", "Give one exact name. To match several objects, use labels.")
        return name

    def _labels(self) -> str:
        given = self._given.get("labels")
        if isinstance(given, Mapping):
            if any(value is None or isinstance(value, float) for value in given.values()):
                raise self._wrong("a label's value is missing, or is a decimal number", "Put it in quotes.")
            given = [
                f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in given.items()
            ]
        selector = ",".join(map(to_text, given)) if isinstance(given, (list, tuple)) else self._text("labels")
        try:
            Selector.parse(selector if len(selector) <= MOST_CHARACTERS else f"{selector[:40]} ...")
        except ValueError as error:
            fix = "Write labels as a dictionary, or as for oc get -l: app=router,tier!=test."
            raise self._wrong(f"{str(error)!r} is not a label selector", fix) from None
        return selector

    def _condition(self) -> tuple[str, str]:
        text = self._text("condition")
        found = re.fullmatch(r"([\w./-]*)(?:\s*==?\s*(\w+))?", text)
        if not found or (text and not found[1]):
            raise self._wrong(f"condition is {text!r}", "Write one condition, such as Available or Degraded=False.")
        return found[1], self._choice(found[2] or "true", "a condition's status", _STATUSES).title()

    def _steps(self, path: str) -> list[str]:
        try:
            return parse_path(path)
        except ValueError:
            fix = "Write a path such as status.phase or spec.taints[0].key. For a condition, use the key condition."
            raise self._wrong(f"field is {path!r}", fix) from None

    def _equals(self) -> str | bool | None:
        value = self._given.get("equals")
        if isinstance(value, float):
            raise self._wrong("equals is a decimal number, and YAML reads 4.10 as 4.1", "Put it in quotes.")
        if value is None or isinstance(value, bool):
            return value
        self._text("equals")
        return to_text(value)
