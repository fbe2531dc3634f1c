"""Tell the new masters from the old ones, for a watch that names none or names a replaced one."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Sequence

from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node
from ..common.masters import Master
from .snapshot import Masters, Setting, Snapshot

# The masters that the installer made register within this time of each other.
_INSTALLATION = timedelta(minutes=30)


def _is_recent(node: Node, seen: Masters, setting: Setting) -> bool:
    first: datetime = min((one.node.created for one in seen.at_first.masters if one.node), default=node.created)
    return node.created > setting.since and node.created - first > _INSTALLATION


def old_master(seen: Masters, setting: Setting) -> Master | None:
    """Return the replaced master as the watch first saw it. It is None if it had gone already."""
    replaced = setting.change.replaced if setting.change else None
    found = seen.at_first.named(replaced) if replaced else None
    if not found or not found.node or found.is_deleting:
        return found
    if seen.at_first.is_reinstalled(found):
        # Only the member is old.
        return replace(found, node=None, machine=None)
    return None if _is_recent(found.node, seen, setting) and _may_be_successor(found, seen, replaced) else found


def _may_be_successor(master: Master, seen: Masters, replaced: str | None) -> bool:
    """Whether this master could be a new one that has been given the name of the replaced one."""
    machine, plane = master.machine, seen.at_first
    # A ControlPlaneMachineSet never uses a Machine's name again.
    if machine and machine.name == replaced and machine.is_of_control_plane_set:
        return False
    nodes = [one.node for one in plane.masters if one.node]
    return not plane.has_spare and master.node is max(nodes, key=lambda node: node.created)


def _has_another_member(before: Master, current: Master) -> bool:
    return not before.is_member or bool(before.member_id and before.member_id != current.member_id)


def new_machines_and_nodes(seen: Snapshot) -> tuple[Sequence[Machine], Sequence[Node]]:
    """Return the new control-plane Machines, and the new control-plane Nodes that have none."""
    masters, setting = seen.masters, seen.setting
    if not masters:
        return (), ()
    old = old_master(masters, setting)

    def is_new(node: Node) -> bool:
        before = masters.at_first.of_node(node.name)
        if not before or not before.node or before.node.created != node.created:
            return True
        # A host that is installed again may keep its Node, but not its member.
        current = masters.plane.of_node(node.name)
        if current and current.is_member and not masters.plane.doubt and _has_another_member(before, current):
            return True
        is_replaced = bool(old and old.node and old.node.name == node.name)
        return not is_replaced and (_is_recent(node, masters, setting) or (before.is_up and not before.votes))

    def is_awaited(machine: Machine) -> bool:
        if machine.node in seen.nodes:
            return is_new(seen.nodes[machine.node])
        return not machine.node and (machine.created > setting.since or machine.phase != "Failed")

    machines = [one for one in masters.plane.machines if not one.deleted and is_awaited(one)]
    hosts = [one for one in masters.plane.masters if not one.machine]
    return machines, [host.node for host in hosts if host.node and is_new(host.node)]
