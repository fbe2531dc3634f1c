"""Try the config server from a probe host as Ignition will, and look up what the machines will call themselves."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence
from urllib.parse import urlsplit

from ...core.certificates import parse_bundle
from ...core.findings import Observed, Stop, bad_input, for_each, known, not_tested, observe, split
from ...core.hostnames import as_address
from ...core.urls import CONFIG_SERVER_PORT, checked_url, port_of
from ...core.versions import dotted
from ...playbooks.rhcos import newest_spec
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, question
from ...sources.kube import basics
from ..common import probe_host
from ..common.boot import Boot, pointers
from ..common.hosted import in_management_cluster
from ..common.pointer_config import Server
from ..common.reachability import tried_on
from ..common.server_ca import read_server_ca
from ..common.virtual_ips import api_vips
from .judge import Machines, Seen

# Twice round three masters.
TRIES = 6
MOST_ADDRESSES = 50
# The CA travels on a command line, which holds 128 KiB.
MOST_CA_BYTES = 64 * 1024
# Elsewhere a machine gets its name from the platform.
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
        raise bad_input("The kubeconfig leads to no OpenShift 4 cluster.", "Name this cluster's kubeconfig.")
    # If no pointer config leads to a config server, the cluster's own address is tried.
    found = split(pointers(given.boot, cluster))[0]
    pointer = next((one for one in found if one.server and one.server.pool), None)
    own_name = next(iter(api_vips(basics.infrastructure(cluster))), urlsplit(internal).hostname or "")
    server = (pointer and pointer.server) or Server("https", own_name, CONFIG_SERVER_PORT, given.boot.pools([])[0])
    bundle = read_server_ca(cluster).bundle
    owner, authorities = (
        (pointer.name, pointer.authorities) if pointer and pointer.authorities else ("the cluster", bundle)
    )
    is_stale = bool(bundle) and not {one.public_key for one in bundle} & {one.public_key for one in authorities}
    ca = "\n".join(one.pem for one in authorities)
    is_usable = 0 < len(ca) <= MOST_CA_BYTES
    accept = f"application/vnd.coreos.ignition+json;version={dotted(newest_spec(release))}"
    how = {"headers": {"Accept": accept}, "tries": TRIES, "side_port": port_of(internal), "ca": ca if is_usable else ""}
    asked = question("network.head", checked_url(server.url, "The config server's address"), timeout, how)
    addresses = given.addresses if basics.platform(cluster) in _NAMED_BY_DNS else []
    names = {address: question("network.name_of", address, timeout) for address in addresses[:MOST_ADDRESSES]}
    await Ask({host: [asked, *names.values(), *probe_host.QUESTIONS]})

    def seen_on(host: str) -> Seen:
        probe_host.refuse_node(host, sources)
        answers = {address: sources.hosts.answer(host, asked) for address, asked in names.items()}
        how = "Compare the CA that the machine gets with the one that port 22623 presents."
        no_ca = not_tested("Whether Ignition trusts the config server", "no CA for it is at hand.", how)
        tried = tried_on(host, asked, sources)
        served = [leaf for attempt in tried.answered for leaf in parse_bundle(attempt.certificate)[:1]]
        is_clusters_own = all(any(authority.signed(leaf) for authority in bundle) for leaf in served)
        return Seen(
            tried,
            port_of(internal),
            ca=None if server.scheme == "http" else ca if is_usable else no_ca,
            machines=Machines(
                owner,
                is_stale and is_clusters_own,
                nameless=[address for address, answer in answers.items() if answer.get("name") == ""],
                not_looked_up=[address for address in addresses if "name" not in answers.get(address, ())],
            ),
        )

    return for_each([host], seen_on)
