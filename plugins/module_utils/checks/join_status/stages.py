"""Find the stage that each expected node has reached. This uses only the cluster's objects."""

from __future__ import annotations

import re
import shlex
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, Iterator, Sequence

from ...core.findings import FAIL, Finding
from ...core.hostnames import is_localhost, routable
from ...core.text import few
from ...sources.kube.csrs import Csr, State
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node
from ..common.backlog import ISSUED_KEPT, KUBELET_RETRY, is_superseded
from ..common.master_removal import before_deleting
from . import codes, progress
from .csr_rules import name_problem, objection
from .joiners import Joiner
from .master_stages import MasterJoin
from .progress import AT_ONCE, JoinProgress, Stage
from .snapshot import Snapshot

SERVING_GRACE = timedelta(minutes=1)
# A Machine that is older than the newest by more than this is from an earlier attempt.
SAME_SCALE_UP = timedelta(minutes=5)
MOST_ASIDES = 3

# If several CSRs were created in the same second, the one that is latest in this list counts.
_PROGRESS = [State.DENIED, State.FAILED, State.PENDING, State.APPROVED, State.ISSUED]
# A kubelet keeps the certificate that it got under its old name. It has no pki folder before its first certificate.
_RENAME = (
    "Choose a unique name for the host, and put it in place of NAME. The command keeps a copy of the kubelet's old "
    "credentials. On the host, run: hostnamectl set-hostname NAME && cd /var/lib/kubelet && "
    'mkdir -p pki && cp -a --parents pki "$(mktemp -d backup.XXXXXX)" && '
    "rm -f pki/kubelet-*-current.pem kubeconfig && systemctl restart kubelet"
)
# The node controller sets this taint on a node that is queued for an update to the pool's config.
_QUEUED = "UpdateInProgress"


def rename_advice(joiner: Joiner, is_3x: bool) -> str:
    if joiner.machine:
        return "A Machine's name comes from its platform, DHCP or reverse DNS. Correct that, and replace the Machine."
    return (
        "Give the host a unique name with hostnamectl set-hostname, and run the scale-up again." if is_3x else _RENAME
    )


