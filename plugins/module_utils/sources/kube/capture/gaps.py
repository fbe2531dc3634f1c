"""Detect objects that are missing from a must-gather, using the other objects that refer to them.

A must-gather has one file for each Node, Machine and pool. If it was interrupted or trimmed, the rest looks complete.
"""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from typing import Callable, Iterable, Iterator, Sequence

from ....core.findings import Finding, Stop
from ....core.text import few
from .. import kinds
from ..errors import not_collected
from ..kinds import Kind
from ..machines import NAMESPACE
from ..objects import ROLE_PREFIX, Object, dig, holds
from .contents import Contents
from .layout import Place

_CONTROL_PLANE_PODS = (("openshift-etcd", "k8s-app", "etcd"), ("openshift-kube-apiserver", "apiserver", "true"))


@dataclass(frozen=True)
class Gap:
    """The objects of one kind that have no file. `count` may be more than the names that are known."""

    names: Sequence[str] = ()
    count: int = 0
    has_masters: bool = False

    def finding(self, kind: Kind, how: str) -> Finding:
        count, named = max(self.count, len(self.names)), f": {few(self.names)}" if self.names else ""
        why = f"the must-gather's other objects show that it is missing the files of {count} of them{named}."
        found = not_collected(f"Some of the {kind.describe()}", why, how).finding
        return found.noting(resource=kind.describe(), missing=list(self.names), has_masters=self.has_masters)


class Gaps:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._known: dict[Place, Gap | None] = {}

    def of(self, place: Place) -> Gap | None:
        """Return what is missing of a kind, or None if nothing shows that anything is."""
        finders: dict[Place, Callable[[set[str]], Gap]] = {
            _place(kinds.NODES): self._nodes,
            _place(kinds.POOLS): self._pools,
            _place(kinds.MACHINE_CONFIGS): self._rendered_configs,
            _place(kinds.MACHINES, NAMESPACE): self._machines,
            _place(kinds.MACHINE_SETS, NAMESPACE): self._machine_sets,
        }
        files = self._contents.layout.places.get(place)
        if place in finders and files and not files.whole and place not in self._known:
            gap = finders[place](set(files.by_name))
            self._known[place] = gap if gap.names or gap.count > 0 else None
        return self._known.get(place)

    def _nodes(self, present: set[str]) -> Gap:
        masters = [
            dig(pod, "spec", "nodeName")
            for namespace, label, value in _CONTROL_PLANE_PODS
            for pod in self._every(kinds.PODS, namespace, [label])
            if dig(pod, "metadata", "labels", label) == value
        ]
        machines = self._every(kinds.MACHINES, NAMESPACE)
        running = [dig(m, "status", "nodeRef", "name") for m in machines if dig(m, "status", "phase") == "Running"]
        counts = {pool["metadata"]["name"]: _number(pool, "machineCount") for pool in self._every(kinds.POOLS)}
        lacks_masters = bool(_absent(masters, present))
        if not lacks_masters and sum(counts.values()) > len(present):
            roles = (dig(node, "metadata", "labels", f"{ROLE_PREFIX}master") for node in self._every(kinds.NODES))
            lacks_masters = counts.get("master", 0) > sum(role is not None for role in roles)
        lacking = sum(counts.values()) - len(present)
        # A Machine keeps its nodeRef when its Node is deleted. So use it only if the pools show a missing Node.
        return Gap(_absent(masters + (running if lacking > 0 else []), present), lacking, lacks_masters)

    def _pools(self, present: set[str]) -> Gap:
        """Find missing pools from their rendered configs, which would have been deleted with the pool."""
        files = self._contents.layout.places.get(_place(kinds.MACHINE_CONFIGS))
        rendered = (re.fullmatch(r"rendered-(.+)-[0-9a-f]+", name) for name in (files.by_name if files else ()))
        return Gap(_absent((found[1] for found in rendered if found), present))

    def _rendered_configs(self, present: set[str]) -> Gap:
        """Find missing rendered configs. If one had really been deleted, its pool would be Degraded."""
        pools = [pool for pool in self._every(kinds.POOLS) if not holds(pool, "Degraded")]
        named = (dig(pool, part, "configuration", "name") for pool in pools for part in ("spec", "status"))
        return Gap(_absent(named, present))

    def _machines(self, present: set[str]) -> Gap:
        replicas = sum(_number(one, "replicas") for one in self._every(kinds.MACHINE_SETS, NAMESPACE))
        return Gap(count=replicas - sum(1 for _ in self._owners_of_machines()))

    def _machine_sets(self, present: set[str]) -> Gap:
        return Gap(_absent(self._owners_of_machines(), present))

    def _owners_of_machines(self) -> Iterator[object]:
        for machine in self._every(kinds.MACHINES, NAMESPACE):
            owners = dig(machine, "metadata", "ownerReferences")
            listed = owners if isinstance(owners, list) else []
            yield from (dig(owner, "name") for owner in listed if dig(owner, "kind") == "MachineSet")

    def _every(self, kind: Kind, namespace: str | None = None, words: Sequence[str] = ()) -> list[Object]:
        """Return the objects of a kind, or an empty list if their files are absent or damaged."""
        with contextlib.suppress(LookupError, Stop):
            return self._contents.every(_place(kind, namespace), words)
        return []


def _place(kind: Kind, namespace: str | None = None) -> Place:
    return Place(kind.group, kind.plural, namespace)


def _absent(names: Iterable[object], present: set[str]) -> list[str]:
    return sorted({name for name in names if name and isinstance(name, str)} - present)


def _number(item: Object, field: str) -> int:
    value = dig(item, "status", field)
    return value if isinstance(value, int) else 0
