"""Read nodes-config.yaml, the cluster objects that the installer will use, and the probe host's results."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from ...core.documents import Unreadable
from ...core.findings import CONTROLLER, Finding, Observed, bad_input, observe
from ...playbooks.scaleup import MACHINE
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources import nodes_file
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import architecture, boot_image
from ..common.virtual_ips import shared_addresses
from . import judge, rules, shape, ssh_key, survey, survey_rules
from .hosts import Host
from .judge import CODES, MORE_DOCUMENTS, NO_HOSTS, NOT_YAML, OTHER_NAME, REPLACED, File, Seen
from .judge import Cluster as ClusterSeen

SSH_CONFIG = "99-worker-ssh"

_NAME_IN_URL = re.compile(r"https://((?:[a-z0-9_-]{1,63}\.){1,20}[a-z][a-z0-9-]{0,62})(?::|/|$)")


@dataclass(frozen=True)
class Inputs:
    path: str
    probe_host: Observed[str]


def unneeded(request: Request) -> str | None:
    return None if request.nodes_config or request.asks_for("nodes_config") else "preflight_nodes_config is not set."


def inputs(request: Request) -> Inputs:
    path = request.nodes_config
    if not path:
        raise bad_input("No nodes-config.yaml is named.", "Set the option path, or preflight_nodes_config.")
    return Inputs(path, observe(lambda: survey.probe_host_of(request)))


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    file = _file(nodes_file.located(given.path))
    cluster = observe(lambda: _cluster(sources.cluster, file))
    if not survey.has_questions(file.hosts):
        return {CONTROLLER: Seen(file, cluster)}
    if isinstance(given.probe_host, Finding):
        return {CONTROLLER: Seen(file, cluster, given.probe_host)}
    name = "" if isinstance(cluster, Finding) else _api_name(sources.cluster)
    return {CONTROLLER: Seen(file, cluster, await survey.take(given.probe_host, file.hosts, name, sources))}


def _api_name(cluster: Cluster) -> str:
    """Return the API's DNS name, or an empty string if the cluster shows none."""
    match = _NAME_IN_URL.match(str(basics.infrastructure(cluster).get("apiServerURL")).lower())
    return match[1] if match else ""


def _file(path: str) -> File:
    try:
        loaded = nodes_file.load(path)
    except Unreadable as error:
        return File(path, [NOT_YAML.about(path, path=path, where=error.where and f" ({error.where})")])
    problems: list[Finding] = []
    content = shape.conform(loaded.content, shape.FILE, "", problems) or {}
    hosts = [Host.of(number, item) for number, item in enumerate(content.get("hosts") or ())]
    if any(problem.status.blocks for problem in problems):
        # Skip the hosts. Otherwise a value of the wrong type would also be reported as missing.
        hosts = []
    elif not hosts:
        problems.append(NO_HOSTS.about(path, path=path))
    problems += [REPLACED.about(f"line {line}", key=key[:60], line=line) for key, line in loaded.repeated]
    if loaded.has_more_documents:
        problems.append(MORE_DOCUMENTS.about(path))
    if os.path.basename(path) != nodes_file.FILE_NAME:
        problems.append(OTHER_NAME.about(path, name=os.path.basename(path)))
    key = content.get("sshKey")
    problems += ssh_key.key_problems(key or "")
    return File(path, problems, hosts, content.get("cpuArchitecture") or "", bool(key) or not hosts)


def _cluster(cluster: Cluster, file: File) -> ClusterSeen:
    def isos() -> list[str] | None:
        listed = boot_image.architectures(cluster)
        return (
            [name for name in listed if dig(listed[name], "artifacts", "metal", "formats", "iso")] if listed else None
        )

    release, network = basics.release(cluster), basics.network(cluster)
    if not release:
        raise bad_input(
            "The kubeconfig points to a cluster that is not OpenShift.",
            "Use the kubeconfig of the cluster that the hosts will join.",
        )
    reserved = {
        **{entry["cidr"]: "the pod network" for entry in network.get("clusterNetwork") or ()},
        **dict.fromkeys(network.get("serviceNetwork") or (), "the service network"),
        **dict.fromkeys(shared_addresses(basics.infrastructure(cluster), "apiServerInternalIP"), "the API"),
        **dict.fromkeys(shared_addresses(basics.infrastructure(cluster), "ingressIP"), "the ingress"),
    }
    return ClusterSeen(
        release,
        basics.platform(cluster) or "None",
        basics.nodes(cluster).value,
        reserved,
        observe(isos),
        file.has_ssh_key or observe(lambda: bool(cluster.get(kinds.MACHINE_CONFIGS, SSH_CONFIG))),
        architecture.read_architectures(cluster),
    )


CHECK = Check(
    name="nodes_config",
    runs_for=(MACHINE,),
    codes=[*CODES, *shape.CODES, *ssh_key.CODES, *rules.CODES, *survey_rules.CODES, *architecture.CODES],
    options={"path": {"type": "path"}, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[
        *basics.READS,
        *(kind.to_get("cluster") for kind in (kinds.INFRASTRUCTURES, kinds.NETWORKS)),
        *boot_image.STREAM_READS,
        kinds.MACHINE_CONFIGS.to_get(SSH_CONFIG),
    ],
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
