"""Will a new host's kubelet reach and trust the API?"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Iterable, Iterator

from ...core.clock import from_http_date
from ...core.findings import PASS, WARN, Codes, Finding, or_else
from ..common.reachability import Attempt, Tried, failures
from ..common.served_certificate import UNTRUSTED, host_time, verify

# The Date header is only accurate to a second, and a reply may take several seconds.
MOST_SKEW = timedelta(seconds=30)

CODES = Codes()
OK = CODES.add("ok", PASS, "{url} answers on {addresses} with a certificate that is valid by this host's clock.")
NO_CA = CODES.add(
    "no_ca",
    WARN,
    "{url} answers with a certificate that matches its name and is in date. Its signer was not verified, because no "
    "CA is available.",
    "Use a kubeconfig that contains the cluster's CA, such as the installer's. In a task, you can also set ca_cert.",
)
SERVER_ERROR = CODES.add(
    "server_error",
    WARN,
    "{endpoint} answered HTTP {http_status} to a health check.",
    "Check the API servers behind the load balancer.",
)
CLOCK_SKEW = CODES.add(
    "clock_skew",
    WARN,
    "This host's clock is {skew_s} {direction} the API server's.",
    "Set the clock and enable chronyd. New certificates are backdated by only 5 minutes.",
)


@dataclass(frozen=True)
class Seen:
    tried: Tried
    has_ca: bool = True
    ca_is_the_kubelets: bool = True
    # A probe host's clock says nothing about the clocks of the new machines.
    is_probe_host: bool = False


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    tried, has_ca, ca_is_the_kubelets = seen.tried, seen.has_ca, seen.ca_is_the_kubelets
    ca = "the cluster's CA" if ca_is_the_kubelets else "the kubeconfig's CA, which may lack the internal signer"
    answered = tried.answered
    skew = next((skew for skew in map(_skew, answered) if skew is not None), None)

    def problems() -> Iterator[Finding]:
        cost = 'The scale-up would end in "Could not find csr for nodes".'
        cost = "A new machine would boot and never register." if seen.is_probe_host else cost
        yield from failures(host, tried, None, cost, f"Admit these hosts' addresses on TCP {tried.port}.")
        for attempt in answered:
            for finding in verify(host, tried, attempt, "The kubelet", ca if has_ca else None):
                yield finding.only_warning(finding.name == UNTRUSTED.name and not ca_is_the_kubelets)
            if (attempt.status or 0) >= 500:
                yield SERVER_ERROR.about(host, http_status=attempt.status, **tried.evidence(attempt))
        if skew and abs(skew) > MOST_SKEW and not seen.is_probe_host:
            yield CLOCK_SKEW.about(host, skew_s=skew, direction="ahead of" if skew > timedelta() else "behind")

    def healthy() -> Finding:
        addresses = [attempt.address for attempt in answered]
        return (OK if has_ca else NO_CA).about(host, addresses=addresses, skew_s=skew, **tried.evidence(answered[0]))

    return or_else(problems(), healthy)


def _skew(attempt: Attempt) -> timedelta | None:
    server_time = from_http_date(attempt.date)
    return host_time(attempt) - server_time if server_time else None
