"""Judge whether the problems that ClusterOperators report can block a join.

The playbook reads no ClusterOperator. So each problem is judged by its reason, and by whether a join needs that
operator.
"""

from __future__ import annotations

import re
import shlex
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Iterator, Mapping, Sequence

from ...core.backups import deleting
from ...core.findings import FAIL, WARN, Codes, Finding, not_tested
from ...core.text import duration, few
from ...sources.kube.machines import NAMESPACE, Machine
from ...sources.kube.objects import Node
from ...sources.kube.operators import Operator, Trouble
from .replacement import Replacement

JOIN_NEEDS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "machine-config", "network")
MACHINES_NEED = ("machine-api", "machine-approver")

# These reasons do not affect a join: a stuck drain, and a garbage collector that cannot reach monitoring, which runs on
# workers.
_HARMLESS = {"machine-config": "RequiredPoolsFailed", "kube-controller-manager": "GarbageCollector"}
# The reasons that these operators report when one of their DaemonSets lacks a pod.
_LACKS_A_POD = {"machine-config": ("MachineConfigDaemonFailed",), "network": ("RolloutHung", "Deploying")}
# The config server runs on each master, and the operator also waits for the pool master.
_WITH_A_DEAD_MASTER = {
    **_LACKS_A_POD,
    "machine-config": ("MachineConfigDaemonFailed", "MachineConfigServerFailed", "RequiredPoolsFailed"),
}
_WHEN_IT_WARNS = (
    "Only warns if a join does not need the operator, or if the reason does not affect a join. Such reasons are a "
    "worker that is not Ready, a stuck drain, a garbage collector without monitoring, and a master that is being "
    "replaced."
)
_DELETION_TIME = timedelta(minutes=15)
_DESCRIBE = "Run: oc describe clusteroperator {name!q}"
_MAY_LAG = f"If you have just deleted a dead node, wait until the operator has noticed. {_DESCRIBE}"

CODES = Codes()
DOWN = CODES.add(
    "operator_unavailable", FAIL, "The operator {name} is not available: {reason}", _DESCRIBE, _WHEN_IT_WARNS
)
DEGRADED = CODES.add("operator_degraded", FAIL, "The operator {name} is degraded: {reason}", _DESCRIBE, _WHEN_IT_WARNS)
BUSY = CODES.add(
    "operator_progressing",
    WARN,
    "The operator {name}, which a join needs, is rolling out a change: {reason}",
    "Wait for it if you can. Run: oc get clusteroperator {name!q}",
)
WAITS_FOR_A_WORKER = DEGRADED.reworded(
    "Waiting for {unready}. That does not stop a join.{deleting}",
    "{fix}",
    WARN,
)
WAITS_FOR_A_MASTER = DEGRADED.reworded(
    "Waiting for the master {unready}.", "Bring the machine and its kubelet back. Run: oc describe node {quoted}"
)
WAITS_FOR_A_REPLACEMENT = DEGRADED.reworded(
    "Waiting for the replacement of {masters}. That does not stop the new master from joining.",
    "Replace the master. If the operators have not recovered afterwards, run: oc get clusteroperators",
    WARN,
)


def split_off_replacement(
    found: Sequence[Operator], nodes: Sequence[Node], replacement: Replacement
) -> tuple[list[Operator], list[Finding]]:
    """Return the operators that still need judging, and warnings for those that only wait for the replaced master."""
    down = [node for node in nodes if not node.ready]
    has_dead_master = any(node.name in replacement.nodes for node in down)

    def is_explained(operator: Operator) -> bool:
        troubles = [one for one in (operator.unavailable, operator.degraded) if one]
        if troubles and has_dead_master and _only_lacks_pods(operator, troubles, len(down), _WITH_A_DEAD_MASTER):
            return True
        return bool(operator.degraded and not operator.unavailable and replacement.explains(operator.degraded))

    waiting = [operator for operator in found if is_explained(operator)]
    warnings = [
        WAITS_FOR_A_REPLACEMENT.about(one.name, name=one.name, reason=trouble.message, masters=replacement.titles)
        for one in waiting
        if (trouble := one.unavailable or one.degraded)
    ]
    return [operator for operator in found if operator not in waiting], warnings


