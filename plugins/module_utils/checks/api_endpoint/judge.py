"""Will a new host's kubelet reach and trust the API?"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Iterable, Iterator

from ...core.certificates import parse_bundle
from ...core.clock import from_http_date
from ...core.findings import ERROR, FAIL, PASS, WARN, Codes, Finding, or_else
from ..common.reachability import Attempt, Tried, failures

# The Date header has whole seconds, and a reply may take a few.
MOST_SKEW = timedelta(seconds=30)

CODES = Codes()
OK = CODES.add("ok", PASS, "{url} answers on {addresses} with a certificate that is valid by this host's clock.")
NO_CA = CODES.add(
    "no_ca",
    WARN,
    "{url} answers with a certificate for its name and in date, but there is no CA at hand to tell who signed it.",
    "Use a kubeconfig that holds the cluster's CA, such as the installer's. A task can also be given ca_cert.",
)
OUT_OF_DATE = CODES.add(
    "certificate_out_of_date",
    FAIL,
    "By this host's clock it is {host_time}, and the certificate of {endpoint} is valid only from {starts} to "
    "{expires}. The kubelet would reject it.",
    "If the host's clock is wrong, set it and enable chronyd. Otherwise renew the API server's certificate.",
)
WRONG_NAME = CODES.add(
    "certificate_wrong_name",
    FAIL,
    "The certificate of {endpoint} is for {names}, not for {name}.",
    "Check where the name points on this host, and that the load balancer passes TLS through.",
)
UNTRUSTED = CODES.add(
    "certificate_untrusted",
    FAIL,
    "The certificate of {endpoint} is not signed by {ca}. The name may lead to another cluster, or something on the "
    "way may end TLS.",
    "Check where the name points on this host, and that the load balancer passes TLS through.",
    note="Warns on 4.x, where the kubeconfig's CA stands in for the kubelet's and may lack the internal signer.",
)
UNVERIFIED = CODES.add(
    "certificate_unverified",
    ERROR,
    "{endpoint} answered, but a second connection to verify its certificate did not get through.",
    "Look for a failing server behind the load balancer, and try again.",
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
    "Set the clock and enable chronyd: new certificates are dated only 5 minutes back.",
)


@dataclass(frozen=True)
class Seen:
    tried: Tried
    has_ca: bool = True
    ca_is_the_kubelets: bool = True


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    tried, has_ca, ca_is_the_kubelets = seen.tried, seen.has_ca, seen.ca_is_the_kubelets
    answered = tried.answered
    skew = next((skew for skew in map(_skew, answered) if skew is not None), None)

    def problems() -> Iterator[Finding]:
        cost = 'The scale-up would end in "Could not find csr for nodes".'
        yield from failures(host, tried, None, cost, f"Admit these hosts' addresses on TCP {tried.port}.")
        for attempt in answered:
            yield from _certificate(host, tried, attempt, has_ca, ca_is_the_kubelets)
            if (attempt.status or 0) >= 500:
                yield SERVER_ERROR.about(host, http_status=attempt.status, **tried.evidence(attempt))
        if skew and abs(skew) > MOST_SKEW:
            yield CLOCK_SKEW.about(host, skew_s=skew, direction="ahead of" if skew > timedelta() else "behind")

    def healthy() -> Finding:
        addresses = [attempt.address for attempt in answered]
        return (OK if has_ca else NO_CA).about(host, addresses=addresses, skew_s=skew, **tried.evidence(answered[0]))

    return or_else(problems(), healthy)


def _host_time(attempt: Attempt) -> datetime:
    return datetime.fromtimestamp(attempt.clock or 0, timezone.utc)


def _skew(attempt: Attempt) -> timedelta | None:
    server_time = from_http_date(attempt.date)
    return _host_time(attempt) - server_time if server_time else None


def _certificate(
    host: str, tried: Tried, attempt: Attempt, has_ca: bool, ca_is_the_kubelets: bool
) -> Iterator[Finding]:
    evidence = tried.evidence(attempt)
    served = parse_bundle(attempt.certificate)
    if not served or not served[0].covers(tried.name):
        yield WRONG_NAME.about(host, name=tried.name, names=(served and served[0].names) or "no name", **evidence)
    elif not served[0].not_before <= _host_time(attempt) <= served[0].not_after:
        dates = {"host_time": _host_time(attempt), "starts": served[0].not_before, "expires": served[0].not_after}
        yield OUT_OF_DATE.about(host, **dates, **evidence)
    elif has_ca and attempt.trusted is None:
        yield UNVERIFIED.about(host, **evidence)
    elif has_ca and not attempt.trusted:
        ca = "the cluster's CA" if ca_is_the_kubelets else "the kubeconfig's CA, which may lack the internal signer"
        yield UNTRUSTED.about(host, ca=ca, **evidence).only_warning(not ca_is_the_kubelets)
