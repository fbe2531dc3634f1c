"""Tell from the config server's logs whether a machine fetched its config. The server logs each request."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Collection, Iterable, Iterator, Mapping, Sequence

from ...core.findings import Finding, Observed, observe
from ...core.hostnames import as_address, routable
from ...core.text import counted, redacted
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.logs import Line, Log, read_logs
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Node
from .virtual_ips import config_server_addresses, shared_addresses

FETCHED, NOT_FETCHED, UNKNOWN = "fetched", "not_fetched", "unknown"
QUESTION = "Whether the machine fetched its Ignition config"
READS = [kinds.PODS.to_list()]
OPTIONAL_READS = [kinds.POD_LOGS.to_get()]
# A Node registers within this time of its machine's request.
LONGEST_BOOT = timedelta(hours=3)

_NAMESPACE, _NAME = "openshift-machine-config-operator", "machine-config-server"
_FIRST_WITH_AGENT = (4, 6)
# Ignition waits 10 s for an answer, and up to 5 s more before it asks again.
_RETRY = timedelta(seconds=30)
# The pool is in quotes from 4.15.
_REQUEST = re.compile(
    r'Pool "?(?P<pool>[^\s"]*)"? requested by address:"(?P<address>[^"]*):\d+" User-Agent:"(?P<agent>[^"]*)"'
    r'(?: Accept-Header: ?"(?P<accept>[^"]*)")?'
)
# This is the TLS alert that Go clients send. curl and Python send a different one.
_REFUSED_CERTIFICATE = re.compile(r"TLS handshake error from (?P<address>\S+):\d+: remote error: tls: bad certificate")
_NEW_CA = "Put the config server's current CA into the pointer config, check the clock, and create the machine again."


@dataclass(frozen=True)
class Request:
    time: datetime
    address: str
    pool: str = ""
    ignition: str = ""
    """The version of Ignition. It is empty for any other client, such as scaleup.yml or the gate."""
    spec: str = ""
    error: str = ""
    """The error that the server logged straight after it."""
    refused_certificate: bool = False


@dataclass(frozen=True)
class ServerLogs:
    requests: Sequence[Request] = ()
    errors: Sequence[tuple[datetime, str]] = ()
    """An error does not name its client, and may come a minute after the request."""
    end: datetime | None = None
    begin: datetime | None = None
    """The time from which every server's log is complete."""
    problem: str = ""
    """Why some requests may be missing."""
    not_of_clients: Collection[str] = ()
    """Addresses that identify no single machine: a load balancer may use them, or several machines list them."""
    boots: Mapping[str, tuple[datetime, datetime | None]] = field(default_factory=dict)
    """For the address of each worker, when it may have been booting."""


@dataclass(frozen=True)
class Fetch:
    """What the logs say about one machine. `advice` is empty if they do not narrow down the cause."""

    state: str
    text: str
    advice: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)


def read_server_logs(cluster: Cluster, nodes: Collection[Node], machines: Collection[Machine]) -> Observed[ServerLogs]:
    def read() -> ServerLogs:
        logs = read_logs(cluster, _NAMESPACE, f"k8s-app={_NAME}", _NAME, QUESTION)
        masters = [node for node in nodes if node.is_master]
        problems = [
            log.problem or f"the log of {log.pod.name} is empty" for log in logs if log.problem or not log.lines
        ]
        if len(logs) < max(len(masters), 1):
            problems.append("not every master has a config server pod")
        if (basics.release(cluster) or _FIRST_WITH_AGENT) < _FIRST_WITH_AGENT or any(map(_has_unknown_form, logs)):
            problems.append("this release's config server does not log which program sends a request")
        infrastructure = basics.infrastructure(cluster)
        virtual = [*config_server_addresses(infrastructure), *shared_addresses(infrastructure, "ingressIP")]
        listings = Counter(address for machine in machines for address in set(machine.addresses))
        shared = [address for address, count in listings.items() if count > 1]
        return ServerLogs(
            requests=sorted((request for log in logs for request in _requests(log)), key=lambda request: request.time),
            errors=sorted((line.time, redacted(line.text)) for log in logs for line in log.lines if _is_failure(line)),
            end=cluster.transport.now,
            begin=max((log.lines[0].time for log in logs if log.lines), default=None),
            problem=next(iter(problems), ""),
            not_of_clients=_canonical_addresses(
                [*virtual, *shared, *(address for node in masters for address in node.addresses)]
            ),
            boots=_boots(nodes, machines),
        )

    return observe(read)


