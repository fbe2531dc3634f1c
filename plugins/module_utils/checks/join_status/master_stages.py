"""The stages that a 4.x master goes through once it is a node: until it votes, and the old member has gone."""

from __future__ import annotations

import shlex
from datetime import timedelta
from typing import Iterator

from ...core.findings import Code
from ...playbooks.etcd_operator import NAMESPACE
from ...sources.kube.etcd import is_about_too_few_members
from ...sources.kube.objects import Node
from ..common.master_addition import why_not_added
from ..common.master_removal import DISASTER_RECOVERY, MACHINES, guard_command, removal_advice, why_by_hand
from ..common.masters import USUAL_SIZE, Master, leaving_masters
from . import codes
from .master_poller import STATIC_PODS
from .new_masters import old_master
from .progress import AT_ONCE, READY_WITHIN, SOON, JoinProgress, Stage
from .snapshot import Masters, Setting

# A roll-out restarts the masters' pods one after another, and a new member causes two or three of them.
ROLLOUT_WITHIN, HANDOVER_WITHIN = timedelta(minutes=15), timedelta(minutes=30)

_DESCRIBE = "Run: oc describe etcds.operator.openshift.io cluster"
_OLD_NODE = "Wait for the new host to register. If this Node is the new one, leave preflight_replace out."


def _pending(stage: Stage, why: str, how: str, patience: timedelta, code: Code = codes.ETCD_PENDING) -> JoinProgress:
    return JoinProgress(stage, code, None, {"why": why, "how": how}, patience)


