"""Read what a cluster expects of a new host."""

from __future__ import annotations

import shlex

from ..findings import bad_input
from ..judges.node_requirements import Wanted
from ..kube.cluster import Cluster
from ..kube.transport import Kind
from ..libraries import require
from ..objects import condition, dig
from . import basics

MACHINE_CONFIGS = Kind("machineconfiguration.openshift.io/v1", "machineconfigs")


def observe(cluster: Cluster, node_group: str | None = None) -> Wanted:
    architectures = {node.architecture for node in basics.nodes(cluster).value if node.architecture}
    version = basics.cluster_version(cluster)
    if not version:
        return Wanted(architectures, network_type="OpenShiftSDN", mtu=_node_group_mtu(cluster, node_group))
    accepted = condition(version, "ReleaseAccepted").get("message") or ""
    takes_any = dig(version, "status", "desired", "architecture") == "Multi" or 'architecture="Multi"' in accepted
    # The playbook reads the pool worker, whichever pool the host joins.
    rendered = dig(cluster.get(basics.POOLS, "worker"), "status", "configuration", "name")
    config = cluster.get(MACHINE_CONFIGS, rendered) if rendered else None
    network = basics.network(cluster)
    return Wanted(
        architectures=() if takes_any else architectures,
        fips=bool(dig(config, "spec", "fips")) if config else None,
        network_type=network.get("networkType") or "",
        mtu=network.get("clusterNetworkMTU"),
    )


def _node_group_mtu(cluster: Cluster, node_group: str | None) -> int | None:
    config = node_group and cluster.get(basics.CONFIG_MAPS, node_group, "openshift-node")
    text = dig(config, "data", "node-config.yaml")
    yaml = require("yaml", "PyYAML")
    try:
        return int(dig(yaml.safe_load(text or ""), "networkConfig", "mtu") or 0) or None
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        raise bad_input(
            f"node-config.yaml in the ConfigMap {node_group} is not YAML with a numeric networkConfig.mtu.",
            f"Correct it. Run: oc -n openshift-node edit configmap {shlex.quote(str(node_group))}",
        ) from None
