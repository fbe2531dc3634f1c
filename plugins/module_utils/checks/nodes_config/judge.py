"""Will `oc adm node-image create` accept this nodes-config.yaml, and will its hosts join?"""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, or_else
from ...core.hostnames import as_address, same_host
from ...core.text import counted, few, inert
from ...core.versions import Version, dotted
from ...playbooks.rhcos import FIRST_NODE_IMAGE, has_node_image
from ...sources.kube.masks import is_masked, masked
from ...sources.kube.objects import Node
from ...sources.nodes_file import FILE_NAME
from ..common.architecture import Architectures, judge_architecture
from ..common.master_removal import before_deleting
from . import rules
from .hosts import Host
from .network_rules import network_problems
from .rules import TAKEN
from .survey import Survey
from .survey_rules import survey_problems

MOST_FINDINGS = 100
PLATFORMS = ("BareMetal", "VSphere", "None", "External")
_PLATFORMS_OF = {"ppc64le": ("None",), "s390x": ("None", "External")}
_RPM_NAMES = {"amd64": "x86_64", "arm64": "aarch64"}

CODES = Codes()
OK = CODES.add("ok", PASS, "{path} suits this cluster, with {count}: {hosts}.")
NOT_YAML = CODES.add(
    "not_yaml",
    FAIL,
    "{path} cannot be read as YAML{where}.",
    "Indent with spaces, not tabs, close every quote and bracket, and save it as UTF-8.",
)
OTHER_NAME = CODES.add(
    "other_file_name",
    WARN,
    f"oc reads only the file {FILE_NAME} in the --dir directory, not {{name}}.",
    f"Rename it to {FILE_NAME}.",
)
REPLACED = CODES.add(
    "replaced_key",
    WARN,
    "The key {key} on line {line} replaces an earlier key of the same name, whose value is lost.",
    "If a new host or interface starts there, put a dash before it. Otherwise keep one of the two.",
)
MORE_DOCUMENTS = CODES.add(
    "ignored_document",
    WARN,
    "Only the first YAML document is read. Everything after the --- that ends it is ignored.",
    "Put all hosts in one list.",
)
NO_HOSTS = CODES.add("no_hosts", FAIL, "{path} has no hosts.", "List at least one under hosts.")
TOO_OLD = CODES.add(
    "release_too_old",
    FAIL,
    f"OpenShift {{release}} cannot create a node image. That requires {dotted(FIRST_NODE_IMAGE)} or later.",
    "Boot RHCOS with a worker.ign instead, and check that with preflight_ignition_file.",
)
PLATFORM = CODES.add(
    "unsupported_platform",
    FAIL,
    "A node image for {architecture} is supported only on the platforms {supported}. This cluster's platform is "
    "{platform}.",
    "Scale a MachineSet instead, and check that with preflight_machine_set.",
    note="Only warns on Nutanix, which newer releases may support.",
)
ARCHITECTURE = CODES.add(
    "no_iso",
    FAIL,
    "This release has no ISO for the architecture {architecture}.",
    "Set cpuArchitecture to one of: {offered}.",
)
NO_SSH_KEY = CODES.add(
    "no_ssh_key",
    FAIL,
    "The file has no sshKey, and the cluster has no MachineConfig 99-worker-ssh to take one from.",
    "Add a public key as sshKey.",
)


@dataclass(frozen=True)
class File:
    """The parsed file. `problems` are the findings from parsing it."""

    path: str
    problems: Sequence[Finding]
    hosts: Sequence[Host] = ()
    architecture: str = ""
    has_ssh_key: bool = True


@dataclass(frozen=True)
class Cluster:
    """The cluster's state.

    `reserved` maps each address or network that no host may use to its purpose. `isos` is None if the cluster does
    not list them.
    """

    release: Version
    platform: str
    nodes: Sequence[Node]
    reserved: Mapping[str, str]
    isos: Observed[Sequence[str] | None]
    has_ssh_key: Observed[bool]
    architectures: Architectures


@dataclass(frozen=True)
class Seen:
    """`survey` is None if the file has no static address and no DNS server."""

    file: File
    cluster: Observed[Cluster]
    survey: Observed[Survey] | None = None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    file = seen.file
    of_cluster = list(if_known(seen.cluster, lambda cluster: _against(file, cluster)))
    taken = {found.evidence["value"] for found in of_cluster if found.name == TAKEN.name}
    problems = chain(
        file.problems,
        (problem for one in file.hosts for problem in chain(network_problems(one), rules.host_problems(one))),
        rules.repetitions(file.hosts),
        of_cluster,
        if_known(seen.survey, lambda survey: survey_problems(file.hosts, survey, taken)) if seen.survey else (),
    )
    worst = islice(sorted(problems, key=lambda finding: -finding.status.rank), MOST_FINDINGS)
    labels = few(one.label for one in file.hosts)
    return or_else(
        worst, lambda: OK.about(file.path, path=file.path, count=counted(len(file.hosts), "host"), hosts=labels)
    )


def _against(file: File, cluster: Cluster) -> Iterator[Finding]:
    if not has_node_image(cluster.release):
        yield TOO_OLD.about("cluster", release=dotted(cluster.release))
        return
    named = file.architecture or next((node.architecture for node in cluster.nodes if node.is_master), "") or "amd64"
    architecture = _RPM_NAMES.get(named, named)
    supported = _PLATFORMS_OF.get(architecture, PLATFORMS)
    if cluster.platform not in supported:
        found = PLATFORM.about("cluster", architecture=architecture, supported=supported, platform=cluster.platform)
        yield found.only_warning(cluster.platform == "Nutanix")
    if isinstance(cluster.isos, Finding):
        yield cluster.isos
    if isinstance(cluster.isos, list) and architecture not in cluster.isos:
        yield ARCHITECTURE.about("cpuArchitecture", architecture=named, offered=list(cluster.isos))
    else:
        # A release lists ISOs for every architecture, even if it has container images for only one.
        yield from judge_architecture("cpuArchitecture", file.architecture, cluster.architectures)
    yield from if_known(cluster.has_ssh_key, lambda has: [] if has else [NO_SSH_KEY.about("sshKey")])
    in_use = [*cluster.reserved, *(value for node in cluster.nodes for value in (node.name, *node.addresses))]
    if is_masked(*in_use):
        yield masked("Whether the hosts' names and addresses are free")
    for host in file.hosts:
        yield from _taken(host, cluster)


def _taken(host: Host, cluster: Cluster) -> Iterator[Finding]:
    def taken(what: str, value: object, owner: str) -> Finding:
        return TAKEN.about(host.label, what=what, value=str(value), host=host.label, owner=owner)

    addresses = list(filter(None, map(as_address, host.network.addresses)))
    for node in cluster.nodes:
        owner = f"the node {node.name}"
        found = [taken("address", one, owner) for one in addresses if str(one) in node.addresses]
        if host.hostname and same_host(node.name, host.hostname):
            found.insert(0, taken("name", host.hostname, owner).only_warning(node.name != host.hostname))
        for_a_master = inert(f"Choose another, unless this host replaces that Node. {before_deleting(node.name)}")
        yield from (replace(one, remedy=for_a_master) if node.runs_etcd else one for one in found)
    for cidr, owner in cluster.reserved.items():
        if not cidr or is_masked(cidr):
            continue
        network = ipaddress.ip_network(cidr, strict=False)
        yield from (taken("address", one, owner) for one in addresses if one in network)
