"""Judge whether an autoscaler, Hive or a MachineHealthCheck would remove the new machines again."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Iterator, Mapping, Sequence

from ...core.findings import WARN, Codes, Finding
from ...sources.kube.cluster import Cluster, Listing, shared
from ...sources.kube.kinds import MACHINE_AUTOSCALERS, MACHINE_HEALTH_CHECKS
from ...sources.kube.labels import Selector
from ...sources.kube.machines import NAMESPACE, MachineSet
from ...sources.kube.objects import Object, dig
from ..common.autoscalers import most_replicas

READS = [MACHINE_AUTOSCALERS.to_list(), MACHINE_HEALTH_CHECKS.to_list()]
# A join takes at least this long, unless the cluster's own Machines show otherwise.
QUICK_JOIN, SLOW_JOIN = timedelta(minutes=5), timedelta(minutes=15)

_DEFAULT_STARTUP_TIMEOUT = "10m"
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}

CODES = Codes()
SCALED_BACK = CODES.add(
    "scaled_back",
    WARN,
    "{name} would have {replicas} replicas, but its MachineAutoscaler allows {most}. The autoscaler removes "
    "the machines that it does not need.",
    f"Raise maxReplicas. To keep the machines, raise minReplicas too. Run: oc edit machineautoscalers -n {NAMESPACE}",
    note="Also reported if Hive manages the MachineSet.",
)
OF_HIVE = SCALED_BACK.reworded(
    "Hive manages {name}, and will reset its replicas.",
    "Scale its machine pool instead: the MachinePool on the hub cluster, or in OpenShift Cluster Manager.",
)
TIMEOUT_TOO_SHORT = CODES.add(
    "startup_timeout_short",
    WARN,
    "The MachineHealthCheck {check} deletes a Machine of {name} that has no Node after {timeout}, but "
    "{basis} {needed}.",
    f"Raise its nodeStartupTimeout. Run: oc edit machinehealthchecks.machine.openshift.io -n {NAMESPACE} {{check!q}}",
)


@dataclass(frozen=True)
class HealthCheck:
    name: str
    selector: Selector
    startup_timeout: timedelta
    """Zero if it is switched off."""

    @classmethod
    def of(cls, item: Object) -> HealthCheck:
        written = dig(item, "spec", "nodeStartupTimeout")
        parts = re.findall(
            r"(\d{1,6}(?:\.\d+)?)(h|ms|m|s)", _DEFAULT_STARTUP_TIMEOUT if written is None else str(written)
        )
        is_paused = "cluster.x-k8s.io/paused" in (item["metadata"].get("annotations") or {})
        seconds = 0 if is_paused else sum(float(number) * _SECONDS[unit] for number, unit in parts)
        return cls(item["metadata"]["name"], Selector.of(dig(item, "spec", "selector")), timedelta(seconds=seconds))


@shared
def health_checks(cluster: Cluster) -> Listing[list[HealthCheck]]:
    return cluster.list(MACHINE_HEALTH_CHECKS, HealthCheck.of, NAMESPACE)


def scaling(machine_set: MachineSet, count: int, limits: Mapping[str, int]) -> Iterator[Finding]:
    name, replicas = machine_set.name, machine_set.replicas + count
    most = most_replicas(machine_set, limits)
    if most is not None and replicas <= most:
        return
    # Hive also resets the MachineAutoscaler's limits.
    if machine_set.labels.get("hive.openshift.io/managed") == "true":
        yield OF_HIVE.about(name, name=name)
    elif most is not None:
        yield SCALED_BACK.about(name, name=name, replicas=replicas, most=most)


def startup(machine_set: MachineSet, checks: Sequence[HealthCheck], last_join: timedelta | None) -> Iterator[Finding]:
    """Warn if a MachineHealthCheck allows less time than a join takes.

    `last_join` is how long the last Machine with this providerSpec took to become a Node.
    """
    usual = SLOW_JOIN if machine_set.platform == "BareMetal" or machine_set.is_windows else QUICK_JOIN
    basis, needed = ("the last one took", last_join) if last_join else ("a join usually takes at least", usual)
    for check in (check for check in checks if check.selector.matches(machine_set.machine_labels)):
        if timedelta() < check.startup_timeout < needed:
            facts = {"check": check.name, "timeout": check.startup_timeout, "basis": basis, "needed": needed}
            yield TIMEOUT_TOO_SHORT.about(machine_set.name, name=machine_set.name, **facts)
