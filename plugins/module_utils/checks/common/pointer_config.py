"""The few fields of an Ignition pointer config that may be shown. The rest can hold keys, and is dropped here."""

from __future__ import annotations

import base64
import json
import re
from dataclasses import dataclass, replace
from typing import Any, Sequence
from urllib.parse import unquote, urlsplit

from ...core.certificates import Certificate, parse_bundle
from ...core.urls import CONFIG_SERVER_PORT
from ...core.versions import Version, parse_version
from ...playbooks.rhcos import is_spec, is_spec_2
from ...sources.kube.objects import dig

PLAIN_PORT = 22624
MOST_MIB = 16

_SCHEMES = ("https", "http", "tftp", "s3", "arn", "gs", "data")
_POOL_PATH = re.compile(r"/config/([\w.-]{1,253})", re.ASCII)


@dataclass(frozen=True)
class Server:
    """Without a `pool`, the path is not the config server's, and is not kept."""

    scheme: str
    host: str
    port: int
    pool: str | None

    @property
    def address(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.address}/config/{self.pool}"


@dataclass(frozen=True)
class Pointer:
    """`name` is a secret's or a file's. `authorities` is None where they cannot be told from the config itself."""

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

    @property
    def title(self) -> str:
        return self.name if self.is_file else f"The secret {self.name}"


def parse_pointer(name: str, content: bytes, is_file: bool = False) -> Pointer:
    blank = Pointer(name, is_file)
    try:
        # Ignition takes UTF-8 without a byte order mark, and nothing else.
        return _fields(blank, json.loads(content.decode()))
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text; Windows PowerShell's > writes UTF-16"
    except json.JSONDecodeError as error:
        problem = f"it is not JSON ({error.msg.partition(' (')[0]}: line {error.lineno}, column {error.colno})"
    except RecursionError:
        problem = "it is nested too deeply"
    except (AttributeError, KeyError, TypeError, ValueError):
        problem = "a field under ignition, or storage.files, has the wrong form"
    return replace(blank, problem=problem if content.strip() else "it is empty")


def _fields(blank: Pointer, document: Any) -> Pointer:
    document = document if isinstance(document, dict) else {}
    ignition = document.get("ignition") or {}
    version = ignition.get("version")
    spec, problem = parse_version(version) or (), ""
    if not version:
        problem = "it has no ignition.version"
    elif not is_spec(spec) or not re.fullmatch(r"[0-9.]+(-experimental)?", version):
        problem = "its ignition.version is not that of a spec, such as 3.2.0"
    config = ignition.get("config") or {}
    used, unused = ("append", "merge") if spec and is_spec_2(spec) else ("merge", "append")
    entries = [config["replace"]] if dig(config, "replace", "source") else config.get(used) or []
    servers = [_server(entry.get("source") or "") for entry in entries]
    # Ignition merges them all, and a control plane's config outweighs the rest.
    server = max(filter(None, servers), key=lambda server: server.pool == "master", default=None)
    if not problem and not all(_can_be_fetched(entry.get("source") or "") for entry in entries):
        problem = f"a source under ignition.config is no URL of {', '.join(_SCHEMES)}"
    authorities = _authorities(ignition)
    paths = [file.get("path") for file in dig(document, "storage", "files") or ()]
    return replace(
        blank,
        problem=problem,
        spec=spec,
        is_experimental=str(version).endswith("-experimental"),
        server=server,
        authorities=authorities if authorities or (server and server.scheme == "https") else None,
        has_other_sources=None in servers,
        ignored_key=unused if config.get(unused) else "",
        is_full_config="/etc/kubernetes/kubeconfig" in paths,
    )


def _can_be_fetched(source: str) -> bool:
    return urlsplit(source).scheme in _SCHEMES


def _server(source: str) -> Server | None:
    parts = urlsplit(source)
    pool = _POOL_PATH.fullmatch(parts.path)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    # Any web server may have a folder /config, so by another port only the cluster's own name gives it away.
    if parts.port not in (CONFIG_SERVER_PORT, PLAIN_PORT) and not (pool and _is_bare_pool(parts.hostname, pool[1])):
        return None
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return Server(parts.scheme, parts.hostname, port, pool[1] if pool else None)


def _is_bare_pool(host: str, last: str) -> bool:
    return "." not in last and (host.startswith(("api.", "api-int.")) or last in ("worker", "master"))


def _authorities(ignition: Any) -> list[Certificate] | None:
    found = []
    for authority in dig(ignition, "security", "tls", "certificateAuthorities") or []:
        kind, _, data = authority["source"].partition(",")
        if not kind.startswith("data:") or authority.get("compression"):
            return None
        text = unquote(data)
        found += parse_bundle(base64.b64decode(text, validate=True).decode() if kind.endswith(";base64") else text)
    return found
