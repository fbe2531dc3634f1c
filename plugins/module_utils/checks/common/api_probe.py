"""Test the connection from each new host to the API, with the address and the CA that its kubelet will use."""

from __future__ import annotations

import base64
import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

from ...core.certificates import parse_bundle
from ...core.findings import Finding, Observed, Stop, bad_input, for_each, not_tested, observe
from ...core.urls import checked_url
from ...playbooks.scaleup import MACHINE
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask, question
from ...sources.kube import aro, basics
from ...sources.kube.errors import FORBIDDEN
from ...sources.kube.kubeconfig import Kubeconfig
from . import probe_host
from .reachability import Tried, tried_on
from .virtual_ips import own_api_addresses

# The CA is passed on a command line, which is limited to 128 KiB.
MOST_CA_BYTES = 96 * 1024


@dataclass(frozen=True)
class Endpoint:
    url: str
    ca: str
    ca_is_the_kubelets: bool = True
    vips: Sequence[str] = ()


@dataclass(frozen=True)
class Kubelets:
    """The hosts to probe from.

    If `url` is set, no cluster is read, and the CA comes from the task's kubeconfig or from `ca_cert`.
    """

    hosts: Sequence[str]
    url: str | None = None
    has_kubeconfig: bool = False
    ca_cert: str | None = None
    bootstraps: bool = False
    is_probe_host: bool = False

    @classmethod
    def of(cls, request: Request) -> Kubelets:
        if not request.task_host and request.scaleup.does(MACHINE):
            return cls([probe_host.named(request, "the API")], is_probe_host=True)
        options, url = request.options, request.options.get("url")
        hosts, bootstraps = request.subjects(request.scaleup.new_nodes), not url and request.playbook.bootstraps
        return cls(hosts, url, bool(options.get("kubeconfig")), options.get("ca_cert"), bootstraps)


@dataclass(frozen=True)
class Probed:
    tried: Tried
    endpoint: Endpoint


async def probe(given: Kubelets, sources: Sources) -> dict[str, Observed[Probed]]:
    """Send a HEAD request for /healthz from each host."""
    endpoint = observe(lambda: _locate(given, sources))
    if isinstance(endpoint, Finding):
        return dict.fromkeys(given.hosts, endpoint)
    how = {"ca": endpoint.ca, "else_at": endpoint.vips}
    asked = question("network.head", f"{endpoint.url}/healthz", sources.timeout, how)
    await Ask(dict.fromkeys(given.hosts, (asked, IDENTITY)))

    def outcome(host: str) -> Probed:
        if given.is_probe_host:
            probe_host.refuse_node(host, sources)
        return Probed(tried_on(host, asked, sources, endpoint.url), endpoint)

    return for_each(given.hosts, outcome)


def _locate(given: Kubelets, sources: Sources) -> Endpoint:
    if given.url:
        return _endpoint(given.url, sources.cluster.credentials.ca if given.has_kubeconfig else _ca_in(given.ca_cert))
    bootstrap = sources.bootstrap_kubeconfig() if given.bootstraps else None
    if bootstrap:
        return _bootstrapped(bootstrap)
    cluster = sources.cluster
    internal = basics.infrastructure(cluster).get("apiServerInternalURI")
    endpoint = _endpoint(internal or cluster.credentials.server, cluster.credentials.ca, not internal)
    vips = own_api_addresses(cluster) if internal else []
    if given.is_probe_host and not vips and aro.read_aro(cluster):
        why = "ARO's nodes resolve api-int by themselves, and the kubeconfig's user may not read its address."
        raise Stop(not_tested("Whether machines reach the API", why, FORBIDDEN.remedy))
    return replace(endpoint, vips=vips)


def _ca_in(path: str | None) -> str:
    if not path:
        return ""
    with contextlib.suppress(OSError):
        text = Path(path).read_text(errors="replace") if Path(path).is_file() else ""
        if parse_bundle(text):
            return text
    raise bad_input(f"{path} holds no certificate.", "Give ca_cert as a readable PEM file on the controller.")


def _bootstrapped(config: Kubeconfig) -> Endpoint:
    entry, _ = config.select()
    try:
        ca = base64.b64decode(entry.get("certificate-authority-data", "")).decode()
    except (TypeError, ValueError):
        raise config.invalid("its certificate-authority-data is damaged.") from None
    return _endpoint(entry["server"], ca)


def _endpoint(url: str, ca: str, ca_is_the_kubelets: bool = True) -> Endpoint:
    certificates = "\n".join(certificate.pem for certificate in parse_bundle(ca))
    usable = certificates if len(certificates) <= MOST_CA_BYTES else ""
    return Endpoint(checked_url(url.rstrip("/"), "The API's address", ["https"]), usable, ca_is_the_kubelets)
