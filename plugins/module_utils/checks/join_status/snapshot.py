"""The cluster's state as one poll read it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Collection, Mapping, Sequence

from ...core.findings import Finding
from ...playbooks.releases import Playbook
from ...runner.request import MasterChange
from ...sources.kube.csrs import Csr
from ...sources.kube.machines import Machine, MachineSet
from ...sources.kube.objects import Node, Pod
from ..common.masters import ControlPlane


@dataclass(frozen=True)
class Setting:
    """The facts that do not change during a watch."""

    playbook: Playbook | None
    """None on a cluster that is not OpenShift."""
    is_hosted: bool
    is_bare_metal: bool
    is_must_gather: bool
    began: datetime
    since: datetime
    """A Machine that was created after this is new."""
    is_since_given: bool
    waits: bool
    """False if the cluster is polled only once."""
    change: MasterChange | None = None
    """Set if the watch was asked about a control-plane node."""

    @property
    def is_3x(self) -> bool:
        return bool(self.playbook and self.playbook.is_3x)

    @property
    def has_etcd_members(self) -> bool:
        """Whether a master has to join etcd before it counts as joined."""
        return bool(self.playbook and not self.is_3x and not self.is_hosted)


@dataclass(frozen=True)
class Masters:
    """The additional state that is read while the watch follows a 4.x master."""

    plane: ControlPlane
    at_first: ControlPlane
    """The control plane when the watch first read its members."""
    has_certificates: Mapping[str, bool]
    """Whether each Node without an etcd pod has its certificates. A Node is missing if its secrets cannot be read."""
    static_pods: Mapping[str, Sequence[Pod]]
    """The pods of the other control-plane components, by namespace."""


@dataclass(frozen=True)
class Snapshot:
    setting: Setting
    now: datetime
    nodes: Mapping[str, Node]
    machines: Sequence[Machine] | None
    """None if they could not be read."""
    machine_set: MachineSet | None
    csrs: Sequence[Csr]
    had_node_at_first: Collection[str] = ()
    """The Machines that had a Node when the watch began."""
    deleted_nodes: Collection[str] = ()
    """The Nodes that an earlier poll saw, and that are gone."""
    complaints: Sequence[Finding] = field(default_factory=list)
    masters: Masters | None = None
