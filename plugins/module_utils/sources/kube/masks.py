"""Recognise the placeholders that must-gather-clean writes in place of addresses and domains."""

from __future__ import annotations

import re

from ...core.findings import Finding
from .errors import not_collected

_PLACEHOLDER = re.compile(
    r"x-(?:ipv4|ipv6|mac)-\d+-x|domain\d{10}|obfuscated(?:\.com|-(?:sub|resource))"
    r"|(?:\b(?:resourcegroup|subresource|subscription)|/resource)-[a-z]+-[a-z]+(?![\w-])"
    # A static mask, or what a regular expression matched, is a run of x.
    r"|xxx\.xxx\.xxx\.xxx|xx:xx|x{7}"
)


def is_masked(*values: object) -> bool:
    """Whether any of the values contains a placeholder."""
    return any(isinstance(value, str) and _PLACEHOLDER.search(value) for value in values)


def masked(what: str, subject: str = "cluster") -> Finding:
    """Return the `not_tested` finding for a question that needs a masked value."""
    how = "Use the must-gather as it was before must-gather-clean masked it, or run against the live cluster."
    return not_collected(what, "the must-gather's addresses or names are masked.", how, subject).finding
