"""Judge whether an upgrade is in progress, or an operator, pool or sync pod is down."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import ERROR, FAIL, PASS, Codes, Finding, Observed, if_known, known, not_tested, or_else
from ...core.versions import Version, dotted
from ...playbooks.releases import Playbook
from ...runner.request import MasterChange
from ...sources.kube.cluster import Listing
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node, Object, Pod
from ...sources.kube.operators import Operator
from ..common.approver import judge_approver
from . import openshift3 as three
from . import openshift4 as four
from .operators import absent_operators, judge_operators, split_off_replacement
from .pools import Pool, judge_pool
from .replacement import Replacement

CODES = Codes()
OK = CODES.add("ok", PASS, "OpenShift {release} is ready to take new nodes.")
WRONG_CLUSTER = CODES.add(
    "wrong_cluster",
    ERROR,
    "This is a scale-up of OpenShift {expected}, but the kubeconfig points to {found}.",
    "Set preflight_kubeconfig, or openshift_kubeconfig_path, to this cluster's kubeconfig.",
)
MASTER_ON_4X = WRONG_CLUSTER.reworded(
    WRONG_CLUSTER.summary,
    f"{WRONG_CLUSTER.remedy} To add a master to OpenShift 4, set preflight_scaleup=control_plane.",
)


@dataclass(frozen=True)
class Join:
    """The nodes that are about to join.

    `hosts` are the names of the new 3.x hosts. `is_3x` says whether the cluster must be 3.x or 4.x.
    """

    count: int = 1
    hosts: Sequence[str] = ()
    pools: Sequence[str] = ("worker",)
    machines: bool = False
    masters: bool = False
    is_3x: bool | None = None
    named_release: Version | None = None
    master_change: MasterChange | None = None


@dataclass(frozen=True)
class Cluster4:
    version: Object
    operators: Observed[Listing[list[Operator]]]
    network: Observed[Object]
    has_infrastructure: bool
    pools: Mapping[str, Observed[Pool | None]]
    user_data: Observed[four.UserData] | None
    unread_pointers: Sequence[Finding]
    now: datetime
    approver: Observed[Sequence[Pod]] | None = None
    needs_approver: bool = False
    machines: Sequence[Machine] = ()
    """The Machines of the workers that are not Ready."""
    replacement: Replacement | None = None


@dataclass(frozen=True)
class Cluster3:
    sync: Observed[Object | None]
    api_services: Observed[Listing[list[three.ApiService]]]
    shown_release: Version | None
    gluster: Sequence[Observed[tuple[three.GlusterPods, Listing[list[Pod]]]]]


@dataclass(frozen=True)
class State:
    playbook: Playbook
    nodes: Listing[list[Node]]
    details: Cluster3 | Cluster4


@dataclass(frozen=True)
class Seen:
    """What the check collected. `without_devices` pairs each gluster host that lists no devices with its group."""

    join: Join
    state: Observed[State]
    devices: Sequence[Observed[three.Device]] = ()
    without_devices: Sequence[tuple[str, str]] = ()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def problems() -> Iterator[Finding]:
        yield from (three.NO_DEVICES.about(member, group=group) for member, group in seen.without_devices)
        for device in seen.devices:
            yield from if_known(device, three.gluster_device)
        state = known(seen.state)
        yield from state.nodes.complaints()
        if isinstance(state.details, Cluster4):
            yield from _judge_4x(seen.join, state, state.details)
        else:
            yield from _judge_3x(seen.join, state, state.details)

    return or_else(problems(), lambda: OK.about("cluster", release=dotted(known(seen.state).playbook.release)))


def _judge_4x(join: Join, state: State, seen: Cluster4) -> Iterator[Finding]:
    yield from four.version(seen.version, state.playbook, rhel=not join.machines)
    nodes = state.nodes.value
    yield from if_known(seen.operators, partial(_operators, join, nodes, seen))
    yield from if_known(seen.operators, lambda all_: absent_operators(all_.value, is_hosted=not seen.pools))
    if seen.approver is not None:
        yield from (
            found.only_warning(not seen.needs_approver and found.status is FAIL)
            for found in judge_approver(seen.approver)
        )
    yield from if_known(seen.network, lambda network: four.host_subnets(network, len(nodes), join.count))
    if not seen.has_infrastructure:
        why = "there is no infrastructure.config/cluster with a status."
        yield not_tested("What depends on the platform", why, "Run: oc describe infrastructure cluster")
    for name, pool in seen.pools.items():
        yield from if_known(pool, partial(judge_pool, name, state.playbook.release, join.machines))
    yield from (finding.noting(reading="pointer config") for finding in seen.unread_pointers)
    if seen.user_data:
        yield from if_known(seen.user_data, lambda user_data: four.user_data(user_data, seen.now))


def _operators(join: Join, nodes: Sequence[Node], seen: Cluster4, all_: Listing[list[Operator]]) -> Iterator[Finding]:
    yield from all_.complaints()
    operators = all_.value
    if seen.replacement:
        operators, waiting = split_off_replacement(operators, nodes, seen.replacement)
        yield from waiting
    yield from judge_operators(operators, nodes, join.machines, seen.now, seen.machines)


def _judge_3x(join: Join, state: State, seen: Cluster3) -> Iterator[Finding]:
    nodes, named, shown = state.nodes.value, join.named_release, seen.shown_release
    if named and shown and named[:2] != shown:
        yield three.OTHER_RELEASE.about("inventory", named=dotted(named), release=dotted(shown))
    yield from if_known(seen.sync, lambda sync: three.sync(nodes, sync, join.hosts, join.masters, state.playbook))
    yield from if_known(seen.api_services, lambda s: chain(s.complaints(), three.api_services(s.value, join.masters)))
    for gluster, pods in map(known, seen.gluster):
        yield from pods.complaints()
        yield from three.gluster_pods(gluster, pods.value, nodes)