class Join:
    """One node's join. Issued CSRs are deleted after an hour, so a later stage is proof of the earlier ones."""

    def __init__(self, joiner: Joiner, seen: Snapshot, newest_machine: datetime) -> None:
        self._joiner, self._seen, self._newest_machine = joiner, seen, newest_machine
        self._setting, self._machine, self._node = seen.setting, joiner.machine, joiner.node
        # Ignore the CSRs of an earlier machine with this name: those older than the Machine, or for another machine's
        # Node.
        csrs = [csr for csr in joiner.csrs if not self._is_of_namesake(csr)]
        self._objections = {csr.name: self._objection(csr) for csr in csrs}
        # A CSR that somebody has approved counts, whoever filed it.
        own = [csr for csr in csrs if csr.approved or not self._objections[csr.name]]
        own.sort(key=lambda csr: (csr.created, _PROGRESS.index(csr.state)))
        self._client, self._serving = ([csr for csr in own if csr.is_serving == serving] for serving in (False, True))
        self._suspects = [csr for csr in csrs if csr.state is State.PENDING and self._objections[csr.name]]

    def progress(self) -> JoinProgress:
        joiner = self._joiner
        if len(joiner.names) > 1:
            return JoinProgress(Stage.CLIENT_REQUEST, codes.AMBIGUOUS, None, {"names": joiner.names}, AT_ONCE, True)
        found = next(self._unfinished())
        facts = {"node": next(iter(joiner.names), None), **found.facts}
        return replace(found, facts=facts, earlier=self._earlier(), asides=list(self._asides(found))[:MOST_ASIDES])

    def _is_of_namesake(self, csr: Csr) -> bool:
        namesake, machine = self._joiner.namesake, self._machine
        if namesake and (csr.is_from_the_node or csr.created <= namesake.created):
            return True
        return bool(machine and not self._node and csr.state is State.ISSUED and csr.created < machine.created)

    def _objection(self, csr: Csr) -> str | None:
        holder, is_first = self._node or self._joiner.namesake, not (csr.is_serving or csr.is_from_the_node)
        if is_first and holder and holder.ready and csr.created > holder.created:
            return "it asks for a first certificate, and that node is Ready already"
        return objection(csr, self._joiner.listed_addresses, self._setting.is_3x) or self._name_problem(csr.node)

    def _name_problem(self, name: str) -> str | None:
        """Say why the name is invalid, or return None.

        A cloud may give a node a name that is too long for a hostname.
        """
        is_from_cloud = self._machine and name in self._machine.internal_names and not is_localhost(name)
        is_registered = self._node and not is_localhost(name)
        return None if is_from_cloud or is_registered else name_problem(name)

    def _unfinished(self) -> Iterator[JoinProgress]:
        """Yield the unfinished stages in order. The first one blocks the join."""
        machine, node = self._machine, self._node
        if machine and machine.phase == "Failed":
            is_final = self._newest_machine - machine.created < SAME_SCALE_UP and machine.created > self._setting.since
            code = codes.MASTER_FAILED if machine.runs_etcd and machine.node else codes.MACHINE_FAILED
            yield JoinProgress(Stage.MACHINE, code, machine.created, about_machine(machine), AT_ONCE, is_final)
        yield from self._names()
        if node and not self._was_reinstalled(node):
            yield from self._with_node(node)
        yield from self._without_node()

    def _names(self) -> Iterator[JoinProgress]:
        """Yield a stage if the node's name is invalid, or belongs to another machine."""
        joiner, how = self._joiner, rename_advice(self._joiner, self._setting.is_3x)
        problem = self._name_problem(joiner.names[0]) if joiner.names else None
        yield from self._other_nodes(how)
        if problem and self._node:
            facts = {
                "problem": f"has registered, but {problem}",
                "how": f"First save a copy of that Node, and delete it with oc delete node. {how}",
            }
            yield JoinProgress(Stage.NODE, codes.WRONG_NODE, self._node.created, facts, AT_ONCE)
        filed = sorted((csr for csr in joiner.csrs if not csr.is_serving), key=lambda csr: csr.created)
        if problem and filed and not filed[-1].approved:
            facts = {**self._suspect_facts(filed[-1]), "why": problem, "how": how}
            yield JoinProgress(Stage.CLIENT_REQUEST, codes.BAD_NAME_REQUESTED, filed[-1].created, facts, AT_ONCE)
        if problem and filed:
            facts = {"found": f" The API refuses it: {problem}.", "how": how}
            yield JoinProgress(Stage.NODE, codes.NOT_REGISTERED, filed[-1].approved, facts, AT_ONCE)

    def _other_nodes(self, how: str) -> Iterator[JoinProgress]:
        """Yield a stage if another machine's Node is in the way, or if this node's Node is being deleted."""

        def wrong(node: Node, problem: str, how: str) -> JoinProgress:
            facts = {"node": node.name, "problem": problem, "how": how}
            return JoinProgress(Stage.CLIENT_REQUEST, codes.WRONG_NODE, None, facts, AT_ONCE)

        joiner, other, node = self._joiner, self._joiner.namesake, self._node
        ours = few(sorted(joiner.own_addresses))
        if other and other.ready:
            theirs = few(sorted(routable(other.all_addresses)) or ["none"])
            why = (
                f"it has the address {theirs}, and this one has {ours}"
                if ours
                else "it is Ready, and a new kubelet asks for its name"
            )
            if ours and joiner.host and not joiner.host.has_all_addresses:
                how = f"If {ours} is a floating IP of that Node, follow it by its name instead of the inventory. {how}"
            yield wrong(other, f"has this name, but it is another machine: {why}", how)
        if joiner.address_owner and not node:
            fix = "Give the new host a free address. If that Node is gone for good, save a copy and delete it first."
            if joiner.address_owner.runs_etcd and self._setting.has_etcd_members:
                steps = before_deleting(joiner.address_owner.name)
                fix = f"Give the new host a free address, unless it replaces that Node. {steps}"
            yield wrong(joiner.address_owner, f"is older, and has this host's address {ours} under another name", fix)
        leaving = (
            one for one in self._seen.machines or () if node and one.node == node.name and one.phase == "Deleting"
        )
        if node and not self._machine and (machine := next(leaving, None)):
            yield wrong(
                node, f"is being deleted with its Machine {machine.name}", "Follow the Machine that replaces it."
            )

    def _was_reinstalled(self, node: Node) -> bool:
        """Whether the host was reinstalled, and is joining again while its old Node still exists."""
        latest = self._client[-1] if self._client else None
        return bool(not node.ready and latest and latest.created > node.created and latest.state is not State.ISSUED)

    def _without_node(self) -> Iterator[JoinProgress]:
        machine, names = self._machine, self._joiner.names
        was_seen = bool(names and names[0] in self._seen.deleted_nodes)
        # A kubelet files its serving CSR just after it has registered, and the Nodes were read first.
        has_served = any(csr.approved or self._seen.now - csr.created > SERVING_GRACE for csr in self._serving)
        had_node = was_seen or has_served or (machine and machine.node)
        # On 3.x a kubelet may file its serving CSR before it registers.
        yield from self._unissued(self._client)
        yield from self._unissued(self._serving) if self._setting.is_3x else ()
        if had_node and not self._setting.is_3x and not self._asked_again():
            yield JoinProgress(
                Stage.NODE, codes.NOT_REGISTERED, None, {"was_deleted": True}, AT_ONCE if was_seen else progress.SOON
            )
        if self._client:
            yield JoinProgress(Stage.NODE, codes.NOT_REGISTERED, self._client[-1].approved)
        if machine and machine.phase in ("", "Provisioning") and (machine.has_error or not machine.provider_id):
            yield JoinProgress(
                Stage.MACHINE, codes.MACHINE_PENDING, machine.created, about_machine(machine), self._boot_time()
            )
        since = (machine.provisioned or machine.created) if machine else None
        yield JoinProgress(Stage.CLIENT_REQUEST, codes.NO_REQUEST, since, {"kind": "client"}, self._boot_time())

    def _asked_again(self) -> bool:
        """Whether the kubelet has bootstrapped again since its Node existed, and so is about to register."""
        if not self._client:
            return False
        latest = self._client[-1]
        return (
            self._serving[-1].created < latest.created
            if self._serving
            else self._seen.now - latest.created < progress.SOON
        )

    def _boot_time(self) -> timedelta:
        machine, host = self._machine, self._joiner.host
        if self._setting.is_bare_metal or (machine and machine.has_host) or (host and host.is_physical):
            return progress.METAL_BOOT_WITHIN
        return progress.WINDOWS_BOOT_WITHIN if machine and machine.is_windows else progress.BOOT_WITHIN

    def _with_node(self, node: Node) -> Iterator[JoinProgress]:
        machine, changed = self._machine, max(node.ready_changed or node.created, node.created)
        not_ready = JoinProgress(
            Stage.READY, codes.NOT_READY, changed, {"reason": node.ready_message}, progress.READY_WITHIN
        )
        if self._setting.change and not node.runs_etcd:
            problem = {
                "problem": "is not a master, so it has booted another pool's config",
                "how": "Install the host again, with an Ignition config that asks for /config/master.",
            }
            yield JoinProgress(Stage.NODE, codes.WRONG_NODE, node.created, problem, AT_ONCE)
        # No other stage can finish while the kubelet is down.
        if node.is_silent:
            yield self._unless_left_over(replace(not_ready, patience=progress.SOON), changed)
        if node.is_uninitialized:
            how = "Look at the cloud controller. Run: oc describe clusteroperator cloud-controller-manager"
            facts = {"why": "the cloud controller has not initialised it", "how": how}
            yield JoinProgress(Stage.NODE, codes.NOT_LINKED, node.created, facts, progress.READY_WITHIN)
        if machine and not machine.node:
            how = (
                "The Machine and the Node need the same providerID or internal address. Compare them. Run: "
                f"oc -n openshift-machine-api get machines.machine.openshift.io {shlex.quote(machine.name)} -o yaml"
            )
            facts = {"why": f"the Machine {machine.name} is not linked to it", "how": how}
            yield JoinProgress(Stage.NODE, codes.NOT_LINKED, node.created, facts, progress.READY_WITHIN)
        yield from self._serving_stage(node)
        if not node.ready:
            yield not_ready
        yield from self._config(node, max(changed, self._earlier().get(Stage.READY, changed)))
        facts = self._proof(node)
        if node.runs_etcd and self._seen.masters:
            master = MasterJoin(node, self._seen.masters, self._setting)
            yield from master.unfinished()
            facts["proof"] += master.proof()
        yield JoinProgress(Stage.JOINED, codes.JOINED, facts=facts)

    def _unless_left_over(self, found: JoinProgress, last_sign: datetime) -> JoinProgress:
        """Allow the new host time to boot, if the stalled object was left by an earlier attempt or a dead host."""
        is_old = self._setting.waits and last_sign < min(self._setting.since, self._seen.now - ISSUED_KEPT)
        before_the_watch = self._setting.began - (found.since or last_sign)
        return replace(found, patience=before_the_watch + self._boot_time()) if is_old else found

    def _serving_stage(self, node: Node) -> Iterator[JoinProgress]:
        now, newest = self._seen.now, self._serving[-1] if self._serving else None
        for odd in self._suspects:
            is_awaited = not (newest and newest.created >= odd.created) and not is_superseded(now - odd.created)
            if odd.is_serving and odd.is_from_the_node and is_awaited:
                code = replace(codes.REQUEST_SUSPECT, status=FAIL)
                yield JoinProgress(Stage.SERVING_REQUEST, code, odd.created, self._suspect_facts(odd), AT_ONCE)
        if newest and not (node.ready and newest.state is State.PENDING and is_superseded(now - newest.created)):
            yield from self._unissued(self._serving)
        # If the client CSR has not been deleted yet, the serving CSR would still exist too.
        first = [csr for csr in self._client if not csr.is_from_the_node and csr.state is State.ISSUED]
        is_due = now - node.created < SERVING_GRACE or any(now - csr.created < ISSUED_KEPT for csr in first)
        if not newest and is_due and self._setting.playbook:
            yield JoinProgress(Stage.SERVING_REQUEST, codes.NO_REQUEST, node.created, {"kind": "serving"})

    def _unissued(self, csrs: Sequence[Csr]) -> Iterator[JoinProgress]:
        """Yield a stage if the latest CSR is not issued. A kubelet waits only for its latest CSR."""
        if not csrs or csrs[-1].state is State.ISSUED:
            return
        latest = csrs[-1]
        stage = Stage.SERVING_REQUEST if latest.is_serving else Stage.CLIENT_REQUEST
        facts: dict[str, Any] = {"request": latest.name, "requester": latest.requestor}
        if latest.state is State.APPROVED:
            yield JoinProgress(stage, codes.NOT_ISSUED, latest.approved, facts)
        elif latest.state is State.PENDING:
            facts["names"] = list(dict.fromkeys([latest.node, *latest.subject.alternative_names]))
            pending = JoinProgress(stage, codes.REQUEST_PENDING, _waiting_since(csrs), facts)
            yield self._unless_left_over(pending, latest.created)
        else:
            yield JoinProgress(stage, codes.REQUEST_REFUSED, latest.created, {**facts, **_refusal(latest)})

    def _config(self, node: Node, since: datetime) -> Iterator[JoinProgress]:
        def pending(why: str, pod: str, namespace: str, patience: timedelta) -> JoinProgress:
            facts = {"why": why, "pod": pod, "namespace": namespace, "selector": f"spec.nodeName={node.name}"}
            return JoinProgress(Stage.CONFIG, codes.CONFIG_PENDING, since, facts, patience)

        playbook = self._setting.playbook
        if not playbook or (self._setting.is_hosted and not node.config["state"] and not node.is_windows):
            return
        if playbook.is_3x:
            if playbook.awaits_sync_annotation and not node.synced:
                yield pending("the sync pod has not configured it", "sync", "openshift-node", progress.READY_WITHIN)
        elif node.is_windows:
            if node.is_cordoned:
                facts = {
                    "why": "the node is cordoned. The Windows operator keeps a node cordoned until it is configured"
                }
                yield JoinProgress(Stage.CONFIG, codes.WINDOWS_PENDING, since, facts, progress.CONFIG_WITHIN)
        elif node.config["state"] in ("Degraded", "Unreconcilable"):
            facts = {"state": node.config["state"], "reason": _without_contents(node.config["reason"])}
            yield JoinProgress(Stage.CONFIG, codes.CONFIG_DEGRADED, since, facts, AT_ONCE, facts["state"] != "Degraded")
        elif why := _config_in_progress(node):
            yield pending(why, "machine-config-daemon", "openshift-machine-config-operator", progress.CONFIG_WITHIN)

    def _proof(self, node: Node) -> dict[str, Any]:
        joiner, host, machine = self._joiner, self._joiner.host, self._machine
        registered = f"It registered at {node.created:%Y-%m-%d %H:%M} UTC"
        is_early = self._setting.waits and node.created < self._setting.began
        when = f" {registered}, before the watch began." if is_early else ""
        if host and joiner.shared_address in host.addresses:
            matched_by, proof = "address", f"That Node has this host's address, {joiner.shared_address}.{when}"
        elif machine:
            matched_by, proof = "machine", f"That Node is linked to the Machine {machine.name}.{when}"
        else:
            why = ", because the host did not answer" if host and host.can_log_in and not host.own_name else ""
            matched_by, proof = "name", f"Only the name was matched{why}.{when or f' {registered}.'}"
        return {"registered": node.created, "matched_by": matched_by, "proof": proof}

    def _earlier(self) -> dict[Stage, datetime]:
        machine, node = self._machine, self._node
        client, serving = (
            next((csr.approved for csr in csrs if csr.approved), None) for csrs in (self._client, self._serving)
        )
        first_csr = self._client[0].created if self._client and not self._client[0].is_from_the_node else None
        times = {
            Stage.MACHINE: machine and machine.provisioned and machine.created,
            Stage.CLIENT_REQUEST: (machine.provisioned or machine.created) if machine else first_csr,
            Stage.NODE: first_csr and client,
            Stage.SERVING_REQUEST: node and node.created,
            Stage.READY: serving,
            Stage.CONFIG: node and node.ready and node.ready_changed,
        }
        # Ignore times long after the join, which come from a renewal or a reboot.
        end = node.created + timedelta(days=1) if node else self._seen.now
        return {stage: time for stage, time in times.items() if time and time <= end}

    def _asides(self, found: JoinProgress) -> Iterator[Finding]:
        subject, current = self._joiner.subject, found.facts.get("request")
        for csr in (csr for csr in self._suspects if csr.name != current):
            yield codes.REQUEST_SUSPECT.about(subject, **self._suspect_facts(csr))
        refused = [csr for csr in (*self._client, *self._serving) if csr.state in (State.DENIED, State.FAILED)]
        for csr in (csr for csr in refused[-1:] if csr.name != current and csr.created > self._setting.since):
            yield codes.REFUSED_EARLIER.about(subject, request=csr.name, target=f"csr/{csr.name}", **_refusal(csr))

    def _suspect_facts(self, csr: Csr) -> dict[str, Any]:
        why = self._objections.get(csr.name)
        return {"request": csr.name, "requester": csr.requestor, "why": why, "target": f"csr/{csr.name}"}


