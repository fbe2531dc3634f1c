"""Will a new worker get its Ignition on port 22623?"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from ...core.certificates import parse_bundle
from ...core.findings import FAIL, PASS, WARN, Codes, Finding, or_else
from ...core.text import few
from ...core.urls import API_PORT
from ..common.reachability import Attempt, Tried, failures

CODES = Codes()
OK = CODES.add("ok", PASS, "{url} answers {way}.")
NOT_API_INT = CODES.add(
    "not_api_int",
    WARN,
    "scaleup.yml derives {name} from the kubeconfig, but the cluster's internal API name is {internal}.",
    "Set openshift_node_bootstrap_server=https://{internal}:{port}.",
    note="Given only beside a failure, as its likely cause.",
)
UNKNOWN_POOL = CODES.add(
    "unknown_pool",
    FAIL,
    "{endpoint} answered HTTP 500 for the pool {pool}: there is no such pool, it has no rendered config, or a "
    "bootstrap node is still behind the load balancer.",
    "Check openshift_node_machineconfigpool. Run: oc get machineconfigpool {pool!q}",
)
BAD_STATUS = CODES.add(
    "bad_status",
    FAIL,
    "{endpoint} answered HTTP {http_status} for {url}, and scaleup.yml waits for 200.",
    "Check that port {port} leads to the machine config servers on the masters, and that the path is /config/POOL.",
)
BAD_CERTIFICATE = CODES.add(
    "bad_certificate",
    WARN,
    "The certificate of {endpoint} is valid only from {starts} to {expires}. scaleup.yml does not verify it, but RHCOS "
    "machines do.",
    "Run: oc adm ocp-certificates regenerate-machine-config-server-serving-cert",
)


@dataclass(frozen=True)
class Seen:
    """`internal_api` is given where the URL was derived and should have that host. `doubts` concern that derivation."""

    tried: Tried
    api_port: int = API_PORT
    internal_api: str | None = None
    doubts: Sequence[Finding] = ()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    tried = seen.tried

    def problems() -> Iterator[Finding]:
        yield from seen.doubts
        cost = "scaleup.yml would retry for 40 minutes."
        fix = f"Point api-int at the internal address, or admit these workers' addresses on TCP {tried.port}."
        hint = "A host that has joined a cluster before refuses its own connections to this port."
        yield from failures(host, tried, seen.api_port, cost, fix, hint)
        internal = urlsplit(seen.internal_api or "").hostname
        if internal and internal != tried.name and not tried.answered:
            yield NOT_API_INT.about(host, name=tried.name, internal=internal, port=tried.port)
        for attempt in tried.answered:
            yield from _answer(host, tried, attempt, now)

    def healthy() -> Finding:
        addresses = [attempt.address for attempt in tried.answered]
        way = f"through the proxy {tried.proxy}" if tried.proxy else f"on {few(addresses)}"
        return OK.about(host, way=way, addresses=addresses, proxy=tried.proxy, **tried.evidence(tried.answered[0]))

    return or_else(problems(), healthy)


def _answer(host: str, tried: Tried, attempt: Attempt, now: datetime) -> Iterator[Finding]:
    evidence = tried.evidence(attempt)
    if attempt.status == 500:
        yield UNKNOWN_POOL.about(host, pool=urlsplit(tried.url).path.rpartition("/")[2], **evidence)
    elif attempt.status != 200:
        yield BAD_STATUS.about(host, http_status=attempt.status, **evidence)
    for certificate in parse_bundle(attempt.certificate):
        if not certificate.not_before <= now <= certificate.not_after:
            yield BAD_CERTIFICATE.about(host, starts=certificate.not_before, expires=certificate.not_after, **evidence)
