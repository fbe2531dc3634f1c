"""Decide whether a new host's name is valid, unused and resolvable by the masters."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.backups import deleting
from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, known, or_else, split
from ...core.hostnames import as_address, bypasses_proxy, is_localhost, is_node_name, old_go_bypasses_proxy
from ...core.text import inert
from ...core.urls import KUBELET_PORT
from ...playbooks.releases import Playbook
from ...sources.kube.cluster import Listing
from ...sources.kube.objects import Node
from ..common.master_removal import before_deleting
from ..common.reachability import PROXY_FAILED, Tried, failures

# The name is also the value of the label kubernetes.io/hostname.

_RENAME = "On the host, run: hostnamectl set-hostname NAME"
_NO_CSR = 'The scale-up would end in "Could not find csr for nodes".'
_BEFORE_CSRS = "Warns up to 3.9, where the scale-up finishes but logs and exec fail on the node."

CODES = Codes()
OK = CODES.add(
    "ok", PASS, "This host will register as {name}.", note="On AWS and OpenStack, the cloud chooses the node name."
)
NAMED_BY_THE_CLOUD = OK.reworded("This host calls itself {name}. Its node will take the name that {cloud} gives it.")
INVALID = CODES.add(
    "invalid_name",
    FAIL,
    "{name} is not a valid node name. A name has at most 63 letters, digits, dots and inner hyphens.",
    _RENAME,
)
LOCALHOST = CODES.add("localhost", FAIL, "This host calls itself {name}.", f"Give it a unique name. {_RENAME}")
DUPLICATE = CODES.add(
    "duplicate_name",
    FAIL,
    "The new hosts {hosts} would all register as {name}.",
    f"If they are the same machine, correct their ansible_host. Otherwise rename one. {_RENAME}",
)
ESTABLISHED = CODES.add(
    "existing_host",
    FAIL,
    "This new host is the same machine as the existing node {name}. The playbook would set it up again from the start.",
    "Correct its address in the inventory.",
)
OVERRIDE = CODES.add(
    "name_override",
    FAIL,
    "openshift_kubelet_name_override is set. The playbook refuses that for a new host, except on Azure.",
    f"Remove it from this host's variables, and give the host that name. {_RENAME}",
)
TAKEN = CODES.add(
    "already_a_node",
    FAIL,
    "There is already a node called {name}: {whose}.",
    "If that node is in use, rename this host or remove it from the new hosts. If it is a leftover, save a copy and "
    "delete it. Run: " + deleting("node {name!q}", "node"),
    note="Warns on 3.x if the node is this host or is not Ready, because the playbook can run again in those cases.",
)
SUBSTRING = CODES.add(
    "substring_of_node",
    FAIL,
    "scaleup.yml searches the text of the node list for the inventory name, and finds it in {nodes}. It then "
    'refuses the host: "Detected active nodes in [new_workers] group".',
    "List the host under a name that is not part of any node's name, such as its full name or an alias with "
    "ansible_host.",
)
UNRESOLVED = CODES.add(
    "master_cannot_resolve",
    FAIL,
    "{masters} cannot resolve {name}, and so cannot reach its kubelet. " + _NO_CSR,
    "Add {name} to the DNS that the masters use.",
    _BEFORE_CSRS,
)
WRONG_ADDRESS = CODES.add(
    "master_resolves_elsewhere",
    FAIL,
    "On {masters}, {name} resolves to {resolved}, which is not this host. " + _NO_CSR,
    "Correct the DNS record, or /etc/hosts on the masters.",
    _BEFORE_CSRS,
)
PROXIED = CODES.add(
    "not_in_no_proxy",
    FAIL,
    "The API server on {masters} would reach {name} through its proxy. " + _NO_CSR,
    "Add the name, or its domain with a leading dot and no *, to openshift_no_proxy. On those masters, also add it "
    "to NO_PROXY in {settings}. Then restart their API servers.",
    _BEFORE_CSRS,
)
ONLY_IN_HOSTS_FILE = CODES.add(
    "only_in_hosts_file",
    WARN,
    "{masters} can resolve {name} only from /etc/hosts. An API server that runs as a pod sees that file as it was "
    "when the pod started.",
    "Add {name} to the DNS that the masters use, or restart their API servers.",
)
FIRST_MASTER_PROXIED = CODES.add(
    "oc_through_proxy",
    FAIL,
    "On {master}, the login environment sends requests for {server} to the proxy {proxy}, and that failed: "
    "{detail}. The playbook runs oc on that master, so oc would use the same proxy.",
    "Add {name} to no_proxy in that master's environment, such as /etc/environment.",
)
LEFTOVERS = CODES.add(
    "leftovers",
    WARN,
    "This host has files from an earlier attempt to join a cluster: {paths}. The playbook keeps such files, so the "
    "kubelet may use stale credentials.",
    "Unless they are from an earlier attempt on this cluster, move them away or reinstall the host.",
)


@dataclass(frozen=True)
class Identity:
    host: str
    name: str
    addresses: Sequence[str] = ()


@dataclass(frozen=True)
class MasterView:
    """How one master sees a new host's name.

    `no_proxy` comes from the file `settings`. It is None if the API server uses no proxy.
    """

    master: str
    resolved: Sequence[str]
    no_proxy: str | None = None
    settings: str = ""
    is_in_hosts_file: bool = False


@dataclass(frozen=True)
class Seen:
    """What is known about one new host.

    `namesakes` are the new hosts that would register under its name. `established` are the existing masters and nodes.
    """

    identity: Identity
    playbook: Playbook
    namesakes: Sequence[str]
    leftovers: Sequence[str]
    override_is_refused: bool
    views: Sequence[Observed[MasterView]]
    nodes: Observed[Listing[Mapping[str, Node]]]
    established: Sequence[str]
    naming_cloud: str = ""
    # The first master, and the result of its request to the API if its login environment sets a proxy.
    oc: tuple[str, Observed[Tried]] | None = None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    identity = seen.identity

    def problems() -> Iterator[Finding]:
        own = list(own_name(identity, seen.namesakes, seen.leftovers))
        yield from own
        if seen.override_is_refused:
            yield OVERRIDE.about(host, name=identity.name)
        if not any(finding.status.blocks for finding in own):
            views, unknown = split(seen.views)
            yield from unknown
            yield from from_masters(identity, views, seen.playbook)
        if seen.oc:
            yield from if_known(seen.oc[1], partial(_through_proxy, seen.oc[0]))
        nodes = known(seen.nodes)
        yield from nodes.complaints()
        yield from among_nodes(identity, nodes.value, seen.playbook, seen.established)

    def healthy() -> Finding:
        if seen.naming_cloud:
            return NAMED_BY_THE_CLOUD.about(host, name=identity.name, cloud=seen.naming_cloud)
        return OK.about(host, name=identity.name)

    return or_else(problems(), healthy)


def name_up_to_3_9(full_name: str, hostname: str, addresses: Sequence[str]) -> str:
    """Return the name that openshift_facts picks: `hostname -f`, `hostname` or an address, skipping placeholders."""
    names = (name for name in (full_name, hostname) if not re.search("^localhost|localdomain$", name))
    return next(names, addresses[0] if addresses else hostname)


def own_name(identity: Identity, namesakes: Sequence[str], leftovers: Sequence[str]) -> Iterator[Finding]:
    name = identity.name
    if is_localhost(name):
        yield LOCALHOST.about(identity.host, name=name)
    elif not is_node_name(name):
        yield INVALID.about(identity.host, name=name)
    elif len(namesakes) > 1:
        yield DUPLICATE.about(identity.host, name=name, hosts=namesakes)
    if leftovers:
        yield LEFTOVERS.about(identity.host, paths=leftovers)


def among_nodes(
    identity: Identity, nodes: Mapping[str, Node], playbook: Playbook, established: Sequence[str] = ()
) -> Iterator[Finding]:
    """Compare a new host with the cluster's Nodes. `established` are the existing hosts' inventory names."""
    node = nodes.get(identity.name)
    if node:
        same = bool(set(node.addresses) & set(identity.addresses))
        if same and any(map(node.goes_by, established)):
            yield ESTABLISHED.about(identity.host, name=node.name)
            return
        whose = "this host itself" if same else "another machine" if node.ready else "one that is not Ready"
        harmless = not playbook.refuses_registered_hosts and (same or not node.ready)
        found = TAKEN.about(identity.host, name=node.name, whose=whose).only_warning(harmless)
        if node.runs_etcd and not playbook.is_3x:
            found = replace(found, remedy=inert(f"Rename this host. {before_deleting(node.name)}"))
        yield found
    elif playbook.searches_node_list_as_text:
        # The playbook searches the output of `oc get nodes --output=name`.
        containing = [name for name in nodes if identity.host in f"node/{name}"]
        if containing:
            yield SUBSTRING.about(identity.host, nodes=containing)


def from_masters(identity: Identity, views: Sequence[MasterView], playbook: Playbook) -> Iterator[Finding]:
    name = identity.name
    misresolving = [view for view in views if view.resolved and not set(view.resolved) & set(identity.addresses)]
    proxied = [v for v in views if v.no_proxy is not None and not _is_exempt(name, v.no_proxy)]
    unresolving = [view for view in views if not view.resolved]
    for code, affected in ((UNRESOLVED, unresolving), (WRONG_ADDRESS, misresolving), (PROXIED, proxied)):
        if affected:
            first, masters = affected[0], [view.master for view in affected]
            own = {"settings": first.settings} if code is PROXIED else {"resolved": list(first.resolved)}
            finding = code.about(identity.host, name=name, masters=masters, **own)
            # Before 3.10 nothing waits for the kubelet, so the scale-up itself finishes.
            yield finding if playbook.bootstraps else _without_csrs(finding)
    listed = [view.master for view in views if view.is_in_hosts_file]
    if listed and playbook.bootstraps and not misresolving:
        yield ONLY_IN_HOSTS_FILE.about(identity.host, name=name, masters=listed)


def _without_csrs(finding: Finding) -> Finding:
    summary = finding.summary.replace(_NO_CSR, "The scale-up would finish, but oc logs and oc exec fail on this node.")
    return replace(finding, summary=summary).only_warning()


def _is_exempt(name: str, no_proxy: str) -> bool:
    # OpenShift's dialler also accepts CIDRs, which matter for a node that is named by its address.
    by_network = bool(as_address(name)) and bypasses_proxy(name, KUBELET_PORT, no_proxy)
    return by_network or old_go_bypasses_proxy(name, no_proxy)


def _through_proxy(master: str, tried: Tried) -> Iterator[Finding]:
    for failure in failures(master, tried, None, "", ""):
        if failure.name == PROXY_FAILED.name:
            yield FIRST_MASTER_PROXIED.about(master, master=master, server=tried.url, **failure.evidence)
