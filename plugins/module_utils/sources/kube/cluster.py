"""A read-only view of one cluster, which all checks of a run share."""

from __future__ import annotations

import functools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Callable, Generic, Iterator, Mapping, TypeVar, cast

from ...core.findings import Finding, Observed, Stop, not_tested
from .credentials import Credentials, kubeconfig_for, load_credentials
from .errors import MALFORMED
from .kinds import Kind
from .kubeconfig import Kubeconfig
from .objects import dig
from .transport import Down, Forbidden, ListExpired, Transport

T = TypeVar("T")
U = TypeVar("U")
Object = Mapping[str, Any]

PAGE_SIZE = 500
MOST_PAGES = 2000
MOST_KEPT = 100_000
RESTARTS = 2


@dataclass
class Listing(Generic[T]):
    """What was made of a list, and the names of the objects that could not be read."""

    value: T
    resource: str
    exists: bool = True
    malformed: list[str] = field(default_factory=list)

    def complaints(self) -> list[Finding]:
        if not self.malformed:
            return []
        return [MALFORMED.about("cluster", count=len(self.malformed), resource=self.resource, names=self.malformed)]


class Cluster:
    """Connects on first use. Once the server has failed, every later read fails at once, for the same reason."""

    def __init__(
        self,
        options: Mapping[str, Any],
        timeout: float,
        kubeconfig: Callable[[], Kubeconfig] | None = None,
        try_other_names: bool = False,
    ) -> None:
        self.timeout = timeout
        self._options = options
        self._load_kubeconfig = kubeconfig or (lambda: kubeconfig_for(options))
        self._try_other_names = try_other_names
        self._down: Stop | None = None
        self.remembered: dict[object, Any] = {}

    @functools.cached_property
    def kubeconfig(self) -> Kubeconfig:
        return self._load_kubeconfig()

    @functools.cached_property
    def credentials(self) -> Credentials:
        if self._down:
            raise self._down
        try:
            return load_credentials(self.kubeconfig, self._options, self.timeout)
        except Stop as stop:
            self._down = stop
            raise

    @functools.cached_property
    def transport(self) -> Transport:
        credentials = self.credentials
        others = self.kubeconfig.other_servers(self._options.get("context")) if self._try_other_names else []
        return Transport(credentials, self.timeout, others)

    def forget(self) -> None:
        """Read everything anew from here on. After a failure, log in again too: a plugin's token may have expired."""
        self.remembered.clear()
        if self._down:
            self._down = None
            for name in ("credentials", "transport"):
                vars(self).pop(name, None)
        if "transport" in vars(self):
            self.transport.start_anew()

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Object | None:
        """One object, or None if it or its kind does not exist."""
        path = kind.path(namespace, name)
        if path not in self.remembered:
            self.remembered[path] = self._read(kind, path, "get", kind.describe(namespace, name))
        return cast("Object | None", self.remembered[path])

    def get_path(self, path: str) -> Object | None:
        """A document that is no resource, such as /version. Some servers hide theirs."""
        try:
            return self._request(path, "get", path)
        except Forbidden:
            return None

    def list(
        self, kind: Kind, digest: Callable[[Object], T], namespace: str | None = None, labels: str | None = None
    ) -> Listing[list[T]]:
        """Every object of a kind, each reduced by `digest` to what a judge needs."""

        def keep(found: list[T], item: Object) -> None:
            if len(found) >= MOST_KEPT:
                raise self.transport.bad_reply(f"it lists more than {MOST_KEPT:,} {kind.plural}")
            found.append(digest(item))

        return self.fold(kind, list, keep, namespace, labels)

    def fold(
        self,
        kind: Kind,
        start: Callable[[], T],
        add: Callable[[T, Object], None],
        namespace: str | None = None,
        labels: str | None = None,
    ) -> Listing[T]:
        """Add every object to one value, page by page. An expired list starts afresh."""
        for _ in range(1 + RESTARTS):
            listing = Listing(start(), kind.describe(namespace), exists=False)
            try:
                for page in _one_ahead(self._pages(kind, namespace, labels)):
                    listing.exists = True
                    for item in page:
                        try:
                            add(listing.value, item)
                        except Stop:
                            raise
                        except Exception:  # A parser's own errors share no base class.
                            listing.malformed.append(_name(item))
                    if len(listing.malformed) > MOST_KEPT:
                        raise self.transport.bad_reply(f"what it sent for {kind.plural} are no such objects")
                return listing
            except ListExpired:
                continue
        raise self.transport.bad_reply(f"the list of {kind.plural} expired each time before its last page")

    def _pages(self, kind: Kind, namespace: str | None, labels: str | None) -> Iterator[Any]:
        query: dict[str, object] = {"limit": PAGE_SIZE, **({"labelSelector": labels} if labels else {})}
        for _ in range(MOST_PAGES):
            page = self._read(kind, kind.path(namespace), "list", kind.describe(namespace), query)
            if page is None and "continue" not in query:
                return
            if page is None or not isinstance(page.get("items", ""), (list, type(None))):
                raise self.transport.bad_reply(f"what it sent for {kind.plural} is not a list")
            yield page["items"] or []
            token = dig(page, "metadata", "continue")
            if not token:
                return
            if token == query.get("continue"):
                break
            query["continue"] = token
        raise self.transport.bad_reply(f"the list of {kind.plural} does not end")

    def _read(
        self, kind: Kind, path: str, verb: str, resource: str, query: Mapping[str, object] | None = None
    ) -> Object | None:
        try:
            return self._request(path, verb, resource, query)
        except Forbidden:
            # The server checks rights before it looks the kind up, so a kind that it lacks is forbidden too.
            served = self._request(kind.root, verb, resource) or {"resources": []}
            if "resources" in served and all(entry["name"] != kind.plural for entry in served["resources"] or []):
                return None
            raise

    def _request(self, path: str, verb: str, resource: str, query: Mapping[str, object] | None = None) -> Object | None:
        if self._down:
            raise self._down
        try:
            return cast("Object | None", self.transport.get(path, verb, resource, query))
        except Down as down:
            self._down = down
            raise


def shared(read: Callable[[Cluster], U]) -> Callable[[Cluster], U]:
    """Read once per cluster, however many checks ask."""

    @functools.wraps(read)
    def remembered(cluster: Cluster) -> U:
        if read not in cluster.remembered:
            cluster.remembered[read] = read(cluster)
        return cast(U, cluster.remembered[read])

    return remembered


def if_allowed(what: str, read: Callable[[], U]) -> Observed[U]:
    """For a question whose right the first released ClusterRole lacks: without that right it is only not tested."""
    try:
        return read()
    except Forbidden as refusal:
        why = refusal.finding.summary
        return not_tested(what, why[0].lower() + why[1:], refusal.finding.remedy)
    except Stop as stop:
        return stop.finding


def _one_ahead(pages: Iterator[T]) -> Iterator[T]:
    """The server prepares the next page while this one is judged."""
    with ThreadPoolExecutor(1) as background:
        coming = background.submit(next, pages, None)
        while (page := coming.result()) is not None:
            coming = background.submit(next, pages, None)
            yield page


def _name(item: Any) -> str:
    try:
        return str(item["metadata"]["name"])
    except (KeyError, TypeError):
        return "(no name)"
