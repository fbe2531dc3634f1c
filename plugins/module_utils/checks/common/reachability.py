"""Record a host's attempts to connect to an HTTPS endpoint, and report why they failed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Iterator, Mapping, Sequence
from urllib.parse import urlsplit

from ...core.findings import ERROR, FAIL, Codes, Finding
from ...core.hostnames import as_address
from ...core.text import few
from ...core.urls import port_of
from ...runner.sources import Sources
from ...sources.dns import addresses_of
from ...sources.hosts.questions import IDENTITY, Question

CODES = Codes()
NO_DNS = CODES.add(
    "no_dns",
    FAIL,
    "This host cannot resolve {name}: {problem}.",
    "Add the name to the DNS that new hosts use. On OpenStack, vSphere and bare metal, joined nodes resolve api-int "
    "locally, so it may not be in DNS yet.",
)
DNS_SILENT = CODES.add(
    "dns_timeout",
    ERROR,
    "This host's DNS gave no answer for {name} in {timeout:g} s.",
    "Check the name servers in its /etc/resolv.conf. If they are only slow, raise preflight_timeout.",
)
TIMEOUT = CODES.add(
    "timeout",
    FAIL,
    "{endpoint} did not answer in {timeout:g} s{diagnosis}",
    "{fix}",
    note="Only warns on a dual-stack host if the other address family answers.",
)
REFUSED = CODES.add(
    "refused",
    FAIL,
    "{endpoint} refused the connection.",
    "Check that the server runs, that the load balancer has a listener on port {port}, and that no firewall rejects "
    "it.{hint}",
    note="Only warns on a dual-stack host if the other address family answers.",
)
ITSELF = REFUSED.reworded(
    "{endpoint} is this host itself. The address comes from a kubeconfig that works only on a master or through a "
    "tunnel.",
    "Use a kubeconfig whose server is the cluster's API name, such as the installer's.",
)
NO_ROUTE = CODES.add(
    "no_route",
    FAIL,
    "{endpoint} cannot be reached: {detail}.",
    "Check this host's routes, and any firewall that rejects port {port} as prohibited.",
    note="Warns when the host has no route for one address family, but has one for the other.",
)
TLS_FAILED = CODES.add(
    "tls_failed",
    FAIL,
    "{endpoint} accepted the connection, but the TLS handshake failed: {detail}.",
    "Have the load balancer pass port {port} through as plain TCP, to a healthy server.",
)
STALLED = CODES.add(
    "no_reply",
    FAIL,
    "{endpoint} accepted the connection, but gave no HTTP answer: {detail}.",
    "Check the servers behind the load balancer, and the MTU along the path.",
)
PROXY_FAILED = CODES.add(
    "proxy_failed",
    FAIL,
    "This host sends requests for {name} to the proxy {proxy}, and the request failed: {detail}.",
    "Add {name} to no_proxy in this host's environment, such as /etc/environment.",
)


@dataclass(frozen=True)
class Attempt:
    address: str
    outcome: str
    source: str | None = None
    detail: str | None = None
    status: int | None = None
    certificate: str = ""
    trusted: bool | None = None
    date: str | None = None
    clock: float | None = None
    side_port_answers: bool = False

    @property
    def answered(self) -> bool:
        return self.outcome == "answered"

    @property
    def is_unroutable(self) -> bool:
        """Whether the host has no route to this address.

        An IPv4-only host skips IPv6 at once, and so does the playbook.
        """
        return self.outcome == "no_route" and not self.source


@dataclass(frozen=True)
class Tried:
    url: str
    timeout: float
    attempts: Sequence[Attempt] = ()
    problem: str | None = None
    proxy: str | None = None
    dns_silent: bool = False
    # Addresses at which Ansible reaches the host, and which are on none of its interfaces.
    outside_addresses: Sequence[str] = ()

    @classmethod
    def of(cls, url: str, timeout: float, answer: Mapping[str, Any]) -> Tried:
        attempts = [Attempt(**attempt) for attempt in answer["attempts"]]
        return cls(url, timeout, attempts, answer.get("problem"), answer.get("proxy"), bool(answer.get("silent")))

    @property
    def name(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def port(self) -> int:
        return port_of(self.url)

    @property
    def answered(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.answered]

    @property
    def is_loopback(self) -> bool:
        address = as_address(self.name)
        return self.name == "localhost" or bool(address and address.is_loopback)

    def is_spare(self, attempt: Attempt) -> bool:
        """Whether only the other address family answered. Clients fall back to that family."""
        return bool(self.answered) and all((":" in one.address) != (":" in attempt.address) for one in self.answered)

    def evidence(self, attempt: Attempt) -> dict[str, Any]:
        name = f"[{self.name}]" if ":" in self.name else self.name
        direct = not self.proxy and attempt.address != self.name
        return {
            "endpoint": f"{name}:{self.port}" + (f" ({attempt.address})" if direct else ""),
            "url": self.url,
            "address": attempt.address,
            "port": self.port,
            "source": attempt.source,
        }


def tried_on(host: str, asked: Question, sources: Sources, url: str = "") -> Tried:
    """Return the result of a host's attempts. `asked` is a network.head that was sent together with IDENTITY."""
    tried = Tried.of(url or asked.first_argument, sources.timeout, sources.hosts.answer(host, asked))
    if not any(attempt.outcome == "timeout" for attempt in tried.attempts):
        return tried
    own, login = sources.hosts.answer(host, IDENTITY)["addresses"], sources.inventory.aliases(host)[-1]
    found = map(as_address, [login] if as_address(login) else addresses_of(login, sources.timeout))
    outside = [str(address) for address in found if address and not address.is_loopback and str(address) not in own]
    return replace(tried, outside_addresses=outside)


