"""Turn text from a cluster, a host or a user into short text that is safe to show."""

from __future__ import annotations

import difflib
import re
from datetime import timedelta
from typing import Iterable

# Control characters, line separators, bidirectional overrides, and what XML or UTF-8 cannot carry.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}):[^/\s@]{1,500}@")
# Patterns for a token, a key or an Ignition config in a log line. The probe uses them too, on Python 2.7.
CREDENTIALS = (
    r"(?i)-----BEGIN.*|\bdata:[^\s,]*,\S+|\beyJ[\w.-]{10,}|sha256~[\w-]+|\b(?:bearer|basic) +[\w.~+/=-]{8,}"
    r"""|\b[\w-]*(?:token|password|secret|key|auth)[\\"']* ?[=:] ?[\\"']*[^\s\\"',]+|[\w+=]{60,}|(?<=://)[^/\s@]+(?=@)"""
)


def redacted(line: str, limit: int = 500) -> str:
    """Return a log line without anything that looks like a credential."""
    return abridged(re.sub(CREDENTIALS, "***", line[:20_000]), limit)


def inert(value: object, limit: int = 2000) -> str:
    """Return the value as one line of limited length, with its control characters escaped."""
    # Other programs' errors quote the URLs that they failed on.
    text = _URL_PASSWORD.sub(r"\1:***@", str(value)[: limit + 1000])
    if len(text) > limit:
        text = text[: limit - 3] + "..."
    return _ACTIVE.sub(lambda match: match.group().encode("unicode_escape").decode(), text)


def abridged(message: str, limit: int = 600) -> str:
    """Shorten a message to one line. Keep its end, because that is where a Go error has the root cause."""
    text = "; ".join(filter(None, map(str.strip, message.splitlines())))
    return text if len(text) <= limit else f"{text[: limit // 3]} [...] {text[-(limit - limit // 3) :]}"


def few(items: Iterable[object], most: int = 5) -> str:
    """Join the first few items, and say how many were left out."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def duration(span: timedelta) -> str:
    """Format a time span in its largest useful unit."""
    seconds = abs(span.total_seconds())
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a hint for a user who typed a name that does not exist."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {few(choices, 15)}."
