"""Who removes an OpenShift 4 master's etcd member, and the commands that take the master out in a safe order."""

from __future__ import annotations

import json
import shlex
from datetime import timedelta
from typing import Iterator, NamedTuple

from ...core.backups import deleting
from ...core.text import duration
from ...playbooks.etcd_operator import NAMESPACE, quorum
from ...sources.kube import basics, machines
from ...sources.kube.etcd import GUARD_SWITCH
from ...sources.kube.machines import Machine
from .masters import USUAL_SIZE, ControlPlane, Master

MACHINES = f"machines.machine.openshift.io -n {machines.NAMESPACE}"
# The operator removes a member within a minute or two, if it is going to.
REMOVAL_WITHIN = timedelta(minutes=15)
DISASTER_RECOVERY = (
    "Remove no member, Machine or Node. Bring the failed masters back first. If that is not possible, follow "
    "the disaster recovery procedure in OpenShift's documentation, which restores the quorum or an etcd backup."
)

# A finding's text is cut at 2000 characters, and half a command is worse than none.
_MOST_CHARACTERS = 1750


class _Step(NamedTuple):
    does: str
    command: str
    is_optional: bool = False


def before_deleting(node: str) -> str:
    """Return the sentences for a remedy that would otherwise just delete this master's Node."""
    return (
        f"{node} is a master, so its etcd member has to go before its Node does. For the steps, which start with a "
        f"backup, run: ansible-playbook scaleup.preflight.preflight -e {shlex.quote(f'preflight_replace={node}')}"
    )


def guard_command(is_off: bool) -> str:
    """Return the command that turns the quorum guard off, or back on. It leaves other overrides alone."""
    patch = {"spec": {"unsupportedConfigOverrides": {GUARD_SWITCH: is_off or None}}}
    return f"oc patch etcds.operator.openshift.io cluster --type=merge -p {shlex.quote(json.dumps(patch))}"


def why_by_hand(plane: ControlPlane, master: Master) -> str:
    """Say why the etcd operator will not remove this member. It is empty if it will, once the Machine is deleted."""
    machine = master.machine
    if plane.doubt:
        return "it is not known what the etcd operator will do"
    if not plane.operator.follows_machines:
        return "the etcd operator removes no member before 4.11"
    if not plane.needs_machines:
        return "no control-plane Machine is Running, so the etcd operator removes no member"
    if plane.is_reinstalled(master):
        return "a new host has its address, so the etcd operator takes it for that host's member"
    if master.node and not machine:
        return "its Node has no Machine"
    if not master.problem:
        return ""
    return _why_not_removed(plane, master)


def _why_not_removed(plane: ControlPlane, master: Master) -> str:
    """Apply the operator's rules for a member that is not healthy."""
    operator, status, machine = plane.operator, plane.status, master.machine
    if not machine and not (master.votes and master.complaint):
        return "it has no Machine that could be deleted"
    if not machine and any(master.address in one.addresses for one in plane.machines):
        return "a new Machine has its address, so the etcd operator takes it for that Machine's member"
    # A roll-out cannot finish on a sick master, nor on a new one that waits to be added.
    stuck = [name for name, one in status.revisions.items() if status.is_behind(name) and not one.current]
    stuck += [master.node.name] if master.node and status.is_behind(master.node.name) else []
    if stuck and not operator.removes_during_a_rollout:
        return f"the etcd operator removes no member until revision {status.latest_revision} has reached {stuck[-1]}"
    if machine and machine.deleted and plane.now - machine.deleted > REMOVAL_WITHIN:
        return (
            f"its Machine has been Deleting for {duration(plane.now - machine.deleted)}, and the member is still there"
        )
    # Without the hook the Machine and its Node go at once, and the operator removes a member that has neither.
    if machine and machine.has_etcd_hook and master.votes:
        if not operator.removes_unhealthy_members:
            return "the etcd operator removes no unhealthy member before 4.12"
        if plane.is_short or len(plane.healthy_voters) < quorum(plane.desired_size):
            return f"the etcd operator removes no member while fewer than {plane.desired_size} vote"
    # While the Machine of an unhealthy member is not deleted yet, that controller may complain of just that.
    error = status.errors.get("ClusterMemberRemovalController") if master.is_deleting or not machine else None
    return f"the etcd operator fails to remove members ({error})" if error else ""


