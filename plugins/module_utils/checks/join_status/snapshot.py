"""One look at the cluster: a list each of its nodes, machines and requests, however many nodes are joining."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Mapping, Sequence

from ...core.clock import from_timestamp
from ...core.findings import Finding, bad_input
from ...core.text import suggestion
from ...playbooks.releases import Playbook
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster, Listing
from ...sources.kube.errors import NotCollected
from ...sources.kube.kinds import Kind
from ...sources.kube.objects import SYNC_ANNOTATION, Object, condition, dig, holds, reason
from ...sources.kube.transport import Forbidden
from ..csr_backlog.backlog import Backlog, parse_csr
from ..csr_backlog.check import MACHINE_API, MACHINES, fold_requests
from .signing_requests import SigningRequest

MACHINE_SETS = Kind(MACHINES.api, "machinesets")

_CONFIG = "machineconfiguration.openshift.io/"
_UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"


@dataclass(frozen=True)
class Node:
    name: str
    created: datetime
    addresses: tuple[str, ...]
    provider_id: str
    unready: str | None
    ready_changed: datetime
    awaits_cloud: bool
    is_windows: bool
    is_synced: bool
    config: Mapping[str, str]
    """The machine config daemon's annotations, without their prefix."""

    @classmethod
    def of(cls, item: Object) -> Node:
        metadata = item["metadata"]
        notes, created = metadata.get("annotations") or {}, metadata["creationTimestamp"]
        return cls(
            name=metadata["name"],
            created=from_timestamp(created),
            addresses=_addresses(item),
            provider_id=dig(item, "spec", "providerID") or "",
            unready=None if holds(item, "Ready") else reason(item, "Ready").rstrip("."),
            ready_changed=from_timestamp(max(condition(item, "Ready").get("lastTransitionTime") or "", created)),
            awaits_cloud=any(taint["key"] == _UNINITIALIZED for taint in dig(item, "spec", "taints") or []),
            is_windows=dig(item, "status", "nodeInfo", "operatingSystem") == "windows",
            is_synced=SYNC_ANNOTATION in notes,
            # A reason may go on to quote the file that differs.
            config={
                key: str(notes.get(_CONFIG + key) or "").strip().partition("\n")[0][:200]
                for key in ("state", "reason", "currentConfig", "desiredConfig")
            },
        )


@dataclass(frozen=True)
class Machine:
    name: str
    created: datetime
    owners: tuple[str, ...]
    phase: str
    trouble: str
    has_error: bool
    node: str
    provider_id: str
    addresses: tuple[str, ...]
    internal_names: tuple[str, ...]

    @classmethod
    def of(cls, item: Object) -> Machine:
        metadata, status = item["metadata"], item.get("status") or {}
        owners = [owner["name"] for owner in metadata.get("ownerReferences") or [] if owner["kind"] == "MachineSet"]
        conditions = [*(dig(status, "providerStatus", "conditions") or []), *(status.get("conditions") or [])]
        said = [status.get("errorMessage"), *(c.get("message") for c in conditions if c.get("status") != "True")]
        return cls(
            name=metadata["name"],
            created=from_timestamp(metadata["creationTimestamp"]),
            owners=tuple(owners or [dig(metadata, "labels", "machine.openshift.io/cluster-api-machineset") or ""]),
            phase="Deleting" if metadata.get("deletionTimestamp") else status.get("phase") or "",
            trouble=str(next(filter(None, said), "no reason given")).strip().partition("\n")[0][:300].rstrip("."),
            has_error=bool(status.get("errorMessage")),
            node=dig(status, "nodeRef", "name") or "",
            provider_id=dig(item, "spec", "providerID") or "",
            addresses=_addresses(item),
            internal_names=_addresses(item, "InternalDNS"),
        )


@dataclass
class Requests:
    backlog: Backlog = field(default_factory=Backlog)
    by_node: dict[str, list[SigningRequest]] = field(default_factory=dict)


@dataclass(frozen=True)
class Snapshot:
    """`playbook` is None on a cluster that is not OpenShift, and `machines` where they could not be read."""

    now: datetime
    playbook: Playbook | None
    is_hosted: bool
    nodes: Mapping[str, Node]
    machines: Sequence[Machine] | None
    requests: Requests
    replicas: int
    complaints: Sequence[Finding]

    @property
    def is_3x(self) -> bool:
        return bool(self.playbook and self.playbook.is_3x)


def look(cluster: Cluster, playbook: Playbook | None, is_hosted: bool, machine_set: str | None) -> Snapshot:
    def add(requests: Requests, item: Object) -> None:
        csr = parse_csr(item)
        requests.backlog.add(csr, cluster.transport.now)
        if csr.kind in ("client", "serving"):
            request = SigningRequest.of(csr, item)
            requests.by_node.setdefault(request.node, []).append(request)

    replicas = _replicas(cluster, machine_set) if machine_set else 0
    machines: Listing[list[Machine]] | None = None
    # Named nodes can be followed without their Machines.
    with contextlib.suppress(*(() if machine_set else (Forbidden, NotCollected))):
        machines = cluster.list(MACHINES, Machine.of, MACHINE_API)
    # Read before the requests, so that a node's own requests are no older news than the node.
    nodes = cluster.list(kinds.NODES, Node.of)
    requests = fold_requests(cluster, Requests, add)
    return Snapshot(
        cluster.transport.now,
        playbook,
        is_hosted,
        nodes={node.name: node for node in nodes.value},
        machines=machines.value if machines else None,
        requests=requests.value,
        replicas=replicas,
        complaints=[*nodes.complaints(), *requests.complaints(), *(machines.complaints() if machines else ())],
    )


def _replicas(cluster: Cluster, name: str) -> int:
    listing = cluster.list(
        MACHINE_SETS, lambda one: (one["metadata"]["name"], dig(one, "spec", "replicas")), MACHINE_API
    )
    sets = dict(listing.value)
    if name not in sets:
        fix = suggestion(name, sets) if sets else "This cluster has none: name the nodes instead."
        raise bad_input(f"There is no MachineSet {name}.", fix)
    return 1 if sets[name] is None else int(sets[name])


def _addresses(item: Object, only: str | None = None) -> tuple[str, ...]:
    entries = dig(item, "status", "addresses") or []
    return tuple(entry["address"].lower().rstrip(".") for entry in entries if only in (None, entry["type"]))
