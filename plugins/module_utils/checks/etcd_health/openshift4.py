"""Will OpenShift 4's etcd operator add the new member, and who removes the old one?"""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Iterable, Iterator, Sequence

from ...core.backups import saving
from ...core.findings import Finding, Observed, if_known, or_else, untestable
from ...core.text import few
from ...playbooks.etcd_operator import NAMESPACE, quorum
from ...runner.request import MasterChange
from ...sources.kube.basics import SINGLE_NODE
from ...sources.kube.etcd import OPERATOR_NAMESPACE, UNSTARTED
from ...sources.kube.machines import ETCD_HOOK, Machine
from ...sources.kube.objects import Pod
from ..common.master_addition import why_not_added
from ..common.master_removal import MACHINES, REMOVAL_WITHIN, backup_command, guard_command, removal_advice, why_by_hand
from ..common.masters import USUAL_SIZE, ControlPlane, Master, leaving_masters
from . import codes4 as codes
from . import judge as three
from . import topologies
from .quorum import Step, described, steps_of

# A healthy master's Machine also waits for its successor to boot, and for the revisions that follow.
HANDOVER_WITHIN = timedelta(hours=2)
# A Node of the replaced master's name that is younger than this, and no member, is taken for its successor.
NEW_NODE = timedelta(days=1)


@dataclass(frozen=True)
class Seen:
    plane: ControlPlane
    change: MasterChange
    count: int
    addresses: Sequence[str]
    """The new hosts' addresses, as far as they are known."""
    platform: str
    operator_pods: Observed[Sequence[Pod]]


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    plane = seen.plane
    if answer := topologies.outside_the_rules(plane, bool(seen.change.replaced)):
        return answer
    if plane.doubt and plane.status.is_quorate:
        return [codes.UNKNOWN.about("etcd", problem=plane.doubt)]
    leaving = [master for master in leaving_masters(plane, seen.change.replaced) if not _is_successor(plane, master)]
    if danger := _danger(plane, leaving):
        return [*plane.unread, danger.noting(**_membership(plane))]
    steps = list(steps_of(plane, leaving, seen.count))

    def problems() -> Iterator[Finding]:
        yield from plane.unread
        for master in plane.masters:
            found = _master(plane, master, master in leaving, steps)
            yield from (one.noting(**_membership(plane)) for one in found)
        yield from if_known(seen.operator_pods, lambda pods: _operator(plane, pods))
        yield from _addition(seen, leaving)
        yield from _stuck_deletions(plane)
        yield from _guard(plane)
        if plane.stale_addresses:
            yield codes.LEFTOVER_ADDRESS.about("etcd-endpoints", addresses=plane.stale_addresses)
        if not all(step.has_quorum for step in steps):
            yield codes.SINGLE_MEMBER.about("etcd")
        # A sick member that nobody has named is most likely the one to be replaced.
        staying_sick = sum(master.votes and master not in leaving for master in plane.sick)
        yield from topologies.judge_size(plane, steps[-1].voters - staying_sick, seen.platform)
        yield _unseen()

    def healthy() -> Finding:
        members = [master.title for master in plane.voters]
        proof = " ".join([*(_handover(master) for master in leaving if master.votes), described(steps)])
        return codes.OK.about("etcd", count=len(members), members=members, proof=proof, **_membership(plane))

    return or_else(problems(), healthy)


def _is_successor(plane: ControlPlane, master: Master) -> bool:
    is_new = bool(master.node and plane.now - master.node.created < NEW_NODE)
    return is_new and master.is_up and not (master.votes or master.complaint or master.is_deleting)


def _membership(plane: ControlPlane) -> dict[str, Any]:
    return {"voters": [one.title for one in plane.voters], "unhealthy": [one.title for one in plane.sick]}


def _danger(plane: ControlPlane, leaving: Sequence[Master]) -> Finding | None:
    """Return the finding for a state in which no removal may be advised."""
    sick = [master for master in plane.sick if master.votes]
    healthy, count = len(plane.healthy_voters), len(plane.voters)
    told = few(f"{master.title} ({master.problem})" for master in sick) or plane.status.message
    if not plane.has_quorum or len(sick) > 1:
        code = codes.SEVERAL_SICK if plane.has_quorum else codes.NO_QUORUM
        return code.about("etcd", sick=told, healthy=healthy, count=count, quorum=quorum(count))
    going = [master for master in leaving if master.votes and not master.problem]
    if sick and going:
        numbers = {"healthy": healthy - 1, "count": count - 1, "quorum": quorum(count - 1)}
        return codes.ANOTHER_SICK.about("etcd", replaced=going[0].title, other=sick[0].title, sick=told, **numbers)
    return None


