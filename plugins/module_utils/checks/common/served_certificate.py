"""Verify a server's certificate as a Go client on the host would: its name, its dates and its chain."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Iterator

from ...core.certificates import parse_bundle
from ...core.findings import ERROR, FAIL, Codes, Finding
from .reachability import Attempt, Tried

CODES = Codes()
OUT_OF_DATE = CODES.add(
    "certificate_out_of_date",
    FAIL,
    "By this host's clock it is {host_time}, and the certificate of {endpoint} is valid only from {starts} to "
    "{expires}. {client} would reject it.",
    "If the host's clock is wrong, set it and enable chronyd. Otherwise renew the server's certificate.",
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
    "The certificate of {endpoint} is not signed by {ca}. The name may lead to another cluster, or a proxy or load "
    "balancer may terminate TLS.",
    "Check where the name points on this host, and that the load balancer passes TLS through.",
    note="For api_endpoint on 4.x it only warns. There the kubeconfig's CA is used in place of the kubelet's, and may "
    "lack the internal signer.",
)
UNVERIFIED = CODES.add(
    "certificate_unverified",
    ERROR,
    "{endpoint} answered, but a second connection to verify its certificate failed.",
    "Look for a failing server behind the load balancer, and try again.",
)


def host_time(attempt: Attempt) -> datetime:
    return datetime.fromtimestamp(attempt.clock or 0, timezone.utc)


def verify(host: str, tried: Tried, attempt: Attempt, client: str, ca: str | None) -> Iterator[Finding]:
    """Check the certificate that was served. `ca` describes the CA that the probe verified the chain with, if any."""
    evidence, now = tried.evidence(attempt), host_time(attempt)
    served = parse_bundle(attempt.certificate)
    if not served or not served[0].covers(tried.name):
        yield WRONG_NAME.about(host, name=tried.name, names=(served and served[0].names) or "no name", **evidence)
    elif not served[0].not_before <= now <= served[0].not_after:
        dates = {"host_time": now, "starts": served[0].not_before, "expires": served[0].not_after}
        yield OUT_OF_DATE.about(host, client=client, **dates, **evidence)
    elif ca and attempt.trusted is None:
        yield UNVERIFIED.about(host, **evidence)
    elif ca and not attempt.trusted:
        yield UNTRUSTED.about(host, ca=ca, **evidence)
