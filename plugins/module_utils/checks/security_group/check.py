"""Work out the flows that a join needs, then read the cloud once for all of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Sequence
from urllib.parse import urlsplit

from ...core.findings import CONTROLLER, Finding, Observed, Stop, bad_input, not_tested, observe, skip, split
from ...core.urls import API_PORT, CONFIG_SERVER_PORT, port_of
from ...core.values import to_count, to_list
from ...playbooks.scaleup import CONTROL_PLANE, MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import MasterChange, Request
from ...runner.sources import Sources
from ...sources.cloud import errors
from ...sources.cloud.account import PROVIDERS, WITH_GROUPS, Account, how_to_enable
from ...sources.cloud.model import Cloud, Flow
from ...sources.cloud.ranges import Cidr
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ..common import api_probe, boot, bootstrap_url, config_server_probe, master_templates, membership
from ..common.cloud_account import ACCOUNT_OPTIONS, account_of
from ..common.masters import leaving_masters
from . import judge
from .codes import CODES, NO_MASTERS
from .flows import Peers, as_probed, between, in_primary_family, resolve, validate, with_masters
from .judge import Seen
from .placement import Placement

OVERLAY_PORTS = {"OVNKubernetes": 6081, "OpenShiftSDN": 4789}
_USUAL_PORTS = "the kubelet's and the overlay's ports"
_VXLAN_PORT = "openshift_sdn_vxlan_port"
_OTHER_NETWORKS_3 = ("flannel", "calico", "contiv", "kuryr", "nsx", "nuage")


@dataclass(frozen=True)
class Join:
    """The inputs for finding the flows of a scale-up.

    New hosts learn their own addresses by probing the config server and the API. Machines cannot do that.
    """

    workers: config_server_probe.Workers | None
    kubelets: api_probe.Kubelets | None
    is_3x: bool
    master_names: Sequence[str]
    overlay_port_3: int | None
    master_change: MasterChange | None = None


@dataclass(frozen=True)
class Inputs:
    """The check's inputs. The role checks all flows of a `join`. A task reads no cluster, and checks one `port`."""

    placement: Placement
    machine_set: str | None
    port: tuple[str, int]
    join: Join | None


def unneeded(request: Request) -> str | None:
    return None if request.scaleup.does(MACHINE) or request.scaleup.new_nodes else "There is no new host."


def inputs(request: Request) -> Inputs | str:
    """Return the inputs. If no provider is set, return a description of the untested ports instead."""
    ports = "etcd's ports 2379 and 2380" if request.scaleup.does(CONTROL_PLANE) else _USUAL_PORTS
    account = account_of(request)
    if not account and request.asks_for("security_group"):
        raise Stop(_untested(ports, "no cloud provider is named.", WITH_GROUPS).required())
    if not account:
        return ports
    if account.provider not in WITH_GROUPS:
        raise skip(f"The provider {account.provider} has no security groups.")
    network, target = (request.value(name, f"preflight_cloud_{name}") for name in ("network", "target"))
    groups = request.parsed("machine_groups", "preflight_machine_groups", to_list)
    targets = list(filter(None, [str(target or "").strip()]))
    return Inputs(
        Placement(account, network, groups, request.machine_addresses, targets),
        machine_set=request.machine_set if request.scaleup.does(MACHINE) and not request.task_host else None,
        port=(request.options.get("protocol", "tcp"), request.options.get("port", CONFIG_SERVER_PORT)),
        join=None if request.task_host else _join(request),
    )


def _untested(ports: str, why: str, providers: Sequence[str]) -> Finding:
    return not_tested(f"Whether the cloud admits {ports}", why, how_to_enable(providers))


def _join(request: Request) -> Join:
    scaleup, inventory = request.scaleup, request.inventory
    workers = config_server_probe.Workers.of(request) if scaleup.new_nodes and scaleup.does(WORKER) else None
    kubelets = api_probe.Kubelets.of(request) if scaleup.new_nodes else None
    if not scaleup.is_3x:
        return Join(workers, kubelets, False, [], None, request.master_change)
    flag = partial(inventory.flag, scaleup.first_master)
    has_sdn = flag("openshift_use_openshift_sdn", True) and not any(
        flag(f"openshift_use_{n}") for n in _OTHER_NETWORKS_3
    )
    port = (to_count(request.setting(_VXLAN_PORT), _VXLAN_PORT) or OVERLAY_PORTS["OpenShiftSDN"]) if has_sdn else None
    # The masters are identified by name, because they have no role label before 3.9.
    return Join(
        workers, kubelets, True, [name for host in scaleup["masters"] for name in inventory.aliases(host)], port
    )


