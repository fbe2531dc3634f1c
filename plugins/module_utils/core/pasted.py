"""Detect a file's content that was pasted in place of its path. Such content must not be shown."""

from __future__ import annotations

import re

# No real path runs this long without a dot, a dash or an underscore.
_ENCODED = re.compile(r"[A-Za-z0-9+/=]{160}")
# JSON, PEM, a JWT and an OpenShift token.
_OPENINGS = ("{", "-----BEGIN", "eyJ", "sha256~")


def looks_like_content(value: str) -> bool:
    return "\n" in value.strip() or value.lstrip().startswith(_OPENINGS) or bool(_ENCODED.search(value))
