"""Ask the probe host whether the file's static addresses are in use, and whether its DNS servers answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable, Mapping, Sequence

from ...core.findings import Observed, Stop, not_tested, observe
from ...core.hostnames import as_address, routable
from ...runner.request import Request
from ...runner.sources import Sources, require_live
from ...sources.hosts.questions import IDENTITY, Ask, question
from .hosts import Host

QUESTION = "Whether the static addresses are free on the network, and whether the DNS servers answer"
# The probe needs one socket for each, and a login can usually open 1024 files.
MOST_ADDRESSES = 256
MOST_SERVERS = 32
# Linux waits 5 s before it checks a cached MAC address again, and then asks three times.
_RECHECK_SECONDS = 9


@dataclass(frozen=True)
class Neighbour:
    """What the probe host learnt about one address."""

    state: str
    """`present` or `absent` on the probe host's own link, `cached` if it could not tell, or else `off_link`."""
    mac: str = ""
    answers_tcp: bool = False


@dataclass(frozen=True)
class Survey:
    """The probe host's results.

    `routers` has each router's MAC address. `dns` has each server's result for a query for `name`.
    """

    host: str
    own_addresses: Sequence[str]
    neighbours: Mapping[str, Neighbour]
    routers: Mapping[str, str]
    name: str
    dns: Mapping[str, str]


def probe_host_of(request: Request) -> str:
    """Return the probe host. Raises Stop if there is none."""
    require_live(request, QUESTION)
    # As a task, this check runs as a module and cannot connect to a probe host.
    host = None if request.task_host else request.probe_host
    if not host:
        how = "Run the role with preflight_probe_host set to an inventory host on the new hosts' network."
        raise Stop(not_tested(QUESTION, "no probe host is set.", how))
    return host


def testable_addresses(addresses: Iterable[str]) -> list[str]:
    """Return the addresses that mean the same machine to the probe host as to a new host, normalized."""
    parsed = filter(None, map(as_address, routable(address for address in addresses if "%" not in address)))
    return sorted(str(one) for one in parsed if not (one.is_multicast or one.is_reserved))


def has_questions(hosts: Sequence[Host]) -> bool:
    return any(testable_addresses(host.network.addresses) or host.network.dns_servers for host in hosts)


async def take(probe_host: str, hosts: Sequence[Host], name: str, sources: Sources) -> Observed[Survey]:
    """Return what the probe host sees. `name` is what the DNS servers are asked for."""
    networks = [host.network for host in hosts]
    addresses = testable_addresses(address for one in networks for address in one.addresses)[:MOST_ADDRESSES]
    gateways = testable_addresses(route.gateway for one in networks for route in one.routes)[:MOST_SERVERS]
    servers = testable_addresses(server for one in networks for server in one.dns_servers)[:MOST_SERVERS]
    of_link = question("neighbours.find", addresses, gateways, sources.timeout, _RECHECK_SECONDS)
    of_link = of_link.slow(_RECHECK_SECONDS, notice="")
    of_dns = question("name_servers.query", servers, name, sources.timeout)
    await Ask({probe_host: [IDENTITY, of_link, of_dns]})

    def read() -> Survey:
        identity, link, dns = (sources.hosts.answer(probe_host, asked) for asked in (IDENTITY, of_link, of_dns))
        neighbours = {address: Neighbour(**found) for address, found in link["addresses"].items()}
        return Survey(probe_host, testable_addresses(identity["addresses"]), neighbours, link["routers"], name, dns)

    return observe(read)
