"""Ignition's rules for the files, users and units of a config. The tests compare them with ignition-validate."""

from __future__ import annotations

import posixpath
import re
from typing import Any, Iterable, Iterator
from urllib.parse import urlsplit

from ...core.versions import Version
from ...playbooks.rhcos import spec_has
from ..kube.objects import dig
from . import data_urls
from .unit_files import first_bad_line

SCHEMES = ("https", "http", "tftp", "s3", "arn", "gs", "data")

_NODES = ("directories", "files", "links")
_HASH_DIGITS = {"sha256": 64, "sha512": 128}
_UNIT_NAME = re.compile(r".*\.(service|socket|device|(auto)?mount|swap|target|path|timer|snapshot|slice|scope)", re.S)


def refusals(config: Any, spec: Version) -> Iterator[str]:
    """Yield each reason why Ignition refuses a config that schema.py has read."""
    yield from _storage(config, spec)
    yield from _passwd(config)
    yield from _units(config)
    for path in (("ignition", "config", "merge"), ("ignition", "security", "tls", "certificateAuthorities")):
        yield from _repeated(_entries(config, *path), "source")
        for place, resource in _entries(config, *path):
            yield from _source(place, resource, spec) if resource.get("source") else [f"{place} has no source"]
    for name in ("httpProxy", "httpsProxy"):
        url = dig(config, "ignition", "proxy", name)
        if url is not None and not url.lower().startswith(("http:", "https:")):
            yield f"ignition.proxy.{name} must start with http:// or https://"
    yield from _source("ignition.config.replace", dig(config, "ignition", "config", "replace") or {}, spec)


def unit_conflicts(config: Any) -> list[str]:
    """Return the files that a unit of the same config writes too. Ignition refuses those from version 2.15."""
    paths = set()
    for _, unit in _entries(config, "systemd", "units"):
        stem = f"/etc/systemd/system/{unit.get('name')}"
        paths |= {stem} if unit.get("contents") else set()
        paths |= {f"{stem}.d/{one.get('name')}" for one in unit.get("dropins", ()) if one.get("contents")}
    return [place for kind in _NODES for place, node in _entries(config, "storage", kind) if node.get("path") in paths]


def _entries(owner: Any, *path: str, within: str = "") -> list[tuple[str, Any]]:
    place = ".".join([within, *path]).lstrip(".")
    return [(f"{place}[{number}]", item) for number, item in enumerate(dig(owner, *path) or ())]


def _repeated(entries: Iterable[tuple[str, Any]], key: str = "") -> Iterator[str]:
    first: dict[str, str] = {}
    for place, item in entries:
        earlier = first.setdefault(item.get(key, "") if key else item, place)
        if earlier != place:
            yield f"{place} repeats {f'the {key} of ' if key else ''}{earlier}"


def _storage(config: Any, spec: Version) -> Iterator[str]:
    directories, files, links = (_entries(config, "storage", kind) for kind in _NODES)
    nodes = [*directories, *files, *links]
    yield from _repeated(nodes, "path")
    link_paths, folders = ({node.get("path", "") for _, node in kind} for kind in (links, directories))
    for place, node in nodes:
        yield from _node(place, node)
        parts = node.get("path", "").split("/", 100)
        if any("/".join(parts[:length]) in link_paths for length in range(1, len(parts))):
            yield f"{place}.path leads through a link of the same config"
    for place, file in files:
        if file.get("overwrite") and "source" not in file.get("contents", {}):
            yield f"{place} has overwrite, but no contents.source"
        for inner, resource in [
            (f"{place}.contents", file.get("contents", {})),
            *_entries(file, "append", within=place),
        ]:
            yield from _source(inner, resource, spec)
    for place, link in links:
        target = posixpath.normpath(posixpath.join(link.get("path", ""), link.get("target", "")))
        if not link.get("target") and spec_has(spec, "required link target"):
            yield f"{place} has no target"
        elif link.get("hard") and target in folders:
            yield f"{place} is a hard link to a directory"


def _node(place: str, node: Any) -> Iterator[str]:
    path = node.get("path", "")
    if not path.startswith("/"):
        yield f"{place}.path must be an absolute path"
    elif posixpath.normpath(path) != path or path.startswith("//"):
        yield f"{place}.path must not end in a slash, or contain //, . or .."
    if not 0 <= node.get("mode", 0) <= 0o7777:
        yield f"{place}.mode must be between 0 and 4095"
    for owner in ("user", "group"):
        if dig(node, owner, "id") is not None and dig(node, owner, "name"):
            yield f"{place}.{owner} has both an id and a name"


def _source(place: str, resource: Any, spec: Version) -> Iterator[str]:
    source, checksum = resource.get("source", ""), dig(resource, "verification", "hash")
    if source and (problem := _url_problem(source, spec)):
        yield f"{place}.source {problem}"
    if resource.get("compression", "") not in ("", "gzip"):
        yield f"{place}.compression must be gzip or empty"
    if checksum is not None:
        function, _, digits = checksum.partition("-")
        if len(digits) != _HASH_DIGITS.get(function) or not spec_has(spec, function):
            yield f"{place}.verification.hash must be sha512- with 128 hex digits, or from spec 3.1 sha256- with 64"
        if "source" not in resource:
            yield f"{place} has a hash, but no source"
    headers = _entries(resource, "httpHeaders", within=place)
    if headers and not source.lower().startswith(("http:", "https:")):
        yield f"{place} has httpHeaders, but no http or https source"
    yield from _repeated(headers, "name")
    yield from (
        f"{at} has an empty name or value" for at, one in headers if not one.get("name") or one.get("value") == ""
    )


def _url_problem(source: str, spec: Version) -> str:
    schemes = [scheme for scheme in SCHEMES if spec_has(spec, scheme)]
    scheme = source.partition(":")[0].lower()
    if scheme not in schemes or ":" not in source:
        return f"is not a URL with one of the schemes {', '.join(schemes)}"
    if scheme == "data":
        try:
            data_urls.decode(source)
        except ValueError as error:
            return str(error)
        return ""
    try:
        parts = urlsplit(source)
        parts.port  # noqa: B018
    except ValueError:
        return "is not a valid URL"
    return "is not a valid URL" if re.search(r"[\0-\x1f]", source) or " " in parts.netloc else ""


def _passwd(config: Any) -> Iterator[str]:
    yield from _repeated(_entries(config, "passwd", "groups"), "name")
    yield from _repeated(_entries(config, "passwd", "users"), "name")
    for place, user in _entries(config, "passwd", "users"):
        for key in ("groups", "sshAuthorizedKeys"):
            yield from _repeated(_entries(user, key, within=place))


def _units(config: Any) -> Iterator[str]:
    units = _entries(config, "systemd", "units")
    yield from _repeated(units, "name")
    for place, unit in units:
        if not _UNIT_NAME.fullmatch(unit.get("name", "")):
            yield f"{place}.name must end in a unit type, such as .service"
        dropins = _entries(unit, "dropins", within=place)
        yield from _repeated(dropins, "name")
        yield from (f"{at}.name must end in .conf" for at, one in dropins if not one.get("name", "").endswith(".conf"))
        for at, one in [(place, unit), *dropins]:
            if line := first_bad_line(one.get("contents", "")):
                yield f"line {line} of {at}.contents is not a section, a setting or a comment"
