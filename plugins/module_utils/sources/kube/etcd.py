"""What OpenShift 4's etcd operator publishes about etcd."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Mapping, NamedTuple

from ...core.text import abridged, redacted
from ...playbooks.etcd_operator import NAMESPACE
from . import basics
from .cluster import Cluster, Listing
from .kinds import CONFIG_MAPS, ETCDS, PODS
from .objects import Object, Pod, condition, dig, holds, reason, time_in

OPERATOR_NAMESPACE = "openshift-etcd-operator"
ENDPOINTS = "etcd-endpoints"
GUARD_SWITCH = "useUnsupportedUnsafeNonHANonProductionUnstableEtcd"
STATUS_READ = ETCDS.to_get("cluster")
READS = [STATUS_READ, CONFIG_MAPS.to_get(ENDPOINTS), PODS.to_list()]

UNHEALTHY, UNSTARTED = "is unhealthy", "has not started"
# A member has no name until it has started. The operator then calls it this, followed by its address.
NAME_PENDING = "NAME-PENDING-"

_COUNT = re.compile(r"(?:\d{1,3} of )?(\d{1,3}) members are available")
_COMPLAINT = re.compile(rf", (\S+) ({UNHEALTHY}|{UNSTARTED})")
# The operator's controllers say one of these while etcd has too few healthy members for a new revision.
_SHORT_OF_MEMBERS = re.compile(
    r"insufficient quorum|quorum is safe|not fault tolerant|healthy member\(s\) out of|nodes are required, but only"
)


def is_about_too_few_members(message: str) -> bool:
    return bool(_SHORT_OF_MEMBERS.search(message))


class Revision(NamedTuple):
    """One node's progress. `current` is 0 until its first static pod is ready."""

    current: int
    target: int
    error: str


@dataclass(frozen=True)
class EtcdStatus:
    """The object etcds.operator.openshift.io/cluster. The ClusterOperator repeats it minutes later."""

    count: int | None = None
    """How many members there are, with the learners. None if the operator does not say."""
    message: str = ""
    is_quorate: bool = True
    complaints: Mapping[str, str] = field(default_factory=dict)
    """UNHEALTHY or UNSTARTED, for each member that is either."""
    degraded_since: datetime | None = None
    errors: Mapping[str, str] = field(default_factory=dict)
    """The message of each degraded controller, by the controller's name."""
    latest_revision: int = 0
    revisions: Mapping[str, Revision] = field(default_factory=dict)
    desired_size: int = 0
    is_guard_off: bool = False
    management: str = "Managed"

    @classmethod
    def of(cls, item: Object) -> EtcdStatus:
        available, status = condition(item, "EtcdMembersAvailable"), item.get("status") or {}
        message = available.get("message") or ""
        count = _COUNT.match(message)
        degraded = [one["type"] for one in status.get("conditions") or () if one["type"].endswith("Degraded")]
        since = time_in(condition(item, "EtcdMembersDegraded"), "lastTransitionTime")
        return cls(
            count=int(count[1]) if count else None,
            message=abridged(message),
            is_quorate=available.get("status") != "False",
            complaints=dict(_COMPLAINT.findall(message)),
            degraded_since=since if holds(item, "EtcdMembersDegraded") else None,
            errors={name[: -len("Degraded")]: reason(item, name).rstrip(".") for name in degraded if holds(item, name)},
            latest_revision=status.get("latestAvailableRevision") or 0,
            revisions={one["nodeName"]: _revision(one) for one in status.get("nodeStatuses") or ()},
            desired_size=dig(item, "spec", "observedConfig", "controlPlane", "replicas") or 0,
            # The operator also takes the strings that Go's ParseBool does.
            is_guard_off=str(dig(item, "spec", "unsupportedConfigOverrides", GUARD_SWITCH)).lower()
            in ("true", "t", "1"),
            management=dig(item, "spec", "managementState") or "Managed",
        )

    def is_behind(self, node: str) -> bool:
        """Whether the roll-out of the latest revision waits for this node."""
        return node in self.revisions and self.revisions[node].current != self.latest_revision

    @property
    def is_rolling_out(self) -> bool:
        return any(map(self.is_behind, self.revisions))

    @property
    def signer_error(self) -> str:
        return self.errors.get("EtcdCertSignerController", "")


def _revision(entry: Object) -> Revision:
    # The error is the end of the installer pod's log.
    error = redacted(" ".join(entry.get("lastFailedRevisionErrors") or ()), 300)
    return Revision(entry.get("currentRevision") or 0, entry.get("targetRevision") or 0, error)


def read_status(cluster: Cluster) -> EtcdStatus | None:
    item = cluster.get(ETCDS, "cluster")
    return EtcdStatus.of(item) if item else None


def read_endpoints(cluster: Cluster) -> dict[str, str]:
    """Return each voting member's address. The key is usually the member's id."""
    data = dig(cluster.get(CONFIG_MAPS, ENDPOINTS, NAMESPACE), "data") or {}
    return {key: address.strip("[]").lower() for key, address in data.items() if address}


def read_pods(cluster: Cluster) -> Listing[list[Pod]]:
    return basics.pods(cluster, NAMESPACE, "k8s-app=etcd")


def read_operator_pods(cluster: Cluster) -> list[Pod]:
    return basics.pods(cluster, OPERATOR_NAMESPACE, "app=etcd-operator").value
