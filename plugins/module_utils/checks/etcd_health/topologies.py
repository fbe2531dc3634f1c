"""What OpenShift supports for each topology of the control plane."""

from __future__ import annotations

from typing import Iterator

from ...core.findings import Finding, untestable
from ...core.versions import dotted
from ...playbooks.etcd_operator import FIRST_WITH_FIVE_MASTERS
from ...sources.kube.basics import HIGHLY_AVAILABLE, HOSTED, SINGLE_NODE, TWO_NODES, WITH_ARBITER
from ..common.masters import ControlPlane
from .codes4 import IMPOSSIBLE, UNSUPPORTED

_WORKERS = "To add a worker instead, set preflight_scaleup=machine."
_SUPPORTED = {
    HIGHLY_AVAILABLE: f"three, and from {dotted(FIRST_WITH_FIVE_MASTERS)} four or five on bare metal",
    WITH_ARBITER: "two masters and one arbiter on this cluster, and no change to three masters",
    SINGLE_NODE: "one on a single-node cluster, which can take only workers",
}


def hosted() -> Finding:
    why = "This is a hosted cluster. Its control plane runs as pods in the management cluster, so it takes no master."
    return IMPOSSIBLE.about(
        "cluster", why=why, fix=f"Repair its etcd in the management cluster. {_WORKERS}", topology=HOSTED
    )


def outside_the_rules(plane: ControlPlane, is_replacing: bool) -> list[Finding]:
    """Return the whole answer for a topology in which the etcd operator does not make this change."""

    def impossible(why: str, fix: str) -> list[Finding]:
        return [IMPOSSIBLE.about("cluster", why=why, fix=fix, topology=plane.topology)]

    if plane.topology == SINGLE_NODE and is_replacing:
        why = "This is a single-node cluster. Its only master cannot be replaced while the cluster runs."
        return impossible(why, "Restore the node from an etcd backup, or install the cluster again.")
    if plane.topology != TWO_NODES:
        return []
    if not is_replacing and sum(master.is_up for master in plane.masters) >= plane.desired_size:
        why = "This cluster has two nodes with fencing. Pacemaker runs its etcd, and ignores a third master."
        return impossible(why, "To replace one of the two, set preflight_replace to it.")
    why = "on two nodes with fencing, Pacemaker owns the etcd membership. Replacing one node is supported."
    how = "Follow OpenShift's procedure for two-node clusters, which also renews the node's fencing credentials."
    return [untestable("Whether etcd will take the new node", why, how)]


def judge_size(plane: ControlPlane, size: int, platform: str) -> Iterator[Finding]:
    is_supported = plane.topology == HIGHLY_AVAILABLE and plane.operator.supports_size(size, platform)
    # The size that the cluster was installed with needs no rule of ours.
    if not is_supported and size != plane.desired_size:
        supported = _SUPPORTED.get(plane.topology, str(plane.desired_size))
        yield UNSUPPORTED.about("cluster", size=size, supported=supported, topology=plane.topology)
    if plane.topology == WITH_ARBITER:
        why = "the gate counts the arbiter as a member, and applies the rules for three masters."
        how = "Replace a node with one of its own kind. For the arbiter, also set preflight_machine_pool=arbiter."
        yield untestable("What is particular to an arbiter cluster", why, how)
