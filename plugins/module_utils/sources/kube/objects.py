"""Kubernetes objects, reduced to what the judges need."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Mapping

from ...core.clock import from_timestamp
from ...core.hostnames import as_address, same_host
from ...core.text import abridged
from ...core.versions import Version, parse_version

Object = Mapping[str, Any]

SYNC_ANNOTATION = "node.openshift.io/md5sum"
_ROLE = "node-role.kubernetes.io/"


def dig(value: Any, *path: str) -> Any:
    """A nested field, or None where the path ends early."""
    for key in path:
        value = value.get(key) if value else None
    return value


def condition(item: Object, name: str) -> Object:
    found: Object = next((c for c in dig(item, "status", "conditions") or [] if c.get("type") == name), {})
    return found


def holds(item: Object, name: str) -> bool:
    return condition(item, name).get("status") == "True"


def reason(item: Object, name: str) -> str:
    """What a condition says about itself."""
    found = condition(item, name)
    return abridged(str(found.get("message") or found.get("reason") or "no reason given"))


@dataclass(frozen=True)
class Node:
    name: str
    roles: frozenset[str] = frozenset()
    ready: bool = True
    addresses: tuple[str, ...] = ()
    architecture: str = ""
    kubelet: Version | None = None
    synced: bool = True
    unready_since: datetime | None = None

    @classmethod
    def of(cls, item: Object) -> Node:
        labels = dig(item, "metadata", "labels") or {}
        addresses = dig(item, "status", "addresses") or []
        changed = None if holds(item, "Ready") else condition(item, "Ready").get("lastTransitionTime")
        return cls(
            name=item["metadata"]["name"],
            roles=frozenset(label[len(_ROLE) :] for label in labels if label.startswith(_ROLE)),
            ready=holds(item, "Ready"),
            addresses=tuple(entry["address"] for entry in addresses if entry["type"] == "InternalIP"),
            architecture=dig(item, "status", "nodeInfo", "architecture") or "",
            kubelet=parse_version(dig(item, "status", "nodeInfo", "kubeletVersion")),
            synced=SYNC_ANNOTATION in (dig(item, "metadata", "annotations") or {}),
            unready_since=from_timestamp(changed) if changed else None,
        )

    @property
    def is_master(self) -> bool:
        return bool(self.roles & {"master", "control-plane"})

    def goes_by(self, name: str) -> bool:
        address = as_address(name)
        # An inventory's loopback address is a tunnel's end, and names no machine.
        return same_host(self.name, name) or bool(address and not address.is_loopback and name in self.addresses)


@dataclass(frozen=True)
class Pod:
    name: str
    node: str
    ready: bool = True
    trouble: str = ""
    restarts: int = 0

    @classmethod
    def of(cls, item: Object) -> Pod:
        status = item.get("status") or {}
        containers = (status.get("initContainerStatuses") or []) + (status.get("containerStatuses") or [])
        leaving = bool(item["metadata"].get("deletionTimestamp"))
        # When a node is lost only the Ready condition changes: the phase and the containers keep their last state.
        ready = holds(item, "Ready") and not leaving
        return cls(
            name=item["metadata"]["name"],
            node=item["spec"].get("nodeName") or "",
            ready=ready,
            trouble="" if ready else "it is being deleted" if leaving else _trouble(item, containers),
            restarts=sum(int(container.get("restartCount") or 0) for container in containers),
        )


def _trouble(item: Object, containers: list[Object]) -> str:
    for container in containers:
        if container.get("ready"):
            continue
        state = dig(container, "state", "waiting") or dig(container, "state", "terminated") or {}
        words = f"container {container.get('name')} is {state.get('reason') or 'running but not ready'}"
        return f"{words} ({abridged(state['message'])})" if state.get("message") else words
    return f"it is {dig(item, 'status', 'phase') or 'Pending'} ({reason(item, 'Ready')})"