class MasterJoin:
    def __init__(self, node: Node, seen: Masters, setting: Setting) -> None:
        self._node, self._seen, self._setting = node, seen, setting
        self._plane, self._status = seen.plane, seen.plane.status
        self._master = seen.plane.of_node(node.name) or Master(node.name, node=node)
        self._old = old_master(seen, setting)
        self._log = f"Run: oc logs -n {NAMESPACE} {shlex.quote(f'etcd-{node.name}')} -c etcd"

    def unfinished(self) -> Iterator[JoinProgress]:
        """Yield the unfinished stages in order. The first one blocks the join."""
        master = self._master
        if self._plane.doubt:
            why = f"the etcd members are not known, because {self._plane.doubt}"
            yield _pending(Stage.MEMBER, why, _DESCRIBE, READY_WITHIN, codes.ETCD_UNKNOWN)
        is_old_node = bool(self._old and self._old.node and self._old.node.created == self._node.created)
        if is_old_node and self._is_old_member(master):
            facts = {"problem": "is the master that is being replaced, and not its successor", "how": _OLD_NODE}
            yield JoinProgress(Stage.NODE, codes.WRONG_NODE, None, facts, HANDOVER_WITHIN)
        if not master.pod and not (master.votes and not master.problem and self._has_revision()):
            yield self._without_pod()
        if not master.is_member or self._plane.is_reinstalled(master) or self._is_old_member(master):
            yield self._without_member()
        if not master.votes or master.problem or not master.is_serving:
            yield self._without_vote()
        if not self._plane.has_quorum:
            yield _pending(Stage.VOTER, f"etcd has no quorum ({self._status.message})", DISASTER_RECOVERY, AT_ONCE)
        yield from self._old_members()
        yield from self._static_pods()

    def _has_revision(self) -> bool:
        revision = self._status.revisions.get(self._node.name)
        return bool(revision and revision.current)

    def _without_pod(self) -> JoinProgress:
        name, error = self._node.name, self._status.signer_error
        has_certificates, revision = self._seen.has_certificates.get(name), self._status.revisions.get(name)
        if has_certificates is False or (has_certificates is None and error):
            why = "the etcd operator has not issued its certificates" + (f" ({error})" if error else "")
            is_guarded = is_about_too_few_members(error)
            how = (is_guarded and self._obstacle()) or f"The operator needs its signers. {_DESCRIBE}"
            return _pending(Stage.CERTIFICATES, why, how, SOON)
        why = "it has no etcd pod yet"
        if revision and revision.error:
            why += f", and its installer pod has failed ({revision.error})"
        unread = " Whether it has its certificates could not be read." if has_certificates is None else ""
        selector = shlex.quote(f"spec.nodeName={name}")
        how = f"Look at its installer pod.{unread} Run: oc get pods -n {NAMESPACE} --field-selector {selector}"
        obstacle = self._obstacle()
        return _pending(Stage.REVISION, why, obstacle or how, READY_WITHIN if obstacle else ROLLOUT_WITHIN)

    def _obstacle(self) -> str:
        """Return the remedy for what holds back a new revision, if anything does."""
        plane = self._plane
        for other in (one for one in plane.masters if one is not self._master):
            if other.problem and other.is_up and not other.is_deleting and not self._is_old_member(other):
                return f"The roll-out waits for etcd on {other.title}, which may only be restarting. {_DESCRIBE}"
            if other.problem or (other.node and not other.is_up and not other.is_deleting):
                return removal_advice(plane, other, f"The roll-out waits for {other.title}. If that is gone for good")
        if plane.operator.has_quorum_guard and not self._status.is_guard_off and len(plane.voters) < USUAL_SIZE:
            return (
                "The quorum guard may hold it back. Turn the guard off until this master votes. "
                f"Run: {guard_command(is_off=True)}"
            )
        return ""

    def _without_member(self) -> JoinProgress:
        plane, master = self._plane, self._master
        if master.is_member:
            why = f"its address {master.address} is still that of the old member, so the etcd operator does not add it"
            how = (
                removal_advice(plane, master, "To go on", is_by_hand=True)
                if plane.is_reinstalled(master)
                else _DESCRIBE
            )
            return _pending(Stage.MEMBER, why, how, SOON)
        if sick := next(iter(plane.sick), None):
            why = f"the etcd operator adds no member while {sick.title} is not healthy ({sick.problem})"
            if sick.is_up and not sick.is_deleting:
                return _pending(Stage.MEMBER, why, f"A roll-out restarts each member. {_DESCRIBE}", READY_WITHIN)
            needs_a_person = bool(why_by_hand(plane, sick)) or bool(sick.machine and not sick.is_deleting)
            how = removal_advice(plane, sick, "If it is gone for good", is_by_hand=not needs_a_person)
            return _pending(Stage.MEMBER, why, how, AT_ONCE if needs_a_person else READY_WITHIN)
        if obstacle := why_not_added(plane, master):
            return _pending(
                Stage.MEMBER, f"the etcd operator passes it over, because {obstacle.why}", obstacle.fix, SOON
            )
        how = f"The log says whether it waits to be added, or has old data in /var/lib/etcd. {self._log}"
        return _pending(
            Stage.MEMBER, f"the etcd operator has not added its member{self._pod_trouble()}", how, READY_WITHIN
        )

    def _without_vote(self) -> JoinProgress:
        master = self._master
        if master.votes:
            why = f"its member is listed as a voter, but {master.problem if master.complaint else 'does not serve'}"
        else:
            why = f"its member is a learner{f', and {master.problem}' if master.problem else ' that has to catch up'}"
        how = f"It needs TCP 2379 and 2380 to and from the other masters, and a fast disk. {self._log}"
        return _pending(Stage.VOTER, why + self._pod_trouble(), how, ROLLOUT_WITHIN)

    def _pod_trouble(self) -> str:
        pod = self._master.pod
        if not pod:
            return ". It has no etcd pod"
        return "" if pod.ready else f". Its etcd pod is not ready: {pod.trouble}. Restarts: {pod.restarts}"

    def _is_old_member(self, master: Master) -> bool:
        old = self._old
        if not old or not old.is_member or not master.is_member:
            return False
        if old.member_id:
            return master.member_id == old.member_id
        # Without an id, a healthy member on a new Node is the successor.
        is_on_a_new_node = bool(master.node and (not old.node or master.node.created > old.node.created))
        return master.title == old.title and not (is_on_a_new_node and not master.problem)

    def _old_members(self) -> Iterator[JoinProgress]:
        plane, change = self._plane, self._setting.change
        replaced, has_spare = change and change.replaced, plane.has_spare
        if self._old:
            remaining = [one for one in plane.masters if self._is_old_member(one)]
        else:
            remaining = [one for one in leaving_masters(plane, None) if one.is_member and (has_spare or one.problem)]
        for old in (one for one in remaining if one is not self._master):
            yield self._remaining(old)
        if replaced and not self._old and has_spare and not self._seen.at_first.named(replaced):
            why = f"etcd has {len(plane.voters)} voters instead of {plane.desired_size}, and none is called {replaced}"
            how = "Correct preflight_replace. If the old member has gone and this size is meant, leave it out."
            yield _pending(Stage.OLD_MEMBER, why, how, AT_ONCE, codes.OLD_MEMBER_REMAINS)
        with_member = [one.machine for one in plane.masters if one.is_member]
        for machine in (one for one in plane.machines if one.deleted and one.has_etcd_hook and one not in with_member):
            why = f"the deleted Machine {machine.name} still has the etcd operator's hook"
            how = f"Run: oc describe {MACHINES} {shlex.quote(machine.name)}"
            yield _pending(Stage.OLD_MEMBER, why, how, READY_WITHIN, codes.OLD_MEMBER_REMAINS)

    def _remaining(self, old: Master) -> JoinProgress:
        plane, why = self._plane, f"{old.title} is still an etcd member"
        if not (old.problem or old.is_deleting) and len(plane.voters) <= plane.desired_size:
            why = f"{old.title} is a healthy member, and etcd has no voter to spare"
            how = "Remove nothing. Check that preflight_replace names the old master, which may have gone already."
        elif by_hand := why_by_hand(plane, old):
            why, how = f"{why}. You must remove it, because {by_hand}", removal_advice(plane, old, "To finish")
        elif old.machine and not old.is_deleting:
            why, how = f"{why}, and its Machine has not been deleted", removal_advice(plane, old, "To finish")
        else:
            when = "The etcd operator removes it between two roll-outs. If it has not, and none is under way"
            how = removal_advice(plane, old, when, is_by_hand=True)
            return _pending(Stage.OLD_MEMBER, why, how, HANDOVER_WITHIN, codes.OLD_MEMBER_REMAINS)
        return _pending(Stage.OLD_MEMBER, why, how, AT_ONCE, codes.OLD_MEMBER_REMAINS)

    def _static_pods(self) -> Iterator[JoinProgress]:
        name = self._node.name
        for namespace, pods in self._seen.static_pods.items() if self._node.is_master else ():
            own = [pod for pod in pods if pod.node == name]
            if not any(pod.ready for pod in own):
                component = namespace.partition("-")[2]
                why = f"its {component} pod is not ready: {own[0].trouble}" if own else f"it has no {component} pod yet"
                facts = {"why": why, "pod": component, "namespace": namespace, "selector": f"spec.nodeName={name}"}
                yield JoinProgress(Stage.STATIC_PODS, codes.CONFIG_PENDING, None, facts, HANDOVER_WITHIN)

    def proof(self) -> str:
        """Return the sentences that "joined" adds for a master."""
        change, plane = self._setting.change, self._plane
        replaced = change and change.replaced
        if self._old or not replaced:
            gone = f" The old member {replaced} has gone." if replaced else ""
        elif replaced in self._master.names:
            gone = f" Its Node is new, so it is taken for the successor of the earlier {replaced}."
        else:
            gone = f" No member is called {replaced}."
        left = [
            *(f"etcd on {one.title} is not healthy" for one in plane.sick),
            *(
                f"{one.title} still has a Node"
                for one in leaving_masters(plane, None)
                if one.node and not one.is_member
            ),
            *["the quorum guard is still off"] * (self._status.is_guard_off and len(plane.voters) >= USUAL_SIZE),
        ]
        gone += f" But {', and '.join(left)}. For the fix, run the gate with preflight_scaleup=control_plane." * bool(
            left
        )
        unread = len(self._seen.static_pods) < len(STATIC_PODS) and self._node.is_master
        untested = " The must-gather lacks its other control-plane pods." if unread else ""
        return f" It is one of etcd's {len(plane.voters)} voting members, and is healthy.{gone}{untested}"
