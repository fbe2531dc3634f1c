"""Read a MachineSet, and all that its next Machine depends on."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from functools import partial
from typing import Callable, Iterator, Sequence, TypeVar

from ...core.documents import Unreadable, parse_document
from ...core.findings import CONTROLLER, Finding, Observed, Stop, known, not_tested, observe, skip
from ...core.values import to_count
from ...core.versions import Version
from ...playbooks.scaleup import MACHINE
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request, to_name
from ...runner.sources import Sources
from ...sources.cloud import errors as cloud_errors
from ...sources.cloud.account import PROVIDERS, Account, how_to_enable
from ...sources.cloud.launch import Launch
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, Listing, if_allowed, shared
from ...sources.kube.kinds import BARE_METAL_HOSTS, DEPLOYMENTS, MACHINES, PROVISIONINGS
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet, SecretName, all_machines, all_sets
from ...sources.kube.objects import dig
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import boot, boot_image, machine_sets
from ..common.cloud_account import ACCOUNT_OPTIONS, account_of
from ..common.machine_sets import read_secret
from . import bare_metal, cloud, judge, origin, record, stalls
from .judge import CODES, Secret, Seen, SetSeen

T = TypeVar("T")

CONTROLLERS, IRONIC, PROVISIONING = "machine-api-controllers", "metal3", "provisioning-configuration"
APPROVER_CONFIG = "machine-approver-config"

# One of each platform's choices must be there.
_CREDENTIAL_KEYS = {
    "AWS": (("credentials",), ("aws_access_key_id", "aws_secret_access_key")),
    "OpenStack": (("clouds.yaml",),),
}
_BY_HAND = "so a person must approve both certificate requests of each new node."


@dataclass(frozen=True)
class Inputs:
    name: str | None
    count: int
    image_version: Version | None
    account: Account | None

    def read(self, what: str, read: Callable[[], T]) -> Observed[T]:
        """The first ClusterRole lacks these rights, which matters only once a set is named."""
        return observe(read) if self.name else if_allowed(what, read)


def unneeded(request: Request) -> str | None:
    is_manual = not request.machine_set and (request.ignition_file or request.nodes_config)
    return f"These hosts get no Machine, {_BY_HAND}" if is_manual else None


def inputs(request: Request) -> Inputs:
    name = request.parsed("name", "preflight_machine_set", to_name)
    count = to_count(request.options.get("count"), "count", least=1) or request.machine_count
    return Inputs(name, count, request.boot_image_version, account_of(request) if name else None)


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    cluster = sources.cluster
    sets, doubts = _sets(given, cluster)
    release = basics.release(cluster) or ()
    machines = all_machines(cluster)
    doubts += [found.only_warning(not given.name) for found in machines.complaints()]
    is_metal = any(one.platform == "BareMetal" for one in sets)
    seen = Seen(
        sets=[_look_at(one, machines.value, given, sources, release) for one in sets],
        count=given.count,
        is_named=bool(given.name),
        release=release,
        infrastructure=cluster.get(kinds.INFRASTRUCTURES, "cluster") or {},
        controllers=given.read(
            "Whether the machine controllers run", lambda: cluster.get(DEPLOYMENTS, CONTROLLERS, NAMESPACE)
        ),
        provisioning=given.read("Whether hosts can be provisioned", partial(_provisioning, cluster))
        if is_metal
        else None,
        is_approver_off=given.read("Whether the machine approver is on", partial(_is_approver_off, cluster)),
        now=cluster.transport.now,
        doubts=doubts,
        is_must_gather=cluster.is_must_gather,
    )
    return {CONTROLLER: seen}


def _provisioning(cluster: Cluster) -> bare_metal.Provisioning:
    exists = bool(cluster.get(PROVISIONINGS, PROVISIONING))
    return bare_metal.Provisioning(exists, cluster.get(DEPLOYMENTS, IRONIC, NAMESPACE) if exists else None)


def _is_approver_off(cluster: Cluster) -> bool:
    item = cluster.get(kinds.CONFIG_MAPS, APPROVER_CONFIG, "openshift-cluster-machine-approver")
    # The approver, too, goes by its defaults if it cannot read this.
    with contextlib.suppress(Unreadable, AttributeError, TypeError):
        return dig(parse_document(dig(item, "data", "config.yaml") or ""), "nodeClientCert", "disabled") is True
    return False


def _sets(given: Inputs, cluster: Cluster) -> tuple[list[MachineSet], list[Finding]]:
    if given.name:
        return [machine_sets.named_set(cluster, given.name)], []
    if basics.is_hosted(cluster):
        raise skip("A hosted cluster's machines are in its management cluster.")
    listing = known(if_allowed("Whether the MachineSets can grow", lambda: all_sets(cluster)))
    if not listing.value and not listing.malformed:
        raise skip(f"The cluster has no {'MachineSet' if listing.exists else 'machine API'}, {_BY_HAND}")
    return listing.value, [found.only_warning() for found in listing.complaints()]


def _look_at(
    one: MachineSet, machines: Sequence[Machine], given: Inputs, sources: Sources, release: Version
) -> SetSeen:
    cluster = sources.cluster
    image: Observed[boot_image.BootImage] | None = None
    if given.image_version:
        image = boot_image.stated(given.image_version)
    elif release and not one.is_windows:
        image = given.read("How old the boot image is", lambda: boot_image.image_of(one, cluster, release))
    is_metal = one.platform == "BareMetal"
    own = [machine for machine in machines if machine.owner == one.name]
    late = [] if one.is_windows else record.late_machines(one, own, "Provisioned", cluster.transport.now)
    return SetSeen(
        one,
        own,
        list(_secrets(one, given, cluster)),
        image,
        hosts=given.read("Whether enough BareMetalHosts are free", lambda: _hosts(cluster)) if is_metal else None,
        launch=observe(partial(_launch, one, given, sources)) if given.name else None,
        stall=stalls.explain_stall(cluster, late[-1], machines) if late else stalls.Stall(),
    )


def _secrets(one: MachineSet, given: Inputs, cluster: Cluster) -> Iterator[Observed[Secret]]:
    def user_data(name: SecretName) -> Secret:
        item = read_secret(cluster, name, boot.USER_DATA_QUESTION, required=bool(given.name))
        return Secret(name, "user data", boot.user_data_problem(item))

    def credentials(name: SecretName) -> Secret:
        # The ClusterRole leaves them out, since whoever reads them can act in the cloud.
        item = read_secret(cluster, name, "Whether the provider's credentials exist", required=False)
        keys, choices = set(dig(item, "data") or ()), _CREDENTIAL_KEYS.get(one.platform, ((),))
        faults = {
            "does not exist": not item,
            "is empty": not keys,
            f"has no key {', nor '.join(map(' with '.join, choices))}": not any(map(keys.issuperset, choices)),
        }
        return Secret(name, "cloud credentials", next((fault for fault, holds in faults.items() if holds), ""))

    if one.user_data:
        yield observe(partial(user_data, one.user_data))
    if one.credentials:
        yield observe(partial(credentials, one.credentials))


@shared
def _hosts(cluster: Cluster) -> Listing[list[bare_metal.Host]]:
    return cluster.list(BARE_METAL_HOSTS, bare_metal.Host.of, NAMESPACE)


def _launch(one: MachineSet, given: Inputs, sources: Sources) -> Launch | None:
    provider, what = one.platform.lower(), "Whether the cloud has the MachineSet's subnet, groups and image"
    if not given.account and provider not in PROVIDERS:
        return None
    sources.require_live(what)
    if given.account:
        return sources.launch(one, given.account)
    raise Stop(not_tested(what, "preflight_cloud_provider is not set.", how_to_enable([provider]), one.name))


CHECK = Check(
    name="machine_set",
    runs_for=(MACHINE,),
    codes=[
        *CODES,
        *origin.CODES,
        *machine_sets.CODES,
        *record.CODES,
        *bare_metal.CODES,
        *cloud.CODES,
        *cloud_errors.CODES,
    ],
    options={
        "name": {"type": "str"},
        "count": {"type": "int"},
        "boot_image_version": {"type": "raw"},
        **ACCOUNT_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        *boot.READS,
        *boot_image.READS,
        *stalls.READS,
        *(kind.to_list() for kind in (MACHINES, BARE_METAL_HOSTS)),
        DEPLOYMENTS.to_get(CONTROLLERS, IRONIC),
        kinds.CONFIG_MAPS.to_get(APPROVER_CONFIG),
        PROVISIONINGS.to_get(PROVISIONING),
    ],
    optional_reads=stalls.OPTIONAL_READS,
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
