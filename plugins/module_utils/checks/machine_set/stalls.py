"""Explain why a Machine has an instance but no Node, from what the cluster has recorded."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from typing import Any, Mapping, Sequence

from ...core.findings import Stop
from ...playbooks.releases import Playbook
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster, shared
from ...sources.kube.csrs import Csr, State, fold_csrs
from ...sources.kube.machines import Machine
from ...sources.kube.objects import Object
from ..common import config_server_log
from ..common.approver import ApproverContext, explain_pending, read_approver
from ..common.backlog import Backlog

READS = [kinds.CSRS[0].to_list(), *config_server_log.READS]
OPTIONAL_READS = config_server_log.OPTIONAL_READS


@dataclass(frozen=True)
class Stall:
    """The explanation of a stalled Machine. `is_explained` is false if the text only says why the cause is unknown."""

    text: str = ""
    is_explained: bool = False
    evidence: Mapping[str, Any] = field(default_factory=dict)


def explain_stall(cluster: Cluster, machine: Machine, machines: Sequence[Machine]) -> Stall:
    """Look for a pending CSR of the Machine, and otherwise in the config server's logs."""
    with contextlib.suppress(Stop):
        nodes = basics.nodes(cluster).value
        (pending, backlog), release = _csrs(cluster), basics.release(cluster)
        own = [csr for csr in pending if csr.node in (machine.name, *machine.internal_names)]
        if own:
            csr = max(own, key=lambda csr: csr.created)
            around = ApproverContext.of(
                machines, [node.name for node in nodes], backlog, Playbook.of(release) if release else None
            )
            why = explain_pending(csr, machine, around, read_approver(cluster, [csr.name])).text
            return Stall(f"The CSR {csr.name} of {machine.name} is pending. {why}", True, {"request": csr.name})
        logs = config_server_log.read_server_logs(cluster, nodes, machines)
        fetch = config_server_log.fetch_of(logs, machine.addresses, machine.created)
        return Stall(f"{machine.name}: {fetch.text}", bool(fetch.advice), {"ignition": fetch.state, **fetch.details})
    return Stall(evidence={"ignition": config_server_log.UNKNOWN})


@shared
def _csrs(cluster: Cluster) -> tuple[list[Csr], Backlog]:
    """Return the pending client CSRs, and the totals of all CSRs."""

    def none() -> tuple[list[Csr], Backlog]:
        return [], Backlog()

    def add(found: tuple[list[Csr], Backlog], item: Object) -> None:
        (pending, backlog), csr = found, Csr.of(item)
        pending += [csr] if csr.kind == "client" and csr.state is State.PENDING else []
        backlog.add(csr, cluster.transport.now)

    # A must-gather has no file of CSRs if the cluster had none.
    with contextlib.suppress(Stop):
        return fold_csrs(cluster, none, add).value
    return none()
