"""Why OpenShift 4's etcd operator passes over a master's Node. It only logs these reasons."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from .master_removal import MACHINES
from .masters import ControlPlane, Master


class Obstacle(NamedTuple):
    why: str
    fix: str


def why_not_added(plane: ControlPlane, master: Master) -> Obstacle | None:
    """Return what is wrong with this Node or its Machine. A sick member stops every addition, and is not looked at."""
    node = master.node
    if not node:
        return None
    name = shlex.quote(node.name)
    if node.is_master and "master" not in node.roles:
        label = "node-role.kubernetes.io/master"
        return Obstacle(f"it lacks the label {label}", f"Run: oc label node {name} {label}=")
    if not node.addresses:
        fix = f"The kubelet or the cloud controller sets it. Run: oc describe node {name}"
        return Obstacle("its Node has no InternalIP", fix)
    listing = [machine for machine in plane.machines if set(machine.addresses) & set(node.addresses)]
    if not plane.needs_machines or any(not machine.deleted for machine in listing):
        return None
    if listing:
        return Obstacle(f"its Machine {listing[0].name} is being deleted", "Create a new control-plane Machine.")
    return Obstacle(
        f"the other masters have Machines, and none lists its address {node.addresses[0]}",
        "Give it a Machine with the role master that lists this address. On bare metal, also create its BareMetalHost. "
        f"Run: oc get {MACHINES} -o wide",
    )
