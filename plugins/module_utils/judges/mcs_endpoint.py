"""Will a new worker get its Ignition from the machine config server?"""

from __future__ import annotations

import re
from datetime import datetime
from typing import Iterable, Iterator
from urllib.parse import urlsplit

from ..certificates import parse_bundle
from ..findings import FAIL, PASS, WARN, Code, Finding, or_else
from ..text import few
from ..versions import Version
from .reachability import Attempt, Tried, failures

DEFAULT_PORT = 22623

OK = Code("ok", PASS, "{url} answers {way}.")
WRONG_CLUSTER = Code(
    "wrong_cluster",
    FAIL,
    "The first cluster in {kubeconfig} is {first}, but the cluster in use is {current}. scaleup.yml would take the "
    "workers' Ignition from the first, and wait for them in the other.",
    "Give the playbook a kubeconfig with this cluster alone, through openshift_kubeconfig_path. To make one, run: "
    "oc config view --minify --flatten",
    note="Warns when no variable names the playbook's kubeconfig, and the gate was given another than ~/.kube/config.",
)
NO_KUBECONFIG = Code(
    "playbook_has_no_kubeconfig",
    WARN,
    "openshift_kubeconfig_path is not set, and there is no usable {kubeconfig}. scaleup.yml reads neither KUBECONFIG "
    "nor preflight_kubeconfig, so as it stands it would fail at its first step.",
    "Set openshift_kubeconfig_path in the inventory, or give it to the scale-up with -e.",
)
NO_PORT = Code(
    "no_port",
    FAIL,
    "The kubeconfig's server, {server}, has no port. scaleup.yml cuts it at the last colon, and would ask {derived}.",
    "Add the port to the server's URL, or set openshift_node_bootstrap_server.",
)
NOT_API_INT = Code(
    "not_api_int",
    WARN,
    "scaleup.yml derives {name} from the kubeconfig, but the cluster's internal API name is {internal}.",
    "Set openshift_node_bootstrap_server=https://{internal}:{port}.",
    note="Given only beside a failure, as its likely cause.",
)
UNKNOWN_POOL = Code(
    "unknown_pool",
    FAIL,
    "{endpoint} answered HTTP 500 for the pool {pool}: there is no such pool, it has no rendered config, or a "
    "bootstrap node is still behind the load balancer.",
    "Check openshift_node_machineconfigpool. Run: oc get machineconfigpool {pool!q}",
)
BAD_STATUS = Code(
    "bad_status",
    FAIL,
    "{endpoint} answered HTTP {http_status} for {url}, and scaleup.yml waits for 200.",
    "Check that port {port} leads to the machine config servers on the masters, and that the path is /config/POOL.",
)
BAD_CERTIFICATE = Code(
    "bad_certificate",
    WARN,
    "The certificate of {endpoint} is valid only from {starts} to {expires}. scaleup.yml does not verify it, but RHCOS "
    "machines do.",
    "Run: oc adm ocp-certificates regenerate-machine-config-server-serving-cert",
)


def bootstrap_server(server: str, playbook: Version, port: object) -> str:
    """openshift_node_bootstrap_server as roles/openshift_node/defaults/main.yml derives it, traps included."""
    stem = server.rpartition(":")[0]
    if playbook >= (4, 4):
        stem = re.sub("://api-int|://api" if playbook >= (4, 13) else "://api", "://api-int", stem)
    return f"{stem}:{port}"


def has_port(server: str) -> bool:
    return bool(re.search(r":[0-9]+(/[^:]*)?$", server))


def same_cluster(one: str, other: str) -> bool:
    """Whether two API URLs lead to one config server. The playbook drops their ports."""

    def identity(server: str) -> str:
        name = re.sub(r"^\w+://|(:[0-9]*)?(/.*)?$", "", server.strip().lower()).rstrip(".")
        return re.sub(r"^api-int\.", "api.", name)

    return identity(one) == identity(other)


def headers(playbook: Version) -> dict[str, str]:
    """The server converts the config to the version that these ask for, and that conversion can fail."""
    sent = {"User-Agent": "Ignition/0.35.0" if playbook >= (4, 6) else "ansible-httpget"}
    if playbook >= (4, 11):
        sent["Accept"] = "application/vnd.coreos.ignition+json; version=3.2.0"
    return sent


def judge(host: str, tried: Tried, api_port: int, internal_api: str | None, now: datetime) -> Iterable[Finding]:
    """`internal_api` is given where the URL was derived, and should have that host."""

    def problems() -> Iterator[Finding]:
        cost = "scaleup.yml would retry for 40 minutes."
        fix = f"Point api-int at the internal address, or admit these workers' addresses on TCP {tried.port}."
        hint = "A host that has joined a cluster before refuses its own connections to this port."
        yield from failures(host, tried, api_port, cost, fix, hint)
        internal = urlsplit(internal_api or "").hostname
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
