"""The user's policy: which checks run, and which findings are waived."""

from __future__ import annotations

import ast
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from typing import Any, Callable, Collection, Mapping

from ...module_utils.core.findings import bad_input
from ...module_utils.core.text import inert, suggestion
from ...module_utils.core.values import DEFAULT_TIMEOUT, to_bool, to_items, to_list, to_moment, to_text, to_timeout

# The pseudo-check that reports bad settings. Its findings cannot be waived, because waivers are settings too.
GATE = "gate"

KnownCodes = Mapping[str, Collection[str]]

_WAIVER_KEYS = ("check", "code", "reason", "host", "rule", "expires")
_WAIVER_FORM = 'Write a list such as [{"code": "CHECK.CODE", "reason": "WHY"}].'
_TIME_TYPES: Mapping[str, Callable[..., object]] = {
    kind.__name__: kind for kind in (date, datetime, timedelta, timezone)
}


@dataclass(frozen=True)
class Waiver:
    """One waiver. `target` is a check or a code. `expires` is its last day or moment, in UTC."""

    target: str
    reason: str
    host: str | None = None
    expires: date | datetime | None = None
    rule: str | None = None

    def has_expired(self, now: datetime) -> bool:
        if isinstance(self.expires, datetime):
            return in_utc(now) > self.expires
        return self.expires is not None and in_utc(now).date() > self.expires

    def to_dict(self) -> dict[str, str]:
        """Return the waiver as it would be written in preflight_waive."""
        fields = {
            "code" if "." in self.target else "check": self.target,
            "reason": self.reason,
            "host": self.host,
            "rule": self.rule,
            "expires": self.expires and self.expires.isoformat().replace("+00:00", "Z"),
        }
        return {key: inert(value) for key, value in fields.items() if value}


@dataclass(frozen=True)
class Policy:
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    strict: bool = False
    timeout: float = DEFAULT_TIMEOUT
    require: tuple[str, ...] = ()

    def left_out(self, check: str) -> str | None:
        """Return why the policy skips the check, or None if it runs."""
        if check in self.skip:
            return "Left out by preflight_skip."
        if self.only and check not in self.only:
            return "Not in preflight_only."
        return None

    def to_dict(self) -> dict[str, Any]:
        return {
            "only": list(self.only),
            "skip": list(self.skip),
            "require": list(self.require),
            "waivers": [waiver.to_dict() for waiver in self.waivers],
            "strict": self.strict,
            "timeout": self.timeout,
        }


def parse_policy(
    *, only: object, skip: object, waive: object, strict: object, timeout: object, require: object, codes: KnownCodes
) -> Policy:
    """Parse the policy from the role's variables. `codes` has each check's finding codes."""
    policy = Policy(
        only=_checks(only, "preflight_only", codes),
        skip=_checks(skip, "preflight_skip", codes),
        waivers=tuple(
            _waiver(entry, f"preflight_waive, entry {number}", codes)
            for number, entry in enumerate(_waiver_entries(waive), start=1)
        ),
        strict=to_bool(strict, "preflight_strict"),
        timeout=to_timeout(timeout, "preflight_timeout"),
        require=_checks(require, "preflight_require", codes),
    )
    for check in filter(policy.left_out, policy.require):
        raise bad_input(f"preflight_require names {check}. {policy.left_out(check)}", "Remove it from one of them.")
    return policy


