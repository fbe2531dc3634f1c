"""Will a new worker get its Ignition on port 22623?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from ...core.certificates import parse_bundle
from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, not_tested, or_else
from ...core.text import few
from ...core.urls import API_PORT
from ..common.reachability import NO_DNS, Attempt, Tried, failures
from ..common.served_certificate import OUT_OF_DATE, UNTRUSTED, WRONG_NAME, verify
from ..common.server_ca import REISSUE, with_safe_reissue

CODES = Codes()
OK = CODES.add("ok", PASS, "{url} answers {way}.")
NOT_API_INT = CODES.add(
    "not_api_int",
    WARN,
    "scaleup.yml derives {name} from the kubeconfig, but the cluster's internal API name is {internal}.",
    "Set openshift_node_bootstrap_server=https://{internal}:{port}.",
    note="Reported only together with a failure, as its likely cause.",
)
UNKNOWN_POOL = CODES.add(
    "unknown_pool",
    FAIL,
    "{endpoint} answered HTTP 500 for the pool {pool}: there is no such pool, it has no rendered config, or a "
    "bootstrap node is still behind the load balancer.",
    "Check openshift_node_machineconfigpool. Run: oc get machineconfigpool {pool!q}",
)
UNKNOWN_TO_MACHINES = UNKNOWN_POOL.reworded(
    UNKNOWN_POOL.summary, "Change the pointer config to request a pool that exists. Run: oc get machineconfigpool"
)
BAD_STATUS = CODES.add(
    "bad_status",
    FAIL,
    "{endpoint} answered HTTP {http_status} for {url}, and scaleup.yml waits for 200.",
    "Check that port {port} leads to the machine config servers on the masters, and that the path is /config/POOL.",
    note="Also for HTTP 500 when the pool exists and has a config.",
)
CANNOT_SERVE = BAD_STATUS.reworded(
    "{endpoint} answered HTTP 500 for the pool {pool}, which exists and has a config. Either a bootstrap node is "
    "still behind the load balancer, or the server cannot convert that config to the requested Ignition version. "
    "Conversion fails with Tang or LUKS and a playbook before 4.11, for example.",
    "The server's log names the cause. Run: "
    "oc -n openshift-machine-config-operator logs --selector k8s-app=machine-config-server",
)
ONLY_ON_NODES = NO_DNS.reworded(
    "This host cannot resolve {name}. On this platform, only nodes that have joined resolve that name, and they do "
    "so locally.",
    "Set openshift_node_bootstrap_server=https://{vip}:{port}.",
)
BAD_CERTIFICATE = CODES.add(
    "bad_certificate",
    WARN,
    "The certificate of {endpoint} is valid only from {starts} to {expires}. scaleup.yml does not verify it, but RHCOS "
    "machines do.",
    REISSUE,
)
NO_NAME = CODES.add(
    "no_reverse_name",
    WARN,
    "DNS has no reverse (PTR) name for {addresses}. A machine that gets no name from DHCP or its own config calls "
    "itself localhost and cannot join.",
    "Add a PTR record for each address, or set the machines' host names.",
)
STOPS_IGNITION = BAD_STATUS.reworded("{endpoint} answered HTTP {http_status} for {url}, and Ignition needs 200.")
BAD_BACKEND = CANNOT_SERVE.reworded(
    "{endpoint} answered HTTP 500 for the pool {pool}, which exists and has a config. A server behind the load "
    "balancer is failing, or a bootstrap node is still one of its backends."
)
NOT_OF_POINTER = UNTRUSTED.reworded(
    "The certificate of {endpoint} is not signed by a CA of {ca}, so Ignition would retry for ever.",
    "Check that the load balancer passes TLS through. If the CA was rotated, a server still has its old certificate, "
    "so run: oc -n openshift-machine-config-operator rollout restart daemonset/machine-config-server",
)


@dataclass(frozen=True)
class Machines:
    """Extra results of a test from a probe host. `ca_owner` names the pointer config that supplied the CAs."""

    ca_owner: str
    ca_is_stale: bool = False
    """Whether the server has the cluster's own certificate, and only the pointer config's CAs are out of date."""
    has_own_certificate: bool = False
    """Whether the cluster's CA signed the server's certificate. If so, the name does lead to the config server."""
    has_own_name: bool = False
    """Whether the server was tried at a name or an address that the machine config operator knows."""
    is_behind_address: bool = False
    nameless: Sequence[str] = ()
    not_looked_up: Sequence[str] = ()


@dataclass(frozen=True)
class Seen:
    """The result of probing the config server from one host.

    `internal_api` is set if the URL was derived and should have the same host name. `doubts` are findings about how
    the URL was derived.
    """

    tried: Tried
    api_port: int = API_PORT
    internal_api: str | None = None
    doubts: Sequence[Finding] = ()
    # The CA that Ignition verifies the server against. It is set only for machines.
    ca: Observed[str] | None = None
    pool_has_config: bool | None = None
    vips: Sequence[str] = ()
    machines: Machines | None = None


def pool_in(url: str) -> str:
    return urlsplit(url).path.rpartition("/")[2]


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    tried = seen.tried

    def problems() -> Iterator[Finding]:
        yield from seen.doubts
        yield from _names(host, seen.machines) if seen.machines else ()
        cost = "Ignition would retry for ever." if seen.ca else "scaleup.yml would retry for 40 minutes."
        fix = f"Point api-int at the internal address, or admit these workers' addresses on TCP {tried.port}."
        hint = "A host that has joined a cluster before refuses its own connections to this port."
        for finding in failures(host, tried, seen.api_port, cost, fix, hint):
            if finding.name == NO_DNS.name and seen.vips and not seen.ca:
                vip = f"[{seen.vips[0]}]" if ":" in seen.vips[0] else seen.vips[0]
                yield ONLY_ON_NODES.about(host, vip=vip, port=tried.port, **finding.evidence)
            else:
                yield finding
        internal = urlsplit(seen.internal_api or "").hostname
        if internal and internal != tried.name and not tried.answered:
            yield NOT_API_INT.about(host, name=tried.name, internal=internal, port=tried.port)
        for attempt in tried.answered:
            yield from _answer(host, seen, attempt, now)

    def healthy() -> Finding:
        addresses = [attempt.address for attempt in tried.answered]
        way = f"through the proxy {tried.proxy}" if tried.proxy else f"on {few(addresses)}"
        return OK.about(host, way=way, addresses=addresses, proxy=tried.proxy, **tried.evidence(tried.answered[0]))

    return or_else(problems(), healthy)


def _names(host: str, machines: Machines) -> Iterator[Finding]:
    if machines.nameless:
        yield NO_NAME.about(host, addresses=machines.nameless)
    if machines.not_looked_up:
        why = f"the lookup got no answer for {few(machines.not_looked_up)}. At most 50 addresses are looked up."
        yield not_tested("Whether the machines have names", why, "Check the probe host's name servers.", host)


def _answer(host: str, seen: Seen, attempt: Attempt, now: datetime) -> Iterator[Finding]:
    tried, evidence = seen.tried, seen.tried.evidence(attempt)
    is_behind_address = bool(seen.machines and seen.machines.is_behind_address)
    if attempt.status == 500:
        with_config, without = (BAD_BACKEND, UNKNOWN_TO_MACHINES) if seen.machines else (CANNOT_SERVE, UNKNOWN_POOL)
        code = with_config if seen.pool_has_config else without
        is_unserved = seen.pool_has_config is False
        yield code.about(host, pool=pool_in(tried.url), pool_is_unserved=is_unserved, http_status=500, **evidence)
    elif attempt.status != 200:
        yield (STOPS_IGNITION if seen.ca else BAD_STATUS).about(host, http_status=attempt.status, **evidence)
    if isinstance(seen.ca, Finding):
        yield seen.ca
    if seen.ca and attempt.certificate:
        ca = "the config server's CA" if isinstance(seen.ca, str) else None
        for found in verify(host, tried, attempt, "Ignition", ca):
            if seen.machines and found.name == UNTRUSTED.name:
                owner = seen.machines.ca_owner
                found = NOT_OF_POINTER.about(host, ca=owner, ca_is_stale=seen.machines.ca_is_stale, **evidence)
            yield with_safe_reissue(_with_remedy(found, seen.machines), is_behind_address)
        return
    for certificate in parse_bundle(attempt.certificate):
        if not certificate.not_before <= now <= certificate.not_after:
            dates = {"starts": certificate.not_before, "expires": certificate.not_after}
            yield with_safe_reissue(BAD_CERTIFICATE.about(host, **dates, **evidence), is_behind_address)


def _with_remedy(found: Finding, machines: Machines | None) -> Finding:
    """Adjust the remedy if the real config server answered. DNS and the load balancer are then not at fault."""
    if not machines or not machines.has_own_certificate:
        return found
    if found.name == OUT_OF_DATE.name:
        return replace(
            found, remedy=f"If the host's clock is wrong, set it. Otherwise the certificate is out of date. {REISSUE}"
        )
    if found.name == WRONG_NAME.name:
        other = "Change the pointer config to use one of those names, or reissue the certificate with this name too."
        return replace(found, remedy=REISSUE if machines.has_own_name else other)
    return found