def _has_unknown_form(log: Log) -> bool:
    return any(" requested by " in line.text and not _REQUEST.match(line.text) for line in log.lines)


def _is_failure(line: Line) -> bool:
    """Whether the line reports a server error.

    A failed write does not count: it means that a client had disconnected.
    """
    return line.is_error and line.file == "api.go" and not line.text.startswith("failed to write")


def _requests(log: Log) -> Iterator[Request]:
    for line, following in zip(log.lines, [*log.lines[1:], None]):
        if found := _REQUEST.match(line.text):
            # The gate and scaleup.yml also send Ignition's User-Agent, but only Ignition itself accepts any content
            # type.
            is_ignition = found["agent"].startswith("Ignition/") and (
                found["accept"] is None or "*/*" in found["accept"]
            )
            spec = re.search(r"version=([\d.]+)", found["accept"] or "")
            has_failed = following and _is_failure(following) and following.time - line.time <= timedelta(seconds=2)
            yield Request(
                line.time,
                _address(found["address"]),
                redacted(found["pool"], 100),
                ignition=redacted(found["agent"].partition("/")[2], 40) if is_ignition else "",
                spec=spec[1] if spec else "",
                error=redacted(following.text) if following and has_failed else "",
            )
        elif found := _REFUSED_CERTIFICATE.search(line.text):
            yield Request(line.time, _address(found["address"]), refused_certificate=True)


def _address(text: str) -> str:
    """Return an address in its canonical form. A must-gather may have a placeholder instead."""
    return str(as_address(text.strip("[]")) or text[:60])


def _canonical_addresses(addresses: Iterable[str]) -> set[str]:
    return set(map(_address, addresses))


def _boots(nodes: Collection[Node], machines: Collection[Machine]) -> dict[str, tuple[datetime, datetime | None]]:
    boots: dict[str, tuple[datetime, datetime | None]] = {}
    for machine in (machine for machine in machines if not machine.node):
        boots.update(dict.fromkeys(_canonical_addresses(machine.addresses), (machine.created, None)))
    for node in nodes:
        boots.update(
            dict.fromkeys(_canonical_addresses(node.all_addresses), (node.created - LONGEST_BOOT, node.created))
        )
    return boots


def fetch_of(
    logs: Observed[ServerLogs], addresses: Collection[str], since: datetime, earliest: datetime | None = None
) -> Fetch:
    """Tell whether the machine with these addresses has asked for its config.

    The logs must be complete from `since`. If the machine may have booted before that, requests count from `earliest`.
    """
    if isinstance(logs, Finding):
        why = logs.evidence.get("why", "it cannot be read.")
        return Fetch(UNKNOWN, f"The config server's log would show whether the machine fetched its config, but {why}")
    usable = {*routable(addresses), *(one for one in addresses if one.startswith("x-ipv"))} - set(logs.not_of_clients)
    recent = [request for request in logs.requests if request.time >= (earliest or since)]
    own = [request for request in recent if request.address in usable]
    if fetches := [request for request in own if request.ignition]:
        return _fetched(fetches, logs)
    others = [one for one in recent if one.address not in usable and not _is_of_another_machine(one, logs)]
    doubt = _why_inconclusive(logs, since, others, own)
    refusals = [request for request in own if request.refused_certificate]
    if refusals and not any(request.pool for request in own):
        text = f"At {refusals[-1].time:%H:%M} UTC the machine reached the config server, and refused its certificate."
        return Fetch(UNKNOWN if logs.problem else NOT_FETCHED, text, _NEW_CA)
    hidden = [request for request in others if request.refused_certificate]
    if hidden and not any(request.ignition for request in others):
        text = (
            f"A client has refused the config server's certificate {counted(len(hidden), 'time')}, last at "
            f"{hidden[-1].time:%H:%M} UTC. A load balancer may hide its address, so it may be this machine."
        )
        return Fetch(UNKNOWN, text, _NEW_CA)
    if doubt:
        return Fetch(UNKNOWN, f"The config server's logs do not show whether the machine fetched its config: {doubt}.")
    advice = (
        "Read the machine's console. It has not booted, or Ignition cannot read its pointer config, resolve api-int or "
        "reach port 22623."
    )
    return Fetch(
        NOT_FETCHED, f"The machine has not asked the config server for its config since {since:%H:%M} UTC.", advice
    )


