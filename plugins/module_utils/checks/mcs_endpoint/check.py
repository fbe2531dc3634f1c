"""Have each new worker try the URL that scaleup.yml will fetch."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from typing import Sequence

from ...core.findings import Finding, Observed, Stop, for_each, known, not_tested, observe, skip
from ...core.urls import API_PORT, checked_url, port_of
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MACHINE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask, Question, question
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from ...sources.kube.options import CLUSTER_OPTIONS, names_a_cluster
from ..cluster_health import user_data
from ..common import probe_host, reachability, served_certificate
from ..common.boot import Boot
from ..common.reachability import tried_on
from ..common.virtual_ips import api_vips
from . import address, judge
from .address import Origin, first_server, url_for
from .judge import CODES, Seen, pool_in
from .machine import MachineInputs, collect_for_machines

# A load balancer may hide one bad server of three.
TRIES = 3


@dataclass(frozen=True)
class Inputs:
    playbook: Playbook
    workers: Sequence[str]
    url: str | None
    context: str | None
    has_kubeconfig: bool
    playbook_kubeconfig: object
    for_machines: bool


def inputs(request: Request) -> Inputs | MachineInputs:
    options, url = request.options, request.options.get("url")
    if request.scaleup.does(MACHINE) and not url and (not request.task_host or Boot.of(request).is_named):
        return MachineInputs.of(request)
    playbook = request.playbook_on(None) if url else request.playbook
    if playbook.is_3x:
        raise skip("A 3.x cluster has no machine config server.")
    has_kubeconfig = names_a_cluster(options)
    named = None if url or has_kubeconfig else request.playbook_kubeconfig
    return Inputs(
        playbook,
        request.subjects(request.scaleup.new_nodes),
        url,
        options.get("context"),
        has_kubeconfig,
        named,
        request.scaleup.does(MACHINE),
    )


async def collect(given: Inputs | MachineInputs, sources: Sources) -> dict[str, Observed[Seen]]:
    sources.require_live("Whether the new nodes reach the config server")
    if isinstance(given, MachineInputs):
        found = await collect_for_machines(given, sources)
        return for_each(found, lambda host: _with_causes(known(found[host]), sources.cluster))
    playbook, timeout = given.playbook, sources.timeout
    origin, internal_api = (Origin(), None) if given.url else _origin(given, sources)
    api_port = API_PORT
    with contextlib.suppress(ValueError):
        api_port = port_of(internal_api or origin.server) if internal_api or origin.server else API_PORT
    how = {"headers": playbook.ignition_headers, "use_proxy": True, "tries": TRIES, "side_port": api_port}
    # scaleup.yml verifies nothing, but Ignition does.
    ca = observe(lambda: _config_server_ca(sources.cluster)) if given.for_machines and not given.url else None
    how.update({"ca": ca} if isinstance(ca, str) else {})

    def plan(host: str) -> tuple[Question, bool]:
        url, is_derived = (given.url, False) if given.url else url_for(host, origin, playbook, sources.inventory)
        return question("network.head", checked_url(url, "The config server's address"), timeout, how), is_derived

    def seen_on(host: str) -> Seen:
        asked, is_derived = known(plans[host])
        tried = tried_on(host, asked, sources)
        doubts = [origin.problem] if origin.problem and is_derived else []
        seen = Seen(tried, api_port, internal_api if is_derived and playbook.asks_api_int else None, doubts, ca)
        return seen if given.url else _with_causes(seen, sources.cluster)

    plans = for_each(given.workers, plan)
    await Ask({host: (plan[0], IDENTITY) for host, plan in plans.items() if not isinstance(plan, Finding)})
    return for_each(given.workers, seen_on)


def _config_server_ca(cluster: Cluster) -> str:
    bundle = "\n".join(ca.pem for ca in user_data.read_bundle(cluster))
    if not bundle:
        how = "Compare the CA in the machine's pointer config with the one that port 22623 presents."
        raise Stop(not_tested("Whether Ignition trusts the config server", "the cluster shows no CA for it.", how))
    return bundle


def _with_causes(seen: Seen, cluster: Cluster) -> Seen:
    """What the cluster can add to a failure. Other checks say so if it cannot be read."""
    tried = seen.tried
    with contextlib.suppress(Stop):
        if any(attempt.status == 500 for attempt in tried.attempts):
            rendered = dig(cluster.get(kinds.POOLS, pool_in(tried.url)), "status", "configuration", "name")
            return replace(seen, pool_has_config=bool(rendered and cluster.get(kinds.MACHINE_CONFIGS, rendered)))
        if not tried.attempts:
            return replace(seen, vips=api_vips(basics.infrastructure(cluster)))
    return seen


def _origin(given: Inputs, sources: Sources) -> tuple[Origin, str | None]:
    """With the cluster's internal API address."""
    # The probe needs no API server, and other checks report a dead one.
    status = observe(lambda: basics.infrastructure(sources.cluster))
    status = {} if isinstance(status, Finding) else status
    if status and basics.is_hosted(sources.cluster):
        raise skip("A hosted cluster's nodes get their Ignition from the management cluster.")
    own_urls = [status.get("apiServerInternalURI"), status.get("apiServerURL")]
    try:
        in_use = sources.cluster.kubeconfig
        named = in_use if given.has_kubeconfig else given.playbook_kubeconfig
        return first_server(in_use, given.context, named, own_urls), own_urls[0]
    except Stop as stop:
        return Origin("", stop.finding), own_urls[0]


CHECK = Check(
    name="mcs_endpoint",
    runs_for=(WORKER, MACHINE),
    codes=[*CODES, *address.CODES, *reachability.CODES, *served_certificate.CODES, *probe_host.CODES],
    options={"url": {"type": "str"}, **VERSION_OPTION, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        kinds.POOLS.to_get(),
        kinds.MACHINE_CONFIGS.to_get(),
        *user_data.READS,
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
