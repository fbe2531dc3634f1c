"""A read-only view of one cluster, which all checks of a run share."""

from __future__ import annotations

import builtins
import functools
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Callable, Generic, Iterable, Iterator, Mapping, TypeVar, cast

from ...core.findings import Finding, Observed, Stop, not_tested
from ..web import MOST_CONNECTIONS
from . import service_account
from .credentials import Credentials, kubeconfig_for, load_credentials
from .errors import malformed
from .kinds import Kind, Read
from .kubeconfig import Kubeconfig
from .objects import dig
from .shapes import WrongField, require_shape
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
    """The result of reading a list.

    `malformed` names the objects that could not be read, and `problems` says why. `gaps` are `not_tested` findings
    about objects that a must-gather lacks.
    """

    value: T
    resource: str
    exists: bool = True
    malformed: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    gaps: list[Finding] = field(default_factory=list)

    def complaints(self) -> list[Finding]:
        """Return findings about the objects that are not in `value`."""
        if not self.malformed:
            return self.gaps
        return [
            malformed("cluster", self.resource, self.malformed, self.problems.get(self.malformed[0], "")),
            *self.gaps,
        ]


class Cluster:
    """A client that connects on first use. After the server fails, every later read fails with the same error."""

    is_must_gather = False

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
        self._refusals: list[Finding] = []
        self._has_objects = False
        self._ahead: dict[object, Future[Any]] = {}
        self._asked: set[object] = set()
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

    @property
    def uses_service_account(self) -> bool:
        return self._load_kubeconfig is service_account.kubeconfig

    @property
    def context(self) -> str | None:
        """Return the kubeconfig context, unless it is the current one."""
        return self._options.get("context") or None

    def read_ahead(self, reads: Iterable[Read]) -> None:
        """Send these requests in parallel, and keep each reply or error until `get` or `list` asks for it."""
        wanted = {_key(*_request_for(read)): read for read in reads}
        wanted = {key: read for key, read in wanted.items() if key not in self._asked}
        if wanted and not self._down:
            transport = self.transport
            with ThreadPoolExecutor(MOST_CONNECTIONS) as pool:
                for key, read in wanted.items():
                    path, query = _request_for(read)
                    words = "get" if read.name else "list", read.kind.describe(read.namespace, read.name)
                    self._ahead[key] = pool.submit(transport.get, path, *words, query)
            self._asked.update(wanted)

    def failures(self) -> builtins.list[Finding]:
        """Return why the cluster could not be read: the server's failure, or every refusal if nothing was read."""
        return [self._down.finding] if self._down else [] if self._has_objects else self._refusals

    def forget(self) -> None:
        """Clear the cache. After a failure, also log in again, because a plugin's token may have expired."""
        for kept in (self.remembered, self._ahead, self._asked):
            kept.clear()
        if self._down:
            self._down = None
            for name in ("credentials", "transport"):
                vars(self).pop(name, None)
        if "transport" in vars(self):
            self.transport.start_anew()

    def get(self, kind: Kind, name: str, namespace: str | None = None) -> Object | None:
        """Return one object, or None if it or its kind does not exist."""
        path = kind.path(namespace, name)
        if path not in self.remembered:
            self.remembered[path] = self._read(kind, path, "get", kind.describe(namespace, name))
        item: Object | None = self.remembered[path]
        try:
            if item is not None:
                require_shape(item, kind.shape)
        except WrongField as error:
            raise Stop(malformed("cluster", kind.describe(namespace), [name], str(error))) from None
        return item

    def get_path(self, path: str) -> Object | None:
        """Return a document that is not a resource, such as /version, or None if the server hides it."""
        try:
            return self._request(path, "get", path)
        except Forbidden:
            return None

    def list(
        self,
        kind: Kind,
        digest: Callable[[Object], T],
        namespace: str | None = None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> Listing[list[T]]:
        """List every object of a kind. `digest` reduces each one to what a judge needs."""

        def keep(found: list[T], item: Object) -> None:
            if len(found) >= MOST_KEPT:
                raise self.transport.bad_reply(f"it lists more than {MOST_KEPT:,} {kind.plural}")
            found.append(digest(item))

        return self.fold(kind, list, keep, namespace, labels, fields)

    def fold(
        self,
        kind: Kind,
        start: Callable[[], T],
        add: Callable[[T, Object], None],
        namespace: str | None = None,
        labels: str | None = None,
        fields: str | None = None,
    ) -> Listing[T]:
        """Fold every object into one value, page by page. If the list expires, start again."""
        for _ in range(1 + RESTARTS):
            listing = Listing(start(), kind.describe(namespace), exists=False)
            try:
                for page in _one_ahead(self._pages(kind, namespace, labels, fields)):
                    listing.exists = True
                    for item in page:
                        try:
                            require_shape(item, kind.shape)
                            add(listing.value, item)
                        except WrongField as error:
                            listing.malformed.append(_name(item))
                            listing.problems[_name(item)] = str(error)
                    if len(listing.malformed) > MOST_KEPT:
                        raise self.transport.bad_reply(f"its list of {kind.plural} has too many malformed objects")
                listing.gaps = self.gaps_in(kind, namespace)
                return listing
            except ListExpired:
                continue
        raise self.transport.bad_reply(f"the list of {kind.plural} expired each time before its last page")

    def gaps_in(self, kind: Kind, namespace: str | None) -> builtins.list[Finding]:
        """Return findings about objects that exist but cannot be listed. Only a must-gather has any."""
        return []

    def count(self, kind: Kind, namespace: str | None = None) -> int | None:
        """Count the objects by fetching one. Return None if the server does not say, as before Kubernetes 1.16."""
        page = self._read(kind, kind.path(namespace), "list", kind.describe(namespace), {"limit": 1})
        rest = dig(page, "metadata", "remainingItemCount") if dig(page, "metadata", "continue") else 0
        items = dig(page, "items") or []
        return len(items) + rest if page and isinstance(rest, int) and isinstance(items, list) else None

    def _pages(self, kind: Kind, namespace: str | None, labels: str | None, fields: str | None) -> Iterator[Any]:
        query = _first_page(labels, fields)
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
            found = self._request(path, verb, resource, query)
            self._has_objects = self._has_objects or found is not None
            return found
        except Stop as refusal:
            self._refusals = [] if self._has_objects else [*self._refusals, refusal.finding]
            if not isinstance(refusal, Forbidden):
                raise
            # The server checks RBAC before it looks up the kind, so an unknown kind is also reported as forbidden.
            served = self._served(kind, verb, resource)
            if "resources" in served and all(entry["name"] != kind.plural for entry in served["resources"] or []):
                return None
            raise

    def _served(self, kind: Kind, verb: str, resource: str) -> Any:
        if kind.root not in self.remembered:
            self.remembered[kind.root] = self._request(kind.root, verb, resource) or {"resources": []}
        return self.remembered[kind.root]

    def _request(self, path: str, verb: str, resource: str, query: Mapping[str, object] | None = None) -> Object | None:
        if self._down:
            raise self._down
        key = _key(path, query)
        self._asked.add(key)
        try:
            ahead = self._ahead.pop(key, None)
            return cast("Object | None", ahead.result() if ahead else self.transport.get(path, verb, resource, query))
        except Down as down:
            self._down = down
            raise


def shared(read: Callable[[Cluster], U]) -> Callable[[Cluster], U]:
    """Cache the result of `read` for each cluster, so that all checks share it."""

    @functools.wraps(read)
    def remembered(cluster: Cluster) -> U:
        if read not in cluster.remembered:
            cluster.remembered[read] = read(cluster)
        return cast(U, cluster.remembered[read])

    return remembered


def if_allowed(what: str, read: Callable[[], U]) -> Observed[U]:
    """Call `read`, and turn a forbidden read into `not_tested`.

    Use this where the first released ClusterRole lacks the permission.
    """
    try:
        return read()
    except Forbidden as refusal:
        why = refusal.finding.summary
        return not_tested(what, why[0].lower() + why[1:], refusal.finding.remedy)
    except Stop as stop:
        return stop.finding


def _first_page(labels: str | None, fields: str | None = None) -> dict[str, object]:
    selectors = {"labelSelector": labels, "fieldSelector": fields}
    return {"limit": PAGE_SIZE, **{name: text for name, text in selectors.items() if text}}


def _request_for(read: Read) -> tuple[str, Mapping[str, object] | None]:
    return read.kind.path(read.namespace, read.name), None if read.name else _first_page(read.labels)


def _key(path: str, query: Mapping[str, object] | None) -> object:
    return path, *(query or {}).items()


def _one_ahead(pages: Iterator[T]) -> Iterator[T]:
    """Yield the pages, and fetch the next one while the current one is processed."""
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
