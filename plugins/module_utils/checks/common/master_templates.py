"""What a new master's Machine is made from: the ControlPlaneMachineSet's template, or a copy of a Machine.

Either is given the form of a MachineSet, so that the same rules judge it. Its name has a slash, which no real one has.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from typing import Sequence

from ...core.findings import Finding, Stop
from ...core.hostnames import same_host
from ...runner.request import MasterChange
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster, shared
from ...sources.kube.control_plane_sets import ControlPlaneSet, zone_of
from ...sources.kube.errors import NotCollected, malformed
from ...sources.kube.kinds import CONTROL_PLANE_MACHINE_SETS
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet
from ...sources.kube.objects import Object
from ...sources.kube.shapes import WrongField
from .master_removal import MACHINES
from .membership import read_master_machines

READS = [
    CONTROL_PLANE_MACHINE_SETS.to_get("cluster"),
    kinds.MACHINES.to_list(),
    kinds.INFRASTRUCTURES.to_get("cluster"),
]
CONTROL_PLANE_SET = f"controlplanemachinesets.machine.openshift.io -n {NAMESPACE} cluster"

_OF_SET, _OF_MACHINE = "controlplanemachineset/cluster", "machine/"


@dataclass(frozen=True)
class Provisioning:
    """How the new master gets its Machine. Without `templates` it gets none, and a person boots it."""

    templates: Sequence[MachineSet] = ()
    control_plane_set: ControlPlaneSet | None = None
    machines: Sequence[Machine] = ()
    replaced: Machine | None = None
    copied: Machine | None = None
    """The Machine to copy, or the copy if that has been created already."""


def read_provisioning(cluster: Cluster, change: MasterChange) -> Provisioning:
    machines, _ = read_master_machines(cluster)
    if change.is_by_hand or not any(machine.node for machine in machines):
        return Provisioning()
    found, replaced = _control_plane_set(cluster), _machine_called(change.replaced, machines)
    if found and found.is_active:
        return Provisioning(_for_its_domain(_of_set(found), replaced), found, machines, replaced)
    usable = [one for one in machines if one.is_master and not one.deleted and one.phase != "Failed"]
    newest = max(usable or machines, key=lambda machine: (not machine.node, machine.created))
    copied = replaced if replaced and newest.node else newest
    return Provisioning([_of_machine(copied)], found, machines, replaced, copied)


def is_template(name: str) -> bool:
    return name.startswith((_OF_SET, _OF_MACHINE))


def template_named(cluster: Cluster, name: str) -> MachineSet | None:
    if name.startswith(_OF_MACHINE):
        machines, _ = read_master_machines(cluster)
        return next((_of_machine(one) for one in machines if name == _OF_MACHINE + one.name), None)
    found = _control_plane_set(cluster)
    return next((one for one in _of_set(found) if one.name == name), None) if found else None


def for_template(found: Finding, name: str) -> Finding:
    """Make a remedy that was written for a MachineSet fit the template with this name."""
    as_set = f"machinesets.machine.openshift.io -n {NAMESPACE} {shlex.quote(name)}"
    if name.startswith(_OF_SET):
        remedy = found.remedy.replace(as_set, CONTROL_PLANE_SET)
        caution = "With the strategy RollingUpdate, a change to the template replaces every master. "
    else:
        machine = f"{MACHINES} {shlex.quote(name[len(_OF_MACHINE) :])}"
        remedy = found.remedy.replace(f"oc edit {as_set}", f"oc get {machine} -o yaml").replace(as_set, machine)
        caution = "Make the change in the new Machine, and leave the running masters' Machines alone. "
    return (
        replace(found, remedy=caution + remedy)
        if f"oc edit {as_set}" in found.remedy
        else replace(found, remedy=remedy)
    )


@shared
def _control_plane_set(cluster: Cluster) -> ControlPlaneSet | None:
    try:
        item = cluster.get(CONTROL_PLANE_MACHINE_SETS, "cluster", NAMESPACE)
    except NotCollected:
        # A must-gather has no file if there is none. An active one would own the Machines.
        if any(machine.is_of_control_plane_set for machine in read_master_machines(cluster)[0]):
            raise
        return None
    return ControlPlaneSet.of(item, cluster.get(kinds.INFRASTRUCTURES, "cluster") or {}) if item else None


def _machine_called(name: str | None, machines: Sequence[Machine]) -> Machine | None:
    fitting = (
        one for one in machines if name and any(same_host(name, own) for own in (one.name, one.node, *one.addresses))
    )
    return min(fitting, key=lambda machine: machine.created, default=None)


def _for_its_domain(templates: Sequence[MachineSet], replaced: Machine | None) -> Sequence[MachineSet]:
    """A Machine's successor goes into the same failure domain. If that is not known, each is judged."""
    if not replaced:
        return templates
    zone = zone_of(replaced.spec or {})
    alike = [one for one in templates if one.would_make(replaced)]
    return alike or [one for one in templates if zone and zone_of(one.provider) == zone] or templates


def _of_set(found: ControlPlaneSet) -> list[MachineSet]:
    return [
        _as_machine_set(
            f"{_OF_SET} ({domain})" if domain else _OF_SET,
            {"metadata": {"labels": found.labels}, "spec": {"providerSpec": {"value": provider}}},
        )
        for domain, provider in found.providers.items()
    ]


def _of_machine(machine: Machine) -> MachineSet:
    return _as_machine_set(_OF_MACHINE + machine.name, machine.template)


def _as_machine_set(name: str, template: Object) -> MachineSet:
    spec = {"template": template, "selector": {"matchLabels": template["metadata"]["labels"]}}
    try:
        # Boot image management leaves a MachineSet that has an owner alone, and it does not cover masters either.
        return replace(MachineSet.of({"metadata": {"name": name}, "spec": spec}), has_owner=True)
    except WrongField as error:
        problem = str(error).replace("spec.template.spec.", "")
        raise Stop(malformed(name, "control-plane Machine templates", [name], problem)) from None
