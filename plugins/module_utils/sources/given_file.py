"""Read a file on the controller that an option or a variable names."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.findings import bad_input
from ..core.pasted import looks_like_content
from ..core.values import to_text


def to_path(value: object, name: str) -> str | None:
    """Return the value as an absolute path. If file content was pasted instead, the error never quotes it."""
    if value in (None, ""):
        return None
    if not isinstance(value, str) or looks_like_content(value) or "\0" in value:
        raise bad_input(f"{name} is not a path.", "Give the path of the file on the controller, not its content.")
    return os.path.abspath(os.path.expanduser(to_text(value).strip()))


def read_file(path: str, most_mib: int) -> bytes:
    fix = "Give the path of a readable file on the controller."
    try:
        if Path(path).stat().st_size > most_mib << 20 or not Path(path).is_file():
            raise bad_input(f"{path} is not a regular file of at most {most_mib} MiB.", fix)
        return Path(path).read_bytes()
    except OSError as error:
        raise bad_input(f"{path} cannot be read: {error.strerror}.", fix) from None
