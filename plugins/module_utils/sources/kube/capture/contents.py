"""Read the objects in a must-gather, and distinguish "there is none" from "it was not collected"."""

from __future__ import annotations

import base64
import contextlib
import re
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, Dict, Iterator, Sequence

from ....core.clock import from_timestamp
from ....core.documents import Unreadable, parse_document
from ....core.findings import Stop
from ..errors import not_collected
from ..objects import Object, condition, dig
from .layout import TIMESTAMP, Files, Layout, Place
from .members import Member, Members

# must-gather collects every object of these kinds, so their files form a complete list. Other kinds, such as Secrets
# and Roles, are collected by name.
_GATHERED_GROUPS = re.compile(r"(config|machine|machineconfiguration|operator|autoscaling)\.openshift\.io|metal3\.io")
_GATHERED_KINDS = (
    "nodes",
    "certificatesigningrequests",
    "apiservices",
    "storageclasses",
    "persistentvolumes",
    "leases",
)

# As oc prints a list. Everything inside an item is indented.
_LIST = re.compile(rb"(?:---\r?\n)?apiVersion: \S+\r?\nitems:\r?\n(?=- )")
_LIST_END = re.compile(rb"\nkind: \w*List\r?\n")
_ITEM = re.compile(rb"\n(?=- )")
_GO_TIME = re.compile(rb"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)? ([-+]\d{4})")
_MASK = re.compile(rb"\d+ bytes long")


class Contents:
    def __init__(self, path: str) -> None:
        self.members = Members(path)
        self.layout = Layout.of(self.members)

    @cached_property
    def time(self) -> datetime:
        """Return when collection began. Every object was read later, so no age is overstated."""
        stamp = self.layout.notes.get(TIMESTAMP)
        found = stamp and _GO_TIME.search(self.members.read(stamp))
        if found:
            with contextlib.suppress(ValueError):
                written = b" ".join(found.groups()).decode()
                return datetime.strptime(written, "%Y-%m-%d %H:%M:%S %z").astimezone(timezone.utc)
        beats = [condition(node, "Ready").get("lastHeartbeatTime") for node in self._objects(Place("", "nodes"))]
        with contextlib.suppress(ValueError):
            return max(from_timestamp(str(beat)) for beat in beats if beat)
        raise self.members.unreadable("it has no timestamp file and no node's heartbeat to tell when it was made")

    def one(self, place: Place, name: str) -> Object | None:
        """Return one object, or None if it did not exist. Raises LookupError if it was not collected."""
        files = self._files(place)
        found = next((item for item in self._objects(place, [name], name) if item["metadata"]["name"] == name), None)
        # A single file may have been collected by name, so it does not prove that the list is complete.
        if not (found or files.whole or (_is_gathered(place) and len(files.by_name) > 1)):
            raise LookupError
        return found

    def every(self, place: Place, words: Sequence[str] = ()) -> list[Object]:
        """Return all objects of a kind. Raises LookupError if they were not all collected.

        Objects that contain none of the `words` may be left out.
        """
        files = self._files(place)
        if not (files.whole or (_is_gathered(place) and files.by_name)):
            raise LookupError
        return list(self._objects(place, words))

    def document(self, member: Member, content: bytes | None = None) -> Any:
        try:
            return parse_document(self.members.read(member) if content is None else content, times_as_text=True)
        except Unreadable as error:
            # The parser's error message may quote a MachineConfig's files.
            where = f" ({error.where})" if error.where and content is None else ""
            raise self.members.unreadable(f"{member.name} is damaged or too large{where}") from None

    def _files(self, place: Place) -> Files:
        return self.layout.places.get(place) or Files()

    def _objects(self, place: Place, words: Sequence[str] = (), only: str | None = None) -> Iterator[Object]:
        files, listed = self._files(place), set()
        if files.whole:
            for item in self._items(files.whole, words):
                listed.add(self._checked(item, files.whole)["metadata"]["name"])
                yield _as_served(item, place)
        for name, member in sorted(files.by_name.items()):
            # A pod that is not in the list was already gone when the list was made.
            if name not in listed and only in (None, name) and not (files.whole and place.plural == "pods"):
                yield _as_served(self._checked(self.document(member), member), place)

    def _items(self, member: Member, words: Sequence[str]) -> Iterator[Any]:
        """Yield a list's items one by one.

        Parsed YAML is 30 times the size of its text, and most items are not needed.
        """
        content = self.members.read(member)
        start, end = _LIST.match(content), _LIST_END.search(content)
        if start and end:
            for text in _ITEM.split(content[start.end() : end.start()]):
                if all(word.encode() in text for word in words):
                    yield from self.document(member, text + b"\n")
            return
        whole = self.document(member, content)
        is_list = isinstance(whole, dict) and str(whole.get("kind")).endswith("List")
        if not is_list or not isinstance(whole.get("items") or [], list):
            raise self.members.unreadable(f"{member.name} is cut short, or is not a list")
        yield from whole.get("items") or []

    def _checked(self, item: Any, member: Member) -> Any:
        metadata = item.get("metadata") if isinstance(item, dict) else None
        if not isinstance(metadata, dict) or not isinstance(metadata.get("name"), str):
            raise self.members.unreadable(f"{member.name} is cut short, or contains no Kubernetes object")
        return item


def _is_gathered(place: Place) -> bool:
    return place.plural in _GATHERED_KINDS or bool(_GATHERED_GROUPS.fullmatch(place.group))


def _as_served(item: dict[str, Any], place: Place) -> Object:
    item["metadata"].pop("managedFields", None)
    if (place.group, place.plural) == ("", "secrets") and isinstance(item.get("data"), dict):
        item["data"] = _SecretData(item["data"], f"{place.namespace}/{dig(item, 'metadata', 'name')}")
    return item


class _SecretData(Dict[str, Any]):
    """A Secret's masked data. A must-gather has only each value's length, which no check may use as the value."""

    def __init__(self, data: dict[str, Any], secret: str) -> None:
        super().__init__(data)
        self._secret = secret

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        with contextlib.suppress(TypeError, ValueError):
            if _MASK.fullmatch(base64.b64decode(value)):
                raise self._masked()
        return value

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def values(self) -> Any:
        return [self[key] for key in self]

    def items(self) -> Any:
        return [(key, self[key]) for key in self]

    def _masked(self) -> Stop:
        return not_collected(f"What the secret {self._secret} holds", "a capture masks it.")