def removal_advice(plane: ControlPlane, master: Master, when: str, is_by_hand: bool = False) -> str:
    """Return the remedy that takes a master out. `when` begins its first sentence, like "If it is gone for good"."""
    others = [one for one in plane.voters if one is not master]
    helper = _helper(plane, master)
    sick = [one for one in others if one.problem]
    if not helper or not plane.has_quorum or not all(one.is_up for one in sick):
        return DISASTER_RECOVERY
    if sick:
        return (
            f"Remove nothing yet, because etcd on {sick[0].title} is not healthy. If a revision is rolling out, wait "
            "for it. Otherwise repair that member first. Then run this again."
        )
    if not plane.operator.exists or plane.topology == basics.TWO_NODES:
        return (
            f"{when}, back etcd up. Then follow this cluster's own procedure in OpenShift's documentation to remove "
            f"the etcd member {master.title}. Remove its Machine or Node last."
        )
    is_by_hand = master.is_member and (is_by_hand or bool(why_by_hand(plane, master)))
    if master.is_deleting and not is_by_hand:
        if not master.is_member:
            return "Its etcd member has gone, and its Machine is being deleted. Wait until that has finished."
        when, is_by_hand = f"{when}, wait for the etcd operator to remove its member. If that does not happen", True
    steps = [_Step("back etcd up", backup_command(plane, helper)), *_steps(plane, master, helper, is_by_hand)]
    notes = " ".join(_notes(plane, master, steps))

    def text(chosen: list[_Step]) -> str:
        *first, last = (step.does for step in chosen)
        listed = f"{', '.join(first)}, and then {last}" if first else last
        return f"{when}, {listed}. {notes}{notes and ' '}Run: {' && '.join(step.command for step in chosen)}"

    return text(steps) if len(text(steps)) <= _MOST_CHARACTERS else text([one for one in steps if not one.is_optional])


def _helper(plane: ControlPlane, besides: Master | None) -> str:
    """Return a healthy master to run commands on. An arbiter lacks the files that a backup needs."""
    candidates = [one for one in plane.healthy_voters if one is not besides and one.node and one.node.is_master]
    best = min(candidates, key=lambda one: (not one.is_serving, one.is_deleting, one.name), default=None)
    return best.name if best else ""


def backup_command(plane: ControlPlane, node: str = "") -> str:
    # The script refuses to run during a roll-out, and a roll-out cannot finish while a master is down.
    is_forced = plane.operator.can_force_a_backup and not all(master.is_serving for master in plane.masters)
    script = ["/usr/local/bin/cluster-backup.sh", *["--force"] * is_forced, "/home/core/assets/backup"]
    return shlex.join(["oc", "debug", f"node/{node or _helper(plane, None)}", "--", "chroot", "/host", *script])


def _steps(plane: ControlPlane, master: Master, helper: str, is_by_hand: bool) -> Iterator[_Step]:
    if is_by_hand:
        yield _Step(f"remove the etcd member {master.title}", _member_removal(master, helper))
        if master.problem and _needs_guard_off(plane, sum(one is not master for one in plane.voters)):
            yield _Step("turn the quorum guard off", guard_command(is_off=True))
    # The Node and the Machine of a reinstalled host are the new master's. So are those of a learner that is up.
    if plane.is_reinstalled(master) or (is_by_hand and not master.votes and master.is_up):
        return
    machine, node = master.machine, master.node
    if machine and not machine.deleted:
        command = deleting(f"{MACHINES} {shlex.quote(machine.name)}", "machine")
        yield _Step(f"delete the Machine {machine.name}", f"{command} --wait=false")
    elif node and not machine:
        yield _Step(f"delete the Node {node.name}", deleting(f"node {shlex.quote(node.name)}", "node"))
    # A member that still runs needs its certificates for the next revision.
    if node and (is_by_hand or not master.is_member):
        names = [f"etcd-{kind}-{node.name}" for kind in ("peer", "serving", "serving-metrics")]
        secrets = f"secrets -n {NAMESPACE} --ignore-not-found {shlex.join(names)}"
        yield _Step("delete its old certificates", deleting(secrets, "etcd-secrets"), is_optional=True)


def _needs_guard_off(plane: ControlPlane, voters: int) -> bool:
    return plane.operator.has_quorum_guard and not plane.status.is_guard_off and voters < USUAL_SIZE


def _member_removal(master: Master, helper: str) -> str:
    etcdctl = shlex.join(["oc", "exec", "-n", NAMESPACE, f"etcd-{helper}", "-c", "etcdctl", "--", "etcdctl"])
    if master.member_id:
        return f"{etcdctl} member remove {master.member_id}"
    # A line of the list has the id, the state, the name, the peer URL and the client URL.
    host = f"[{master.address}]" if ":" in master.address else master.address
    pattern = shlex.quote(f"//{host}:2380," if host else f", {master.name}, ")
    return f'{etcdctl} member remove "$({etcdctl} member list | grep -F -e {pattern} | cut -d, -f1)"'


def _notes(plane: ControlPlane, master: Master, steps: list[_Step]) -> Iterator[str]:
    done, machine = " ".join(step.does for step in steps), master.machine
    if "delete the" in done:
        yield "The command saves a copy of each object that it deletes. Do not run it while etcd_ca fails."
    if machine and "delete the Machine" in done:
        yield "Deleting the Machine destroys its instance."
        # A healthy master's successor comes first.
        is_next = not plane.doubt and (master.problem or not master.is_member) and not _has_successor(plane, machine)
        if is_next and not machine.is_of_control_plane_set:
            yield "Create the new Machine from the copy, with a new name and without its status and providerID."
    if master.is_up and "delete the Node" in done:
        yield "Shut the old host down afterwards, or it will join again."
    if "quorum guard" in done:
        yield "Turn the guard back on once the new member votes."


def _has_successor(plane: ControlPlane, old: Machine) -> bool:
    of_voters = [master.machine for master in plane.voters]
    return any(one not in (old, *of_voters) and not one.deleted and one.phase != "Failed" for one in plane.machines)
