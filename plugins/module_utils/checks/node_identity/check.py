"""Find the name under which each new host will register, and how the masters resolve that name."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Mapping, Sequence

from ...core.findings import Finding, Observed, for_each, known, observe, split
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.dns import addresses_of
from ...sources.hosts.files import require_access
from ...sources.hosts.questions import IDENTITY, Ask, Question, question
from ...sources.kube import basics
from ...sources.kube.cluster import Cluster, Listing
from ...sources.kube.objects import Node
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common.node_names import named_by_inventory, naming_questions
from ..common.reachability import Tried
from . import judge
from .judge import CODES, Identity, MasterView, Seen, name_up_to_3_9


@dataclass(frozen=True)
class Inputs:
    playbook: Playbook
    new_nodes: Sequence[str]
    masters: Sequence[str]
    established: Sequence[str]


def inputs(request: Request) -> Inputs:
    scaleup, new_nodes = request.scaleup, request.subjects(request.scaleup.new_nodes)
    new = {*scaleup.all_new_nodes, *new_nodes}
    return Inputs(
        request.playbook,
        new_nodes,
        masters=request.others(scaleup.existing_masters if scaleup.is_3x and new_nodes else []),
        established=[host for group in ("masters", "nodes", "workers") for host in scaleup[group] if host not in new],
    )


async def collect(given: Inputs, sources: Sources) -> dict[str, Observed[Seen]]:
    hosts, playbook = sources.hosts, given.playbook
    nodes = observe(lambda: _nodes_by_name(sources.cluster))
    leftovers = [question("files.inspect", path) for path in playbook.join_files]
    naming = naming_questions(sources.timeout) if playbook.is_3x else [IDENTITY]
    await Ask(dict.fromkeys(given.new_nodes, (*naming, *leftovers)))
    identities = for_each(given.new_nodes, lambda host: _identity(host, playbook, sources))
    hosts_by_name: dict[str, list[str]] = {}
    for identity in split(identities.values())[0]:
        hosts_by_name.setdefault(identity.name, []).append(identity.host)
    settings = [asked for pair in _settings(playbook) for asked in pair]
    about_names = [asked for name in hosts_by_name for asked in (_resolving(name, sources), _listed(name, sources))]
    as_oc = _as_oc(sources) if given.masters else None
    first = {master: [*settings, *about_names, as_oc] for master in given.masters[:1] if as_oc}
    await Ask({**dict.fromkeys(given.masters, (*settings, *about_names)), **first})
    oc = None
    if as_oc:
        master, url = given.masters[0], as_oc.first_argument
        oc = master, observe(lambda: Tried.of(url, sources.timeout, hosts.answer(master, as_oc)))

    def seen_on(host: str) -> Seen:
        identity = known(identities[host])
        views = list(for_each(given.masters, lambda master: _view(master, identity.name, playbook, sources)).values())
        if any(view.resolved and not set(view.resolved) & set(identity.addresses) for view in split(views)[0]):
            # The name that Ansible logs in with may resolve to a floating IP.
            floating = addresses_of(sources.inventory.aliases(host)[-1], sources.timeout)
            identity = replace(identity, addresses=[*identity.addresses, *floating])
        files = [hosts.file(host, asked) for asked in leftovers]
        overridden = playbook.refuses_name_override and named_by_inventory(host, playbook, sources) is not None
        return Seen(
            identity,
            playbook,
            namesakes=hosts_by_name[identity.name],
            leftovers=[file.path for file in files if file.state in ("file", "folder")],
            override_is_refused=overridden
            and sources.inventory.variable(host, "openshift_cloudprovider_kind") != "azure",
            views=views,
            nodes=nodes,
            established=given.established,
            naming_cloud=_naming_cloud(host, playbook, sources),
            oc=oc,
        )

    return for_each(given.new_nodes, seen_on)


def _nodes_by_name(cluster: Cluster) -> Listing[Mapping[str, Node]]:
    nodes = basics.nodes(cluster)
    by_name = {node.name: node for node in nodes.value}
    return Listing(by_name, nodes.resource, nodes.exists, nodes.malformed, nodes.problems, nodes.gaps)


def _identity(host: str, playbook: Playbook, sources: Sources) -> Identity:
    answer = sources.hosts.answer(host, IDENTITY)
    name, addresses = answer["hostname"], [a for a in answer["addresses"] if a != "::1" and not a.startswith("127.")]
    if not playbook.bootstraps:
        name = name_up_to_3_9(sources.hosts.answer(host, naming_questions(sources.timeout)[1]), name, addresses)
    if playbook.is_3x:
        name = named_by_inventory(host, playbook, sources) or name
    # ansible_host may be a floating address, which is on none of the host's interfaces.
    return Identity(host, str(name).lower(), addresses + sources.inventory.aliases(host))


def _view(master: str, name: str, playbook: Playbook, sources: Sources) -> MasterView:
    resolved = sources.hosts.answer(master, _resolving(name, sources))["addresses"]
    listed = sources.hosts.answer(master, _listed(name, sources))["only_in_hosts_file"]
    for inspecting, reading in _settings(playbook):
        file, found = sources.hosts.file(master, inspecting), sources.hosts.answer(master, reading)
        require_access(master, file)
        # Before Go 1.16, HTTP_PROXY also serves https when HTTPS_PROXY is empty.
        if found.get("HTTPS_PROXY") or found.get("HTTP_PROXY"):
            return MasterView(master, resolved, found.get("NO_PROXY", ""), file.path, listed)
    return MasterView(master, resolved, is_in_hosts_file=listed)


def _settings(playbook: Playbook) -> list[tuple[Question, Question]]:
    names = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]
    paths = playbook.api_server_settings
    return [(question("files.inspect", path), question("files.read_settings", path, names)) for path in paths]


def _naming_cloud(host: str, playbook: Playbook, sources: Sources) -> str:
    """Return the cloud's name if its provider names the node, so that the kubelet ignores the host name."""
    kind = sources.inventory.variable(host, "openshift_cloudprovider_kind")
    platform = str(kind if playbook.is_3x else observe(lambda: basics.platform(sources.cluster)))
    return {"aws": "AWS", "openstack": "OpenStack"}.get(platform.lower(), "")


def _as_oc(sources: Sources) -> Question | None:
    """Return a question that tests whether the master's oc reaches the API, or None if the kubeconfig is unreadable."""
    server = observe(lambda: sources.cluster.kubeconfig.select()[0]["server"])
    return None if isinstance(server, Finding) else question("network.head_if_proxied", server, sources.timeout)


def _listed(name: str, sources: Sources) -> Question:
    return question("network.origin_of", name, sources.timeout)


def _resolving(name: str, sources: Sources) -> Question:
    return question("network.resolve", name, sources.timeout)


CHECK = Check(
    name="node_identity",
    runs_for=(NODE, MASTER, WORKER),
    codes=CODES,
    options={**VERSION_OPTION, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=basics.READS,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