def failures(
    host: str, tried: Tried, side_port: int | None, cost: str, fix: str, refusal_hint: str = ""
) -> Iterator[Finding]:
    """Yield a finding for each address that gave no HTTP answer. `cost` and `fix` are used if packets are dropped."""
    if tried.proxy:
        yield from _through_proxy(host, tried)
        return
    if not tried.attempts:
        code = DNS_SILENT if tried.dns_silent else NO_DNS
        yield code.about(host, name=tried.name, problem=tried.problem, timeout=tried.timeout)
    if tried.answered:
        cost = f"{few(attempt.address for attempt in tried.answered)} did answer."
        fix = f"Repair this address, open TCP {tried.port} on it, or remove it from DNS."
    elif tried.outside_addresses:
        fix += (
            f" Ansible reaches this host at {few(tried.outside_addresses)}, which is on none of its interfaces, so its "
            "traffic may be translated and arrive from there: admit that address too."
        )
    for attempt in tried.attempts:
        evidence = tried.evidence(attempt)
        if attempt.outcome == "timeout":
            evidence.update(diagnosis=f"{_diagnosis(attempt, side_port)} {cost}", fix=fix, timeout=tried.timeout)
            evidence.update({"api_answers": attempt.side_port_answers} if side_port else {})
            evidence.update({"outside_addresses": tried.outside_addresses} if tried.outside_addresses else {})
            yield TIMEOUT.about(host, **evidence).only_warning(tried.is_spare(attempt))
        elif attempt.outcome == "refused":
            code = ITSELF if tried.is_loopback else REFUSED
            finding = code.about(host, hint=refusal_hint and f" {refusal_hint}", **evidence)
            yield finding.only_warning(tried.is_spare(attempt))
        elif not attempt.answered:
            code = {"no_route": NO_ROUTE, "tls": TLS_FAILED}.get(attempt.outcome, STALLED)
            finding = code.about(host, detail=_detail(attempt, tried), **evidence)
            yield finding.only_warning(attempt.is_unroutable and any(other.source for other in tried.attempts))


def _through_proxy(host: str, tried: Tried) -> Iterator[Finding]:
    usable = [attempt for attempt in tried.attempts if not attempt.is_unroutable] or tried.attempts
    failed = [attempt for attempt in usable if not attempt.answered]
    if failed or not usable:
        detail = _detail(failed[0], tried) if failed else tried.problem
        yield PROXY_FAILED.about(host, name=tried.name, proxy=tried.proxy, detail=detail)


def _detail(attempt: Attempt, tried: Tried) -> str:
    return attempt.detail or f"nothing came in {tried.timeout:g} s"


def _diagnosis(attempt: Attempt, side_port: int | None) -> str:
    if attempt.side_port_answers:
        return f", but port {side_port} did: a security group or firewall is dropping the packets."
    also = f", and neither did port {side_port}" if side_port else ""
    return f"{also}: the address is wrong or down, or a security group or firewall drops the packets."
