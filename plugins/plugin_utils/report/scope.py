"""Describe the cluster, hosts and checks that a verdict covers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Mapping, Sequence

from ...module_utils.core.findings import Finding
from ...module_utils.core.text import counted, few, inert
from ...module_utils.playbooks.scaleup import CONTROL_PLANE
from ...module_utils.sources.kube.errors import UNREAD_NAMES

_WITH_PROOF = ("machine_set.ok", "etcd_health.ok")


@dataclass
class Scope:
    scaleup: str
    cluster: Mapping[str, str] = field(default_factory=dict)
    hosts: Sequence[str] = ()
    machines: int = 0
    machine_set: str = ""
    machine_sets: Sequence[str] = ()
    """In a fleet, the MachineSets that were judged one by one."""
    replaces: str = ""
    playbooks: Sequence[str] = ()
    playbook_version: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cluster_failures: Sequence[Finding] = ()
    """Why no object of the cluster could be read, if none was."""

    def left_unread_by(self, name: str, summary: str) -> bool:
        """Whether an error with this name and summary means that the cluster was not read."""
        return name in UNREAD_NAMES or any((name, summary) == (f.name, f.summary) for f in self.cluster_failures)

    def to_dict(self) -> dict[str, Any]:
        return {
            "scaleup": inert(self.scaleup),
            "cluster": {name: inert(value, 300) for name, value in self.cluster.items()},
            "scope": {
                "hosts": [inert(host, 300) for host in self.hosts],
                "machines": self.machines,
                **({"machine_set": inert(self.machine_set, 300)} if self.machine_set else {}),
                **({"machine_sets": [inert(name, 300) for name in self.machine_sets]} if self.machine_sets else {}),
                **({"replaces": inert(self.replaces, 300)} if self.replaces else {}),
                "playbooks": list(self.playbooks),
                "playbook_version": self.playbook_version,
            },
            "versions": {inert(name): inert(version) for name, version in self.versions.items()},
        }


def sentences(report: Mapping[str, Any]) -> list[str]:
    """Return the sentences that say what the report covers. An older report without these fields gives none."""
    cluster, scope, said = report.get("cluster", {}), report.get("scope", {}), []
    if "captured" in cluster:
        said.append(f"From a capture of {cluster['captured'][:16].replace('T', ' ')} UTC, not from the live cluster.")
    if "api" in cluster:
        version = f", OpenShift {cluster['version']}" if "version" in cluster else ""
        platform = f" on {cluster['platform']}" if cluster.get("platform", "None") != "None" else ""
        said.append(f"Cluster {cluster.get('name', '')} ({cluster['api']}){version}{platform}.")
    if cluster.get("login") == "service_account":
        said.append("There is no kubeconfig, so this is the cluster of this pod, read with its service account.")
    if cluster.get("topology") == "hosted":
        said.append("It is a hosted cluster. Its control plane, NodePools and Ignition cannot be seen from it.")
    if scope.get("machines") and report.get("scaleup") == CONTROL_PLANE.value:
        in_place = f", in place of {scope['replaces']}" if "replaces" in scope else ""
        said.append(f"For {counted(scope['machines'], 'new control-plane node')}{in_place}.")
    elif scope.get("machines"):
        of_set = f" of {scope['machine_set']}" if "machine_set" in scope else ""
        if names := scope.get("machine_sets"):
            of_set = f" in each of {few(names)}" if len(names) > 1 else f" of {names[0]}"
        said.append(f"For {counted(scope['machines'], 'new machine')}{of_set}.")
    elif scope.get("playbooks"):
        hosts = f" on {few(scope['hosts'])}" if scope["hosts"] else ""
        said.append(f"For {' and '.join(scope['playbooks'])} of openshift-ansible {scope['playbook_version']}{hosts}.")
    findings = (found for result in report.get("results", ()) for found in result["findings"])
    proofs = [found for found in findings if found["code"] in _WITH_PROOF and found["evidence"].get("proof")]
    owners = len(scope.get("machine_sets", ())) > 1
    return [*said, *(f"{found['subject']}: " * owners + found["evidence"]["proof"] for found in proofs)]