def _waiting_since(csrs: Sequence[Csr]) -> datetime:
    """Return when the unbroken series of pending CSRs began. The newest is last."""
    since = csrs[-1].created
    for csr in takewhile(lambda csr: csr.state is State.PENDING, reversed(csrs)):
        if since - csr.created > 2 * KUBELET_RETRY:
            break
        since = csr.created
    return since


def _config_in_progress(node: Node) -> str | None:
    config = node.config
    if not config["state"]:
        return "the machine config daemon has not reported"
    if config["state"] != "Done" or config["currentConfig"] != config["desiredConfig"]:
        return f"the node is updating to {config['desiredConfig']} ({config['state']})"
    # With on-cluster layering, a node boots the usual image first.
    if config["currentImage"] != config["desiredImage"]:
        return f"the node is updating to the image {config['desiredImage'] or 'of the release'}"
    return "the node is queued for an update to its pool's config" if _QUEUED in node.taints else None


def _refusal(csr: Csr) -> dict[str, str]:
    return {"outcome": "was denied" if csr.state is State.DENIED else "could not be signed", "why": csr.refusal}


def about_machine(machine: Machine) -> dict[str, str]:
    trouble = machine.message.rstrip(".") or "no reason given"
    return {"machine": machine.name, "phase": machine.phase or "new", "trouble": trouble}


def _without_contents(reason: str) -> str:
    """Return the reason without any Ignition config that the daemon quotes in it."""
    return re.split(r"data:|\{", reason)[0].rstrip(" :.") or "no reason given"
