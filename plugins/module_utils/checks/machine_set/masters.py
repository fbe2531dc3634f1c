"""Will this cluster's way of making a master's Machine work?"""

from __future__ import annotations

from dataclasses import replace
from typing import Collection, Iterator

from ...core.findings import FAIL, WARN, Codes, Finding
from ..common.master_templates import CONTROL_PLANE_SET, Provisioning, for_template
from .bare_metal import TOO_FEW_HOSTS

_SUBJECT = "controlplanemachineset/cluster"
_DESCRIBE = f"Run: oc describe {CONTROL_PLANE_SET}"
_COPY = "with a new name, and without its status and its providerID"
_FIXES = {
    "UnmanagedNodes": "Each control-plane Node needs a Machine. Give it one, or replace that Node first.",
    "ExcessIndexes": "There are more control-plane Machines than replicas. Replace none until the spare one is gone.",
    "FailedReplacement": "An earlier replacement has failed. Correct its cause, and have that Machine replaced.",
}

CODES = Codes()
DEGRADED = CODES.add(
    "control_plane_set_degraded",
    FAIL,
    "The ControlPlaneMachineSet has stopped, and creates no Machine ({reason}): {message}.",
    f"{{fix}} {_DESCRIBE}",
    "Warns if only the replaced master's Node lacks a Machine, and if one more Machine would stop it.",
)
WOULD_DEGRADE = DEGRADED.reworded(
    "The ControlPlaneMachineSet is active and has its {replicas} Machines. It adds none, and one that you add would "
    "stop it.",
    f"To replace a master, set preflight_replace. Its replicas cannot be changed. {_DESCRIBE}",
    WARN,
)
INACTIVE = CODES.add(
    "control_plane_set_inactive",
    WARN,
    "The ControlPlaneMachineSet is inactive, so it will not replace a deleted Machine. The gate judged a copy of the "
    "Machine {machine} instead.",
    f"Create that copy yourself, {_COPY}. Or check the template, and set spec.state to Active. That also replaces each "
    f"Machine that differs from the template. Run: oc edit {CONTROL_PLANE_SET}",
)


def judge_provisioning(seen: Provisioning, unmanaged: Collection[str], replaced: str | None) -> Iterator[Finding]:
    """`unmanaged` are the control-plane Nodes that have no Machine."""
    found = seen.control_plane_set
    if not found:
        return
    if seen.copied:
        yield INACTIVE.about(_SUBJECT, machine=seen.copied.name)
    elif found.trouble_reason:
        fix = _FIXES.get(found.trouble_reason, "Correct that cause.")
        is_explained = found.trouble_reason == "UnmanagedNodes" and list(unmanaged) == [replaced]
        fix = f"It goes on once the replaced master's Node, {replaced}, is gone." if is_explained else fix
        about = DEGRADED.about(_SUBJECT, reason=found.trouble_reason, message=found.trouble, fix=fix)
        yield about.only_warning(is_explained)
    elif not replaced and not found.is_updating and sum(not one.deleted for one in seen.machines) >= found.replicas:
        yield WOULD_DEGRADE.about(_SUBJECT, replicas=found.replicas)


def adapted(found: Finding, seen: Provisioning) -> Finding:
    """Fit a finding that was written for a MachineSet."""
    for template in seen.templates:
        found = for_template(found, template.name)
    if found.name == TOO_FEW_HOSTS.name and seen.replaced and seen.replaced.has_host:
        reuse = f" The host of {seen.replaced.name} can be used again once that Machine is gone."
        return replace(found, summary=found.summary + reuse).only_warning()
    return found


def way(seen: Provisioning) -> str:
    """Return the sentence that says who creates the new Machine."""
    if not seen.copied:
        return "The ControlPlaneMachineSet is active, and replaces a Machine that is deleted."
    if not seen.copied.node:
        return f"The new Machine, {seen.copied.name}, exists already."
    return f"Create the new Machine as a copy of {seen.copied.name}, {_COPY}."
