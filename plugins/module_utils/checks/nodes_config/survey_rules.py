"""Judge what the probe host saw of the static addresses and the DNS servers."""

from __future__ import annotations

from collections import defaultdict
from typing import Collection, Iterator, Sequence

from ...core.findings import WARN, Codes, Finding, not_tested, untestable
from ...core.hostnames import canonical
from ...core.text import few
from .hosts import Host
from .rules import TAKEN
from .survey import MOST_ADDRESSES, MOST_SERVERS, Survey, testable_addresses

CODES = Codes()
DNS_SILENT = CODES.add(
    "dns_not_answering",
    WARN,
    "The DNS server {server} of {hosts} {problem} when {probe_host} asked it for {name}. A host without a working "
    "DNS server finds neither the API nor the registry.",
    "Correct the address under dns-resolver.config.server, or let the new hosts query that server on UDP port 53.",
)
_OF_PROBE_HOST = TAKEN.reworded(TAKEN.summary, "Give {host} another address.")
_IN_USE = TAKEN.reworded(
    "The {what} {value} is given to {host}, but {probe_host} finds it in use by {owner}.",
    "Give {host} another address, or shut that machine down. If {mac} is a network card of {host} itself, add it to "
    "the host's interfaces.",
)
_PERHAPS_IN_USE = TAKEN.reworded(
    "The {what} {value} is given to {host}, but may be in use: {why}.",
    "Make sure that no other machine has this address when {host} boots, or give {host} another one.",
    WARN,
)
_DNS_PROBLEMS = {
    "timeout": "did not answer",
    "closed": "had UDP port 53 closed",
    "unreachable": "was unreachable",
    "refused": "answered REFUSED",
    "failed": "answered SERVFAIL",
}
_USE_THE_SUBNET = "Set preflight_probe_host to a host in the same subnet."


def survey_problems(hosts: Sequence[Host], survey: Survey, known_taken: Collection[str]) -> Iterator[Finding]:
    """Yield the findings. `known_taken` are the addresses whose owner the cluster has already named."""
    gaps = defaultdict(list)
    for host in hosts:
        for address in (one for one in testable_addresses(host.network.addresses) if one not in known_taken):
            if found := _occupant(host, address, hosts, survey):
                yield found
            elif gap := _gap(host, address, survey):
                gaps[gap].append(address)
    for (why, how), addresses in gaps.items():
        what = f"Whether another machine uses {few(addresses)}"
        yield (not_tested if how else untestable)(what, why, how or "Look it up in your address plan.", survey.host)
    yield from _dns_servers(hosts, survey)


def _occupant(host: Host, address: str, hosts: Sequence[Host], survey: Survey) -> Finding | None:
    """Return a finding if another machine has the address, or may have it."""
    probe_host, seen = survey.host, survey.neighbours.get(address)
    facts = {"what": "address", "value": address, "host": host.label, "probe_host": probe_host}

    def perhaps(why: str) -> Finding:
        return _PERHAPS_IN_USE.about(host.label, why=why, **facts)

    if address in survey.own_addresses:
        return _OF_PROBE_HOST.about(host.label, owner=f"the probe host {probe_host}", **facts)
    # The new host may still run an earlier system with this address.
    if not seen or seen.state == "absent" or seen.mac in host.macs:
        return None
    if seen.state == "off_link" or _is_proxied(address, survey):
        # A firewall may answer in place of a machine.
        why = f"{probe_host} got an answer from its TCP port 22, through a router"
        return perhaps(why) if seen.answers_tcp else None
    if seen.state == "cached":
        return perhaps(f"{probe_host} has the MAC address {seen.mac} on record for it, and could not confirm that")
    if other := next((other for other in hosts if seen.mac in other.macs), None):
        return perhaps(f"{other.label}, another host of this file, has it now")
    return _IN_USE.about(host.label, owner=f"the machine with the MAC address {seen.mac}", mac=seen.mac, **facts)


def _is_proxied(address: str, survey: Survey) -> bool:
    """Return whether a router answered for an address that is not known as its own, as it does with proxy ARP."""
    return address not in survey.routers and survey.neighbours[address].mac in survey.routers.values()


def _gap(host: Host, address: str, survey: Survey) -> tuple[str, str] | None:
    """Return why no answer does not prove that the address is free, and the setting that would help."""
    seen = survey.neighbours.get(address)
    if not seen and len(survey.neighbours) >= MOST_ADDRESSES:
        return f"only {MOST_ADDRESSES} addresses are tried in one run.", "Add the hosts in several rounds."
    if not seen:
        return f"the neighbour table of {survey.host} cannot be read.", "Set preflight_probe_host to a Linux host."
    if seen.state == "off_link":
        return f"{survey.host} is in another subnet, and a firewall could hide a machine from it.", _USE_THE_SUBNET
    if seen.mac not in host.macs and _is_proxied(address, survey):
        return "a router answers ARP in place of other machines (proxy ARP).", ""
    return None


def _dns_servers(hosts: Sequence[Host], survey: Survey) -> Iterator[Finding]:
    users = defaultdict(list)
    for host in hosts:
        for server in dict.fromkeys(map(canonical, host.network.dns_servers)):
            users[server].append(host.label)
    for server, labels in users.items():
        outcome, what = survey.dns.get(server), f"Whether the DNS server {server[:60]} answers"
        # If the API's name is unknown, the probe queries the root zone. A server may refuse that query.
        is_excused = not survey.name and outcome in ("refused", "failed")
        if outcome in _DNS_PROBLEMS and not is_excused:
            problem, name = _DNS_PROBLEMS[outcome], survey.name or "the root zone"
            yield DNS_SILENT.about(
                server, server=server, hosts=labels, problem=problem, probe_host=survey.host, name=name
            )
        elif outcome == "no_route":
            yield not_tested(what, f"{survey.host} has no route to it.", _USE_THE_SUBNET, survey.host)
        elif not outcome:
            why = (
                f"only the first {MOST_SERVERS} servers are tried."
                if testable_addresses([server])
                else "its address is local."
            )
            yield untestable(what, why, "Query it with dig from the new hosts' network.", survey.host)
