"""A copy of one kind's objects that is cheap to keep current, with no permission but `list`.

The API cannot list what has changed, and the released ClusterRoles do not grant `watch`. So a mirror fetches the
objects of interest by name, and asks for the total, which costs one object. It lists again only if the total shows
that something else has come or gone.
"""

from __future__ import annotations

import re
from typing import Callable, Collection, Generic, Protocol, TypeVar

from ...core.findings import Finding
from .cluster import Cluster, Listing
from .kinds import Kind
from .objects import Object

# Up to this many objects are always fetched by name. Beyond it, one list may be cheaper.
MOST_BY_NAME = 20


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)


class Mirror(Generic[T]):
    def __init__(
        self, cluster: Cluster, kind: Kind, parse: Callable[[Object], T], namespace: str | None = None
    ) -> None:
        self._cluster, self._kind, self._parse, self._namespace = cluster, kind, parse, namespace
        self.items: dict[str, T] = {}
        self.complaints: list[Finding] = []
        self.exists = False
        # How many objects the server had that are not in `items`. None if the server gives no total.
        self._uncounted: int | None = 0

    def load(self) -> None:
        """List every object."""
        listing = self._list()
        self.items, self.complaints = {item.name: item for item in listing.value}, listing.complaints()
        self._uncounted = len(listing.malformed)

    def fetch(self, names: Collection[str]) -> None:
        """Bring these objects up to date. One that does not exist is dropped."""
        if len(names) > max(MOST_BY_NAME, len(self.items) // 2):
            self.load()
            return
        # Other characters would break the selector.
        for name in filter(re.compile(r"[\w.-]+").fullmatch, names):
            found = self._list(fields=f"metadata.name={name}").value
            self.items.pop(name, None)
            self.items.update({item.name: item for item in found})

    def has_unseen_changes(self) -> bool | None:
        """Whether the server's total differs from the copy's. None if the server gives no total."""
        total = self._cluster.count(self._kind, self._namespace) if self.exists else 0
        return None if total is None or self._uncounted is None else total != len(self.items) + self._uncounted

    def reload(self, is_selected: Callable[[T], bool], labels: str | None = None, fields: Collection[str] = ()) -> None:
        """List again only the objects that the selectors match. `is_selected` tells which of the copy's those are."""
        # Counted first, so that an object that comes meanwhile shows as a change next time.
        total = self._cluster.count(self._kind, self._namespace)
        listings = [self._list(labels, selector) for selector in fields] or [self._list(labels)]
        kept = {name: item for name, item in self.items.items() if not is_selected(item)}
        self.items = {**kept, **{item.name: item for listing in listings for item in listing.value}}
        self._uncounted = None if total is None else total - len(self.items)

    def _list(self, labels: str | None = None, fields: str | None = None) -> Listing[list[T]]:
        listing = self._cluster.list(self._kind, self._parse, self._namespace, labels, fields)
        # An API server that is starting answers 404 for custom resources.
        if self.exists and not listing.exists:
            raise self._cluster.transport.bad_reply(f"HTTP 404 for {self._kind.describe()}, which it served before")
        self.exists = listing.exists
        return listing
