"""Read the network settings of Azure Red Hat OpenShift (ARO), whose nodes resolve some names locally."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

from ...core.findings import Finding, observe
from . import basics
from .cluster import Cluster, shared
from .kinds import ARO_CLUSTERS, OPERATORS
from .objects import dig
from .operators import read_operators

READS = [ARO_CLUSTERS.to_get("cluster"), OPERATORS.to_list()]


@dataclass(frozen=True)
class Aro:
    api_address: str = ""
    """The internal load balancer's address. It is empty if the record cannot be read."""
    gateway_names: Sequence[str] = ()
    """The names that nodes reach through ARO's gateway."""


@shared
def read_aro(cluster: Cluster) -> Aro | None:
    """Return the ARO settings, or None if this is not an ARO cluster."""
    if basics.platform(cluster) != "Azure":
        return None
    record = observe(lambda: cluster.get(ARO_CLUSTERS, "cluster"))
    if record and not isinstance(record, Finding):
        return Aro(dig(record, "spec", "apiIntIP") or "", dig(record, "spec", "gatewayDomains") or ())
    operators = observe(lambda: read_operators(cluster))
    is_aro = not isinstance(operators, Finding) and any(operator.name == "aro" for operator in operators.value)
    return Aro() if is_aro else None
