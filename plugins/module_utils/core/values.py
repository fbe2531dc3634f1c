"""Parse options and variables. There is one parser for each kind of value."""

from __future__ import annotations

import contextlib
import re
from datetime import date, datetime, timedelta, timezone
from typing import Any

from ansible.module_utils.common.validation import check_type_list
from ansible.module_utils.parsing.convert_bool import boolean

from .documents import Unreadable, parse_document
from .findings import bad_input
from .versions import Version, parse_version

DEFAULT_TIMEOUT = 5.0
LONGEST_TIMEOUT = 3600

_STRUCTURED = re.compile(r"^[\[{]|^- |:\s|\n")
# The year must come first, because 01/02/2027 can mean January or February.
_MOMENT = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)"
    r"(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)? ?(?:Z|UTC|([-+]\d\d):?(\d\d)?)?)?"
)
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(
    r"\d{1,7}|(?:\d{1,5} *(?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?) *){1,4}", re.ASCII
)


def to_text(value: object) -> str:
    # str() can return one of Ansible's subclasses, which libyaml and pickle cannot handle.
    return "" if value is None else str.__str__(str(value))


def to_bool(value: object, name: str | None = None) -> bool:
    """Parse a boolean. An invalid value is an error if `name` is given. Otherwise it is false, as with `| bool`."""
    text = to_text(value).strip()
    try:
        return bool(text and boolean(text, strict=bool(name)))
    except TypeError:
        raise bad_input(f"{name} is {text!r}.", "Set it to true or false.") from None


def to_items(value: object, name: str) -> list[Any]:
    """Parse a list or a single item. Either may be given as text, because `-e name=value` always gives text."""
    if isinstance(value, str):
        text = to_text(value).lstrip("\ufeff").strip()
        try:
            value = parse_document(text) if _STRUCTURED.search(text) else check_type_list(text) if text else None
        except Unreadable as error:
            raise bad_input(
                f"{name} cannot be read as JSON or YAML: {error.cause}{error.where and f' ({error.where})'}.",
                "Correct it. On the command line, -e name=value ends at the first space: use -e @FILE or JSON instead.",
            ) from None
    return list(value) if isinstance(value, (list, tuple)) else [] if value is None else [value]


def to_words(value: object, name: str) -> list[str]:
    """Return the items of a list. Commas also separate them."""
    words = (word.strip() for item in to_items(value, name) for word in to_text(item).split(","))
    return [word for word in words if word]


def to_list(value: object, name: str) -> list[str]:
    """Like to_words, but reject a list that was cut short. Ansible cuts `-e name=a, b` at the space."""
    # For an option of the type list, Ansible has split the text already.
    text = ",".join(map(to_text, value)) if isinstance(value, (list, tuple)) else to_text(value)
    if re.fullmatch(r"[^\s\[{]\S*,", text):
        raise bad_input(
            f"{name} ends with a comma, so part of it may be missing. On the command line, a value ends at a space.",
            f"Write the list without spaces and without a last comma, as in {name}=a,b.",
        )
    return to_words(value, name)


def to_count(value: object, name: str, least: int = 0) -> int | None:
    text = to_text(value)
    if value is not None and not (text.isascii() and text.isdigit() and int(text) >= least):
        raise bad_input(f"{name} is {value}.", f"Give a whole number, {least} or more.")
    return None if value is None else int(text)


def to_timeout(value: object, name: str) -> float:
    text = to_text(value).strip()
    with contextlib.suppress(ValueError):
        seconds = float(text or DEFAULT_TIMEOUT)
        if 0 < seconds <= LONGEST_TIMEOUT:
            return seconds
    raise bad_input(f"{name} is {text!r}.", f"Give a number of seconds above 0 and up to {LONGEST_TIMEOUT}.")


def to_moment(text: str) -> date | datetime | None:
    """Read a date, or a time in UTC. Return None for another form. Raises ValueError for an impossible day."""
    match = _MOMENT.fullmatch(text)
    if not match:
        return None
    year, month, day, time, zone_hours, zone_minutes = match.groups("")
    day_only = date(int(year), int(month), int(day))
    offset = f"{zone_hours or '+00'}:{zone_minutes or '00'}"
    try:
        return datetime.fromisoformat(f"{day_only}T{time}{offset}").astimezone(timezone.utc) if time else day_only
    except OverflowError as error:
        raise ValueError(error) from None


def to_duration(value: object, name: str) -> timedelta | None:
    """Read seconds, or a duration such as 90s, 10m, 1h30m or 2d."""
    text = to_text(value).strip().lower()
    if text and not _DURATION.fullmatch(text):
        raise bad_input(f"{name} is {text!r}.", "Give seconds, or a duration such as 10m or 1h30m.")
    parts = re.findall(r"(\d+) *([a-z]?)", text)
    return timedelta(seconds=sum(int(number) * _SECONDS[unit] for number, unit in parts)) if text else None


def to_since(value: object, name: str) -> datetime | timedelta | None:
    """Read a time, or a duration before now."""
    text = to_text(value).strip()
    if not text or _DURATION.fullmatch(text.lower()):
        return to_duration(text, name)
    with contextlib.suppress(ValueError):
        if moment := to_moment(text):
            return moment if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3], tzinfo=timezone.utc)
    raise bad_input(
        f"{name} is {text!r}.", "Give a duration such as 45m or 2h, or a time such as 2027-03-14T09:30:00Z."
    )


def to_version(value: object, name: str) -> Version | None:
    """Parse a version of OpenShift or of openshift-ansible."""
    if value in (None, ""):
        return None
    version = parse_version(value)
    if not version or version[0] not in (3, 4):
        raise bad_input(f"{name}: {value} is no release of OpenShift 3 or 4.", "Write it like '3.11.146' or '4.12'.")
    # YAML reads 4.10 and 4.20 as the numbers 4.1 and 4.2, which are releases too.
    if isinstance(value, float) and value in (4.1, 4.2):
        raise bad_input(f"{name} is the number {value}, which may mean {value}0.", "Put it in quotes.")
    return version
