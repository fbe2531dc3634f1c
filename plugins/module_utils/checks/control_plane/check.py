"""Find a cluster's control-plane pods."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta
from typing import Iterator, Sequence

from ...core.clock import from_timestamp
from ...core.findings import CONTROLLER, Finding, observe
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import ScaleupKind
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.kinds import LEASES, OPERATORS, Read
from ...sources.kube.objects import Node, dig
from ...sources.kube.operators import read_operators
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import membership
from . import judge
from .judge import CODES, KUBEADM, OPENSHIFT_3, OPENSHIFT_4, Seen

_LEASE_NAMESPACE = "kube-node-lease"


def inputs(request: Request) -> Seen:
    scaleup, etcd_hosts = request.scaleup, request.options.get("etcd_hosts")
    if etcd_hosts is None and scaleup.first_master:
        etcd_hosts = [master for master in scaleup.existing_masters if master in scaleup["etcd"]]
    new = [master for master in scaleup["new_masters"] if master not in scaleup["masters"]]
    joining = [name for master in new for name in request.inventory.aliases(master)]
    return Seen(etcd_hosts=etcd_hosts, joining=joining, change=request.master_change)


def expected(_: Seen, cluster: Cluster) -> Iterator[list[Read]]:
    pods = (kinds.PODS.every(part.namespace, part.labels) for part in OPENSHIFT_4.components)
    yield [kinds.NODES.every(), OPERATORS.every(), *pods]
    yield [LEASES.one(node.name, _LEASE_NAMESPACE) for node in basics.nodes(cluster).value if node.runs_etcd]


async def collect(given: Seen, sources: Sources) -> dict[str, Seen]:
    cluster = sources.cluster
    nodes = basics.nodes(cluster)
    if basics.is_hosted(cluster):
        return {CONTROLLER: replace(given, hosted=True)}
    release = basics.release(cluster)
    candidates = [node for node in nodes.value if node.runs_etcd]
    seen = replace(given, nodes=candidates, release=release, complaints=nodes.complaints())
    is_3x = release and Playbook.of(release).is_3x
    for layout in (*((OPENSHIFT_3, OPENSHIFT_4) if is_3x else (OPENSHIFT_4, OPENSHIFT_3)), KUBEADM):
        listings = {part.name: basics.pods(cluster, part.namespace, part.labels) for part in layout.components}
        if any(listing.value or listing.malformed for listing in listings.values()):
            ages = observe(lambda: _lease_ages(cluster, candidates))
            doubts = [ages] if isinstance(ages, Finding) else []
            doubts += [found for part in listings.values() for found in part.complaints()]
            seen = replace(
                seen,
                layout=layout,
                pods={name: listing.value for name, listing in listings.items()},
                lease_ages={} if isinstance(ages, Finding) else ages,
                rolling_out=_rolling_out(cluster) if layout is OPENSHIFT_4 else (),
                complaints=[*seen.complaints, *doubts],
            )
            # If a master is down or is being replaced, the advice depends on the etcd members.
            if layout is OPENSHIFT_4 and (seen.change or not all(node.ready for node in candidates)):
                seen = replace(seen, plane=membership.control_plane_or_nodes(cluster))
            break
    return {CONTROLLER: seen}


def _rolling_out(cluster: Cluster) -> list[str]:
    """Return the operators that are rolling out a revision, or an empty list if they cannot be read."""
    listing = observe(lambda: read_operators(cluster))
    operators = [] if isinstance(listing, Finding) else listing.value
    return [operator.name for operator in operators if operator.is_rolling_out_a_revision]


def _lease_ages(cluster: Cluster, nodes: Sequence[Node]) -> dict[str, timedelta]:
    renewed = {node.name: dig(cluster.get(LEASES, node.name, _LEASE_NAMESPACE), "spec", "renewTime") for node in nodes}
    return {name: cluster.transport.now - from_timestamp(time) for name, time in renewed.items() if time}


CHECK = Check(
    name="control_plane",
    runs_for=tuple(ScaleupKind),
    codes=CODES,
    options={
        "etcd_hosts": {"type": "list", "elements": "str"},
        **CONTROL_PLANE_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.PODS.to_list(),
        OPERATORS.to_list(),
        kinds.INFRASTRUCTURES.to_get("cluster"),
        LEASES.to_get(),
        *membership.READS,
    ],
    inputs=inputs,
    expected=expected,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
