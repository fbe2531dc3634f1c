"""Kubernetes objects, reduced to what the judges need."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Mapping

from ...core.clock import from_timestamp
from ...core.hostnames import as_address, same_host
from ...core.text import abridged
from ...core.versions import Version, parse_version

Object = Mapping[str, Any]

SYNC_ANNOTATION = "node.openshift.io/md5sum"
ROLE_PREFIX = "node-role.kubernetes.io/"
_CONFIG_PREFIX = "machineconfiguration.openshift.io/"
_LONG_AGO = from_timestamp("1970-01-01T00:00:00Z")
_CONFIG_KEYS = ("state", "reason", "currentConfig", "desiredConfig", "currentImage", "desiredImage")


def dig(value: Any, *path: str) -> Any:
    """Return a nested field, or None if any part of the path is missing."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def condition(item: Object, name: str) -> Object:
    listed = dig(item, "status", "conditions")
    found: Object = next((c for c in listed if dig(c, "type") == name), {}) if isinstance(listed, list) else {}
    return found


def holds(item: Object, name: str) -> bool:
    return condition(item, name).get("status") == "True"


def reason(item: Object, name: str) -> str:
    """Return a condition's own explanation of its status."""
    found = condition(item, name)
    return abridged(str(found.get("message") or found.get("reason") or "no reason given"))


def time_in(value: Any, *path: str) -> datetime | None:
    """Return the timestamp in a nested field, if there is one."""
    text = dig(value, *path)
    return from_timestamp(text) if text else None


def addresses_in(item: Object, only: str | None = None) -> tuple[str, ...]:
    """Return a Node's or a Machine's names and addresses, in lower case. `only` chooses one type."""
    entries = dig(item, "status", "addresses") or []
    return tuple(entry["address"].lower().rstrip(".") for entry in entries if only in (None, entry["type"]))


@dataclass(frozen=True)
class Node:
    name: str
    roles: frozenset[str] = frozenset()
    ready: bool = True
    addresses: tuple[str, ...] = ()
    """Its InternalIP addresses."""
    architecture: str = ""
    kubelet: Version | None = None
    synced: bool = True
    """Whether 3.x's sync pod has configured it."""
    ready_changed: datetime | None = None
    ready_message: str = ""
    created: datetime = _LONG_AGO
    all_addresses: tuple[str, ...] = ()
    """Its addresses of every type, and its DNS names."""
    provider_id: str = ""
    taints: frozenset[str] = frozenset()
    is_windows: bool = False
    is_cordoned: bool = False
    is_silent: bool = False
    """Whether the kubelet has stopped reporting."""
    config: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The machine config daemon's annotations, without their prefix."""

    @classmethod
    def of(cls, item: Object) -> Node:
        metadata, info = item["metadata"], dig(item, "status", "nodeInfo") or {}
        labels, annotations = metadata.get("labels") or {}, metadata.get("annotations") or {}
        return cls(
            name=metadata["name"],
            roles=frozenset(label[len(ROLE_PREFIX) :] for label in labels if label.startswith(ROLE_PREFIX)),
            ready=holds(item, "Ready"),
            addresses=addresses_in(item, "InternalIP"),
            architecture=info.get("architecture") or "",
            kubelet=parse_version(info.get("kubeletVersion")),
            synced=SYNC_ANNOTATION in annotations,
            ready_changed=time_in(condition(item, "Ready"), "lastTransitionTime"),
            ready_message=reason(item, "Ready").rstrip("."),
            created=time_in(metadata, "creationTimestamp") or _LONG_AGO,
            all_addresses=addresses_in(item),
            provider_id=dig(item, "spec", "providerID") or "",
            taints=frozenset(taint["key"] for taint in dig(item, "spec", "taints") or ()),
            is_windows=info.get("operatingSystem") == "windows",
            is_cordoned=bool(dig(item, "spec", "unschedulable")),
            is_silent=condition(item, "Ready").get("status") == "Unknown",
            # Only the first line is kept, because a reason may go on to quote the file that differs.
            config={
                key: (annotations.get(_CONFIG_PREFIX + key) or "").strip().partition("\n")[0][:200]
                for key in _CONFIG_KEYS
            },
        )

    @property
    def unready_since(self) -> datetime | None:
        return None if self.ready else self.ready_changed

    @property
    def is_uninitialized(self) -> bool:
        """Whether it still waits for the cloud controller."""
        return "node.cloudprovider.kubernetes.io/uninitialized" in self.taints

    @property
    def is_master(self) -> bool:
        return bool(self.roles & {"master", "control-plane"})

    @property
    def runs_etcd(self) -> bool:
        """Whether the node should have an etcd member on 4.x. An arbiter is not a master, but has one."""
        return self.is_master or "arbiter" in self.roles

    def goes_by(self, name: str) -> bool:
        address = as_address(name)
        # A loopback address in an inventory is the end of a tunnel, so it does not identify a machine.
        return same_host(self.name, name) or bool(address and not address.is_loopback and name in self.addresses)


@dataclass(frozen=True)
class Pod:
    name: str
    node: str
    ready: bool = True
    trouble: str = ""
    restarts: int = 0
    unready_containers: tuple[str, ...] = ()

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
            unready_containers=tuple(str(one.get("name")) for one in containers if not one.get("ready")),
        )


def _trouble(item: Object, containers: list[Object]) -> str:
    for container in containers:
        if container.get("ready"):
            continue
        state = dig(container, "state", "waiting") or dig(container, "state", "terminated") or {}
        words = f"container {container.get('name')} is {state.get('reason') or 'running but not ready'}"
        return f"{words} ({abridged(state['message'])})" if state.get("message") else words
    return f"it is {dig(item, 'status', 'phase') or 'Pending'} ({reason(item, 'Ready')})"
