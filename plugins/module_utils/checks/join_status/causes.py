"""Add the cause and its fix to a stage that has not finished. Guesses are offered only where there is no evidence."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any, Dict

from ...core.findings import Finding
from ...core.text import few
from ...sources.kube.csrs import Csr
from ..common.approver import ApproverContext, Explanation, explain_pending
from ..common.backlog import Backlog
from ..common.config_server_log import LONGEST_BOOT, UNKNOWN, Fetch, fetch_of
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
    setting = seen.setting
    return bool(setting.playbook and not (setting.is_3x or setting.is_hosted or _is_windows(joiner)))


class Causes:
    """Finds the cause of an unfinished stage.

    `evidence` is None while no stage is overdue. `unmatched_csrs` are the pending CSRs that match no expected node.
    """

    def __init__(self, seen: Snapshot, evidence: Evidence | None, unmatched_csrs: list[Csr]) -> None:
        self._seen, self._unmatched_csrs = seen, unmatched_csrs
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
            how = f"A kubelet creates that CSR once its Node has addresses. {self._kubelet_log(joiner)}"
            return {"ignition": UNKNOWN, **_cause_facts(cause, how)}
        fetch = self._fetch(joiner)
        facts = {"ignition": fetch.state, **fetch.details}
        # If the host has a kubelet service, Ignition has finished.
        if cause and cause.name != "not_installed":
            return {**facts, **_cause_facts(cause)}
        named = self._bad_name(joiner)
        found = "".join(f" {text}" for text in (cause and cause.text, named and named.text, fetch.text) if text)
        certain = named or cause
        how = certain.advice if certain else fetch.advice or self._guess(joiner)
        return {**facts, "found": found, "how": how, "cause": certain.name if certain else None}

    def _kubelet_log(self, joiner: Joiner) -> str:
        return "Read the kubelet's log." if _is_windows(joiner) else f"On the host, run: journalctl -u {self._unit}"

    def _fetch(self, joiner: Joiner) -> Fetch:
        logs, machine = self._evidence.server_logs, joiner.machine
        if logs is None or not has_config_server(joiner, self._seen):
            return Fetch(UNKNOWN, "")
        addresses = [*joiner.own_addresses, *(machine.addresses if machine else ())]
        setting = self._seen.setting
        # A host without a Machine may have booted long before anybody began to watch.
        earliest = None if machine or setting.is_since_given else min(setting.since, setting.began - LONGEST_BOOT)
        fetch = fetch_of(logs, addresses, machine.created if machine else setting.since, earliest)
        # The advice is about Ignition, so it does not apply to a RHEL host, whose config scaleup.yml fetches.
        is_booted = machine or not (joiner.host and joiner.host.own_name)
        return fetch if is_booted else replace(fetch, advice="")

    def _bad_name(self, joiner: Joiner) -> Cause | None:
        how = rename_advice(joiner, self._seen.setting.is_3x)
        if problem := joiner.host and joiner.host.own_name and name_problem(joiner.host.own_name):
            return Cause("bad_name", f"The host cannot join under its name: {problem}.", how)
        began = joiner.machine.created if joiner.machine else self._seen.setting.since
        odd = [csr for csr in self._unmatched_csrs if name_problem(csr.node) and csr.created >= began]
        if not odd or (joiner.host and joiner.host.own_name):
            return None
        text = f"The pending CSR {odd[-1].name} may be its own, but {name_problem(odd[-1].node)}."
        return Cause("bad_name", text, f"Leave that CSR unapproved. {how}")

    def _guess(self, joiner: Joiner) -> str:
        if self._evidence.gate:
            reported = dict.fromkeys(found.evidence["code"] for found in self._evidence.gate)
            return f"Start with what the gate reports: {few(reported)}."
        if self._seen.setting.is_3x:
            needs = "the API"
        elif has_config_server(joiner, self._seen):
            needs = "its Ignition config from port 22623, its images and the API"
        elif _is_windows(joiner):
            needs = "to accept ssh connections from the Windows operator, and to reach the API"
        else:
            needs = "its config, its images and the API"
        return f"Read the machine's console or its journal. It needs {needs}, and must have this name."

    def _pending(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        csr = next(csr for csr in joiner.csrs if csr.name == progress.facts["request"])
        why = self._unapproved(joiner, csr)
        facts = {"why": why.text and f" {why.text}", "how": why.advice and f"{why.advice} You can approve it by hand. "}
        if other := joiner.namesake:
            facts["why"] += (
                f" A Node of that name exists at {few(other.addresses)}. It is another machine, and not Ready."
            )
            facts["how"] = f"If that machine will come back, rename the new host instead of approving. {facts['how']}"
        return facts

    def _unapproved(self, joiner: Joiner, csr: Csr) -> Explanation:
        seen, machine = self._seen, joiner.machine
        if seen.setting.is_hosted:
            return Explanation("On a hosted cluster, the approver runs in the management cluster.")
        if not machine:
            lacks = (
                "Unless it has a Machine" if seen.machines is None and not seen.setting.is_3x else "Without a Machine"
            )
            return Explanation(f"{lacks}, only a running scaleup.yml or a person will approve it.")
        if not self._evidence.approver:
            return Explanation("")
        return explain_pending(csr, machine, self._approver_context(), self._evidence.approver)

    def _approver_context(self) -> ApproverContext:
        seen, backlog = self._seen, Backlog()
        for csr in seen.csrs:
            backlog.add(csr, seen.now)
        return ApproverContext.of(seen.machines or (), seen.nodes, backlog, seen.setting.playbook)

    def _no_node(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        services = self._services(joiner)
        cause = (services.stopped() or services.why_no_node()) if services else None
        if not cause and progress.facts.get("was_deleted"):
            cause = node_deleted(self._unit)
        return _cause_facts(cause, f"Check the host's clock and name. {self._kubelet_log(joiner)}")

    def _not_ready(self, joiner: Joiner, progress: JoinProgress) -> Facts:
        services, node = self._services(joiner), joiner.node
        cause, selector = services.stopped() if services else None, f"spec.nodeName={node and node.name}"
        if cause or not node:
            return {"selector": selector, **_cause_facts(cause)}
        if node.is_windows:
            return {
                "selector": selector,
                **_cause_facts(None, "Read the Windows operator's log, and the kubelet's on the host."),
            }
        if node.is_silent:
            how = f"Check that the host is up and reaches the API. On the host, run: systemctl restart {self._unit}"
            cause = Cause("kubelet_down", "Its kubelet has stopped, or cannot reach the API.", how)
        elif "container runtime is down" in node.ready_message or "PLEG is not healthy" in node.ready_message:
            runtime = "docker" if self._seen.setting.is_3x else "crio"
            how = f"Read the runtime's journal. On the host, run: systemctl restart {runtime}"
            cause = Cause("runtime_down", "Its container runtime does not answer.", how)
        how = (
            "Look at its network pods, which need their images, an open port for the overlay network and a host "
            "subnet. "
            f"Run: oc get pods --all-namespaces --field-selector {shlex.quote(selector)}"
        )
        return {"selector": selector, **_cause_facts(cause, how)}


def _is_windows(joiner: Joiner) -> bool:
    return any(one and one.is_windows for one in (joiner.machine, joiner.node))


def _cause_facts(cause: Cause | None, otherwise: str = "") -> Facts:
    if not cause:
        return {"found": "", "how": otherwise, "cause": None}
    return {"found": f" {cause.text}", "how": cause.advice, "cause": cause.name}
