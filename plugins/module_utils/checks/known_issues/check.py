"""Read the cluster's version, and the facts that the known defects depend on."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Callable, Sequence

from ...core.findings import CONTROLLER, Finding, Observed, not_tested, observe, skip, split
from ...core.versions import Version, parse_version
from ...playbooks.scaleup import MACHINE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import MasterChange, Request
from ...runner.sources import Sources
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, if_allowed
from ...sources.kube.machines import MachineSet, all_machines, all_sets
from ...sources.kube.objects import dig
from ...sources.kube.operators import read_operators
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import boot_image, master_templates
from ..common.boot_image import BootImage
from . import judge
from .judge import CODES, Seen, Situation


@dataclass(frozen=True)
class Inputs:
    is_rhel: bool
    machine_set: str | None
    is_node_image: bool
    is_by_hand: bool
    """Whether the new hosts get no Machine."""
    image_version: Version | None
    master_change: MasterChange | None


def inputs(request: Request) -> Inputs:
    chosen, name = request.options.get("scaleup"), request.machine_set
    is_rhel = chosen == WORKER.value if chosen else request.scaleup.does(WORKER) and not name
    is_node_image = not name and bool(request.nodes_config)
    is_by_hand = is_rhel or (not name and bool(request.ignition_file or is_node_image))
    return Inputs(
        is_rhel,
        None if is_rhel else name,
        is_node_image,
        is_by_hand,
        request.boot_image_version,
        None if name or is_rhel else request.master_change,
    )


async def collect(given: Inputs, sources: Sources) -> dict[str, Observed[Seen]]:
    cluster = sources.cluster
    release, item = basics.release(cluster), basics.cluster_version(cluster)
    if not item or not release:
        raise skip("This cluster is not OpenShift 4.")
    version = dig(item, "status", "desired", "version")
    if not version:
        why = "the ClusterVersion shows no version yet."
        return {CONTROLLER: not_tested("Whether the release breaks new nodes", why, "Run: oc get clusterversion")}
    sets = _machine_sets(given, cluster)
    images, doubts = split(_images(given, sets or (), cluster, release))
    platform, situation = basics.platform(cluster) or "None", _situation(given, sets, cluster)
    last_join = _last_join(given, sets or (), cluster)
    return {CONTROLLER: Seen(version, platform, situation, images, last_join, cluster.transport.now, doubts)}


def _machine_sets(given: Inputs, cluster: Cluster) -> list[MachineSet] | None:
    """Return the MachineSets that may be scaled, or None if that is unknown. Other checks report their problems."""
    if given.is_by_hand:
        return []
    if change := given.master_change:
        found = observe(lambda: master_templates.read_provisioning(cluster, change))
        return None if isinstance(found, Finding) else list(found.templates)
    listing = observe(lambda: all_sets(cluster))
    if isinstance(listing, Finding):
        return None
    sets = [one for one in listing.value if given.machine_set in (None, one.name)]
    return sets if sets or not (given.machine_set or listing.malformed) else None


def _images(given: Inputs, sets: Sequence[MachineSet], cluster: Cluster, release: Version) -> list[Observed[BootImage]]:
    def of_set(one: MachineSet) -> Observed[BootImage]:
        return if_allowed("Whether the boot image is affected", lambda: boot_image.image_of(one, cluster, release))

    if given.is_rhel or given.is_node_image or basics.is_hosted(cluster):
        return []
    if given.image_version:
        return [boot_image.stated(given.image_version)]
    return [of_set(one) for one in sets if not one.is_windows] if sets else [boot_image.installed(cluster, release)]


def _situation(given: Inputs, sets: Sequence[MachineSet] | None, cluster: Cluster) -> Situation:
    def of_sets(test: Callable[[MachineSet], object]) -> bool | None:
        return any(map(test, sets)) if sets else None

    def is_from_before(*version: int) -> bool | None:
        return first < version if first else None

    history = dig(basics.cluster_version(cluster), "status", "history") or []
    first = next(filter(None, (parse_version(entry.get("version")) for entry in reversed(history))), None)
    is_aro = _is_aro(cluster)
    return Situation(
        is_rhel=given.is_rhel,
        is_hosted=basics.is_hosted(cluster),
        is_aro=is_aro,
        uses_machine_api=True if given.machine_set or (given.master_change and sets) else False if sets == [] else None,
        has_no_zone=of_sets(lambda one: not one.spec.get("zone")),
        is_accelerated=of_sets(lambda one: is_aro or one.spec.get("acceleratedNetworking")),
        # Up to 4.9 the version history was pruned, so a history that begins with 4.9 may belong to an older cluster.
        is_aro_or_from_before_4_9=is_from_before(4, 9) or is_aro or (None if is_from_before(4, 10) else is_aro),
        is_from_before_4_12_54=is_from_before(4, 12, 54),
        is_from_before_4_13=is_from_before(4, 13),
    )


def _is_aro(cluster: Cluster) -> bool | None:
    if basics.platform(cluster) != "Azure":
        return False
    listing = observe(lambda: read_operators(cluster))
    return None if isinstance(listing, Finding) else any(operator.name == "aro" for operator in listing.value)


def _last_join(given: Inputs, sets: Sequence[MachineSet], cluster: Cluster) -> datetime | None:
    """Return when a Machine with the named MachineSet's providerSpec last joined, if that was on this version."""
    upgraded = basics.upgraded_at(cluster)
    listing = observe(lambda: all_machines(cluster)) if given.machine_set and sets and upgraded else None
    if not listing or isinstance(listing, Finding) or not upgraded:
        return None
    joined = (one.created for one in listing.value if one.node and one.created > upgraded and sets[0].would_make(one))
    return max(joined, default=None)


CHECK = Check(
    name="known_issues",
    runs_for=(WORKER, MACHINE),
    codes=CODES,
    options={
        "scaleup": {"type": "str", "choices": [WORKER.value, MACHINE.value]},
        "machine_set": {"type": "str"},
        "boot_image_version": {"type": "raw"},
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        *boot_image.READS,
        *master_templates.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        *(kind.to_list() for kind in (kinds.OPERATORS, kinds.MACHINES, kinds.MACHINE_SETS)),
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