def _master(plane: ControlPlane, master: Master, is_leaving: bool, steps: Sequence[Step]) -> Iterator[Finding]:
    if master.problem:
        yield _sick_member(plane, master, is_leaving, steps)
    elif master.is_member and not master.votes:
        yield codes.LEARNER.about(master.title, member=master.title)
    elif master.votes and is_leaving and (why := why_by_hand(plane, master)):
        when = "If its successor is the newest voter" if plane.has_spare else "Add the new master first. Once it votes"
        fix = removal_advice(plane, master, when)
        yield codes.REMOVAL_NEEDED.about(master.title, member=master.title, why=why, steps=described(steps), fix=fix)
    elif is_leaving and not master.is_member and not master.is_deleting:
        yield codes.LEFTOVER.about(
            master.title,
            name=master.title,
            objects="Node" if master.node else "Machine",
            fix=removal_advice(plane, master, "If it is gone for good"),
            master=master.title,
        )


def _sick_member(plane: ControlPlane, master: Master, is_leaving: bool, steps: Sequence[Step]) -> Finding:
    name, why = master.title, why_by_hand(plane, master)
    facts = {
        "member": name,
        "master": name,
        "problem": master.problem,
        "id": master.member_id,
        "address": master.address,
    }
    if master.is_up and not is_leaving and not plane.is_reinstalled(master):
        found = codes.SICK.about(name, fix=_repair(plane, master), **facts)
    elif why:
        when = (
            "Before you add the new master" if is_leaving or master.is_up else "Bring it back. If it is gone for good"
        )
        found = codes.REMOVE_FIRST.about(name, why=why, fix=removal_advice(plane, master, when), **facts)
    elif not is_leaving:
        when = f"Bring it back. If it is gone for good, set preflight_replace={name}. To replace it"
        found = codes.SICK.about(name, fix=removal_advice(plane, master, when), **facts)
    else:
        found = _removed_by_operator(plane, master, steps, facts)
    return replace(found, name=three.UNSTARTED.name) if master.complaint == UNSTARTED else found


def _repair(plane: ControlPlane, master: Master) -> str:
    """Return the remedy for a sick member on a Node that is Ready."""
    wait = (
        "A revision is rolling out, which restarts each member. Wait for it first. "
        if plane.status.is_rolling_out
        else ""
    )
    ports = "" if master.votes else "A new member needs TCP 2379 and 2380 to and from the other masters. "
    give_up = f"To replace this master, set preflight_replace={master.title}. "
    pod = shlex.quote(f"etcd-{master.title}")
    return f"{wait}{ports}{give_up}To find out why it fails, run: oc logs -n {NAMESPACE} {pod} -c etcd"


def _removed_by_operator(plane: ControlPlane, master: Master, steps: Sequence[Step], facts: dict[str, Any]) -> Finding:
    if master.machine and not master.is_deleting:
        once, fix = f"once the Machine {master.machine.name} is deleted", removal_advice(plane, master, "To replace it")
    else:
        once = "because its Machine is being deleted" if master.machine else "because its Node and its Machine are gone"
        fix = removal_advice(plane, master, "Wait a few minutes. If the member is still there", is_by_hand=True)
    return codes.REMOVED_BY_OPERATOR.about(master.title, once=once, steps=described(steps), fix=fix, **facts)


def _handover(master: Master) -> str:
    deleted = f"the Machine {master.machine.name} is deleted" if master.machine else "its Machine is deleted"
    return f"The etcd operator will remove the member {master.title} once the new one votes and {deleted}."


def _operator(plane: ControlPlane, pods: Sequence[Pod]) -> Iterator[Finding]:
    """The operator's conditions stay as they were when it stops, so only its pod shows that it runs."""

    def stopped(why: str, fix: str) -> Finding:
        return codes.NOT_ADDED.about("etcd", node="the new master", why=why, fix=fix)

    if plane.status.management != "Managed":
        fix = "Set spec.managementState to Managed. Run: oc edit etcds.operator.openshift.io cluster"
        yield stopped(f"its managementState is {plane.status.management}", fix)
    if not any(pod.ready for pod in pods):
        # A pod that is missing, or was on the dead master, is usually replaced within minutes.
        down = [master.node.name for master in plane.masters if master.node and not master.is_up]
        failing = [pod for pod in pods if pod.node not in down]
        why = f"its own pod is not ready: {failing[0].trouble}" if failing else "it has no running pod at the moment"
        fix = f"Its reports about the members may be out of date. Run: oc describe pods -n {OPERATOR_NAMESPACE}"
        yield stopped(why, fix).only_warning(not failing)


