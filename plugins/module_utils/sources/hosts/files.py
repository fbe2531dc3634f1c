"""Files on a host, as the probe describes them."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from ...core.certificates import Certificate, parse_bundle
from ...core.findings import Stop, bad_input
from .errors import DENIED


@dataclass(frozen=True)
class File:
    """A file on a host. `state` is file, folder, absent or denied, or else says what is wrong with it."""

    path: str
    state: str = "file"
    text: str = ""
    matches: bool | None = None
    real_path: str = ""

    @property
    def absent(self) -> bool:
        return self.state == "absent"

    @property
    def too_large(self) -> bool:
        return self.state.startswith("larger than")

    @property
    def certificates(self) -> list[Certificate]:
        return parse_bundle(self.text)

    def problem(self, expected: str = "file") -> str | None:
        """Return what is wrong, in words that follow "is", or None if the file is as expected."""
        if self.state == expected:
            return None
        return {"absent": "missing", "folder": "a folder", "file": "not a folder"}.get(self.state, self.state)


def absolute(path: object, setting: str) -> str:
    """Return a normalized path on a host.

    It must be absolute, because no shell expands `~` and the working directory is unknown.
    """
    if not str(path).startswith("/") or "\0" in str(path):
        raise bad_input(f"{setting} is '{path}', which is not an absolute path.", "Give a path that starts with /.")
    return posixpath.normpath(str(path))


def require_access(host: str, *files: File) -> None:
    """Stop if permission to read a file was denied. Such a file must not be reported as absent."""
    for file in files:
        if file.state == "denied":
            raise Stop(DENIED.about(host, path=file.path))
