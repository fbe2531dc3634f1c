"""Find evidence that a pointer config's address is correct, although the Infrastructure object does not list it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Iterator

from ...core.certificates import parse_bundle
from ...core.findings import Finding, observe, split
from ...core.hostnames import as_address
from ...core.text import duration
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, Question
from ...sources.kube import aro, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.machines import Machine, all_machines
from ..common import boot, probe_host
from ..common.ignition_probe import IgnitionProbe, is_clusters_own
from ..common.pointer_config import Pointer, Server
from ..common.reachability import Tried
from ..common.server_ca import read_server_ca

READS = [kinds.MACHINES.to_list(), *aro.READS]
# A join older than this only earns a warning, although a load balancer's address seldom changes.
RECENT = timedelta(days=30)


@dataclass(frozen=True)
class Support:
    text: str
    is_proof: bool = True
    is_unread: bool = False
    """Whether the record that would confirm the address could not be read."""


async def find(pointer: Pointer, server: Server, sources: Sources, host: str | None) -> Support | None:
    """Return the best evidence for the address. `host` is the probe host."""
    found = list(_in_cluster(pointer, server, sources.cluster))
    if host and server.scheme == "https" and server.pool and not any(one.is_proof for one in found):
        server_ca = observe(lambda: read_server_ca(sources.cluster))
        if not isinstance(server_ca, Finding):
            asked = IgnitionProbe.of(server, pointer, server_ca, sources).question
            await Ask({host: [asked, *probe_host.QUESTIONS]})
            tried = observe(lambda: Tried.of(server.url, sources.timeout, _answer(sources, host, asked)))
            if not isinstance(tried, Finding) and is_clusters_own(tried, server_ca) and _is_served(tried):
                return Support(f"{host} reaches this cluster's config server there")
    return max(found, key=lambda one: (one.is_proof, not one.is_unread), default=None)


def last_join(pointer: Pointer, cluster: Cluster) -> Machine | None:
    """Return the newest Machine that has joined with this secret since its data was last written."""
    listing = observe(lambda: all_machines(cluster))
    if isinstance(listing, Finding) or not pointer.changed:
        return None
    joined = (one for one in listing.value if one.node and one.user_data == pointer.name)
    return max((one for one in joined if one.created > pointer.changed), key=lambda one: one.created, default=None)


def _in_cluster(pointer: Pointer, server: Server, cluster: Cluster) -> Iterator[Support]:
    on_aro = aro.read_aro(cluster)
    if on_aro and not on_aro.api_address and as_address(server.host):
        yield Support("ARO's machines use an address, and its record of that could not be read", False, True)
    # The usual worker secret may have the same address as a saved file or another MachineSet's secret. A join with the
    # usual secret then counts too.
    (usual, _) = split([observe(lambda: boot.of_pool(cluster, "worker"))])
    for secret in (pointer, *usual):
        is_same = secret and secret.server and secret.server.address == server.address
        if secret and is_same and (machine := last_join(secret, cluster)):
            age = cluster.transport.now - machine.created
            yield Support(f"the Machine {machine.name} joined through that address {duration(age)} ago", age < RECENT)


def _answer(sources: Sources, host: str, asked: Question) -> Any:
    probe_host.refuse_node(host, sources)
    return sources.hosts.answer(host, asked)


def _is_served(tried: Tried) -> bool:
    names = (leaf for attempt in tried.answered for leaf in parse_bundle(attempt.certificate)[:1])
    return all(attempt.status == 200 for attempt in tried.answered) and all(leaf.covers(tried.name) for leaf in names)