async def collect(given: Inputs | str, sources: Sources) -> dict[str, Seen]:
    if isinstance(given, str):
        platform = observe(lambda: basics.platform(sources.cluster).lower())
        if isinstance(platform, str) and platform in WITH_GROUPS:
            sources.require_live("Whether the cloud admits the new nodes' traffic")
            raise Stop(_untested(given, f"{PROVIDERS[platform].title} was not asked.", [platform]))
        raise skip("preflight_cloud_provider is not set.")
    sources.require_live("Whether the cloud admits the new nodes' traffic")
    found: list[Observed[Flow]]
    names = _machine_sets(given, sources.cluster) if given.join else []
    place = Placement.joined([given.placement.completed(name, sources) for name in names] or [given.placement])
    if given.join:
        peers = _peers(given.join, sources.cluster)
        found = (
            await _of_hosts(given.join, peers, sources) if given.join.kubelets else _of_machines(place, peers, sources)
        )
        found += [] if peers.masters or peers.hosted else [NO_MASTERS.about("cluster")]
        if not given.join.is_3x and not peers.primary_network:
            how = "Run: oc describe network.config cluster"
            found.append(not_tested("Whether the cloud admits the overlay", "the cluster shows no network.", how))
    elif place.addresses and place.targets:
        purpose = "config server" if given.port == ("tcp", CONFIG_SERVER_PORT) else ""
        found = list(between(place.addresses, resolve(place.targets[0], sources.timeout), *given.port, purpose))
    else:
        raise bad_input("There is no source or no target to check.", "Give sources, as addresses or CIDRs, and target.")
    flows, gaps = split(found)
    cloud = observe(lambda: _read(place.account, flows, sources.timeout)) if flows else None
    owner = next(iter(names), None) if not given.placement.groups else None
    return {CONTROLLER: Seen(flows, gaps, cloud, place.network, place.groups, owner)}


def _machine_sets(given: Inputs, cluster: Cluster) -> list[str]:
    """Return the named MachineSet, or a new master's template for each possible failure domain."""
    change = given.join and given.join.master_change
    if given.machine_set or not change:
        return [given.machine_set] if given.machine_set else []
    return [template.name for template in master_templates.read_provisioning(cluster, change).templates]


def _read(account: Account, flows: Sequence[Flow], timeout: float) -> Cloud:
    for flow in flows:
        validate(flow)
    return account.read_network({Cidr.parse(flow.target) for flow in flows}, timeout)


def _peers(join: Join, cluster: Cluster) -> Peers:
    nodes = [
        node for node in basics.nodes(cluster).value if node.is_master or any(map(node.goes_by, join.master_names))
    ]
    if join.master_change:
        # The old master's instance may be gone, and then the cloud does not know its address.
        leaving = leaving_masters(membership.control_plane_or_nodes(cluster), join.master_change.replaced)
        nodes = [node for node in nodes if node.ready or all(node != master.node for master in leaving)]
    masters = [address for node in nodes for address in node.addresses]
    if join.is_3x:
        return Peers(masters, join.overlay_port_3)
    network = basics.network(cluster)
    overlay_port = OVERLAY_PORTS.get(network.get("networkType", ""))
    primary = str((network.get("clusterNetwork") or [{}])[0].get("cidr", ""))
    internal_api = basics.infrastructure(cluster).get("apiServerInternalURI")
    return Peers(
        masters, overlay_port, internal_api, basics.is_hosted(cluster), primary, masters if join.master_change else ()
    )


async def _of_hosts(join: Join, peers: Peers, sources: Sources) -> list[Observed[Flow]]:
    found: list[Observed[Flow]] = []
    if join.workers and not peers.hosted:
        for host, worker in (await config_server_probe.probe(join.workers, sources)).items():
            found += [worker] if isinstance(worker, Finding) else as_probed(host, "config server", worker.tried)
    if join.kubelets:
        for host, kubelet in (await api_probe.probe(join.kubelets, sources)).items():
            found += [kubelet] if isinstance(kubelet, Finding) else as_probed(host, "API", kubelet.tried)
    own: dict[str, dict[str, None]] = {}
    for flow in split(found)[0]:
        own.setdefault(flow.subject, {})[flow.source] = None
    ends = [(address, host) for host in own for address in in_primary_family(list(own[host]), peers)]
    return [*found, *(flow for address, host in ends for flow in with_masters(address, host, peers))]


def _of_machines(given: Placement, peers: Peers, sources: Sources) -> list[Observed[Flow]]:
    names = given.targets or list(filter(None, [urlsplit(peers.internal_api or "").hostname]))
    if not given.addresses:
        fix = "Set preflight_machine_set. Or set preflight_machine_addresses to the machines' addresses or subnet."
        raise bad_input("The new machines' addresses are not known.", fix)
    if not names:
        fix = "Set preflight_cloud_target to the address of api-int."
        raise bad_input("The cluster does not show its internal API name.", fix)
    targets = [address for name in names for address in resolve(name, sources.timeout)]
    ports = {} if peers.hosted else {"config server": CONFIG_SERVER_PORT}
    ports["API"] = port_of(peers.internal_api) if peers.internal_api else API_PORT
    primary = in_primary_family(given.addresses, peers)
    inward = [
        flow for purpose, port in ports.items() for flow in between(given.addresses, targets, "tcp", port, purpose)
    ]
    return [
        *(replace(flow, is_spare=flow.source not in primary) for flow in inward),
        *(flow for address in primary for flow in with_masters(address, address, peers)),
    ]


CHECK = Check(
    name="security_group",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    # If the config server's URL cannot be derived, its flow cannot be checked either.
    codes=[*CODES, *errors.CODES, bootstrap_url.WRONG_CLUSTER, bootstrap_url.NO_PORT],
    options={
        **ACCOUNT_OPTIONS,
        "provider": {"type": "str", "choices": WITH_GROUPS},
        "sources": {"type": "list", "elements": "str"},
        "target": {"type": "str"},
        "port": {"type": "int", "default": CONFIG_SERVER_PORT},
        "protocol": {"type": "str", "choices": ["tcp", "udp"], "default": "tcp"},
        "network": {"type": "str"},
        "machine_groups": {"type": "list", "elements": "str"},
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        *boot.READS,
        *master_templates.READS,
        *membership.READS,
        *(kind.to_get("cluster") for kind in (kinds.INFRASTRUCTURES, kinds.NETWORKS)),
    ],
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
