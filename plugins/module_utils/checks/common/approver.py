"""Explain why the machine approver leaves a CSR pending, from its log or else from its rules."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Collection, Iterable, Mapping, NamedTuple, Sequence

from ...core.findings import FAIL, Codes, Finding, Observed, if_known, observe
from ...core.hostnames import as_address
from ...core.text import redacted
from ...playbooks.releases import Playbook
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, if_allowed, shared
from ...sources.kube.csrs import Csr
from ...sources.kube.logs import read_logs
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Pod
from .backlog import Backlog, approver_limit

QUESTION = "What the machine approver logged about the pending CSRs"
# The approver accepts a client CSR only within this time of its Machine's creation.
EARLIEST, LATEST = timedelta(seconds=-10), timedelta(hours=2)

NAMESPACE, _LABELS = "openshift-cluster-machine-approver", "app=machine-approver"
PODS = kinds.PODS.every(NAMESPACE, _LABELS)
_RESTART = f"oc -n {NAMESPACE} delete pod --selector {_LABELS}"
_ROUTINE = re.compile(r"does not appear to be client csr|CSR not authorized$|is already approved")
_NEVER_AGAIN = "It does not try this CSR again."

READS = [kinds.PODS.to_list()]

CODES = Codes()
DOWN = CODES.add(
    "approver_down",
    FAIL,
    "The machine approver is not running: {trouble}. Nothing else approves the CSRs of a new Machine. Its "
    "ClusterOperator still reports Available.",
    f"Repair it, or approve each CSR by hand. Run: oc -n {NAMESPACE} describe deployments,pods",
    note="Warns unless a MachineSet is named.",
)


@dataclass(frozen=True)
class Approver:
    pods: Observed[Sequence[Pod]] = ()
    refusals: Observed[Mapping[str, str]] = field(default_factory=dict)
    """The last reason that it logged for each CSR."""


@dataclass(frozen=True)
class ApproverContext:
    """The cluster state that the approver's rules depend on."""

    machines: Sequence[Machine]
    node_names: Collection[str]
    unapproved: int = 0
    limit: int | None = None

    @classmethod
    def of(
        cls, machines: Sequence[Machine], nodes: Collection[str], backlog: Backlog, playbook: Playbook | None
    ) -> ApproverContext:
        if not playbook:
            return cls(machines, nodes)
        limit = approver_limit(playbook, len(nodes), len(machines))
        return cls(machines, nodes, backlog.recent[playbook.approver_counting], limit)


class Explanation(NamedTuple):
    text: str
    advice: str = ""
    """What to do besides approving the CSR by hand."""


@shared
def approver_pods(cluster: Cluster) -> Observed[Sequence[Pod]]:
    return if_allowed("Whether the machine approver runs", lambda: basics.pods(cluster, NAMESPACE, _LABELS).value)


def judge_approver(pods: Observed[Sequence[Pod]]) -> Iterable[Finding]:
    return if_known(pods, lambda known: [DOWN.about("cluster", trouble=why)] if (why := _trouble(known)) else [])


def _trouble(pods: Sequence[Pod]) -> str:
    """Say why the approver is not running, or return an empty string. It works without its metrics proxy."""
    if any(pod.ready or pod.unready_containers == ("kube-rbac-proxy",) for pod in pods):
        return ""
    return next((f"its pod is not ready ({pod.trouble})" for pod in pods), "it has no pod")


def read_approver(cluster: Cluster, csr_names: Collection[str]) -> Approver:
    def refusals() -> dict[str, str]:
        found = {}
        for log in read_logs(cluster, NAMESPACE, _LABELS, "machine-approver-controller", QUESTION):
            for line in log.lines:
                # 4.6 and 4.7 have the longer form.
                name, _, reason = re.sub(r"^CSR (\S+) not authorized", r"\1", line.text).partition(": ")
                if name in csr_names and reason and not _ROUTINE.search(reason):
                    found[name] = redacted(reason).rstrip(".")
        return found

    return Approver(approver_pods(cluster), observe(refusals))


def explain_pending(csr: Csr, machine: Machine, around: ApproverContext, approver: Approver) -> Explanation:
    """Say why the CSR of this Machine's node is still pending."""
    logged = "" if isinstance(approver.refusals, Finding) else approver.refusals.get(csr.name, "")
    quote = f" Its log says: {logged}." if logged else ""
    rule = _serving_rule(csr, machine) if csr.is_serving else _client_rule(csr, machine, around)
    if around.limit is not None and around.unapproved > around.limit:
        rule = Explanation(
            f"it has stopped, since more than {around.limit} recent CSRs are unapproved. {_NEVER_AGAIN}",
            "Save a copy of the pending CSRs with oc get csr -o yaml, and delete those that you do not expect. "
            f"Then restart the approver ({_RESTART}).",
        )
    if rule:
        return Explanation(f"The machine approver will not approve it: {rule.text}{quote}", rule.advice)
    if not isinstance(approver.pods, Finding) and (trouble := _trouble(approver.pods)):
        return Explanation(f"The machine approver is not running: {trouble}.{quote}", f"Repair its pod in {NAMESPACE}.")
    advice = f"A restart makes the approver check the CSR again ({_RESTART})."
    if logged:
        return Explanation(f"The machine approver has refused it, and may not try again.{quote}", advice)
    return Explanation(
        "The machine approver's rules allow it now. If it was refused earlier, it is not tried again.", advice
    )


def _client_rule(csr: Csr, machine: Machine, around: ApproverContext) -> Explanation | None:
    """Apply the rules in the approver's own order."""
    if csr.node in around.node_names:
        return Explanation(f"a Node of that name exists. {_NEVER_AGAIN} Deleting the Node does not change that.")
    if csr.node not in machine.internal_names:
        return Explanation("the Machine has no InternalDNS address of exactly that name.", "Correct the host's name.")
    # The approver uses the first Machine with that InternalDNS name. The API sorts Machines by their object names.
    first = min(
        (one for one in (machine, *around.machines) if csr.node in one.internal_names), key=lambda one: one.name
    )
    if first.name != machine.name and first.node:
        return Explanation(
            f"the earlier Machine {first.name} has the same InternalDNS name and has had a Node. {_NEVER_AGAIN}",
            f"If {first.name} is gone for good, save a copy, delete it and wait until it has gone. "
            "Do that before any approval: deleting a Machine also deletes the Node of this name.",
        )
    if first.node:
        caution = "Find out why this machine asks for a first certificate again."
        return Explanation(f"the Machine has had a Node already. {_NEVER_AGAIN}", caution)
    if csr.created - first.created > LATEST:
        return Explanation(f"it came more than 2 hours after the Machine {first.name}. {_NEVER_AGAIN}")
    if csr.created - first.created < EARLIEST:
        return Explanation(f"it was filed before the Machine {first.name} was created. {_NEVER_AGAIN}")
    return None


def _serving_rule(csr: Csr, machine: Machine) -> Explanation | None:
    if not machine.node:
        return Explanation("the Machine is not linked to the Node yet.")
    listed = {str(as_address(address) or address) for address in machine.addresses}
    lacking = [name for name in csr.subject.alternative_names if name.lower().rstrip(".") not in listed]
    return Explanation(f"the Machine does not list {', '.join(lacking)}.") if lacking else None
