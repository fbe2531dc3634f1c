"""Parse an Ignition pointer config. Only fields that are safe to show are kept, because the others can contain keys."""

from __future__ import annotations

import contextlib
import json
import posixpath
import re
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any, NoReturn, Sequence
from urllib.parse import unquote, urlsplit

from ...core.certificates import Certificate, parse_bundle
from ...core.findings import Stop
from ...core.hostnames import canonical
from ...core.urls import CONFIG_SERVER_PORT
from ...core.versions import Version, parse_version
from ...playbooks.rhcos import is_spec, is_spec_2
from ...sources.ignition import data_urls, rules
from ...sources.ignition.schema import Reading
from ...sources.kube.objects import dig
from ...sources.registry.registries_conf import Registries

PLAIN_PORT = 22624
MOST_MIB = 16

_POOL_PATH = re.compile(r"/config/(?:.*/)?([\w.-]{1,253})", re.ASCII)
_PULL_SETTINGS = ("/etc/containers/", "/etc/docker/certs.d/", "/etc/pki/ca-trust/")


@dataclass(frozen=True)
class Server:
    """A config server's address. If the path is not a config server's, `pool` is None and the path is not kept."""

    scheme: str
    host: str
    port: int
    pool: str | None

    @property
    def address(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @property
    def has_usual_port(self) -> bool:
        return self.port == (CONFIG_SERVER_PORT if self.scheme == "https" else PLAIN_PORT)

    @property
    def url(self) -> str:
        return f"{self.address}/config/{self.pool}"


@dataclass(frozen=True)
class PullSetting:
    """A file with a CA or a setting for registries, which a pointer config adds to the node."""

    path: str
    scopes: tuple[str, ...] | None
    """The registries that the file applies to, or None if that is unknown."""

    @classmethod
    def of(cls, file: Any) -> PullSetting:
        path, contents = file["path"], file.get("contents") or {}
        if "/certs.d/" in path:
            return cls(path, (path.split("/")[-2],))
        with contextlib.suppress(KeyError, Stop, ValueError):
            text = data_urls.decode(contents["source"], contents.get("compression")).decode()
            return cls(path, tuple(Registries.parse({path: text}).entries))
        return cls(path, None)


@dataclass(frozen=True)
class Pointer:
    """A parsed pointer config.

    `name` is the name of its secret or file. `authorities` is None if the config itself does not show its CAs.
    """

    name: str
    is_file: bool = False
    problem: str = ""
    spec: Version = ()
    is_experimental: bool = False
    server: Server | None = None
    authorities: Sequence[Certificate] | None = None
    has_other_sources: bool = False
    ignored_key: str = ""
    is_full_config: bool = False
    refusals: Sequence[str] = ()
    """The fields that Ignition refuses, each with the reason."""
    unit_conflicts: Sequence[str] = ()
    unknown_keys: Sequence[str] = ()
    unvalidated: Sequence[str] = ()
    ca_entries: int = 0
    pull_settings: Sequence[PullSetting] = ()
    changed: datetime | None = None
    """When a secret's data was last written, if the API server has recorded that."""

    @property
    def title(self) -> str:
        return self.name if self.is_file else f"The secret {self.name}"


def parse_pointer(name: str, content: bytes, is_file: bool = False) -> Pointer:
    blank = Pointer(name, is_file)
    try:
        # Ignition accepts only UTF-8 without a byte order mark.
        return _fields(blank, json.loads(content.decode(errors="replace"), parse_constant=_refuse))
    except json.JSONDecodeError as error:
        problem = f"it is not JSON ({error.msg.partition(' (')[0]}: line {error.lineno}, column {error.colno})"
        if b"\0" in content[:4]:
            problem = "it is not UTF-8 text; Windows PowerShell's > writes UTF-16"
    except RecursionError:
        problem = "it is nested too deeply"
    except (AttributeError, KeyError, TypeError, ValueError):
        problem = "a field under ignition, or storage.files, has the wrong form"
    return replace(blank, problem=problem if content.strip() else "it is empty")


def _refuse(constant: str) -> NoReturn:
    raise json.JSONDecodeError(f"{constant} is no number", "", 0)


def _field(value: Any, *path: str) -> Any:
    """Return a nested field. Go matches keys in any letter case."""
    for name in path:
        value = {key.lower(): item for key, item in value.items()}.get(name.lower()) if value else None
    return value


def _fields(blank: Pointer, document: Any) -> Pointer:
    version = _field(document, "ignition", "version") if isinstance(document, dict) else None
    spec = parse_version(version) or ()
    if not version:
        return replace(blank, problem="it has no ignition.version")
    if not is_spec(spec) or not re.fullmatch(r"[0-9.]+(-experimental)?", version):
        return replace(blank, problem="its ignition.version is not a spec version, such as 3.2.0")
    pointer = replace(blank, spec=spec, is_experimental=version.endswith("-experimental"))
    used, unused = ("append", "merge") if is_spec_2(spec) else ("merge", "append")
    pointer = replace(pointer, ignored_key=unused if _field(document, "ignition", "config", unused) else "")
    if is_spec_2(spec):
        parts = [part for part in ("storage", "passwd", "systemd", "networkd") if _field(document, part)]
        return _with_server(replace(pointer, unvalidated=parts), document, used)
    reading = Reading(spec)
    config = reading.config(document)
    pointer = replace(
        pointer,
        # A value of the wrong type would also be reported as absent.
        refusals=reading.refusals[:20] or list(islice(rules.refusals(config, spec), 20)),
        unit_conflicts=rules.unit_conflicts(config),
        unknown_keys=[key for key in reading.ignored if key != "ignition.config.append"],
        unvalidated=reading.unvalidated,
    )
    if any(refusal.startswith("ignition") for refusal in pointer.refusals):
        return pointer
    return _with_server(pointer, config, used)


def _with_server(pointer: Pointer, config: Any, key: str) -> Pointer:
    replacement = _field(config, "ignition", "config", "replace")
    entries = [replacement] if _field(replacement, "source") else _field(config, "ignition", "config", key) or []
    sources = [_field(entry, "source") or "" for entry in entries]
    if not all(urlsplit(source).scheme in rules.SCHEMES for source in sources):
        return replace(pointer, problem=f"a source under ignition.config is no URL of {', '.join(rules.SCHEMES)}")
    servers = [_server(source) for source in sources]
    # Ignition merges all the configs, so a control-plane config matters most.
    server = max(filter(None, servers), key=lambda server: server.pool in ("master", "arbiter"), default=None)
    ca_entries = _field(config, "ignition", "security", "tls", "certificateAuthorities") or []
    try:
        authorities = _authorities(ca_entries)
    except _NotPem as error:
        return replace(pointer, refusals=[*pointer.refusals, str(error)])
    files = {str(file.get("path")): file for file in dig(config, "storage", "files") or ()}
    untried = {
        "ignition.proxy": any(_field(config, "ignition", "proxy", name) for name in ("httpProxy", "httpsProxy")),
        "the other configs that it merges": server and None in servers,
        "the hash of the config that it fetches": any(_field(entry, "verification", "hash") for entry in entries),
    }
    return replace(
        pointer,
        server=server,
        authorities=authorities if authorities or (server and server.scheme == "https") else None,
        has_other_sources=None in servers,
        is_full_config="/etc/kubernetes/kubeconfig" in files,
        unvalidated=[*pointer.unvalidated, *(part for part, is_there in untried.items() if is_there)],
        ca_entries=len(ca_entries),
        pull_settings=[PullSetting.of(file) for path, file in files.items() if path.startswith(_PULL_SETTINGS)],
    )


def _server(source: str) -> Server | None:
    parts = urlsplit(source)
    # The server redirects to the clean path, and takes its last part for the pool.
    pool = _POOL_PATH.fullmatch(posixpath.normpath("/" + unquote(parts.path).lstrip("/")))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    # Any web server may have a /config path. On another port, only the host or pool name identifies a config server.
    if parts.port not in (CONFIG_SERVER_PORT, PLAIN_PORT) and not (pool and _is_bare_pool(parts.hostname, pool[1])):
        return None
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return Server(parts.scheme, canonical(parts.hostname), port, pool[1] if pool else None)


def _is_bare_pool(host: str, last: str) -> bool:
    return "." not in last and (host.startswith(("api.", "api-int.")) or last in ("worker", "master"))


class _NotPem(Exception):
    """A CA is not in PEM format. Ignition rejects such a config, even if its other CAs are valid."""


def _authorities(entries: Any) -> list[Certificate] | None:
    found = []
    for number, entry in enumerate(entries):
        if not entry["source"].startswith("data:"):
            return None
        bundle = parse_bundle(data_urls.decode(entry["source"], entry.get("compression")).decode(errors="replace"))
        if not bundle and len(entries) > 1:
            raise _NotPem(f"ignition.security.tls.certificateAuthorities[{number}] is not a certificate in PEM")
        found += bundle
    return found
