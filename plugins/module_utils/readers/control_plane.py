"""Find a cluster's control-plane pods."""

from __future__ import annotations

from datetime import timedelta
from typing import Sequence

from ..clock import from_timestamp
from ..judges.control_plane import KUBEADM, OPENSHIFT_3, OPENSHIFT_4, Observed
from ..kube.cluster import Cluster
from ..kube.transport import Kind
from ..objects import Node, dig
from . import basics

LEASES = Kind("coordination.k8s.io/v1", "leases")


def observe(cluster: Cluster) -> Observed:
    nodes = basics.nodes(cluster)
    if basics.is_hosted(cluster):
        return Observed(hosted=True)
    release = basics.release(cluster)
    candidates = [node for node in nodes.value if node.is_master or "arbiter" in node.roles]
    likeliest_first = [OPENSHIFT_3, OPENSHIFT_4] if release and release < (4,) else [OPENSHIFT_4, OPENSHIFT_3]
    for layout in (*likeliest_first, KUBEADM):
        listings = {part.name: basics.pods(cluster, part.namespace, part.labels) for part in layout.components}
        if any(listing.value or listing.malformed for listing in listings.values()):
            return Observed(
                nodes=candidates,
                layout=layout,
                pods={name: listing.value for name, listing in listings.items()},
                lease_ages=_lease_ages(cluster, candidates),
                release=release,
                complaints=nodes.complaints() + [found for part in listings.values() for found in part.complaints()],
            )
    return Observed(candidates, release=release, complaints=nodes.complaints())


def _lease_ages(cluster: Cluster, nodes: Sequence[Node]) -> dict[str, timedelta]:
    renewed = {node.name: dig(cluster.get(LEASES, node.name, "kube-node-lease"), "spec", "renewTime") for node in nodes}
    return {name: cluster.transport.now - from_timestamp(time) for name, time in renewed.items() if time}
