"""The syntax of systemd unit files, as Ignition's parser checks it."""

from __future__ import annotations

import re

_COMMENT = r"[#;](?:[^\n]*\\ ?\n)*[^\n]*"
_BEFORE_FIRST_SECTION = re.compile(rf"[^\[#;]+|{_COMMENT}")
# A blank, a comment, a section's name alone on its line, or a setting with the lines that continue it.
_PART = re.compile(rf"\s+|{_COMMENT}|\[[^\]]*\][^\S\n]*(?:\n|\Z)|(?![\[#;])[^=\r\n]*=(?:[^\n]*\\\n)*[^\n]*")


def first_bad_line(text: str) -> int | None:
    """Return the number of the first line that is not a comment, a section or a setting."""
    position = 0
    for pattern in (_BEFORE_FIRST_SECTION, _PART):
        while found := pattern.match(text, position):
            position = found.end()
    return text.count("\n", 0, position) + 1 if position < len(text) else None