def in_utc(moment: datetime) -> datetime:
    """Convert a time to UTC. A time without a zone is already in UTC, as in YAML."""
    return moment.astimezone(timezone.utc) if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _waiver_entries(value: object) -> list[object]:
    # Before 2.19, a template whose value contains a date is rendered as its Python repr().
    if isinstance(value, str) and "datetime.date" in value:
        with suppress(SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
            value = _from_repr(ast.parse(value.strip(), mode="eval").body)
    return to_items(value, "preflight_waive")


def _from_repr(node: ast.expr) -> object:
    """Like ast.literal_eval, with dates and times."""
    if isinstance(node, ast.List):
        return [_from_repr(item) for item in node.elts]
    if isinstance(node, ast.Dict):
        return {key and _from_repr(key): _from_repr(value) for key, value in zip(node.keys, node.values)}
    if isinstance(node, ast.Attribute) and node.attr == "utc":
        return timezone.utc
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _TIME_TYPES:
        keywords = {str(keyword.arg): _from_repr(keyword.value) for keyword in node.keywords}
        return _TIME_TYPES[node.func.attr](*map(_from_repr, node.args), **keywords)
    return ast.literal_eval(node)


def _checks(value: object, where: str, codes: KnownCodes) -> tuple[str, ...]:
    names = [name for words in to_list(value, where) for name in words.split()]
    return tuple(dict.fromkeys(_check(name, where, codes) for name in names))


def _check(name: str, where: str, codes: KnownCodes) -> str:
    if name in codes:
        return name
    if any(name in known for known in codes.values()):
        raise bad_input(
            f"{where}: {name} is a finding's code, not a check.",
            f"Name the check, {name.partition('.')[0]}, or write a waiver with code: {name}.",
        )
    raise bad_input(f"{where}: there is no check named {name!r}.", suggestion(name, codes))


def _code(code: str, where: str, codes: KnownCodes) -> str:
    check = code.partition(".")[0]
    if code in codes.get(check, ()):
        return code
    if code in codes:
        raise bad_input(f"{where}: {code} is a check, not a finding's code.", f"Write check: {code}.")
    known = codes.get(check) or [known for of_check in codes.values() for known in of_check]
    raise bad_input(f"{where}: there is no finding code {code!r}.", suggestion(code, known))


def _waiver(entry: object, where: str, codes: KnownCodes) -> Waiver:
    if not isinstance(entry, Mapping):
        raise bad_input(f"{where}: {inert(entry, 100)!r} is not a waiver with a reason.", _WAIVER_FORM)
    for key in map(to_text, entry):
        if key not in _WAIVER_KEYS:
            raise bad_input(f"{where}: a waiver has no key {key!r}.", suggestion(key, _WAIVER_KEYS))
    fields = {to_text(key): _field(value, key, where) for key, value in entry.items()}
    target = _target(fields, where, codes)
    if "reason" not in fields:
        raise bad_input(f"{where}: the waiver of {target} has no reason.", "Add reason: why it is safe to go ahead.")
    if "," in fields.get("host", ""):
        raise bad_input(f"{where}: host is {fields['host']!r}.", "For several hosts, write one waiver for each.")
    expires = _expiry(fields["expires"], where) if "expires" in fields else None
    return Waiver(target, fields["reason"], fields.get("host"), expires, fields.get("rule"))


def _field(value: object, key: str, where: str) -> str:
    if isinstance(value, (bool, list, tuple, Mapping)):
        raise bad_input(
            f"{where}: {key} must be one piece of text, not {inert(value, 100)}.",
            "Put it in quotes. For several hosts or codes, write one waiver for each.",
        )
    text = " ".join(to_text(value).split())
    # An empty host or date, say from an unset variable, must not widen the waiver to every host or for ever.
    if not text:
        optional = ", or leave the key out" if key in ("host", "rule", "expires") else ""
        raise bad_input(f"{where}: {key} is empty.", f"Give it a value{optional}.")
    return text


def _target(fields: Mapping[str, str], where: str, codes: KnownCodes) -> str:
    check, code = fields.get("check"), fields.get("code")
    if GATE in (check, code and code.partition(".")[0]):
        raise bad_input(f"{where}: the gate's own findings cannot be waived.", "Correct the setting that it names.")
    if check and code and not code.startswith(f"{check}."):
        raise bad_input(f"{where}: {code} is not a full code of {check}.", "Give either check, or code as CHECK.CODE.")
    if code:
        return _code(code, where, codes)
    if check:
        return _check(check, where, codes)
    raise bad_input(f"{where}: the waiver names neither a check nor a code.", _WAIVER_FORM)


def _expiry(text: str, where: str) -> date | datetime:
    try:
        moment = to_moment(text)
    except ValueError as error:
        raise bad_input(f"{where}: expires is {text!r}, but {error}.", "Write a real date, as YYYY-MM-DD.") from None
    if not moment:
        raise bad_input(
            f"{where}: expires is {text!r}, which is ambiguous or not a date.", "Write it year first, as YYYY-MM-DD."
        )
    return moment
