"""Read what several checks need from a cluster: its nodes, its pods and its release."""

from __future__ import annotations

import contextlib
import re
from datetime import datetime
from urllib.parse import urlsplit

from ...core.findings import Stop
from ...core.versions import Version, dotted, parse_version
from ...playbooks.releases import LAST_3X, release_of_kubernetes
from .cluster import Cluster, Listing, shared
from .errors import malformed
from .kinds import CLUSTER_VERSIONS, INFRASTRUCTURES, NETWORKS, NODES, PODS
from .objects import Node, Object, Pod, dig, time_in

HIGHLY_AVAILABLE, WITH_ARBITER = "HighlyAvailable", "HighlyAvailableArbiter"
SINGLE_NODE, TWO_NODES, HOSTED = "SingleReplica", "DualReplica", "External"

# The permissions that `release` and `nodes` need.
READS = [NODES.to_list(), CLUSTER_VERSIONS.to_get("version")]


@shared
def nodes(cluster: Cluster) -> Listing[list[Node]]:
    listing = cluster.list(NODES, Node.of)
    if not listing.exists:
        raise cluster.transport.bad_reply("it has no list of nodes, so it is not a Kubernetes API server")
    return listing


def nodes_if_readable(cluster: Cluster) -> list[Node]:
    """Return the nodes, or an empty list if they cannot be read. Use this where they only add detail."""
    with contextlib.suppress(Stop):
        return nodes(cluster).value
    return []


def pods(cluster: Cluster, namespace: str, labels: str) -> Listing[list[Pod]]:
    listing = cluster.list(PODS, Pod.of, namespace, labels)
    if not listing.exists:
        raise cluster.transport.bad_reply("HTTP 404 for a list of pods, which every API server has")
    return listing


def cluster_version(cluster: Cluster) -> Object | None:
    return cluster.get(CLUSTER_VERSIONS, "version")


def infrastructure(cluster: Cluster) -> Object:
    return dig(cluster.get(INFRASTRUCTURES, "cluster"), "status") or {}


def network(cluster: Cluster) -> Object:
    return dig(cluster.get(NETWORKS, "cluster"), "status") or {}


def topology(cluster: Cluster) -> str:
    """Return the control plane's topology. Before 4.8 a cluster shows none, and is always highly available."""
    return str(infrastructure(cluster).get("controlPlaneTopology") or HIGHLY_AVAILABLE)


def is_hosted(cluster: Cluster) -> bool:
    return topology(cluster) == HOSTED


@shared
def release(cluster: Cluster) -> Version | None:
    """Return the OpenShift release, such as (3, 11), or None if the cluster does not show it."""
    item = cluster_version(cluster)
    if item:
        return _release_4(item)
    found = nodes(cluster).value
    kubelets = [node.kubelet for node in found if node.kubelet]
    version = max(kubelets) if kubelets else parse_version(dig(cluster.get_path("/version"), "gitVersion"))
    return release_of_kubernetes(version) or (LAST_3X if any(node.synced for node in found) else None)


def _release_4(item: Object) -> Version:
    # An upgrade by image has no version until the image has been fetched.
    for entry in (dig(item, "status", "desired"), *(dig(item, "status", "history") or [])):
        version = parse_version(dig(entry, "version"))
        if version:
            return version[:2]
    raise Stop(malformed("cluster", CLUSTER_VERSIONS.describe(), ["version"], "status.desired.version is no version"))


def upgraded_at(cluster: Cluster) -> datetime | None:
    """Return when the cluster reached its current version. It is None while an upgrade is under way."""
    return time_in((dig(cluster_version(cluster), "status", "history") or [{}])[0], "completionTime")


def describe(cluster: Cluster) -> dict[str, str]:
    """Return the cluster's name, API address, full version and platform, as far as they can be read."""
    facts = {}
    with contextlib.suppress(Exception):
        facts["api"] = cluster.credentials.server
        facts["name"] = urlsplit(facts["api"]).hostname or ""
        facts["login"] = "service_account" if cluster.uses_service_account else ""
        shown, item = release(cluster), cluster_version(cluster)
        facts["api"] = cluster.transport.server
        if item:
            full = dig(item, "status", "desired", "version")
        else:
            full = dig(cluster.get_path("/version/openshift"), "gitVersion") if shown else None
        facts["version"] = str(full or (dotted(shown) if shown else "")).lstrip("v")
        status = infrastructure(cluster)
        # The installer puts the cluster's name after `api.`.
        facts["name"] = re.sub(
            r"^api\.([^.]+).*", r"\1", urlsplit(status.get("apiServerURL") or facts["api"]).hostname or ""
        )
        facts["platform"] = platform(cluster)
        facts["topology"] = "hosted" if is_hosted(cluster) else ""
    return {name: value for name, value in facts.items() if value}


def platform(cluster: Cluster) -> str:
    """Return the platform, such as AWS, BareMetal or None. It is empty on 3.x."""
    status = infrastructure(cluster)
    return str(dig(status, "platformStatus", "type") or status.get("platform") or "")
