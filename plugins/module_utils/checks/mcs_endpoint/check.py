"""Test the URL that scaleup.yml will fetch, from each new worker."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from ...core.findings import Observed, Stop, for_each, known, not_tested, observe
from ...playbooks.scaleup import MACHINE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.options import CLUSTER_OPTIONS
from ...sources.kube.pools import served_config
from ..common import boot, bootstrap_url, probe_host, reachability, served_certificate, server_ca
from ..common.boot import Boot
from ..common.config_server_probe import Workers, probe
from ..common.virtual_ips import api_vips
from . import judge
from .judge import CODES, Seen, pool_in
from .machine import MachineInputs, collect_for_machines


@dataclass(frozen=True)
class Inputs:
    workers: Workers
    verifies: bool
    """Whether to verify the server's certificate. Ignition does, and scaleup.yml does not."""


def inputs(request: Request) -> Inputs | MachineInputs:
    for_machines = request.scaleup.does(MACHINE) and not request.options.get("url")
    if for_machines and (not request.task_host or Boot.of(request).is_named):
        return MachineInputs.of(request)
    return Inputs(Workers.of(request), verifies=for_machines)


async def collect(given: Inputs | MachineInputs, sources: Sources) -> dict[str, Observed[Seen]]:
    sources.require_live("Whether the new nodes reach the config server")
    if isinstance(given, MachineInputs):
        found = await collect_for_machines(given, sources)
        return for_each(found, lambda host: _with_causes(known(found[host]), sources.cluster))

    def seen_on(host: str) -> Seen:
        one = known(probed[host])
        seen = Seen(one.tried, one.api_port, one.internal_api, one.doubts, ca)
        return seen if has_url else _with_causes(seen, sources.cluster)

    has_url = bool(given.workers.url)
    ca = observe(lambda: _config_server_ca(sources.cluster)) if given.verifies else None
    probed = await probe(given.workers, sources, ca if isinstance(ca, str) else None)
    return for_each(probed, seen_on)


def _config_server_ca(cluster: Cluster) -> str:
    bundle = "\n".join(ca.pem for ca in server_ca.read_server_ca(cluster).bundle)
    if not bundle:
        how = "Compare the CA in the machine's pointer config with the one that port 22623 presents."
        raise Stop(not_tested("Whether Ignition trusts the config server", "the cluster shows no CA for it.", how))
    return bundle


def _with_causes(seen: Seen, cluster: Cluster) -> Seen:
    """Add the cluster's explanation of a failure. If the cluster cannot be read, return `seen` unchanged."""
    tried = seen.tried
    with contextlib.suppress(Stop):
        if any(attempt.status == 500 for attempt in tried.attempts):
            rendered = served_config(cluster.get(kinds.POOLS, pool_in(tried.url)))
            return replace(seen, pool_has_config=bool(rendered and cluster.get(kinds.MACHINE_CONFIGS, rendered)))
        if not tried.attempts:
            return replace(seen, vips=api_vips(basics.infrastructure(cluster)))
    return seen


CHECK = Check(
    name="mcs_endpoint",
    runs_for=(WORKER, MACHINE),
    codes=[*CODES, *bootstrap_url.CODES, *reachability.CODES, *served_certificate.CODES, *probe_host.CODES],
    options={"url": {"type": "str"}, **VERSION_OPTION, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        kinds.POOLS.to_get(),
        kinds.MACHINE_CONFIGS.to_get(),
        *server_ca.READS,
        *boot.READS,
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
