"""How far each expected node has got, and what holds it."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Iterator, Mapping, Sequence

from ...core.findings import FAIL, Code, Finding
from ...sources.kube.csrs import Csr, State
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node
from ..common.backlog import KUBELET_RETRY, approver_limit
from . import codes
from .csr_rules import objection
from .joiners import Growth, Joiner, find_joiners, machines_of
from .snapshot import Snapshot

# The machine approver takes a client request only this long after the Machine was made.
APPROVER_WINDOW = timedelta(hours=2)
# Issued requests are swept away after an hour at the earliest.
KEPT = timedelta(hours=1)
SERVING_GRACE = timedelta(minutes=1)
# A Machine that is older than the newest by more than this is from an earlier try.
ONE_SCALING = timedelta(minutes=5)

# Of requests that were filed in the same second, the one that got furthest counts.
_PROGRESS = [State.DENIED, State.FAILED, State.PENDING, State.APPROVED, State.ISSUED]
_APPROVER_LOG = "oc -n openshift-cluster-machine-approver logs deployment/machine-approver --all-containers"


class Stage(Enum):
    MACHINE = "machine"
    CLIENT_REQUEST = "client request"
    NODE = "node"
    SERVING_REQUEST = "serving request"
    READY = "Ready"
    CONFIG = "config"
    JOINED = "joined"


@dataclass(frozen=True)
class Standing:
    """`stage` is the first that is not done. `since` is None where no object tells when it began."""

    stage: Stage
    code: Code
    since: datetime | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    is_final: bool = False
    asides: Sequence[Finding] = ()

    @property
    def can_change(self) -> bool:
        return self.stage is not Stage.JOINED and self.code is not codes.MACHINE_FAILED


def standings(hosts: Mapping[str, Sequence[str]], growth: Growth | None, seen: Snapshot) -> dict[str, Standing]:
    joiners = list(find_joiners(hosts, growth, seen))
    newest = max((joiner.machine.created for joiner in joiners if joiner.machine), default=seen.now)
    found = {joiner.subject: _Join(joiner, seen, newest).standing() for joiner in joiners}
    machines = len(machines_of(growth, seen))
    if growth and machines < (growth.count or max(seen.replicas, 1)):
        is_asked = seen.replicas > len(machines_of(replace(growth, count=None), seen))
        how = "See whether it is paused, or its selector misses its template." if is_asked else "Scale it up."
        facts = {"name": growth.name, "replicas": growth.count or seen.replicas, "machines": machines, "how": how}
        code = codes.NO_NEW_MACHINE if growth.count else codes.NO_MACHINE
        found[growth.name] = Standing(Stage.MACHINE, code, facts=facts)
    return found


class _Join:
    """Requests are swept away, so a later stage is proof of the earlier ones."""

    def __init__(self, joiner: Joiner, seen: Snapshot, newest_machine: datetime) -> None:
        self._newest_machine = newest_machine
        self._joiner, self._seen, self._machine, self._node = joiner, seen, joiner.machine, joiner.node
        self._misfits = {request.name: self._misfit(request) for request in joiner.requests}
        # What somebody has approved counts, whoever filed it.
        own = [r for r in joiner.requests if r.approved or not self._misfits[r.name]]
        own.sort(key=lambda request: (request.created, _PROGRESS.index(request.state)))
        self._client = [request for request in own if not request.is_serving]
        self._serving = [request for request in own if request.is_serving]
        self._suspects = [r for r in joiner.requests if r.state is State.PENDING and self._misfits[r.name]]

    def standing(self) -> Standing:
        joiner, machine, node = self._joiner, self._machine, self._node
        if len(joiner.names) > 1:
            return Standing(Stage.CLIENT_REQUEST, codes.AMBIGUOUS, facts={"names": joiner.names}, is_final=True)
        if machine and machine.phase == "Failed":
            is_final = self._newest_machine - machine.created < ONE_SCALING
            held = Standing(Stage.MACHINE, codes.MACHINE_FAILED, machine.created, _about(machine), is_final)
        else:
            held = next(self._with_node(node)) if node and not self._starts_anew(node) else self._without_node()
        others = [request for request in self._suspects if request.name != held.facts.get("request")]
        asides = [codes.REQUEST_SUSPECT.about(joiner.subject, **self._suspicion(request)) for request in others[:3]]
        return replace(held, facts={"node": next(iter(joiner.names), None), **held.facts}, asides=asides)

    def _misfit(self, request: Csr) -> str | None:
        node, is_first = self._node, not (request.is_serving or request.is_from_the_node)
        if is_first and node and node.ready and request.created > node.created:
            return "it asks for a first certificate, and that node is Ready already"
        return objection(request, self._joiner.addresses, self._seen.is_3x)

    def _suspicion(self, request: Csr) -> dict[str, Any]:
        name = request.name
        return {
            "request": name,
            "requester": request.requestor,
            "why": self._misfits[name],
            "target": f"csr/{name}",
        }

    def _starts_anew(self, node: Node) -> bool:
        """A host that was installed again finds its old Node still there."""
        latest = self._client[-1] if self._client else None
        return bool(not node.ready and latest and latest.created > node.created and latest.state is not State.ISSUED)

    def _without_node(self) -> Standing:
        machine = self._machine
        held = self._request(self._client) or self._request(self._serving)
        if held:
            return held
        if self._client:
            unit = "atomic-openshift-node -u origin-node" if self._seen.is_3x else "kubelet"
            return Standing(Stage.NODE, codes.NOT_REGISTERED, self._client[-1].approved, {"unit": unit})
        if machine and machine.phase in ("", "Provisioning") and (machine.has_error or not machine.provider_id):
            return Standing(Stage.MACHINE, codes.MACHINE_PENDING, machine.created, _about(machine))
        needs = "the API" if self._seen.is_3x else "its Ignition from port 22623, its images and the API"
        how = (
            f"The cluster sees nothing of a host until then. It needs {needs}, and must go by this name. If it is up, "
            "read its console or its journal, and run the preflight for it."
        )
        return Standing(
            Stage.CLIENT_REQUEST, codes.NO_REQUEST, machine.created if machine else None, {"kind": "client", "how": how}
        )

    def _with_node(self, node: Node) -> Iterator[Standing]:
        """The first is the one that holds it."""
        machine, selector = self._machine, {"selector": f"spec.nodeName={node.name}"}
        if "node.cloudprovider.kubernetes.io/uninitialized" in node.taints:
            how = "Look at the cloud controller. Run: oc describe clusteroperator cloud-controller-manager"
            facts = {"why": "the cloud controller has not initialised it", "how": how}
            yield Standing(Stage.NODE, codes.NOT_LINKED, node.created, facts)
        if machine and not machine.node:
            how = (
                "The two need the same providerID or internal address. Compare them. Run: "
                f"oc -n openshift-machine-api get machines.machine.openshift.io {shlex.quote(machine.name)} -o yaml"
            )
            facts = {"why": f"the Machine {machine.name} is not linked to it", "how": how}
            yield Standing(Stage.NODE, codes.NOT_LINKED, node.created, facts)
        yield from filter(None, [self._serving_request(node)])
        if not node.ready:
            yield Standing(
                Stage.READY,
                codes.NOT_READY,
                max(node.ready_changed or node.created, node.created),
                {"reason": node.ready_message, **selector},
            )
        yield from (replace(held, facts={**held.facts, **selector}) for held in self._config(node))
        yield Standing(Stage.JOINED, codes.JOINED)

    def _serving_request(self, node: Node) -> Standing | None:
        newest = self._serving[-1].created if self._serving else None
        for odd in self._suspects:
            if odd.is_serving and odd.is_from_the_node and not (newest and newest >= odd.created):
                code = replace(codes.REQUEST_SUSPECT, status=FAIL)
                return Standing(Stage.SERVING_REQUEST, code, odd.created, self._suspicion(odd))
        if self._serving:
            return self._request(self._serving)
        now = self._seen.now
        # While the first request has not been swept away, a serving one would be there too.
        first = [r for r in self._client if not r.is_from_the_node and r.state is State.ISSUED]
        is_due = now - node.created < SERVING_GRACE or any(now - r.created < KEPT for r in first)
        if is_due and self._seen.playbook:
            how = "A kubelet asks once its Node has addresses. Past a minute, read the kubelet's journal on the host."
            return Standing(Stage.SERVING_REQUEST, codes.NO_REQUEST, node.created, {"kind": "serving", "how": how})
        return None

    def _request(self, requests: Sequence[Csr]) -> Standing | None:
        """A kubelet that gets no answer asks again, and waits only for its latest request."""
        if not requests or requests[-1].state is State.ISSUED:
            return None
        latest, csr = requests[-1], requests[-1]
        stage = Stage.SERVING_REQUEST if latest.is_serving else Stage.CLIENT_REQUEST
        facts: dict[str, Any] = {"request": csr.name, "requester": csr.requestor}
        if csr.state is State.APPROVED:
            return Standing(stage, codes.NOT_ISSUED, csr.approved, facts)
        if csr.state is not State.PENDING:
            facts.update(
                outcome="was denied" if csr.state is State.DENIED else "could not be signed", why=latest.refusal
            )
            return Standing(
                stage, codes.REQUEST_REFUSED, csr.created, facts, self._seen.now - csr.created < KUBELET_RETRY
            )
        since = csr.created
        for earlier in reversed(requests):
            if earlier.state is not State.PENDING:
                break
            since = earlier.created
        names = list(dict.fromkeys([latest.node, *latest.subject.alternative_names]))
        return Standing(stage, codes.REQUEST_PENDING, since, {**facts, "names": names, "why": self._unapproved(latest)})

    def _unapproved(self, request: Csr) -> str:
        seen, machine = self._seen, self._machine
        if not machine:
            lacks = "Unless it has a Machine" if seen.machines is None and not seen.is_3x else "Without a Machine"
            return f"{lacks}, only a running scaleup.yml or a person will approve it."
        obstacle = self._approver_obstacle(request, machine)
        if obstacle:
            return f"The machine approver will not approve it: {obstacle}."
        return f"The machine approver should within seconds. Its log says why not: {_APPROVER_LOG}"

    def _approver_obstacle(self, request: Csr, machine: Machine) -> str | None:
        seen = self._seen
        if seen.playbook:
            limit = approver_limit(seen.playbook, len(seen.nodes), len(seen.machines or ()))
            if seen.requests.backlog.recent[seen.playbook.approver_counting] > limit:
                return f"it has stopped, since more than {limit} recent requests are unapproved"
        if request.is_serving:
            lacking = [name for name in request.subject.alternative_names if name.lower() not in machine.addresses]
            return f"the Machine does not list {', '.join(lacking)}" if lacking else None
        obstacles = {
            "a Node of that name exists": self._node,
            "the Machine has had a Node already": machine.node,
            "the Machine has no InternalDNS address of that name": request.node not in machine.internal_names,
            "it came more than 2 hours after the Machine": request.created - machine.created > APPROVER_WINDOW,
        }
        return next((words for words, applies in obstacles.items() if applies), None)

    def _config(self, node: Node) -> Iterator[Standing]:
        playbook, since, config = (
            self._seen.playbook,
            max(node.ready_changed or node.created, node.created),
            node.config,
        )
        if playbook and playbook.is_3x:
            if playbook.awaits_sync_annotation and not node.synced:
                facts = {"why": "the sync pod has not configured it", "pod": "sync", "namespace": "openshift-node"}
                yield Standing(Stage.CONFIG, codes.CONFIG_PENDING, since, {**facts, "patience": "3 minutes"})
            return
        state, wanted = config["state"], config["desiredConfig"]
        if not playbook or node.is_windows or (self._seen.is_hosted and not state):
            return
        if state in ("Degraded", "Unreconcilable"):
            facts = {"state": state, "reason": _without_contents(config["reason"])}
            yield Standing(Stage.CONFIG, codes.CONFIG_DEGRADED, since, facts, is_final=state == "Unreconcilable")
        if state != "Done" or config["currentConfig"] != wanted:
            why = f"it is on its way to {wanted} ({state})" if state else "the machine config daemon has not reported"
            facts = {"why": why, "pod": "machine-config-daemon", "namespace": "openshift-machine-config-operator"}
            yield Standing(Stage.CONFIG, codes.CONFIG_PENDING, since, {**facts, "patience": "15 minutes"})


def _about(machine: Machine) -> dict[str, str]:
    return {
        "machine": machine.name,
        "phase": machine.phase or "new",
        "trouble": machine.message.rstrip(".") or "no reason given",
    }


def _without_contents(reason: str) -> str:
    """The daemon may quote the Ignition that it cannot take."""
    return re.split(r"data:|\{", reason)[0].rstrip(" :.") or "no reason given"
