"""A cluster that answers from a must-gather, so that a check reads both in the same way."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import ssl
from datetime import datetime
from functools import cached_property
from typing import Any, Mapping
from urllib.parse import parse_qsl, unquote

from ....core.findings import Finding, Observed, Stop, known, observe
from ....core.versions import parse_version
from ....playbooks.rhcos import lacks_kind
from ..cluster import Cluster
from ..credentials import Credentials
from ..errors import needs_live_cluster, not_collected
from ..kinds import CLUSTER_VERSIONS, INFRASTRUCTURES, Kind
from ..kubeconfig import Kubeconfig
from ..labels import Selector
from ..objects import Object, dig
from ..transport import Down, Transport
from .catalogue import Catalogue
from .contents import Contents
from .gaps import Gaps
from .layout import Place

_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/(?P<version>[^/]+)"
    r"(?:(?:/namespaces/(?P<namespace>[^/]+))?/(?P<plural>[^/]+)(?:/(?P<name>[^/]+))?)?"
)


class CapturedCluster(Cluster):
    """A cluster that is backed by a must-gather, which is opened on first use."""

    is_must_gather = True

    def __init__(self, path: str, timeout: float) -> None:
        super().__init__({}, timeout, _no_kubeconfig)
        self._path = os.path.expanduser(path)

    @cached_property
    def _opened(self) -> Observed[Replay]:
        return observe(lambda: Replay(Contents(self._path)))

    @cached_property
    def transport(self) -> Replay:
        return known(self._opened)

    def gaps_in(self, kind: Kind, namespace: str | None) -> list[Finding]:
        place = Place(kind.group, kind.plural, namespace or None)
        gap = self.transport.gaps.of(place)
        return [gap.finding(kind, _how_to_collect(place))] if gap else []

    @cached_property
    def credentials(self) -> Credentials:
        """Return only the server's address, which the summary shows."""
        return Credentials(
            self.transport.server, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "", None, False, None, None, ""
        )


class Replay(Transport):
    """A transport that answers from a must-gather. It has no HTTP session, so it cannot send anything."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._time = contents, contents.time
        self.server, self.slowest_s, self.gaps = "", 0.0, Gaps(contents)
        with contextlib.suppress(LookupError, Stop):
            infrastructure = contents.one(Place(INFRASTRUCTURES.group, INFRASTRUCTURES.plural), "cluster")
            self.server = str(dig(infrastructure, "status", "apiServerURL") or "")

    @property
    def now(self) -> datetime:
        return self._time

    @property
    def knows_every_kind(self) -> bool:
        return self._catalogue.is_whole

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._contents)

    def get(self, path: str, verb: str, resource: str, query: Mapping[str, object] | None = None) -> Any:
        path, _, written = path.partition("?")
        asked = _PATH.fullmatch(path)
        if path == "/apis":
            return self._catalogue.groups()
        if not asked:
            return None
        group, plural, namespace, name = (
            unquote(asked[part] or "") for part in ("group", "plural", "namespace", "name")
        )
        if not plural:
            return self._catalogue.resources(group, asked["version"])
        place = Place(group, plural, namespace or None)
        try:
            if name:
                return self._one(place, name)
            return {"items": self._selected(place, {**dict(parse_qsl(written)), **(query or {})})}
        except LookupError:
            if self._catalogue.lacks(place) or self._is_too_old_for(place):
                return None
            raise _not_collected(place, resource) from None

    def log(self, namespace: str, pod: str, container: str, most_lines: int, most_bytes: int) -> str:
        member = self._contents.layout.logs.get((namespace, pod, container))
        if not member:
            raise not_collected(f"The log of {pod}", "the must-gather does not have it.")
        lines = self._contents.members.read(member)[1 - most_bytes :].splitlines()[-most_lines:]
        return b"\n".join(lines).decode(errors="ignore")

    def bad_reply(self, problem: str) -> Down:
        return Down(self._contents.members.unreadable(problem).finding)

    def _is_too_old_for(self, place: Place) -> bool:
        with contextlib.suppress(LookupError):
            item = self._contents.one(Place(CLUSTER_VERSIONS.group, CLUSTER_VERSIONS.plural), "version")
            release = parse_version(dig(item, "status", "desired", "version"))
            return bool(release) and lacks_kind(release or (), f"{place.plural}.{place.group}")
        return False

    def _one(self, place: Place, name: str) -> Object | None:
        """Return None if the object did not exist. Raises LookupError if it was not collected."""
        found = self._contents.one(place, name)
        if not found and (gap := self.gaps.of(place)) and (name in gap.names or gap.count > len(gap.names)):
            raise LookupError
        return found

    def _selected(self, place: Place, query: Mapping[str, object]) -> list[Object]:
        labels, fields = (Selector.parse(str(query.get(name, ""))) for name in ("labelSelector", "fieldSelector"))
        words = [term.values[0] for term in labels.terms if term.operator == "in" and len(term.values) == 1]
        return [
            item
            for item in self._contents.every(place, words)
            if labels.selects(item) and all(f.matches(str(dig(item, *f.key.split(".")) or "")) for f in fields.terms)
        ]


def _not_collected(place: Place, resource: str) -> Stop:
    return not_collected(f"What depends on {resource}", "the must-gather does not have that.", _how_to_collect(place))


def _how_to_collect(place: Place) -> str:
    kind = f"{place.plural}.{place.group}".rstrip(".")
    # Only a fully collected namespace has lists of its built-in kinds, which prove that an object is absent.
    is_listed = place.namespace and place.group in ("", "apps", "batch")
    words = [f"ns/{place.namespace}"] if is_listed else [kind, *(("-n", place.namespace) if place.namespace else ())]
    return (
        "Run against the live cluster. Or, if there are any, collect them into the folder that has the must-gather's "
        f"cluster-scoped-resources. Run: oc adm inspect --dest-dir=FOLDER {shlex.join(words)}"
    )


def _no_kubeconfig() -> Kubeconfig:
    raise needs_live_cluster("What depends on the kubeconfig")
