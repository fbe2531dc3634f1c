"""Read the cluster state that a join depends on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Iterator, Mapping, Sequence

from ...core.findings import CONTROLLER, Finding, Stop, for_each, observe, skip, split
from ...core.values import to_count
from ...core.versions import dotted, parse_version
from ...playbooks.gluster import Gluster, growing
from ...playbooks.releases import LAST_3X, Playbook
from ...playbooks.scaleup import KINDS_3X, MACHINE, MASTER, NODE, WORKER, ScaleupKind
from ...runner.contract import REPLACE_OPTION, TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, Question, question
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, Listing
from ...sources.kube.kinds import API_SERVICES, DAEMON_SETS, OPERATORS, Read
from ...sources.kube.machines import Machine, all_machines
from ...sources.kube.objects import Pod
from ...sources.kube.operators import read_operators
from ...sources.kube.options import CLUSTER_OPTIONS
from ...sources.kube.pools import served_config, settled_config
from ..common import approver, boot, machine_sets, membership, server_ca
from ..common.boot import Boot, pointers
from ..common.pointer_config import Pointer
from . import judge, operators, pools
from . import openshift3 as three
from . import openshift4 as four
from .judge import CODES, MASTER_ON_4X, WRONG_CLUSTER, Cluster3, Cluster4, Join, Seen, State
from .replacement import Replacement


@dataclass(frozen=True)
class Inputs:
    join: Join
    playbook: Playbook
    gluster: Sequence[three.GlusterPods]
    devices: Mapping[str, Sequence[str]]
    without_devices: Sequence[tuple[str, str]]
    boot: Boot | None


def inputs(request: Request) -> Inputs:
    scaleup, inventory, playbook = request.scaleup, request.inventory, request.playbook
    instances = growing(inventory, scaleup, playbook)
    members = [(host, gluster) for gluster in instances for host in gluster.hosts]
    asked = request.others(scaleup.new_nodes)
    join = _join(request)
    return Inputs(
        join,
        playbook,
        gluster=[_pods_of(gluster, request) for gluster in instances if gluster.native],
        devices={host: gluster.devices(host) for host, gluster in members if host in asked},
        without_devices=[(host, gluster.group) for host, gluster in members if not gluster.devices(host)],
        boot=Boot.of(request) if join.machines else None,
    )


def _join(request: Request) -> Join:
    scaleup, options = request.scaleup, request.options
    kinds_ = [ScaleupKind(options["scaleup"])] if options.get("scaleup") else scaleup.kinds
    are_machines = any(kind.is_a(MACHINE) for kind in kinds_)
    count = to_count(options.get("new_nodes"), "new_nodes")
    if count is None:
        count = request.machine_count if are_machines else len(scaleup.new_nodes) or 1
    pool = "openshift_node_machineconfigpool"
    of_hosts = [] if options.get("pool") else [request.inventory.variable(host, pool) for host in scaleup.new_nodes]
    # A task treats `node` and `worker` as the same, on both 3.x and 4.x.
    either = request.task_host and not are_machines and MASTER not in kinds_
    return Join(
        count=count,
        hosts=_names(scaleup.all_new_nodes, request) if scaleup.is_3x else (),
        pools=list(dict.fromkeys(map(str, of_hosts or [request.value("pool", pool) or "worker"]))),
        machines=are_machines,
        masters=MASTER in kinds_,
        is_3x=None if either else any(kind in KINDS_3X for kind in kinds_),
        named_release=parse_version(request.setting("openshift_release")) if scaleup.is_3x else None,
        master_change=request.master_change if are_machines else None,
    )


def _names(hosts: Sequence[str], request: Request) -> list[str]:
    return [name for host in hosts for name in request.inventory.aliases(host)]


def _pods_of(gluster: Gluster, request: Request) -> three.GlusterPods:
    new = gluster.new_hosts
    old = [host for host in gluster.hosts if host not in new]
    return three.GlusterPods(
        gluster.group, gluster.namespace, f"glusterfs={gluster.name}-pod", old, _names(new, request)
    )


def expected(given: Inputs, cluster: Cluster) -> Iterator[list[Read]]:
    named = given.boot or Boot()
    (pool,) = named.pools([])
    own = [kinds.NODES.every(), kinds.OPERATORS.every(), kinds.NETWORKS.one("cluster"), kinds.POOLS.one(pool)]
    yield [*own, approver.PODS, *server_ca.CONFIG_MAPS, *boot.first_reads(named)]
    item = cluster.get(kinds.POOLS, pool)
    configs = filter(None, {served_config(item), settled_config(item)})
    yield [*map(kinds.MACHINE_CONFIGS.one, configs), *boot.later_reads(named, cluster)]


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    def device(host: str, asked: Question) -> three.Device:
        return three.Device(host, asked.first_argument, **sources.hosts.answer(host, asked))

    state = observe(lambda: _state(given, sources.cluster))
    questions = {
        host: [question("system.block_device", path, sources.timeout) for path in paths]
        for host, paths in given.devices.items()
    }
    await Ask(questions)
    devices = [observe(partial(device, host, asked)) for host in questions for asked in questions[host]]
    return {CONTROLLER: Seen(given.join, state, devices, given.without_devices)}


def _state(given: Inputs, cluster: Cluster) -> State:
    expected, shown = given.join.is_3x, basics.release(cluster)
    # A 3.x cluster may not show its release.
    release = shown or (given.playbook.release if expected and given.playbook.is_3x else LAST_3X if expected else None)
    playbook = release and Playbook.of(release)
    if expected is not None and (not playbook or playbook.is_3x != expected):
        found = f"OpenShift {dotted(release)}" if release else "a cluster without a ClusterVersion"
        code = MASTER_ON_4X if given.join.masters and release else WRONG_CLUSTER
        raise Stop(code.about("cluster", expected="3.x" if expected else "4.x", found=found))
    if not playbook:
        raise skip("This cluster is not OpenShift.")
    if not playbook.bootstraps:
        raise skip(f"The scale-up of {dotted(playbook.release)} waits for nothing in the cluster.")
    playbook = given.playbook if given.playbook.release == playbook.release else playbook
    return State(playbook, basics.nodes(cluster), (_read_3x if playbook.is_3x else _read_4x)(given, cluster))


def _read_4x(given: Inputs, cluster: Cluster) -> Cluster4:
    names, user_data = given.join.pools, None
    unread: list[Finding] = []
    # A hosted cluster's pools and Ignition are in its management cluster.
    is_hosted = basics.is_hosted(cluster)
    change = None if is_hosted else given.join.master_change
    if is_hosted:
        names = ()
    elif given.boot:
        found, unread = split(pointers(given.boot, cluster))
        names = given.boot.pools(found)
        user_data = observe(partial(_user_data, cluster, found, not (given.boot.is_named or unread)))
    return Cluster4(
        version=basics.cluster_version(cluster) or {},
        operators=observe(lambda: read_operators(cluster)),
        network=observe(lambda: basics.network(cluster)),
        has_infrastructure=bool(basics.infrastructure(cluster)),
        pools=for_each(names, partial(pools.read_pool, cluster)),
        user_data=user_data,
        unread_pointers=unread,
        approver=None if is_hosted else approver.approver_pods(cluster),
        needs_approver=bool(given.boot and given.boot.machine_set),
        machines=_machines_of_dead_workers(cluster),
        now=cluster.transport.now,
        replacement=Replacement.of(membership.control_plane_or_nodes(cluster), change.replaced) if change else None,
    )


def _machines_of_dead_workers(cluster: Cluster) -> list[Machine]:
    """Return the Machines of the workers that are not Ready. They only affect a remedy, so read errors are ignored."""
    dead = {node.name for node in basics.nodes(cluster).value if not node.ready and not node.is_master}
    listing = observe(lambda: all_machines(cluster)) if dead else None
    return [machine for machine in listing.value if machine.node in dead] if isinstance(listing, Listing) else []


def _user_data(cluster: Cluster, found: Sequence[Pointer], is_expected: bool) -> four.UserData:
    """Collect the CAs of the user-data secrets. Ignition files are left out, because they are not in the cluster."""
    trusted = [one for one in found if one.authorities is not None and not one.is_file]
    return four.UserData(server_ca.read_server_ca(cluster), trusted, is_expected)


def _read_3x(given: Inputs, cluster: Cluster) -> Cluster3:
    def api_services() -> Listing[list[three.ApiService]]:
        newer = cluster.list(API_SERVICES[0], three.ApiService.of)
        return newer if newer.exists else cluster.list(API_SERVICES[1], three.ApiService.of)

    def pods(gluster: three.GlusterPods) -> tuple[three.GlusterPods, Listing[list[Pod]]]:
        return gluster, basics.pods(cluster, gluster.namespace, gluster.labels)

    return Cluster3(
        sync=observe(lambda: cluster.get(DAEMON_SETS, "sync", "openshift-node")),
        api_services=observe(api_services),
        shown_release=basics.release(cluster),
        gluster=[observe(partial(pods, gluster)) for gluster in given.gluster],
    )


CHECK = Check(
    name="cluster_health",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    codes=[
        *CODES,
        *four.CODES,
        *server_ca.CODES,
        *operators.CODES,
        *pools.CODES,
        *three.CODES,
        *machine_sets.CODES,
        *approver.CODES,
    ],
    options={
        "scaleup": {"type": "str", "choices": ["worker", "machine", "node", "master", "control_plane"]},
        **REPLACE_OPTION,
        "pool": {"type": "str"},
        "new_nodes": {"type": "int"},
        **VERSION_OPTION,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        *(kind.to_get("cluster") for kind in (kinds.INFRASTRUCTURES, kinds.NETWORKS)),
        *(kind.to_list() for kind in (OPERATORS, API_SERVICES[0], kinds.PODS, kinds.MACHINES)),
        kinds.POOLS.to_get(),
        kinds.MACHINE_CONFIGS.to_get(),
        DAEMON_SETS.to_get("sync"),
        *server_ca.READS,
        *boot.READS,
        *membership.READS,
    ],
    inputs=inputs,
    expected=expected,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
