"""Test the config server from a probe host as Ignition would, and look up the machines' host names in DNS."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence
from urllib.parse import urlsplit

from ...core.findings import Observed, Stop, bad_input, for_each, known, not_tested, observe, split
from ...core.hostnames import as_address
from ...core.urls import CONFIG_SERVER_PORT, port_of
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, question
from ...sources.kube import basics
from ..common import probe_host
from ..common.boot import Boot, pointers
from ..common.hosted import in_management_cluster
from ..common.ignition_probe import IgnitionProbe, is_clusters_own
from ..common.pointer_config import Server
from ..common.reachability import tried_on
from ..common.server_ca import read_server_ca
from ..common.virtual_ips import config_server_hosts, own_api_addresses
from .judge import Machines, Seen

MOST_ADDRESSES = 50
# On other platforms, a machine gets its name from the platform.
_NAMED_BY_DNS = ("", "None", "External", "BareMetal")


@dataclass(frozen=True)
class MachineInputs:
    host: Observed[str]
    boot: Boot
    addresses: Sequence[str]

    @classmethod
    def of(cls, request: Request) -> MachineInputs:
        addresses = [address for address in request.machine_addresses if as_address(address)]
        return cls(observe(lambda: probe_host.named(request, "port 22623")), Boot.of(request), addresses)


async def collect_for_machines(given: MachineInputs, sources: Sources) -> dict[str, Observed[Seen]]:
    cluster, timeout = sources.cluster, sources.timeout
    if observe(lambda: basics.is_hosted(cluster)) is True:
        raise Stop(in_management_cluster())
    host = known(given.host)
    internal, release = basics.infrastructure(cluster).get("apiServerInternalURI"), basics.release(cluster)
    if not internal or not release:
        raise bad_input(
            "The kubeconfig does not point to an OpenShift 4 cluster.",
            "Use the kubeconfig of the cluster that the machines will join.",
        )
    # If no pointer config names a config server, try the cluster's own address.
    found = split(pointers(given.boot, cluster))[0]
    pointer = next((one for one in found if one.server and one.server.pool), None)
    own_name = next(iter(own_api_addresses(cluster)), urlsplit(internal).hostname or "")
    server = (pointer and pointer.server) or Server("https", own_name, CONFIG_SERVER_PORT, given.boot.pools([])[0])
    server_ca = read_server_ca(cluster)
    owner, authorities = (pointer.name, pointer.authorities) if pointer and pointer.authorities else ("the cluster", ())
    own_keys = {one.public_key for one in server_ca.bundle}
    is_stale = bool(authorities) and own_keys.isdisjoint(one.public_key for one in authorities)
    probe = IgnitionProbe.of(server, pointer, server_ca, sources)
    asked = probe.question
    addresses = given.addresses if basics.platform(cluster) in _NAMED_BY_DNS else []
    names = {address: question("network.name_of", address, timeout) for address in addresses[:MOST_ADDRESSES]}
    await Ask({host: [asked, *names.values(), *probe_host.QUESTIONS]})

    def seen_on(host: str) -> Seen:
        probe_host.refuse_node(host, sources)
        answers = {address: sources.hosts.answer(host, asked) for address, asked in names.items()}
        how = "Compare the CA that the machine gets with the one that port 22623 presents."
        no_ca = not_tested("Whether Ignition trusts the config server", "no CA for it is available.", how)
        tried = tried_on(host, asked, sources)
        is_own = is_clusters_own(tried, server_ca)
        return Seen(
            tried,
            port_of(internal),
            ca=None if server.scheme == "http" else probe.ca or no_ca,
            machines=Machines(
                owner,
                is_stale and is_own,
                has_own_certificate=is_own,
                has_own_name=server.host in config_server_hosts(cluster),
                is_behind_address=server_ca.is_behind_address,
                nameless=[address for address, answer in answers.items() if answer.get("name") == ""],
                not_looked_up=[address for address in addresses if "name" not in answers.get(address, ())],
            ),
        )

    return for_each([host], seen_on)
