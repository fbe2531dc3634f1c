"""Test the connection from each new RHEL worker to the config server, at the URL that scaleup.yml will fetch."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Sequence

from ...core.findings import Finding, Observed, Stop, for_each, known, observe, skip
from ...core.urls import API_PORT, checked_url, port_of
from ...playbooks.releases import Playbook
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask, Question, question
from ...sources.kube import basics
from ...sources.kube.options import names_a_cluster
from .bootstrap_url import Origin, first_server, url_for
from .hosted import in_management_cluster
from .reachability import Tried, tried_on

# One server of three behind a load balancer may be faulty.
TRIES = 3


@dataclass(frozen=True)
class Workers:
    playbook: Playbook
    hosts: Sequence[str]
    url: str | None
    context: str | None
    has_kubeconfig: bool
    playbook_kubeconfig: object

    @classmethod
    def of(cls, request: Request) -> Workers:
        options, url = request.options, request.options.get("url")
        playbook = request.playbook_on(None) if url else request.playbook
        if playbook.is_3x:
            raise skip("A 3.x cluster has no machine config server.")
        has_kubeconfig = names_a_cluster(options)
        named = None if url or has_kubeconfig else request.playbook_kubeconfig
        hosts = request.subjects(request.scaleup.new_nodes)
        return cls(playbook, hosts, url, options.get("context"), has_kubeconfig, named)


@dataclass(frozen=True)
class Probed:
    tried: Tried
    api_port: int
    internal_api: str | None
    """The cluster's internal API URL, if the URL that was tried should have the same host."""
    doubts: Sequence[Finding]
    """Warnings about the kubeconfig that the URL was derived from."""


async def probe(given: Workers, sources: Sources, ca: str | None = None) -> dict[str, Observed[Probed]]:
    """Send a HEAD request from each worker. With a `ca`, the server's certificate is verified too."""
    playbook = given.playbook
    origin, internal_api = (Origin(), None) if given.url else _origin(given, sources)
    api_port = API_PORT
    with contextlib.suppress(ValueError):
        api_port = port_of(internal_api or origin.server) if internal_api or origin.server else API_PORT
    how = {"headers": playbook.ignition_headers, "use_proxy": True, "tries": TRIES, "side_port": api_port}
    how.update({"ca": ca} if ca else {})

    def plan(host: str) -> tuple[Question, bool]:
        url, is_derived = (given.url, False) if given.url else url_for(host, origin, playbook, sources.inventory)
        url = checked_url(url, "The config server's address")
        return question("network.head", url, sources.timeout, how), is_derived

    def outcome(host: str) -> Probed:
        asked, is_derived = known(plans[host])
        doubts = [origin.problem] if origin.problem and is_derived else []
        expected = internal_api if is_derived and playbook.asks_api_int else None
        return Probed(tried_on(host, asked, sources), api_port, expected, doubts)

    plans = for_each(given.hosts, plan)
    await Ask({host: (plan[0], IDENTITY) for host, plan in plans.items() if not isinstance(plan, Finding)})
    return for_each(given.hosts, outcome)


def _origin(given: Workers, sources: Sources) -> tuple[Origin, str | None]:
    """Return the server that scaleup.yml derives the URL from, and the cluster's internal API URL."""
    # The probe does not need the API server, so it goes on if that is down.
    status = observe(lambda: basics.infrastructure(sources.cluster))
    status = {} if isinstance(status, Finding) else status
    if status and basics.is_hosted(sources.cluster):
        raise Stop(in_management_cluster())
    own_urls = [status.get("apiServerInternalURI"), status.get("apiServerURL")]
    try:
        in_use = sources.cluster.kubeconfig
        named = in_use if given.has_kubeconfig else given.playbook_kubeconfig
        return first_server(in_use, given.context, named, own_urls), own_urls[0]
    except Stop as stop:
        return Origin("", stop.finding), own_urls[0]