def _fetched(fetches: Sequence[Request], logs: ServerLogs) -> Fetch:
    """Describe a machine's requests for its config.

    The server logs a request before it serves it. Ignition retries after a server error, so the last request counts.
    """
    first, last = fetches[0], fetches[-1]
    details = {
        "fetched_at": last.time,
        "ignition_version": last.ignition,
        "ignition_spec": last.spec,
        "pool": last.pool,
    }
    client = f"from {last.address} with Ignition {last.ignition}"
    what = f"the config of the pool {last.pool} at {last.time:%H:%M} UTC, {client}"
    of_server = "Correct the cause of the server's error. Ignition keeps trying. Run: oc get machineconfigpool"
    if last.error:
        text = f"The machine asked for {what}, and the config server failed: {last.error.rstrip('.')}."
        is_too_old = "unsupported Ignition version" in last.error
        advice = "Ignition has given up. Create the machine again from a newer boot image." if is_too_old else of_server
        return Fetch(FETCHED, text, advice, {**details, "server_error": last.error})
    has_retried = len(fetches) > 2 and last.time - fetches[-2].time <= _RETRY
    errors = [
        text
        for time, text in logs.errors
        if first.time <= time <= last.time + (_RETRY if has_retried else timedelta(seconds=2))
    ]
    said = f" Meanwhile the server logged: {errors[-1].rstrip('.')}." if errors else ""
    details.update({"server_error": errors[-1]} if errors else {})
    if has_retried and logs.end and logs.end - last.time <= _RETRY:
        text = f"The machine has asked {len(fetches)} times, and still asks. It last asked for {what}.{said}"
        return Fetch(FETCHED, text, of_server, details)
    again = f" It had asked {len(fetches) - 1} times before." if has_retried else ""
    unless = "If its console still shows Ignition, correct the server's error. Otherwise the" if errors else "The"
    advice = (
        f"{unless} machine stopped after Ignition: while pulling its first images, updating its OS or connecting to "
        f"the "
        "API. Log in to "
        "it, and run: journalctl -u machine-config-daemon-pull -u machine-config-daemon-firstboot -u kubelet"
    )
    return Fetch(
        FETCHED, f"The machine {'last asked for' if errors else 'fetched'} {what}.{again}{said}", advice, details
    )


def _why_inconclusive(logs: ServerLogs, since: datetime, others: Sequence[Request], own: Sequence[Request]) -> str:
    """Say why the absence of a request proves nothing, or return an empty string."""
    if logs.problem:
        return logs.problem
    if logs.begin and logs.begin > since:
        return f"one of them begins only at {logs.begin:%Y-%m-%d %H:%M} UTC"
    if own:
        return "its requests came from a program other than Ignition, such as scaleup.yml or the gate"
    if unexplained := [request for request in others if request.ignition]:
        failed = next((f". One failed: {one.error.rstrip('.')}" for one in reversed(unexplained) if one.error), "")
        source = f"an address that a load balancer may hide, last at {unexplained[-1].time:%H:%M} UTC"
        return f"Ignition sent {counted(len(unexplained), 'request')} since then from {source}{failed}"
    return ""


def _is_of_another_machine(request: Request, logs: ServerLogs) -> bool:
    if request.address in logs.not_of_clients or request.address not in logs.boots:
        return False
    begin, end = logs.boots[request.address]
    return begin <= request.time and (end is None or request.time <= end)
