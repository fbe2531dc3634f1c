"""Resolve a kind as `oc get` does, with the openshift library's dynamic client on the GET-only transport."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Iterator

from ...core.findings import Stop
from ...core.libraries import require
from .cluster import Cluster
from .kinds import Kind
from .transport import Down


@dataclass(frozen=True)
class Served:
    kind: Kind
    namespaced: bool
    names: tuple[str, ...]
    """The plural, the singular, the kind and the short names, in lower case."""


class Discovery:
    """Resolves kinds. It requests one API group at a time, and each group only once."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._served: dict[tuple[str, str], list[Served]] = {}
        self.silent_groups: set[str] = set()

    def resolve(self, written: str) -> Served | None:
        """Resolve NAME, NAME.GROUP or NAME.VERSION.GROUP. GROUP may be a prefix. The server's first match wins."""
        name, _, qualifier = written.lower().partition(".")

        def rank(entry: tuple[str, str]) -> int | None:
            spellings = [entry[0], f"{entry[1]}.{entry[0]}"]
            if not qualifier or qualifier in spellings:
                return 0
            return 1 if any(spelling.startswith(qualifier) for spelling in spellings) else None

        fitting = sorted((entry for entry in self._versions if rank(entry) is not None), key=lambda e: rank(e) or 0)
        return next((served for entry in fitting for served in self._of(*entry) if name in served.names), None)

    def names(self, qualified: bool) -> Iterator[str]:
        for entry in self._versions:
            for served in self._of(*entry):
                yield from (f"{name}.{entry[0]}".rstrip(".") if qualified else name for name in served.names)

    @cached_property
    def _discoverer(self) -> Any:
        return _discoverer(self._cluster)

    @cached_property
    def _versions(self) -> list[tuple[str, str]]:
        """Return the API versions in the server's order, with each group's preferred version first."""
        groups = self._discoverer.parse_api_groups()["apis"]
        others = [
            (group, version)
            for group, versions in groups.items()
            for version in sorted(versions, key=lambda version: not versions[version].preferred)
            if group
        ]
        return [("", "v1"), *others]

    def _of(self, group: str, version: str) -> list[Served]:
        if (group, version) not in self._served:
            try:
                found = self._discoverer.get_resources_for_api_version("apis" if group else "api", group, version, True)
            except Down:
                raise
            except Stop:
                # One aggregated API that is down must not hide the kinds of the others.
                found = {}
                self.silent_groups.add(group or "v1")
            resources = [
                one for same_kind in found.values() for one in same_kind if not hasattr(type(one), "base_resource")
            ]
            self._served[group, version] = [_served(resource) for resource in resources]
        return self._served[group, version]


def _served(resource: Any) -> Served:
    names = (resource.name, resource.kind, resource.singular_name, *(resource.short_names or ()))
    # Where the server gives no singular, the library drops the plural's last letter.
    real = [name.lower() for name in names if name and (name != resource.name[:-1] or name == resource.kind.lower())]
    return Served(Kind(resource.group_version, resource.name), bool(resource.namespaced), tuple(dict.fromkeys(real)))


def _discoverer(cluster: Cluster) -> Any:
    dynamic = require("openshift.dynamic", "openshift")

    class ReadOnlyClient(dynamic.DynamicClient):  # type: ignore[name-defined]
        def request(self, method: str, path: str, **_: Any) -> Any:
            # The library reads /version only to choose the legacy /oapi, whose kinds are also in API groups.
            if path.startswith("/version"):
                return {}
            document = cluster.get_path(f"/{path.lstrip('/')}")
            if not document or "kind" not in document:
                raise Stop(cluster.transport.bad_reply(f"it does not say which kinds it serves at {path}").finding)
            return SimpleNamespace(groups=document.get("groups") or [], resources=document.get("resources"))

    # By default all runs share one cache file, which may describe another cluster at the same address.
    with tempfile.TemporaryDirectory(prefix="preflight-") as folder:
        client = SimpleNamespace(configuration=SimpleNamespace(host=cluster.transport.server))
        return ReadOnlyClient(client, cache_file=os.path.join(folder, "discovery.json")).resources
