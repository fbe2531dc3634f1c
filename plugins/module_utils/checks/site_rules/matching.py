"""Compare one object with a rule, and say how it differs without showing a secret."""

from __future__ import annotations

import base64
import contextlib
import difflib
import hashlib
import json
import re
from typing import Any

from ...core.findings import Stop, bad_input
from ...core.libraries import require
from ...sources.kube.kinds import Kind
from ...sources.kube.masks import is_masked, masked
from ...sources.kube.objects import Object, dig, reason
from .fields import follow
from .rules import Rule

# A value is shown only if it is one short word, and its path does not suggest a password, a key or Ignition.
_WORD = re.compile(r"[\w.+-]{0,24}")
_SENSITIVE_PATH = re.compile(r"(?i)passw|secret|token|key|cred|auth|\benv\b|\bargs\b|command|^spec\.config\b")


def is_confidential(kind: Kind) -> bool:
    return kind.plural == "secrets" or names_are_secret(kind)


def names_are_secret(kind: Kind) -> bool:
    """Return whether this kind's object names are secret. Up to 4.5, an OAuth token is the name of its object."""
    return kind.group == "oauth.openshift.io"


def rule_id(rule: Rule) -> str:
    """Return the id that a waiver uses for this rule. It depends on the test, not on the remedy or severity."""
    # A secret could be guessed from its hash, so rules that differ only in such a value share an id.
    is_secret = rule.kind.lower().startswith(("secret", "oauth")) or _SENSITIVE_PATH.search(".".join(rule.steps))
    selection = [rule.subject, rule.labels, rule.absent, rule.least_count]
    test = [rule.condition, rule.status, rule.path, None if is_secret else rule.equals, rule.least_value]
    # Hash the upper limits only if they are set, so that the ids in existing waivers stay valid.
    upper = [rule.most_value, rule.most_count]
    test += upper if upper != [None, None] else []
    return f"{rule.kind.lower()}-{hashlib.sha256(json.dumps([selection, test]).encode()).hexdigest()[:6]}"


def demand(rule: Rule, kind: Kind) -> str:
    """Describe what the rule requires, such as "Available=True and status.phase=Running"."""
    parts = [f"{rule.condition}={rule.status}"] if rule.condition else []
    if rule.equals is not None:
        shown = _shown(rule.equals, rule, kind)
        parts.append(f"{rule.path}={shown}" if shown else f"the given value in {rule.path}")
    elif rule.path:
        limits = {"at least": rule.least_value, "at most": rule.most_value}
        bounds = " and ".join(f"{words} {limit}" for words, limit in limits.items() if limit is not None)
        parts.append(f"{rule.path} of {bounds}" if bounds else f"{rule.path} set")
    return " and ".join(parts)


def shortfall(rule: Rule, kind: Kind, item: Object, may_be_masked: bool) -> str | None:
    """Describe how the object fails the rule, or return None if it meets the rule."""
    return (_of_condition(rule, item) if rule.condition else None) or (
        _of_field(rule, kind, item, may_be_masked) if rule.path else None
    )


def _of_condition(rule: Rule, item: Object) -> str | None:
    conditions = {str(found.get("type")).lower(): found for found in dig(item, "status", "conditions") or []}
    found = conditions.get(rule.condition.lower())
    if not found:
        near = difflib.get_close_matches(rule.condition.lower(), conditions, n=1, cutoff=0.85)
        # No object has a misspelt condition, so a rule that forbids one would always pass.
        if near and rule.absent:
            meant = conditions[near[0]]["type"]
            raise bad_input(
                f"The rule {rule.subject} forbids the condition {rule.condition}.", f"Did you mean {meant}?"
            )
        others = ", ".join(str(other.get("type")) for other in list(conditions.values())[:8])
        return f"has no condition {rule.condition}" + (f" (only {others})" if others else "")
    if str(found.get("status")).lower() == rule.status.lower():
        return None
    why = f" ({reason(item, found['type'])})" if found.get("message") or found.get("reason") else ""
    return f"has {found['type']}={found.get('status')}{why}"


def _of_field(rule: Rule, kind: Kind, item: Object, may_be_masked: bool) -> str | None:
    value = follow(item, rule.steps)
    if value is None:
        hints = {
            " (the API leaves out most fields that are false: forbid true instead, with absent)": (
                str(rule.equals).lower() == "false"
            ),
            " (the API leaves out most fields that are 0: use at_least with absent instead)": (
                rule.most_value is not None and rule.least_value is None
            ),
        }
        return f"has no {rule.path}" + "".join(hint for hint, applies in hints.items() if applies)
    if rule.equals is not None and may_be_masked and is_masked(value) and not _equal(value, rule.equals):
        raise Stop(masked(f"The rule about {rule.subject}", rule.subject))
    if rule.equals is not None:
        holds = any(_equal(form, rule.equals) for form in _forms(value, rule, kind))
    else:
        is_bounded = (rule.least_value, rule.most_value) != (None, None)
        holds = not is_bounded or any(_is_within(form, rule) for form in _forms(value, rule, kind))
    shown = _shown(value, rule, kind)
    return None if holds else f"has {rule.path}={shown}" if shown else f"has another value in {rule.path}"


def _forms(value: Any, rule: Rule, kind: Kind) -> list[Any]:
    """Return the forms of the value to compare. A rule may give a Secret's value in plain text or in base64."""
    if kind.plural == "secrets" and rule.steps[0] == "data":
        with contextlib.suppress(TypeError, ValueError):
            return [value, base64.b64decode(value).decode()]
    return [value]


def _equal(value: Any, wanted: str | bool) -> bool:
    if isinstance(value, bool) or isinstance(wanted, bool):
        return str(value).lower() == str(wanted).lower()
    return isinstance(value, (str, int, float)) and str(value) == wanted


def _is_within(value: Any, rule: Rule) -> bool:
    """Return whether the value is within the rule's limits.

    A list is compared by its length, and a quantity such as 16Gi or 500m by its value.
    """
    with contextlib.suppress(TypeError, ValueError, ArithmeticError):
        quantity = require("kubernetes.utils", "kubernetes").parse_quantity
        amount = len(value) if isinstance(value, list) else quantity(value)
        least, most = (amount if limit is None else quantity(limit) for limit in (rule.least_value, rule.most_value))
        return bool(least <= amount <= most)
    return False


def _shown(value: Any, rule: Rule, kind: Kind) -> str | None:
    if is_confidential(kind) or _SENSITIVE_PATH.search(".".join(rule.steps)) or isinstance(value, (dict, list)):
        return None
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return (text or '""') if _WORD.fullmatch(text) else None
