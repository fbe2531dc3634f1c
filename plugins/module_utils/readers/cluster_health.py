"""Read what a join depends on, and hand each piece to its judge."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass
from itertools import chain
from typing import Iterator, Sequence
from urllib.parse import unquote

from ..certificates import Certificate, parse_bundle
from ..findings import SKIPPED, Finding, or_else
from ..judges import cluster_health as four
from ..judges import cluster_health_3 as three
from ..kube.cluster import Cluster
from ..kube.transport import Kind
from ..objects import dig
from ..versions import Version, dotted, with_patch
from . import basics

OPERATORS = Kind("config.openshift.io/v1", "clusteroperators")
DAEMON_SETS = Kind("apps/v1", "daemonsets")
API_SERVICES = [Kind(f"apiregistration.k8s.io/{version}", "apiservices") for version in ("v1", "v1beta1")]


@dataclass(frozen=True)
class Join:
    """What is about to join. `release` is what the inventory says, for a 3.x cluster that does not show its own."""

    count: int = 1
    hosts: Sequence[str] = ()
    pools: Sequence[str] = ("worker",)
    machines: bool = False
    masters: bool = False
    release: Version | None = None
    playbook: Version | None = None
    gluster: Sequence[three.Gluster] = ()


def check(cluster: Cluster, join: Join) -> Iterator[Finding]:
    shown = basics.release(cluster)
    release = shown or (join.release if join.release and join.release < (4,) else None)
    if join.release and (not release or release[0] != join.release[0]):
        found = f"OpenShift {dotted(release)}" if release else "a cluster without a ClusterVersion"
        yield four.WRONG_CLUSTER.about("cluster", expected=f"{join.release[0]}.x", found=found)
    elif not release:
        yield SKIPPED.about("cluster", reason="This cluster is not OpenShift.")
    elif release < (3, 10):
        yield SKIPPED.about("cluster", reason=f"The scale-up of {dotted(release)} waits for nothing in the cluster.")
    else:
        problems = chain(
            basics.nodes(cluster).complaints(), (_three if release < (4,) else _four)(cluster, join, release)
        )
        yield from or_else(problems, lambda: four.OK.about("cluster", release=dotted(release)))


def _four(cluster: Cluster, join: Join, release: Version) -> Iterator[Finding]:
    yield from four.version(basics.cluster_version(cluster) or {}, release, rhel=not join.machines)
    operators = cluster.list(OPERATORS, four.Operator.of)
    if not operators.value and not operators.malformed:
        raise cluster.transport.bad_reply("it has a ClusterVersion but no ClusterOperators")
    yield from operators.complaints()
    yield from four.operators(operators.value, join.machines)
    nodes = basics.nodes(cluster).value
    yield from four.host_subnets(basics.network(cluster).get("clusterNetwork") or [], len(nodes), join.count)
    # A hosted cluster's pools and Ignition are in its management cluster.
    if basics.is_hosted(cluster):
        return
    for pool in join.pools:
        yield from four.pool(pool, cluster.get(basics.POOLS, pool))
    if join.machines:
        yield from four.trust(_trust(cluster, join.pools), cluster.transport.now)


def _three(cluster: Cluster, join: Join, release: Version) -> Iterator[Finding]:
    nodes = basics.nodes(cluster).value
    daemon_set = cluster.get(DAEMON_SETS, "sync", "openshift-node")
    yield from three.sync(nodes, daemon_set, join.hosts, join.masters, join.playbook or with_patch(release))
    for kind in API_SERVICES:
        services = cluster.list(kind, three.ApiService.of)
        if services.exists:
            yield from services.complaints()
            yield from three.api_services(services.value, join.masters)
            break
    for gluster in join.gluster:
        pods = basics.pods(cluster, gluster.namespace, gluster.labels)
        yield from pods.complaints()
        yield from three.gluster_pods(gluster, pods.value, nodes)


def _trust(cluster: Cluster, pools: Sequence[str]) -> four.Trust:
    rotated = cluster.get(basics.CONFIG_MAPS, "machine-config-server-ca", "openshift-machine-config-operator")
    bundle = dig(rotated, "data", "ca-bundle.crt")
    bundle = bundle or dig(cluster.get(basics.CONFIG_MAPS, "root-ca", "kube-system"), "data", "ca.crt")
    user_data = {}
    for pool in pools:
        name, encoded = _user_data(cluster, pool)
        authorities = _authorities(encoded) if encoded else None
        if authorities is not None:
            user_data[name] = authorities
    return four.Trust(parse_bundle(bundle or ""), user_data)


def _user_data(cluster: Cluster, pool: str) -> tuple[str, str | None]:
    # Machine sets name the plain secret, and the operator keeps the managed one. A custom pool may boot as a worker.
    for name in (f"{owner}-user-data{suffix}" for owner in (pool, "worker") for suffix in ("", "-managed")):
        encoded = dig(cluster.get(basics.SECRETS, name, "openshift-machine-api"), "data", "userData")
        if encoded:
            return name, encoded
    return "", None


def _authorities(encoded: str) -> list[Certificate] | None:
    """The CAs in a pointer config, or None if it gets them from elsewhere. Nothing else of it is kept."""
    found = []
    try:
        ignition = json.loads(base64.b64decode(encoded))["ignition"]
        for authority in dig(ignition, "security", "tls", "certificateAuthorities") or []:
            kind, _, data = authority["source"].partition(",")
            if not kind.startswith("data:") or authority.get("compression"):
                return None
            text = unquote(data)
            found += parse_bundle(base64.b64decode(text).decode() if kind.endswith(";base64") else text)
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return found if found or ":22623/" in str(ignition.get("config")) else None
