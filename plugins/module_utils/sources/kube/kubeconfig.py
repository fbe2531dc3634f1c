"""Find, read and merge kubeconfig files as oc does."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping

from ...core.documents import Unreadable, parse_document
from ...core.findings import Stop
from ...core.pasted import looks_like_content
from ...core.text import suggestion
from .errors import KUBECONFIG_INVALID, KUBECONFIG_MISSING, NO_SUCH_CONTEXT

DEFAULT_PATH = "~/.kube/config"
MOST_BYTES = 16 * 1024 * 1024

_SECTIONS = {"clusters": "cluster", "contexts": "context", "users": "user"}
FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass
class Kubeconfig:
    """The clusters, users and contexts of the merged files, by name and in file order."""

    origin: str
    current: str = ""
    clusters: dict[str, dict[str, Any]] = field(default_factory=dict)
    contexts: dict[str, dict[str, Any]] = field(default_factory=dict)
    users: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, source: object = None) -> Kubeconfig:
        """Load a dict, a path, or a list of paths as in KUBECONFIG. By default, look where oc looks."""
        if isinstance(source, Mapping):
            return cls("given as a dict")._add(source)
        listed = source or os.environ.get("KUBECONFIG") or DEFAULT_PATH
        if isinstance(listed, str) and (listed.lstrip("\ufeff \t").startswith("{") or "\n" in listed.strip()):
            return cls.parse(listed.encode(errors="replace"), "given as text")
        names = listed.split(os.pathsep) if isinstance(listed, str) else listed
        if not isinstance(names, (list, tuple)) or not all(isinstance(name, str) for name in names):
            raise cls("that was given").invalid("it is neither a path, a list of paths nor a dict.")
        if any(map(looks_like_content, names)):
            raise cls("that was given").invalid("it looks like a file's content, perhaps in base64, not like a path.")
        paths = [os.path.expanduser(name.strip()) for name in names if name.strip()]
        config = cls(os.pathsep.join(paths))
        present = [Path(path) for path in paths if os.path.exists(path)]
        if not present:
            raise Stop(KUBECONFIG_MISSING.about("controller", path=config.origin))
        for path in present:
            one = cls(str(path))
            config._add(one._document(one._read(path)), path.absolute().parent)
        return config

    @classmethod
    def parse(cls, content: bytes, origin: str, remote: bool = False) -> Kubeconfig:
        """Parse a kubeconfig. A `remote` one comes from a host, so it may not name programs or files."""
        config = cls(origin)
        config._add(config._document(content))
        entries = [*config.users.values(), *config.clusters.values()]
        if remote and any(key in entry for entry in entries for key in ("exec", "auth-provider", *FILE_KEYS)):
            raise config.invalid("it refers to files or programs of that host instead of containing its credentials.")
        return config

    def select(self, context: str | None = None) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the cluster and the user of a context. By default the current context is used."""
        name = context or self.current
        if not self.contexts:
            raise self.invalid("it has no contexts.")
        if name not in self.contexts:
            problem = f"it has no context {name}." if name else "it names no current-context."
            problem = f"{problem} {suggestion(name, self.contexts)}"
            raise Stop(NO_SUCH_CONTEXT.about("controller", path=self.origin, problem=problem))
        chosen = self.contexts[name]
        cluster = self.clusters.get(str(chosen.get("cluster")), {})
        if not isinstance(cluster.get("server"), str):
            raise self.invalid(f"context {name} leads to no cluster with a server: it names {chosen.get('cluster')}.")
        return dict(cluster), dict(self.users.get(str(chosen.get("user")), {}))

    def require_user(self, context: str | None = None) -> None:
        """Reject a context that names a missing user, since it would be anonymous by mistake. Naming none is valid."""
        name = context or self.current
        user = self.contexts[name].get("user")
        if user is not None and str(user) not in self.users:
            raise self.invalid(f"context {name} names the user {user}, who is not in it.")

    def other_servers(self, context: str | None = None) -> list[str]:
        """Return the cluster's other addresses: those with the same user and the same CA."""
        cluster, user = self.select(context)
        trust = ("certificate-authority", "certificate-authority-data")
        servers = []
        for other in self.contexts.values():
            entry = self.clusters.get(str(other.get("cluster")), {})
            same_ca = any(cluster.get(key) and cluster[key] == entry.get(key) for key in trust)
            if same_ca and self.users.get(str(other.get("user"))) == user:
                servers.append(str(entry.get("server", cluster["server"])))
        others = (server for server in dict.fromkeys(servers) if server != cluster["server"])
        return [server for server in others if server.startswith("https://")]

    def invalid(self, problem: str) -> Stop:
        return Stop(KUBECONFIG_INVALID.about("controller", path=self.origin, problem=problem))

    def _read(self, path: Path) -> bytes:
        try:
            if str(path) == os.devnull:
                return b""
            if not path.is_file() or path.stat().st_size > MOST_BYTES:
                raise self.invalid(f"it is not a regular file of at most {MOST_BYTES >> 20} MiB.")
            return path.read_bytes()
        except OSError as error:
            raise self.invalid(f"{error.strerror}.") from None

    def _document(self, content: bytes) -> object:
        try:
            return parse_document(content) or {}
        except Unreadable as error:
            raise self.invalid(f"it is neither YAML nor JSON{error.where and f' ({error.where})'}.") from None

    def _add(self, document: object, folder: Path | None = None) -> Kubeconfig:
        """Merge a document into this kubeconfig. The first file that sets a value wins."""
        if not isinstance(document, Mapping):
            raise self.invalid("it is not a kubeconfig.")
        self.current = self.current or str(document.get("current-context") or "")
        for section, key in _SECTIONS.items():
            try:
                for entry in document.get(section) or []:
                    body = _with_absolute_paths(dict(entry.get(key) or {}), folder or Path.cwd())
                    getattr(self, section).setdefault(str(entry["name"]), body)
            except (AttributeError, KeyError, TypeError, ValueError):
                raise self.invalid(f"its {section} are not a list of named entries.") from None
        return self


def _with_absolute_paths(body: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Resolve an entry's relative paths against the folder of its kubeconfig file."""
    body = {key: value for key, value in body.items() if value not in (None, "")}
    for key in FILE_KEYS:
        if key in body and not looks_like_content(body[key]):
            body[key] = str(folder / os.path.expanduser(body[key]))
    if os.sep in body.get("exec", {}).get("command", ""):
        body["exec"] = {**body["exec"], "command": str(folder / body["exec"]["command"])}
    return body