def _addition(seen: Seen, leaving: Sequence[Master]) -> Iterator[Finding]:
    """Yield what keeps the operator from adding this member, apart from a sick one."""
    plane = seen.plane
    waiting = [master for master in plane.masters if master.is_up and not master.votes and master not in leaving]
    for master in waiting:
        if obstacle := why_not_added(plane, master):
            yield codes.NOT_ADDED.about(master.title, node=master.title, why=obstacle.why, fix=obstacle.fix)
    has_spare = any(
        not machine.node and not machine.deleted and machine.phase != "Failed" for machine in plane.machines
    )
    if seen.change.is_by_hand and plane.needs_machines and not has_spare and not waiting:
        yield _without_machine(seen.platform)
    for master in (one for one in plane.masters if one.is_member and not one.problem and one.address in seen.addresses):
        may_go_first = master in leaving and not plane.is_short
        when = "Give the new host another address. If it has to keep this one"
        fix = removal_advice(plane, master, when, is_by_hand=True) if may_go_first else "Give it a free address."
        yield codes.ADDRESS_TAKEN.about(master.title, address=master.address, member=master.title, fix=fix)


def _without_machine(platform: str) -> Finding:
    is_metal = platform == "BareMetal"
    why = "the other masters have Machines, and a host that you boot yourself gets none"
    fix = (
        "Create a BareMetalHost and a Machine with the role master for it. The Machine must list the Node's InternalIP."
        if is_metal
        else "Let the machine API create the new master, without preflight_ignition_file or preflight_nodes_config."
    )
    return codes.NOT_ADDED.about("new master", node="the new master", why=why, fix=fix).only_warning(is_metal)


def _stuck_deletions(plane: ControlPlane) -> Iterator[Finding]:
    with_member = {master.machine.name: master for master in plane.masters if master.is_member and master.machine}
    for machine in plane.machines:
        age = plane.now - machine.deleted if machine.deleted and machine.has_etcd_hook else timedelta()
        master = with_member.get(machine.name)
        is_spare = len(plane.healthy_voters) > plane.desired_size
        if not master and age > REMOVAL_WITHIN:
            although, fix = "it has no etcd member", _hook_removal(plane, machine)
        elif master and not master.problem and is_spare and age > HANDOVER_WITHIN:
            although = "its successor votes"
            when = "The operator removes no member during a roll-out. If none is under way"
            fix = removal_advice(plane, master, when, is_by_hand=True)
        else:
            continue
        yield codes.DELETION_STUCK.about(machine.name, machine=machine.name, age=age, although=although, fix=fix)


def _hook_removal(plane: ControlPlane, machine: Machine) -> str:
    path = f"/spec/lifecycleHooks/preDrain/{machine.drain_hooks.index(ETCD_HOOK)}"
    patch = json.dumps([{"op": "test", "path": f"{path}/name", "value": ETCD_HOOK}, {"op": "remove", "path": path}])
    target = f"{MACHINES} {shlex.quote(machine.name)}"
    return (
        "Back etcd up, save a copy of the Machine, and take the hook off. That destroys its instance. Run: "
        f"{backup_command(plane)} && {saving(target, 'machine')} && "
        f"oc patch {target} --type=json -p {shlex.quote(patch)}"
    )


def _guard(plane: ControlPlane) -> Iterator[Finding]:
    count = len(plane.voters)
    if plane.topology == SINGLE_NODE or not plane.operator.has_quorum_guard or plane.sick:
        return
    if plane.status.is_guard_off and count >= USUAL_SIZE:
        yield codes.GUARD_LEFT_OFF.about("etcd", count=count, command=guard_command(is_off=False))
    elif not plane.status.is_guard_off and count < USUAL_SIZE:
        yield codes.GUARD_IN_THE_WAY.about("etcd", count=count, command=guard_command(is_off=True))


def _unseen() -> Finding:
    return untestable(
        "Whether there is a recent etcd backup, and whether the new host suits etcd",
        "the API shows no backups, disk speed, old data in /var/lib/etcd, or firewall on TCP 2379 and 2380.",
        "Take a backup with cluster-backup.sh on a healthy master, and copy it off the cluster.",
        "etcd",
    )
