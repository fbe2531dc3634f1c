"""Add the cause and its fix to a stage that has not finished. Guesses are offered only where there is no evidence."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any, Dict

from ...core.findings import Finding
from ...core.text import few
from ...sources.kube.csrs import Csr
from ..common.approver import Explanation, Surroundings, explain_pending
from ..common.backlog import Backlog, approver_limit
from ..common.config_server_log import UNKNOWN, Fetch, fetch_of
from . import codes
from .csr_rules import name_problem
from .evidence import Evidence
from .joiners import Joiner
from .kubelet import Cause, Services, node_deleted
from .progress import JoinProgress
from .snapshot import Snapshot
from .stages import rename_advice

Facts = Dict[str, Any]


def has_config_server(joiner: Joiner, seen: Snapshot) -> bool:
    """Whether this node gets its config from a config server in this cluster."""
    setting, is_windows = seen.setting, joiner.machine and joiner.machine.is_windows
    return bool(setting.playbook and not (setting.is_3x or setting.is_hosted or is_windows))


def has_approver(joiner: Joiner) -> bool:
    return bool(joiner.machine and not joiner.machine.is_windows)


class Causes:
    """`evidence` is None while no stage is overdue. `strays` are the pending CSRs that match no expected node."""

    def __init__(self, seen: Snapshot, evidence: Evidence | None, strays: list[Csr]) -> None:
        self._seen, self._strays = seen, strays
        self._evidence = evidence or Evidence()
        self._unit = "atomic-openshift-node" if seen.setting.is_3x else "kubelet"

    def explained(self, joiner: Joiner, progress: JoinProgress) -> JoinProgress:
        explain = {
            codes.NO_REQUEST: self._no_csr,
            codes.REQUEST_PENDING: self._pending,
            codes.NOT_REGISTERED: self._no_node,
            codes.NOT_READY: self._not_ready,
        }.get(progress.code)
        return replace(progress, facts={**explain(joiner, progress), **progress.facts}) if explain else progress

    def _services(self, joiner: Joiner) -> Services | None:
        found = self._evidence.services.get(joiner.subject)
        return None if isinstance(found, Finding) else found

    def _no_csr(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        services, is_client = self._services(joiner), progress.facts["kind"] == "client"
        cause = (services.stopped() or services.why_no_csr()) if services else None
        if not is_client:
            how = f"A kubelet files it once its Node has addresses. On the host, run: journalctl -u {self._unit}"
            return {"ignition": UNKNOWN, **_stated(cause, how)}
        fetch = self._fetch(joiner)
        facts = {"ignition": fetch.state, **fetch.details}
        # A kubelet that runs is past Ignition.
        if cause and cause.name != "not_installed":
            return {**facts, **_stated(cause)}
        named = self._bad_name(joiner)
        found = "".join(f" {text}" for text in (cause and cause.text, named and named.text, fetch.text) if text)
        certain = named or cause
        how = certain.advice if certain else fetch.advice or self._guess(joiner)
        return {**facts, "found": found, "how": how, "cause": certain.name if certain else None}

    def _fetch(self, joiner: Joiner) -> Fetch:
        logs, machine = self._evidence.server_logs, joiner.machine
        if logs is None or not has_config_server(joiner, self._seen):
            return Fetch(UNKNOWN, "")
        addresses = [*joiner.own_addresses, *(machine.addresses if machine else ())]
        fetch = fetch_of(logs, addresses, machine.created if machine else self._seen.setting.since)
        # scaleup.yml fetches a RHEL host's config, and the advice is about Ignition.
        is_booted = machine or not (joiner.host and joiner.host.own_name)
        return fetch if is_booted else replace(fetch, advice="")

    def _bad_name(self, joiner: Joiner) -> Cause | None:
        how = rename_advice(self._seen.setting.is_3x)
        if problem := joiner.host and joiner.host.own_name and name_problem(joiner.host.own_name):
            return Cause("bad_name", f"The host cannot join under its name: {problem}.", how)
        began = joiner.machine.created if joiner.machine else self._seen.setting.since
        odd = [csr for csr in self._strays if name_problem(csr.node) and csr.created >= began]
        if not odd or (joiner.host and joiner.host.own_name):
            return None
        text = f"The pending CSR {odd[-1].name} may be its own, but {name_problem(odd[-1].node)}."
        return Cause(
            "bad_name", text, f"Leave that CSR unapproved, and check the DHCP and reverse DNS of the host. {how}"
        )

    def _guess(self, joiner: Joiner) -> str:
        if self._evidence.gate:
            reported = dict.fromkeys(found.evidence["code"] for found in self._evidence.gate)
            return f"Start with what the gate reports: {few(reported)}."
        if self._seen.setting.is_3x:
            needs = "the API"
        elif has_config_server(joiner, self._seen):
            needs = "its Ignition config from port 22623, its images and the API"
        elif joiner.machine and joiner.machine.is_windows:
            needs = "to be reached over ssh by the Windows operator, and to reach the API"
        else:
            needs = "its config, its images and the API"
        return f"It needs {needs}, and must have this name. If it is up, read its console or its journal."

    def _pending(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        csr = next(csr for csr in joiner.csrs if csr.name == progress.facts["request"])
        why = self._unapproved(joiner, csr)
        return {"why": why.text and f" {why.text}", "how": why.advice and f"{why.advice} Or approve it by hand. "}

    def _unapproved(self, joiner: Joiner, csr: Csr) -> Explanation:
        seen, machine = self._seen, joiner.machine
        if seen.setting.is_hosted:
            return Explanation("On a hosted cluster, the approver runs in the management cluster.")
        if not machine:
            lacks = (
                "Unless it has a Machine" if seen.machines is None and not seen.setting.is_3x else "Without a Machine"
            )
            return Explanation(f"{lacks}, only a running scaleup.yml or a person will approve it.")
        if machine.is_windows:
            return Explanation("The Windows operator approves the CSRs of its nodes.")
        if not self._evidence.approver:
            return Explanation("")
        return explain_pending(csr, machine, self._surroundings(), self._evidence.approver)

    def _surroundings(self) -> Surroundings:
        seen, backlog, playbook = self._seen, Backlog(), self._seen.setting.playbook
        machines = seen.machines or ()
        if not playbook:
            return Surroundings(machines, seen.nodes)
        for csr in seen.csrs:
            backlog.add(csr, seen.now)
        limit = approver_limit(playbook, len(seen.nodes), len(machines))
        return Surroundings(machines, seen.nodes, backlog.recent[playbook.approver_counting], limit)

    def _no_node(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        services = self._services(joiner)
        cause = (services.stopped() or services.why_no_node()) if services else None
        if not cause and progress.facts.get("was_deleted"):
            cause = node_deleted(self._unit)
        return _stated(cause, f"Check the host's clock and name. On the host, run: journalctl -u {self._unit}")

    def _not_ready(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        services, node = self._services(joiner), joiner.node
        cause, selector = services.stopped() if services else None, f"spec.nodeName={node and node.name}"
        if cause or not node:
            return {"selector": selector, **_stated(cause)}
        if node.is_silent:
            how = f"Check that the host is up and reaches the API. On the host, run: systemctl restart {self._unit}"
            cause = Cause("kubelet_down", "Its kubelet has stopped, or cannot reach the API.", how)
        elif "container runtime is down" in node.ready_message or "PLEG is not healthy" in node.ready_message:
            runtime = "docker" if self._seen.setting.is_3x else "crio"
            how = f"Read the runtime's journal. On the host, run: systemctl restart {runtime}"
            cause = Cause("runtime_down", "Its container runtime does not answer.", how)
        how = (
            "Look at its network pods, which need their images, the overlay's port and a host subnet. "
            f"Run: oc get pods --all-namespaces --field-selector {shlex.quote(selector)}"
        )
        return {"selector": selector, **_stated(cause, how)}


def _stated(cause: Cause | None, otherwise: str = "") -> Facts:
    if not cause:
        return {"found": "", "how": otherwise, "cause": None}
    return {"found": f" {cause.text}", "how": cause.advice, "cause": cause.name}
