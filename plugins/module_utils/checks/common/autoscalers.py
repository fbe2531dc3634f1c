"""Find the maximum size to which the cluster autoscaler may scale a MachineSet."""

from __future__ import annotations

import contextlib
import re
from typing import Mapping

from ...core.findings import Stop
from ...sources.kube.cluster import Cluster, shared
from ...sources.kube.kinds import MACHINE_AUTOSCALERS
from ...sources.kube.machines import NAMESPACE, MachineSet
from ...sources.kube.objects import Object, dig

_MOST_REPLICAS = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"


@shared
def autoscaler_limits(cluster: Cluster) -> dict[str, int]:
    """Return each MachineSet's maxReplicas. If they cannot be read, `most_replicas` falls back on an annotation."""

    def limit(item: Object) -> tuple[str, int]:
        return dig(item, "spec", "scaleTargetRef", "name") or "", dig(item, "spec", "maxReplicas") or 0

    with contextlib.suppress(Stop):
        return dict(cluster.list(MACHINE_AUTOSCALERS, limit, NAMESPACE).value)
    return {}


def most_replicas(machine_set: MachineSet, limits: Mapping[str, int]) -> int | None:
    """Return the autoscaler's maximum, or None if the MachineSet has no autoscaler."""
    noted = machine_set.annotations.get(_MOST_REPLICAS, "")
    return limits.get(machine_set.name, int(noted) if re.fullmatch("[0-9]{1,9}", noted) else None)
