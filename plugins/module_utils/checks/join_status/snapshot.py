"""One look at the cluster: a list each of its nodes, machines and requests, however many nodes are joining."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Mapping, Sequence

from ...core.findings import Finding, Stop, bad_input
from ...core.text import suggestion
from ...playbooks.releases import Playbook
from ...sources.kube import basics
from ...sources.kube.cluster import Cluster, Listing
from ...sources.kube.csrs import NODE_PREFIX, Csr, fold_csrs
from ...sources.kube.errors import NotCollected
from ...sources.kube.machines import Machine, all_machines, all_sets
from ...sources.kube.objects import Node, Object
from ...sources.kube.transport import Forbidden
from ..common.backlog import Backlog


@dataclass
class Requests:
    backlog: Backlog = field(default_factory=Backlog)
    by_node: dict[str, list[Csr]] = field(default_factory=dict)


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
        csr = Csr.of(item, in_full=True)
        requests.backlog.add(csr, cluster.transport.now)
        if csr.is_of_kubelet and csr.subject.common_name.startswith(NODE_PREFIX):
            requests.by_node.setdefault(csr.node, []).append(csr)

    replicas = _replicas(cluster, machine_set) if machine_set else 0
    machines: Listing[list[Machine]] | None = None
    # Named nodes can be followed without their Machines.
    with contextlib.suppress(*(() if machine_set else (Forbidden, NotCollected))):
        machines = all_machines(cluster)
    # Read before the requests, so that a node's own requests are no older news than the node.
    nodes = basics.nodes(cluster)
    requests = fold_csrs(cluster, Requests, add)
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
    listing = all_sets(cluster)
    sets = {one.name: one.replicas for one in listing.value}
    if name in listing.malformed:
        raise Stop(listing.complaints()[0])
    if name not in sets:
        fix = suggestion(name, sets) if sets else "This cluster has none: name the nodes instead."
        raise bad_input(f"There is no MachineSet {name}.", fix)
    return sets[name]
