"""Read a MachineSet, and everything that its next Machine depends on."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Iterator, Sequence, TypeVar

from ...core.documents import Unreadable, parse_document
from ...core.findings import CONTROLLER, Finding, Observed, Stop, known, not_tested, observe, skip, untestable
from ...core.values import to_count
from ...core.versions import Version
from ...playbooks.scaleup import MACHINE
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, Check
from ...runner.request import MasterChange, Request, to_name
from ...runner.sources import Sources
from ...sources.cloud import errors as cloud_errors
from ...sources.cloud.account import PROVIDERS, Account, how_to_enable
from ...sources.cloud.launch import Launch
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, Listing, if_allowed, shared
from ...sources.kube.kinds import BARE_METAL_HOSTS, DEPLOYMENTS, MACHINES, PROVISIONINGS, Read
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet, all_machines, all_sets
from ...sources.kube.objects import Object, dig
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import approver, architecture, autoscalers, boot, boot_image, machine_sets, master_templates, membership
from ..common.cloud_account import ACCOUNT_OPTIONS, account_of
from ..common.hosted import in_management_cluster
from . import bare_metal, cloud, judge, masters, novelty, origin, provider, record, secrets, stalls, undoing
from .judge import CODES, Seen, SetSeen

T = TypeVar("T")

CONTROLLERS, IRONIC, PROVISIONING = "machine-api-controllers", "metal3", "provisioning-configuration"
APPROVER_CONFIG, WINDOWS_OPERATOR = "machine-approver-config", "windows-machine-config-operator"


@dataclass(frozen=True)
class Inputs:
    name: str | None
    count: int
    image_version: Version | None
    account: Account | None
    change: MasterChange | None
    """Set if the check judges the template of a master's Machine."""

    @property
    def is_named(self) -> bool:
        """Whether it is known which Machine will be created."""
        return bool(self.name or self.change)

    def read(self, what: str, read: Callable[[], T]) -> Observed[T]:
        """Read something that older ClusterRoles forbid. That is an error only if the new Machine is known."""
        return observe(read) if self.is_named else if_allowed(what, read)


def _skip_for_manual_approval(reason: str) -> Stop:
    """Skip the check, and tell the user to approve the CSRs, because the machine approver will not."""
    step = "Approve both CSRs of each new node yourself, because it has no Machine. The watch prints the commands."
    return Stop(skip(f"{reason}, so a person must approve both CSRs of each new node.").finding.noting(user_step=step))


def inputs(request: Request) -> Inputs:
    if not (request.task_host or request.machine_set) and (request.ignition_file or request.nodes_config):
        raise _skip_for_manual_approval("These hosts get no Machine")
    name = request.parsed("name", "preflight_machine_set", to_name)
    count = to_count(request.options.get("count"), "count", least=1) or request.machine_count
    change = None if name else request.master_change
    account = account_of(request) if name or change else None
    return Inputs(name, count, request.boot_image_version, account, change)


