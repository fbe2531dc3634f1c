"""What several checks ask of a cluster: its nodes, its pods and its release."""

from __future__ import annotations

from ..findings import Stop
from ..kube.cluster import Cluster, Listing, shared
from ..kube.errors import MALFORMED
from ..kube.transport import Kind
from ..objects import Node, Object, Pod, dig
from ..versions import Version, parse_version

NODES = Kind("v1", "nodes")
PODS = Kind("v1", "pods")
SECRETS = Kind("v1", "secrets")
CONFIG_MAPS = Kind("v1", "configmaps")
CLUSTER_VERSIONS = Kind("config.openshift.io/v1", "clusterversions")
INFRASTRUCTURES = Kind("config.openshift.io/v1", "infrastructures")
NETWORKS = Kind("config.openshift.io/v1", "networks")
POOLS = Kind("machineconfiguration.openshift.io/v1", "machineconfigpools")


@shared
def nodes(cluster: Cluster) -> Listing[list[Node]]:
    listing = cluster.list(NODES, Node.of)
    if not listing.exists:
        raise cluster.transport.bad_reply("it has no list of nodes, so it is not a Kubernetes API server")
    return listing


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


def is_hosted(cluster: Cluster) -> bool:
    return infrastructure(cluster).get("controlPlaneTopology") == "External"


@shared
def release(cluster: Cluster) -> Version | None:
    """The OpenShift release, such as (3, 11), or None for a cluster that shows none."""
    item = cluster_version(cluster)
    if item:
        return _release_4(item)
    # OpenShift 3.N is Kubernetes 1.N, up to 3.11.
    found = nodes(cluster).value
    kubelets = [node.kubelet for node in found if node.kubelet]
    version = max(kubelets) if kubelets else parse_version(dig(cluster.get_path("/version"), "gitVersion"))
    if version and version[:2] <= (1, 11):
        return (3, version[1])
    return (3, 11) if any(node.synced for node in found) else None


def _release_4(item: Object) -> Version:
    # An upgrade by image has no version until the image has been fetched.
    for entry in (dig(item, "status", "desired"), *(dig(item, "status", "history") or [])):
        version = parse_version(dig(entry, "version"))
        if version:
            return version[:2]
    raise Stop(MALFORMED.about("cluster", count=1, resource=CLUSTER_VERSIONS.describe(), names=["version"]))
