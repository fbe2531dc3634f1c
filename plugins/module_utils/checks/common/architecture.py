"""Judge whether the cluster's release has images for a new node's CPU architecture."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Iterator

from ...core.findings import FAIL, Codes, Finding
from ...sources.kube import basics
from ...sources.kube.cluster import Cluster
from ...sources.kube.machines import MachineSet
from ...sources.kube.objects import Object, condition, dig

_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
# The field with the instance type, and the types that have Arm CPUs.
_ARM_TYPES = {
    "AWS": ("instanceType", r"a1\.|\w+-gb\d+\.|[a-z]+\d+g[a-z]*(-\w+)?\."),
    "Azure": ("vmSize", r"(?i)Standard_[A-Z]+\d+(-\d+)?([a-z]*p[a-z]*_|\w*_GB\d+_)"),
    "GCP": ("machineType", r"(t2a|c4a|n4a|a4x)-"),
}
_CAPACITY_LABELS = "capacity.cluster-autoscaler.kubernetes.io/labels"

CODES = Codes()
OTHER = CODES.add(
    "other_architecture",
    FAIL,
    "{what} asks for {architecture} nodes, but {basis}. The new nodes could not run the release's images.",
    "Add {own} nodes instead. Or first move the cluster to the multi-architecture release, which cannot be undone: "
    "see oc adm upgrade --to-multi-arch.",
    note="Warns if the ClusterVersion does not show the release's architecture.",
)


@dataclass(frozen=True)
class Architectures:
    of_release: str
    """Such as amd64 or multi. It is empty if the ClusterVersion does not show it."""
    of_nodes: frozenset[str]


def read_architectures(cluster: Cluster) -> Architectures:
    version = basics.cluster_version(cluster) or {}
    loaded = re.search(r'architecture="(\w+)"', condition(version, "ReleaseAccepted").get("message") or "")
    shown = dig(version, "status", "desired", "architecture") or (loaded[1] if loaded else "")
    return Architectures(
        shown.lower(), frozenset(filter(None, (n.architecture for n in basics.nodes_if_readable(cluster))))
    )


def by_instance_type(platform: str, spec: Object) -> str:
    field, arm_types = _ARM_TYPES.get(platform, ("", ""))
    instance_type = spec.get(field)
    return "" if not instance_type else "arm64" if re.match(arm_types, str(instance_type)) else "amd64"


def architecture_of(machine_set: MachineSet) -> str:
    """Return the architecture of a MachineSet's machines, or an empty string if nothing shows it."""
    if architecture := by_instance_type(machine_set.platform, machine_set.provider):
        return architecture
    noted = re.search(r"kubernetes\.io/arch=(\w+)", machine_set.annotations.get(_CAPACITY_LABELS, ""))
    return noted[1] if noted else ""


def judge_architecture(what: str, named: str, cluster: Architectures) -> Iterator[Finding]:
    architecture, release = _GO_NAMES.get(named, named), cluster.of_release
    if not architecture or release in ("multi", architecture) or architecture in cluster.of_nodes:
        return
    if release or len(cluster.of_nodes) == 1:
        own = release or min(cluster.of_nodes)
        basis = (
            f"the cluster's release is only for {own}"
            if release
            else f"every node is {own}, and the release may have images only for that"
        )
        yield OTHER.about(what, what=what, architecture=architecture, basis=basis, own=own).only_warning(not release)