def expected(given: Inputs, cluster: Cluster) -> Iterator[list[Read]]:
    if not given.name:
        yield [kinds.MACHINE_SETS.every(NAMESPACE)]
        return
    lists = (kinds.MACHINE_SETS, MACHINES, kinds.MACHINE_HEALTH_CHECKS, kinds.MACHINE_AUTOSCALERS)
    objects = [DEPLOYMENTS.one(CONTROLLERS, NAMESPACE), kinds.CONFIG_MAPS.one(APPROVER_CONFIG, approver.NAMESPACE)]
    yield [*(kind.every(NAMESPACE) for kind in lists), *objects, approver.PODS]
    one = machine_sets.named_set(cluster, given.name)
    reads = [kinds.SECRETS.one(secret.name, secret.namespace) for secret in (one.user_data, one.credentials) if secret]
    if one.platform == "BareMetal":
        reads += [
            BARE_METAL_HOSTS.every(NAMESPACE),
            PROVISIONINGS.one(PROVISIONING),
            DEPLOYMENTS.one(IRONIC, NAMESPACE),
        ]
    yield reads if one.platform == "BareMetal" else [*reads, boot_image.STREAM]


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    cluster = sources.cluster
    of_masters = _provisioning_of_masters(given.change, cluster) if given.change else None
    sets, doubts = (list(of_masters.templates), []) if of_masters else _sets(given, cluster)
    release = basics.release(cluster) or ()
    machines = all_machines(cluster)
    doubts += [found.only_warning(not given.is_named) for found in machines.complaints()]
    # A Node that the cloud controller has not initialised runs no pod, so its Machine has not joined.
    unfinished = {node.name for node in basics.nodes_if_readable(cluster) if node.is_uninitialized}
    past = [replace(machine, node="") if machine.node in unfinished else machine for machine in machines.value]
    is_metal = any(one.platform == "BareMetal" for one in sets)
    seen = Seen(
        sets=[_read_machine_set(one, past, given, sources, release) for one in sets],
        count=given.count,
        is_named=given.is_named,
        release=release,
        infrastructure=cluster.get(kinds.INFRASTRUCTURES, "cluster") or {},
        controllers=given.read(
            "Whether the machine controllers run", lambda: cluster.get(DEPLOYMENTS, CONTROLLERS, NAMESPACE)
        ),
        provisioning=given.read("Whether hosts can be provisioned", partial(_provisioning, cluster))
        if is_metal
        else None,
        is_approver_off=given.read("Whether the machine approver is on", partial(_is_approver_off, cluster)),
        approver=approver.approver_pods(cluster),
        windows_operator=_windows_operator(cluster) if any(one.is_windows for one in sets) else None,
        architectures=architecture.read_architectures(cluster),
        health_checks=if_allowed(
            "Whether a MachineHealthCheck would delete them", lambda: undoing.health_checks(cluster)
        ),
        autoscaler_limits=autoscalers.autoscaler_limits(cluster) if given.name else {},
        registered={node.name: node.created for node in basics.nodes_if_readable(cluster)},
        upgraded=basics.upgraded_at(cluster),
        now=cluster.transport.now,
        doubts=doubts,
        is_must_gather=cluster.is_must_gather,
    )
    if of_masters and given.change:
        linked = {machine.node for machine in of_masters.machines}
        nodes = [node for node in basics.nodes_if_readable(cluster) if node.is_master and node.name not in linked]
        named = given.change.replaced
        replaced = next((node.name for node in nodes if named and node.goes_by(named)), named)
        seen = replace(seen, of_masters=of_masters, unmanaged=[node.name for node in nodes], replaced=replaced)
    return {CONTROLLER: seen}


def _provisioning_of_masters(change: MasterChange, cluster: Cluster) -> master_templates.Provisioning:
    if basics.is_hosted(cluster):
        raise Stop(in_management_cluster())
    found = master_templates.read_provisioning(cluster, change)
    if not found.templates:
        # The masters' Machines may be among those that could not be read.
        for unread in membership.read_master_machines(cluster)[1]:
            raise Stop(unread)
        raise _skip_for_manual_approval("The new master gets no Machine. You boot it with the masters' Ignition config")
    return found


def _provisioning(cluster: Cluster) -> bare_metal.Provisioning:
    exists = bool(cluster.get(PROVISIONINGS, PROVISIONING))
    return bare_metal.Provisioning(exists, cluster.get(DEPLOYMENTS, IRONIC, NAMESPACE) if exists else None)


def _windows_operator(cluster: Cluster) -> Observed[Object | None]:
    read = partial(cluster.get, DEPLOYMENTS, WINDOWS_OPERATOR, f"openshift-{WINDOWS_OPERATOR}")
    return if_allowed("Whether the Windows operator runs", read)


def _is_approver_off(cluster: Cluster) -> bool:
    item = cluster.get(kinds.CONFIG_MAPS, APPROVER_CONFIG, approver.NAMESPACE)
    # The approver also uses its defaults if it cannot parse this config.
    with contextlib.suppress(Unreadable, AttributeError, TypeError):
        return dig(parse_document(dig(item, "data", "config.yaml") or ""), "nodeClientCert", "disabled") is True
    return False


