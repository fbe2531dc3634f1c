"""Read the file as Go's lenient parser does, and report what that parser refuses or silently ignores."""

from __future__ import annotations

import difflib
from typing import Any

from ...core.findings import FAIL, WARN, Codes, Finding
from ...sources.nodes_file import Number

CODES = Codes()
WRONG_TYPE = CODES.add(
    "wrong_type", FAIL, "{where} must be {expected}.", "Correct it, and check the indentation there."
)
IGNORED_KEY = CODES.add("ignored_key", WARN, "{where} is ignored, and so is everything under it.", "{hint}")
CHANGED_VALUE = CODES.add(
    "unquoted_number",
    WARN,
    "{where} is read as the number {value}, so the host would get it in a different spelling.",
    "Put it in quotes.",
)

_HINTS = {
    **dict.fromkeys(("deviceName", "hctl", "model", "vendor", "serialNumber"), str),
    **dict.fromkeys(("wwn", "wwnWithExtension", "wwnVendorExtension"), str),
    "minSizeGigabytes": int,
    "rotational": bool,
}
_HOST = {
    "hostname": str,
    "role": str,
    "interfaces": [{"name": str, "macAddress": str}],
    "rootDeviceHints": _HINTS,
    "networkConfig": dict,
    "bmc": dict,
}
FILE = {
    **dict.fromkeys(("apiVersion", "kind", "cpuArchitecture", "sshKey", "bootArtifactsBaseURL"), str),
    "metadata": dict,
    "hosts": [_HOST],
}
_NAMES = {str: "text", int: "a whole number without quotes", bool: "true or false", dict: "a mapping", list: "a list"}


def conform(value: Any, shape: Any, where: str, problems: list[Finding]) -> Any:
    """Return the value with only the known keys, in their usual spelling. A value of the wrong type becomes None."""
    kind: Any = shape if isinstance(shape, type) else type(shape)
    if isinstance(value, Number) and kind in (str, int):
        return _number(value.text, kind, where, problems)
    if isinstance(value, bool) and kind is str:
        return str(value).lower()
    if value is None:
        return None
    if not isinstance(value, kind):
        problems.append(WRONG_TYPE.about(where or "file", where=where or "The file", expected=_NAMES[kind]))
        return None
    if isinstance(shape, list):
        return [conform(item, shape[0], f"{where}[{n}]", problems) or {} for n, item in enumerate(value)]
    return _mapping(value, shape, where, problems) if isinstance(shape, dict) else value


def _mapping(value: Any, shape: dict[str, Any], where: str, problems: list[Finding]) -> dict[str, Any]:
    # Go matches keys in any letter case.
    spelling, kept = {name.lower(): name for name in shape}, {}
    for key, item in value.items():
        name, place = spelling.get(key.lower()), f"{where}.{key[:60]}".lstrip(".")
        if name:
            kept[name] = conform(item, shape[name], place, problems)
        else:
            near = difflib.get_close_matches(key[:60].lower(), spelling, n=1, cutoff=0.7)
            hint = f"Did you mean {spelling[near[0]]}?" if near else f"The keys at this level are {', '.join(shape)}."
            problems.append(IGNORED_KEY.about(place, where=place, hint=hint))
    return kept


def _number(text: str, kind: type, where: str, problems: list[Finding]) -> str:
    is_plain = text.isdecimal() and (text == "0" or not text.startswith("0")) and len(text) < 20
    if kind is int and text.partition(".")[2].strip("0"):
        problems.append(WRONG_TYPE.about(where, where=where, expected=_NAMES[int]))
    elif kind is str and not is_plain:
        problems.append(CHANGED_VALUE.about(where, where=where, value=text[:60]))
    return text
