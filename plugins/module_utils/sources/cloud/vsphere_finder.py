"""Find objects in vCenter's inventory by name or by path, as govmomi's finder does for the provider."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Collection, Iterable, Sequence

FOLDERS = ("Folder", "StoragePod")
COMPUTE = ("ComputeResource", "ClusterComputeResource")


@dataclass(frozen=True)
class Entity:
    kind: str
    id: str
    path: tuple[str, ...]
    """The names on the object's inventory path, without the root folder."""
    reference: Any = field(default=None, compare=False)

    def __str__(self) -> str:
        return "/" + "/".join(self.path)


class Finder:
    def __init__(self, entities: Iterable[Entity]) -> None:
        self.entities = list(entities)

    def find(self, wanted: str, kinds: Collection[str], base: Sequence[str]) -> list[Entity]:
        """Return the matching objects.

        A plain name matches at any depth below `base`. A relative path starts at `base`.
        """
        candidates = [entity for entity in self.entities if entity.kind in kinds]
        if "/" not in wanted:
            below = [one for one in candidates if one.path[: len(base)] == tuple(base)]
            by_id = [one for one in candidates if wanted in (one.id, f"{one.kind}:{one.id}")]
            return [one for one in below if fnmatchcase(one.path[-1], wanted)] or by_id
        parts = [part for part in posixpath.normpath(wanted).split("/") if part not in ("", ".")]
        start = () if wanted.startswith("/") else base
        return [one for one in candidates if _is_at(one.path, [*start, *parts], len(start))]

    def datacenters(self, wanted: str) -> list[Entity]:
        return self.find(wanted or "*", ["Datacenter"], ())

    def templates(self, wanted: str, datacenter: Entity) -> list[Entity]:
        return self.find(wanted, ["VirtualMachine"], [*datacenter.path, "vm"])

    def folders(self, wanted: str, datacenter: Entity) -> list[Entity]:
        return self.find(wanted or "./vm", FOLDERS, datacenter.path)

    def datastores(self, wanted: str, datacenter: Entity) -> list[Entity]:
        return self.find(wanted or "*", ["Datastore"], [*datacenter.path, "datastore"])

    def pools(self, wanted: str, datacenter: Entity) -> list[Entity]:
        base, wanted = [*datacenter.path, "host"], wanted or "*/Resources"
        # The path of a compute cluster stands for its root pool.
        owners = [owner.path for owner in self.find(wanted, COMPUTE, base)] if "/" in wanted else []
        roots = [one for one in self.entities if one.kind == "ResourcePool" and one.path[:-1] in owners]
        return self.find(wanted, ["ResourcePool"], base) + roots

    def owner_of(self, pool: Entity) -> Entity | None:
        return next(
            (one for one in self.entities if one.kind in COMPUTE and pool.path[: len(one.path)] == one.path), None
        )


def _is_at(path: tuple[str, ...], patterns: Sequence[str], start: int) -> bool:
    """Return whether the path matches.

    Like govmomi, also accept a child whose path ends with all the remaining parts.
    """
    depth = len(path) - 1
    if not start <= depth < len(patterns) or not all(map(_matches, path[:depth], patterns)):
        return False
    rest = tuple(patterns[depth:])
    return _matches(path[-1], rest[0]) if len(rest) == 1 else path[-len(rest) :] == rest


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
