"""Read the pointer configs that will boot, and what the cluster expects of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Iterator, Sequence

from ...core.findings import CONTROLLER, Finding, Observed, Stop, bad_input, not_tested, observe, skip
from ...core.versions import Version
from ...playbooks.scaleup import MACHINE
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube import aro, basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.machines import MachineSet
from ...sources.kube.objects import ROLE_PREFIX, dig
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import boot, boot_image, machine_sets, server_ca
from ..common.boot import Boot
from ..common.boot_image import BootImage
from ..common.hosted import in_management_cluster
from ..common.pointer_config import Pointer
from ..common.virtual_ips import config_server_hosts
from . import judge, support
from .codes import CODES, NO_MANAGED
from .judge import Config, Seen


@dataclass(frozen=True)
class Inputs:
    boot: Boot
    image_version: Version | None
    probe_host: str | None


def inputs(request: Request) -> Inputs:
    # As a task, this check runs as a module and cannot connect to a probe host.
    host = None if request.task_host else observe(lambda: request.probe_host)
    return Inputs(Boot.of(request), request.boot_image_version, None if isinstance(host, Finding) else host)


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    cluster = sources.cluster
    release, hosts = basics.release(cluster), config_server_hosts(cluster)
    if basics.is_hosted(cluster):
        raise Stop(in_management_cluster())
    if not release or not hosts:
        if given.boot.is_named:
            raise bad_input(
                "The kubeconfig does not point to an OpenShift 4 cluster.",
                "Use the kubeconfig of the cluster that the machines will join.",
            )
        raise skip("This cluster shows no config server.")
    # ARO's machines cannot resolve api-int before they have their config.
    on_aro = aro.read_aro(cluster)
    hosts = [on_aro.api_address] if on_aro and on_aro.api_address else hosts
    given = replace(given, boot=given.boot.with_template(cluster))
    is_okd = "okd" in str(dig(basics.cluster_version(cluster), "status", "desired", "version"))
    configs = [await _with_support(one, hosts, given, sources) for one in _configs(given, cluster, release)]
    if not configs:
        raise skip(f"{given.boot.machine_set} names no Ignition config.")
    seen = Seen(
        configs,
        hosts=hosts,
        server_ca=observe(lambda: server_ca.read_server_ca(cluster)),
        release=release,
        is_okd=is_okd,
        is_aro=bool(on_aro),
        wanted_pool=given.boot.chosen_pool,
        is_named=given.boot.is_named,
        now=cluster.transport.now,
        is_must_gather=cluster.is_must_gather,
    )
    return {CONTROLLER: seen}


async def _with_support(
    config: Observed[Config], hosts: Sequence[str], given: Inputs, sources: Sources
) -> Observed[Config]:
    server = None if isinstance(config, Finding) else config.pointer.server
    if isinstance(config, Finding) or not server or (server.host in hosts and server.has_usual_port):
        return config
    return replace(config, support=await support.find(config.pointer, server, sources, given.probe_host))


def _configs(given: Inputs, cluster: Cluster, release: Version) -> Iterator[Observed[Config]]:
    def config(read: Callable[[], Pointer | None], image: Callable[[], BootImage | None]) -> Config | None:
        pointer = read()
        if not pointer:
            return None
        pool = pointer.server and pointer.server.pool
        return Config(pointer, observe(image), observe(lambda: bool(pool and cluster.get(kinds.POOLS, pool))))

    def of_set(name: str) -> Config | None:
        found = machine_sets.named_set(cluster, name)
        seen = config(
            partial(boot.of_set, cluster, name), lambda: stated or boot_image.image_of(found, cluster, release)
        )
        roles = [label[len(ROLE_PREFIX) :] for label in found.node_labels if label.startswith(ROLE_PREFIX)]
        return seen and replace(seen, roles=roles, has_booted=_has_booted(seen.pointer, found, cluster))

    def of_file(path: str) -> Config | None:
        return config(partial(boot.of_file, path), lambda: stated or boot_image.installed(cluster, release))

    named, stated = given.boot, boot_image.stated(given.image_version) if given.image_version else None
    for read, name in ((of_file, named.ignition_file), (of_set, named.machine_set)):
        if name and (found := observe(partial(read, name))):
            yield found
    if named.node_image:
        found = observe(partial(config, partial(boot.of_node_image, cluster), partial(boot_image.current, release)))
        yield found or NO_MANAGED.about(boot.MANAGED)
    if not named.is_named:
        how = "Set preflight_machine_set, preflight_ignition_file or preflight_nodes_config."
        usual = partial(boot.of_pool, cluster, named.chosen_pool or named.usual_pool)
        found = observe(partial(config, usual, lambda: stated))
        yield found or not_tested(boot.USER_DATA_QUESTION, "none is named, and the pool has no user-data secret.", how)


def _has_booted(pointer: Pointer, machine_set: MachineSet, cluster: Cluster) -> bool:
    """Return whether a Machine with the same providerSpec, and so the same image, joined with this pointer config."""
    machine = support.last_join(pointer, cluster)
    return bool(machine and machine_set.would_make(machine))


CHECK = Check(
    name="boot_config",
    runs_for=(MACHINE,),
    codes=[*CODES, *server_ca.CODES, *machine_sets.CODES],
    options={
        "machine_set": {"type": "str"},
        "ignition_file": {"type": "path"},
        "node_image": {"type": "bool"},
        "pool": {"type": "str"},
        "boot_image_version": {"type": "raw"},
        **CONTROL_PLANE_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        kinds.POOLS.to_get(),
        *server_ca.READS,
        *boot.READS,
        *boot_image.READS,
        *support.READS,
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
