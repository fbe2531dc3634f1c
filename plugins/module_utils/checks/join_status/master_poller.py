"""Read what tells how far a 4.x master has got in etcd."""

from __future__ import annotations

import contextlib

from ...playbooks.etcd_operator import NAMESPACE
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.errors import NotCollected
from ...sources.kube.objects import Pod
from ...sources.kube.transport import Forbidden
from ..common.masters import ControlPlane
from ..common.membership import with_members, without_members
from .snapshot import Masters, Snapshot

# The label of each further static pod that a master runs, by its namespace.
STATIC_PODS = {
    "openshift-kube-apiserver": "app=openshift-kube-apiserver",
    "openshift-kube-controller-manager": "app=kube-controller-manager",
    "openshift-kube-scheduler": "app=openshift-kube-scheduler",
}


class MasterPoller:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._at_first: ControlPlane | None = None
        self._may_read_secrets = True

    def read(self, seen: Snapshot) -> Masters:
        machines = [machine for machine in seen.machines or () if machine.runs_etcd]
        has_every_node = all(found.evidence.get("resource") != "nodes" for found in seen.complaints)
        of_nodes = without_members(self._cluster, seen.nodes.values(), machines)
        plane = with_members(of_nodes, self._cluster, has_every_node)
        if not self._at_first or self._at_first.doubt:
            self._at_first = plane
        waiting = [master.node.name for master in plane.masters if master.node and not master.pod and not plane.doubt]
        certificates = {name: found for name in waiting if (found := self._has_certificates(name)) is not None}
        return Masters(plane, self._at_first, certificates, self._static_pods())

    def _has_certificates(self, node: str) -> bool | None:
        """No role can grant these secrets by name in advance, so only an administrator's kubeconfig reads them."""
        names = (f"etcd-{kind}-{node}" for kind in ("peer", "serving", "serving-metrics"))
        try:
            if self._may_read_secrets:
                return all(self._cluster.get(kinds.SECRETS, name, NAMESPACE) for name in names)
        except (Forbidden, NotCollected):
            self._may_read_secrets = False
        return None

    def _static_pods(self) -> dict[str, list[Pod]]:
        found = {}
        for namespace, labels in STATIC_PODS.items():
            with contextlib.suppress(NotCollected):
                found[namespace] = basics.pods(self._cluster, namespace, labels).value
        return found