def _sets(given: Inputs, cluster: Cluster) -> tuple[list[MachineSet], list[Finding]]:
    if given.name:
        return [machine_sets.named_set(cluster, given.name)], []
    if basics.is_hosted(cluster):
        raise Stop(in_management_cluster())
    listing = known(if_allowed("Whether the MachineSets can grow", lambda: all_sets(cluster)))
    if not listing.value and not listing.malformed:
        raise _skip_for_manual_approval(f"The cluster has no {'MachineSet' if listing.exists else 'machine API'}")
    return listing.value, [found.only_warning() for found in listing.complaints()]


def _read_machine_set(
    one: MachineSet, machines: Sequence[Machine], given: Inputs, sources: Sources, release: Version
) -> SetSeen:
    cluster = sources.cluster
    image: Observed[boot_image.BootImage] | None = None
    if given.image_version:
        image = boot_image.stated(given.image_version)
    elif release and not one.is_windows:
        image = given.read("How old the boot image is", lambda: boot_image.image_of(one, cluster, release))
    is_metal = one.platform == "BareMetal"
    past = record.Record.of(one, machines, cluster.transport.now)
    late = [] if one.is_windows else past.late("Provisioned")
    return SetSeen(
        past,
        list(secrets.read_secrets(one, cluster, given.is_named)),
        image,
        hosts=given.read("Whether enough BareMetalHosts are free", lambda: _hosts(cluster)) if is_metal else None,
        launch=observe(partial(_launch, one, given, sources)) if given.is_named else None,
        stall=stalls.explain_stall(cluster, late[-1], machines) if late else stalls.Stall(),
    )


@shared
def _hosts(cluster: Cluster) -> Listing[list[bare_metal.Host]]:
    return cluster.list(BARE_METAL_HOSTS, bare_metal.Host.of, NAMESPACE)


def _launch(one: MachineSet, given: Inputs, sources: Sources) -> Launch | None:
    """Ask the platform about the MachineSet's resources. Return None on bare metal, whose hosts are in the cluster."""
    name = one.platform.lower()
    place = PROVIDERS[name].title if name in PROVIDERS else one.platform or "the platform"
    what = f"Whether {place} has the resources and quota"
    if not given.account and one.platform == "BareMetal":
        return None
    if not given.account and name not in PROVIDERS:
        how = "If no Machine with this providerSpec has joined recently, add one machine first."
        raise Stop(untestable(what, f"{place} was not asked. The gate cannot read that platform.", how, one.name))
    sources.require_live(what)
    if given.account:
        return sources.launch(one, given.account)
    raise Stop(not_tested(what, f"{place} was not asked.", how_to_enable([name]), one.name))


CHECK = Check(
    name="machine_set",
    runs_for=(MACHINE,),
    codes=[
        *CODES,
        *origin.CODES,
        *masters.CODES,
        *machine_sets.CODES,
        *record.CODES,
        *provider.CODES,
        *novelty.CODES,
        *undoing.CODES,
        *approver.CODES,
        *architecture.CODES,
        *bare_metal.CODES,
        *cloud.CODES,
        *cloud_errors.CODES,
    ],
    options={
        "name": {"type": "str"},
        "count": {"type": "int"},
        "boot_image_version": {"type": "raw"},
        **CONTROL_PLANE_OPTIONS,
        **ACCOUNT_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        *boot.READS,
        *master_templates.READS,
        *boot_image.READS,
        *stalls.READS,
        *undoing.READS,
        *approver.READS,
        *(kind.to_list() for kind in (MACHINES, BARE_METAL_HOSTS)),
        DEPLOYMENTS.to_get(CONTROLLERS, IRONIC, WINDOWS_OPERATOR),
        kinds.CONFIG_MAPS.to_get(APPROVER_CONFIG),
        PROVISIONINGS.to_get(PROVISIONING),
    ],
    optional_reads=stalls.OPTIONAL_READS,
    inputs=inputs,
    expected=expected,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