def judge_operators(
    found: Sequence[Operator], nodes: Sequence[Node], machines: bool, now: datetime, of_workers: Sequence[Machine] = ()
) -> Iterator[Finding]:
    masters = [node for node in nodes if not node.ready and node.is_master]
    workers = [node for node in nodes if not node.ready and not node.is_master]
    for operator in found:
        name, trouble = operator.name, operator.unavailable or operator.degraded
        needed = name in JOIN_NEEDS or (machines and name in MACHINES_NEED)
        troubles = [one for one in (operator.unavailable, operator.degraded) if one]
        if trouble and workers and not masters and _only_lacks_pods(operator, troubles, len(workers)):
            yield WAITS_FOR_A_WORKER.about(
                name, name=name, reason=trouble.message, **_unready(workers, now), **_removal(workers, of_workers, now)
            )
        elif trouble and needed and (lost := _lost_masters(troubles, masters)):
            yield WAITS_FOR_A_MASTER.about(name, name=name, reason=trouble.message, **_unready(lost, now))
        elif trouble:
            harmless = name in _HARMLESS and not masters and all(one.is_only(_HARMLESS[name]) for one in troubles)
            code = DOWN if operator.unavailable else DEGRADED
            code = replace(code, remedy=_MAY_LAG) if _only_lacks_pods(operator, troubles, 1) and not masters else code
            yield code.about(name, name=name, reason=trouble.message).only_warning(harmless or not needed)
        elif operator.progressing and needed:
            yield BUSY.about(name, name=name, reason=operator.progressing.message)


def absent_operators(found: Sequence[Operator], is_hosted: bool) -> Iterator[Finding]:
    """Report required operators that do not exist.

    The etcd operator exists only from 4.4, and a hosted cluster has no machine-config operator.
    """
    optional = ("etcd", "machine-config") if is_hosted else ("etcd",)
    absent = [name for name in JOIN_NEEDS if name not in (*optional, *(operator.name for operator in found))]
    if absent:
        yield not_tested(
            f"The health of {few(absent)}", "there is no such ClusterOperator.", "Run: oc get clusteroperators"
        )


def _only_lacks_pods(
    operator: Operator, troubles: Sequence[Trouble], nodes: int, known: Mapping[str, Sequence[str]] = _LACKS_A_POD
) -> bool:
    """Whether the operator only lacks the pods of the nodes that are down.

    A daemon that is also missing on Ready nodes would be missing on a new node too.
    """
    reasons = known.get(operator.name, ())
    # A dead node keeps the last status of one pod for each DaemonSet. Any other crashing pod is on a live node.
    crashes = Counter(operator.crashing)
    if any(count > nodes or not workload.startswith("DaemonSet") for workload, count in crashes.items()):
        return False
    return operator.awaits <= nodes and all(trouble.is_only(*reasons) for trouble in troubles)


def _lost_masters(troubles: Sequence[Trouble], unready: Sequence[Node]) -> Sequence[Node]:
    """Return the lost masters, if the operator reports nothing else.

    Every static pod operator reports the same ones.
    """
    if not all(trouble.is_only("NodeController") for trouble in troubles):
        return []
    return unready or [Node(name) for name in re.findall(r'node "([^"]+)" not ready', troubles[0].message)]


def _unready(nodes: Sequence[Node], now: datetime) -> dict[str, object]:
    def state(node: Node) -> str:
        return f"{node.name} (NotReady{f' for {duration(now - node.unready_since)}' if node.unready_since else ''})"

    names = [node.name for node in nodes]
    return {"unready": few(map(state, nodes)), "nodes": names, "quoted": shlex.join(names[:5])}


def _removal(workers: Sequence[Node], machines: Sequence[Machine], now: datetime) -> dict[str, str]:
    """Say how to remove dead workers. Deleting only its Node would leave a Machine and its instance behind."""
    resource = f"machines.machine.openshift.io -n {NAMESPACE}"
    stuck = next((one for one in machines if one.deleted and now - one.deleted > _DELETION_TIME), None)
    if stuck and stuck.deleted:
        why = f" It says: {stuck.drain_error}" if stuck.drain_error else ""
        return {
            "deleting": f" The Machine {stuck.name} has been Deleting for {duration(now - stuck.deleted)}.{why}",
            "fix": f"Find what blocks its drain or its deletion. Run: oc describe {resource} {shlex.quote(stuck.name)}",
        }
    bare = [node.name for node in workers if all(machine.node != node.name for machine in machines)]
    targets = {("machines", resource): [machine.name for machine in machines], ("nodes", "node"): bare}
    command = " && ".join(
        deleting(f"{kind} {shlex.join(names[:5])}", label) for (label, kind), names in targets.items() if names
    )
    warning = "Deleting a Machine destroys its instance, and its MachineSet replaces it. " if machines else ""
    return {
        "deleting": "",
        "fix": f"{warning}If those machines are gone for good, save a copy and delete them. Run: {command}",
    }
