"""Read the cluster's requirements for a new host, and the host's properties."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Mapping

from ...core.documents import parse_document
from ...core.findings import Observed, bad_input, for_each, known, observe
from ...core.values import to_version, to_words
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import ETCD, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, question
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import Object, condition, dig
from ...sources.kube.options import CLUSTER_OPTIONS
from . import judge
from .judge import CODES, Host, Seen, Setting, Wanted

_MTU = "whether the MTU suits the cluster"
_MADE_BY = "which openshift-master/openshift_node_group.yml creates"


@dataclass(frozen=True)
class Inputs:
    """The hosts to check. `node_groups` has those to compare with the cluster. On 3.x each group has its own MTU."""

    settings: Mapping[str, Observed[Setting]]
    node_groups: Mapping[str, Observed[str | None]]
    needs_release: bool


def inputs(request: Request) -> Inputs:
    scaleup, inventory = request.scaleup, request.inventory
    named = to_version(request.options.get("release"), "release")
    playbook = request.playbook_on(named) if named else request.playbook
    only_etcd = set(scaleup.new_hosts) - set(scaleup.new_nodes)

    def setting(host: str) -> Setting:
        role = "master" if scaleup.does(MASTER) and host in scaleup["new_masters"] else "node"
        enterprise = inventory.variable(host, "openshift_deployment_type") == "openshift-enterprise"
        return Setting(
            playbook,
            role=request.options.get("role") or ("etcd" if host in only_etcd else role),
            disabled=to_words(inventory.variable(host, "openshift_disable_check"), "openshift_disable_check"),
            enterprise_docker=enterprise and not inventory.flag(host, "openshift_use_crio"),
        )

    def node_group(host: str) -> str | None:
        group = inventory.variable(host, "openshift_node_group_name") if playbook.is_3x else None
        return str(group) if group else None

    hosts = request.subjects(scaleup.new_hosts)
    compared = [] if named else [host for host in hosts if host not in only_etcd]
    return Inputs(for_each(hosts, setting), for_each(compared, node_group), bool(compared and not scaleup.kinds))


async def collect(given: Inputs, sources: Sources) -> dict[str, Observed[Seen]]:
    def seen_on(host: str) -> Seen:
        group = known(given.node_groups.get(host))
        if host in given.node_groups and group not in wanted:
            wanted[group] = observe(lambda: _wanted(sources.cluster, group, known(given.settings[host]).playbook))
        expected = wanted[group] if host in given.node_groups else Wanted()
        return Seen(Host(**sources.hosts.answer(host, make_up)), known(given.settings[host]), expected)

    if given.needs_release and not basics.release(sources.cluster):
        raise bad_input("The cluster shows no OpenShift release.", "Set the option release, such as '4.18'.")
    wanted: dict[str | None, Observed[Wanted]] = {}
    make_up = question("system.make_up", sources.timeout)
    await Ask(dict.fromkeys(given.settings, (make_up,)))
    return for_each(given.settings, seen_on)


def _wanted(cluster: Cluster, node_group: str | None, playbook: Playbook) -> Wanted:
    architectures = {node.architecture for node in basics.nodes(cluster).value if node.architecture}
    version = basics.cluster_version(cluster)
    if not version:
        config = cluster.get(kinds.CONFIG_MAPS, node_group, "openshift-node") if node_group else None
        if node_group and not config and playbook.creates_node_groups:
            # The playbook creates a new group's ConfigMap from the same template as the default groups.
            config = cluster.get(kinds.CONFIG_MAPS, "node-config-compute", "openshift-node")
        unknown = (
            {_MTU: f"it has no ConfigMap for the node group {node_group}, {_MADE_BY}"}
            if node_group and not config
            else {}
        )
        mtu = _node_group_mtu(config, node_group)
        return Wanted(architectures, network_type="OpenShiftSDN", mtu=mtu, unknown=unknown)
    accepted = condition(version, "ReleaseAccepted").get("message") or ""
    payload = str(dig(version, "status", "desired", "architecture"))
    takes_any = payload.lower() == "multi" or 'architecture="multi"' in accepted.lower()
    # The playbook reads the pool worker, whichever pool the host joins.
    rendered = dig(cluster.get(kinds.POOLS, "worker"), "status", "configuration", "name")
    config = cluster.get(kinds.MACHINE_CONFIGS, rendered) if rendered else None
    network = basics.network(cluster)
    missing = {
        "whether the FIPS mode suits the cluster": not config and "the pool worker has no rendered MachineConfig",
        _MTU: not network.get("networkType") and "it shows no Network object with a networkType",
        "whether the architecture suits the cluster": not (takes_any or architectures) and "no node reports one",
    }
    if network.get("networkType") in ("OVNKubernetes", "OpenShiftSDN") and not network.get("clusterNetworkMTU"):
        missing[_MTU] = "its Network object shows no clusterNetworkMTU"
    return Wanted(
        architectures=() if takes_any else architectures,
        fips=bool(dig(config, "spec", "fips")) if config else None,
        network_type=network.get("networkType") or "",
        mtu=network.get("clusterNetworkMTU"),
        has_ipv6=any(":" in str(entry.get("cidr")) for entry in network.get("clusterNetwork") or []),
        unknown={what: why for what, why in missing.items() if why},
    )


def _node_group_mtu(config: Object | None, node_group: str | None) -> int | None:
    text = dig(config, "data", "node-config.yaml")
    try:
        return int(dig(parse_document(text or ""), "networkConfig", "mtu") or 0) or None
    except (AttributeError, TypeError, ValueError):
        raise bad_input(
            f"node-config.yaml in the ConfigMap {node_group} is not YAML with a numeric networkConfig.mtu.",
            f"Correct it. Run: oc -n openshift-node edit configmap {shlex.quote(str(node_group))}",
        ) from None


CHECK = Check(
    name="node_requirements",
    runs_for=(NODE, MASTER, ETCD, WORKER),
    codes=CODES,
    options={
        "release": {"type": "raw"},
        "role": {"type": "str", "choices": ["node", "master", "etcd"]},
        **VERSION_OPTION,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.NETWORKS.to_get("cluster"),
        kinds.POOLS.to_get(),
        kinds.MACHINE_CONFIGS.to_get(),
        kinds.CONFIG_MAPS.to_get("node-config-master", "node-config-infra", "node-config-compute"),
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
