"""Files on a host, as the probe describes them."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from typing import Any, Iterator, Mapping, Sequence

from .certificates import Certificate, parse_bundle
from .findings import ERROR, FAIL, Code, Finding, Stop, bad_input
from .hostnames import as_address

DENIED = Code(
    "permission_denied",
    ERROR,
    "Permission to read {path} was denied, so nothing is known about it.",
    "Use become: set ansible_become=true, or pass --become. The scale-up needs root too.",
)
TOO_LARGE = Code(
    "file_too_large",
    ERROR,
    "{path} is {size}, far beyond any real one, so it was not read.",
    "Look at what was written to it, and restore it from a backup.",
)
STALE_CERTIFICATE = Code(
    "stale_certificate",
    FAIL,
    "{path} was made for an earlier host of this name, at {addresses}. The playbook does not sign where it finds a "
    "certificate, so {new_host} would get one that is not valid for its address.",
    "On {ca_host}, move the folder {folder} away, and any .tgz of the same name.",
)


@dataclass(frozen=True)
class File:
    """`state` is file, folder, absent or denied, or else says what is wrong with it."""

    path: str
    state: str = "file"
    text: str = ""
    matches: bool | None = None
    real_path: str = ""

    @classmethod
    def of(cls, path: str, answer: Mapping[str, Any]) -> File:
        return cls(path, **answer)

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
        """What is wrong, in words that follow "is"."""
        if self.state == expected:
            return None
        return {"absent": "missing", "folder": "a folder", "file": "not a folder"}.get(self.state, self.state)


@dataclass(frozen=True)
class Leftover:
    """A certificate that the CA host still keeps under a new host's name."""

    new_host: str
    addresses: Sequence[str]
    file: File


def absolute(path: object, setting: str) -> str:
    """A folder on a host, where no shell expands `~` and the working directory is anyone's guess."""
    if not str(path).startswith("/") or "\0" in str(path):
        raise bad_input(f"{setting} is '{path}', which is not an absolute path.", "Give a path that starts with /.")
    return posixpath.normpath(str(path))


def require_access(host: str, *files: File) -> None:
    """A file that may not be read is not a file that is absent."""
    for file in files:
        if file.state == "denied":
            raise Stop(DENIED.about(host, path=file.path))


def stale_certificates(ca_host: str, leftovers: Sequence[Leftover]) -> Iterator[Finding]:
    for leftover in leftovers:
        require_access(ca_host, leftover.file)
        own = [address for address in leftover.addresses if not _is_loopback(address)]
        for certificate in leftover.file.certificates[:1]:
            named = [name for name in certificate.names if as_address(name) and not _is_loopback(name)]
            if named and not any(map(certificate.covers, own)):
                path = leftover.file.path
                where = {"path": path, "folder": path.rpartition("/")[0], "ca_host": ca_host}
                yield STALE_CERTIFICATE.about(leftover.new_host, new_host=leftover.new_host, addresses=named, **where)


def _is_loopback(name: str) -> bool:
    address = as_address(name)
    return bool(address and address.is_loopback)
