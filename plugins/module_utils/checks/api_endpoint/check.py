"""Which address and CA the kubelet will use, and what each new host sees there."""

from __future__ import annotations

import base64
import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Mapping, Sequence

from ...core.certificates import parse_bundle
from ...core.findings import Finding, Observed, bad_input, for_each, observe
from ...core.urls import checked_url
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask, question
from ...sources.kube import basics, kinds
from ...sources.kube.kubeconfig import Kubeconfig
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import probe_host, reachability, served_certificate
from ..common.reachability import tried_on
from ..common.virtual_ips import api_vips
from . import judge
from .judge import CODES, Seen

# The CA travels on a command line, which holds 128 KiB.
MOST_CA_BYTES = 96 * 1024


@dataclass(frozen=True)
class Endpoint:
    url: str
    ca: str
    ca_is_the_kubelets: bool = True
    vips: Sequence[str] = ()


@dataclass(frozen=True)
class Inputs:
    """With a `url` no cluster is read, and the CA is that of the task's kubeconfig or `ca_cert`."""

    new_nodes: Sequence[str]
    url: str | None
    has_kubeconfig: bool
    ca_cert: str | None
    bootstraps: bool
    is_probe_host: bool = False


def inputs(request: Request) -> Inputs:
    if not request.task_host and request.scaleup.does(MACHINE):
        return Inputs([probe_host.named(request, "the API")], None, False, None, bootstraps=False, is_probe_host=True)
    options, url = request.options, request.options.get("url")
    hosts = request.subjects(request.scaleup.new_nodes)
    return Inputs(
        hosts, url, bool(options.get("kubeconfig")), options.get("ca_cert"), not url and request.playbook.bootstraps
    )


async def collect(given: Inputs, sources: Sources) -> Mapping[str, Observed[Seen]]:
    endpoint = observe(lambda: _locate(given, sources))
    if isinstance(endpoint, Finding):
        return dict.fromkeys(given.new_nodes, endpoint)
    url, has_ca, is_the_kubelets = endpoint.url, bool(endpoint.ca), endpoint.ca_is_the_kubelets
    asked = question("network.head", f"{url}/healthz", sources.timeout, {"ca": endpoint.ca, "else_at": endpoint.vips})
    await Ask(dict.fromkeys(given.new_nodes, (asked, IDENTITY)))

    def seen_on(host: str) -> Seen:
        if given.is_probe_host:
            probe_host.refuse_node(host, sources)
        return Seen(tried_on(host, asked, sources, url), has_ca, is_the_kubelets, given.is_probe_host)

    return for_each(given.new_nodes, seen_on)


def _locate(given: Inputs, sources: Sources) -> Endpoint:
    if given.url:
        return _endpoint(given.url, sources.cluster.credentials.ca if given.has_kubeconfig else _ca_in(given.ca_cert))
    bootstrap = sources.bootstrap_kubeconfig() if given.bootstraps else None
    if bootstrap:
        return _bootstrapped(bootstrap)
    cluster = sources.cluster
    internal = basics.infrastructure(cluster).get("apiServerInternalURI")
    endpoint = _endpoint(internal or cluster.credentials.server, cluster.credentials.ca, not internal)
    return replace(endpoint, vips=api_vips(basics.infrastructure(cluster)) if internal else ())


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


CHECK = Check(
    name="api_endpoint",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    # The kubelet goes straight to the API.
    codes=[
        *CODES,
        *served_certificate.CODES,
        *probe_host.CODES,
        *(code for code in reachability.CODES if code is not reachability.PROXY_FAILED),
    ],
    options={"url": {"type": "str"}, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[*basics.READS, kinds.INFRASTRUCTURES.to_get("cluster")],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
