"""Evaluate registries.conf, which decides where podman and CRI-O fetch an image. The tests compare this with skopeo."""

from __future__ import annotations

from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, Iterator, Mapping, Sequence

from ...core.libraries import require
from .references import Reference

MAIN_FILE, DROP_INS = "/etc/containers/registries.conf", "/etc/containers/registries.conf.d/"

_V2_KEYS = ("registry", "unqualified-search-registries", "credential-helpers", "short-name-mode", "aliases")


class BadConfig(ValueError):
    """The runtime refuses the file, and then pulls nothing. The message is the reason."""


@dataclass(frozen=True)
class Mirror:
    location: str
    is_insecure: bool = False
    serves: str = "all"
    """all, digest-only or tag-only."""


@dataclass(frozen=True)
class Entry:
    """One [[registry]] table."""

    location: str = ""
    is_insecure: bool = False
    is_blocked: bool = False
    mirrors: Sequence[Mirror] = ()


@dataclass(frozen=True)
class Place:
    reference: Reference
    is_insecure: bool = False
    blocked_by: str = ""
    """The prefix that forbids it."""


@dataclass(frozen=True)
class Registries:
    entries: Mapping[str, Entry] = field(default_factory=dict)
    """The entries by prefix."""

    @classmethod
    def parse(cls, files: Mapping[str, str]) -> Registries:
        """Read the main file and the drop-ins, by path. A later file replaces an entry with the same prefix."""
        entries: dict[str, Entry] = {}
        for path in sorted(filter(is_read, files)):
            try:
                entries.update(_entries(files[path], is_drop_in=path != MAIN_FILE))
            except BadConfig as error:
                raise BadConfig(f"{path} {error}") from None
        return cls(entries)

    def prefix_of(self, image: Reference) -> str:
        """Return the longest matching prefix. Only that entry applies."""
        return max(sorted(prefix for prefix in self.entries if image.after(prefix)), key=len, default="")

    def places(self, image: Reference) -> list[Place]:
        """Return the mirrors in order, and then the image's own registry."""
        prefix = self.prefix_of(image)
        entry, rest = self.entries.get(prefix, Entry()), image.after(prefix) if prefix else ""
        unused = "tag-only" if image.is_pinned else "digest-only"
        found = [(Reference.parse(f"{m.location}{rest}"), m.is_insecure) for m in entry.mirrors if m.serves != unused]
        found.append((Reference.parse(f"{entry.location}{rest}") if entry.location else image, entry.is_insecure))
        return list(dict.fromkeys(Place(at, is_insecure, self._blocking(at)) for at, is_insecure in found if at))

    def _blocking(self, place: Reference) -> str:
        prefix = self.prefix_of(place)
        return prefix if prefix and self.entries[prefix].is_blocked else ""


def is_read(path: str) -> bool:
    name = path[len(DROP_INS) :]
    return path == MAIN_FILE or (path.startswith(DROP_INS) and name.endswith(".conf") and "/" not in name)


def _entries(text: str, is_drop_in: bool) -> dict[str, Entry]:
    toml = require("tomllib" if find_spec("tomllib") else "tomli", "tomli")
    try:
        document = _table(toml.loads(text.lstrip("\ufeff")))
    except (toml.TOMLDecodeError, RecursionError):
        raise BadConfig("is not valid TOML") from None
    old = {kind: _get(_table(table), "registries", list) for kind, table in _get(document, "registries", dict).items()}
    if any(old.values()):
        if is_drop_in or any(document.get(key) for key in _V2_KEYS):
            raise BadConfig("has [registries.*] tables of version 1, which do not work in a drop-in or with version 2")
        insecure, blocked = old.get("insecure", []), old.get("block", [])
        return {_location(name): Entry("", name in insecure, name in blocked) for name in (*insecure, *blocked)}
    tables = list(_registries(document))
    for key in ("is_insecure", "is_blocked"):
        settings = {(entry.location or prefix, getattr(entry, key)) for prefix, entry in tables}
        if len(settings) > len({name for name, _ in settings}):
            raise BadConfig(f"has two entries for one location that disagree on {key[3:]}")
    # Within a file, the first entry for a prefix counts.
    return dict(reversed(tables))


def _registries(document: Mapping[str, Any]) -> Iterator[tuple[str, Entry]]:
    for table in map(_table, _get(document, "registry", list)):
        location, prefix = (_location(_get(table, key, str)) for key in ("location", "prefix"))
        if not location and not prefix.startswith("*."):
            raise BadConfig("has a [[registry]] without a location")
        mirrors = [
            _mirror(_table(one), _get(table, "mirror-by-digest-only", bool)) for one in _get(table, "mirror", list)
        ]
        yield prefix or location, Entry(location, _get(table, "insecure", bool), _get(table, "blocked", bool), mirrors)


def _mirror(table: Mapping[str, Any], by_digest_only: bool) -> Mirror:
    # Only a registry's own location loses a trailing slash.
    location, serves = _get(table, "location", str), _get(table, "pull-from-mirror", str)
    if not _location(location):
        raise BadConfig("has a mirror without a location")
    if serves not in ("", "all", "digest-only", "tag-only") or (serves and by_digest_only):
        raise BadConfig("has a pull-from-mirror that is unknown, or is combined with mirror-by-digest-only")
    return Mirror(location, _get(table, "insecure", bool), "digest-only" if by_digest_only else serves or "all")


def _location(text: object) -> str:
    if not isinstance(text, str) or text.startswith(("http://", "https://")):
        raise BadConfig("has a location that is a URL, and not a plain name")
    return text.rstrip("/")


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadConfig("has a value where a table belongs")
    return {key.lower(): item for key, item in value.items()}


def _get(table: Mapping[str, Any], key: str, kind: type) -> Any:
    value = table.get(key, kind())
    if not isinstance(value, kind):
        raise BadConfig(f"has a value of the wrong type for {key}")
    return value
