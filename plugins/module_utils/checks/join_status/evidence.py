"""Gather the evidence about a stalled join: logs, the hosts' services, and the gate's findings."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from typing import Callable, Collection, Mapping, Sequence, Tuple

from ...core.findings import Finding, Observed, not_tested, observe
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask
from ..common.approver import Approver, read_approver
from ..common.config_server_log import ServerLogs, read_server_logs
from .kubelet import Services, services_question
from .snapshot import Snapshot

# A subject, its stage, and the name of its finding.
Stall = Tuple[str, str, str]
# Returns what the gate's checks say about the cluster, and about these MachineSets.
Gate = Callable[[Collection[str]], Sequence[Finding]]


@dataclass(frozen=True)
class EvidenceNeeded:
    """The evidence that would explain the stalls."""

    stalls: frozenset[Stall] = frozenset()
    logins: Collection[str] = ()
    needs_server_logs: bool = False
    pending_csrs: Collection[str] = ()
    machine_sets: Collection[str] = ()


@dataclass(frozen=True)
class Evidence:
    stalls: frozenset[Stall] = frozenset()
    """The stalls that this evidence was gathered for. It does not apply to later ones."""
    services: Mapping[str, Observed[Services]] = field(default_factory=dict)
    server_logs: Observed[ServerLogs] | None = None
    approver: Approver | None = None
    gate: Sequence[Finding] = ()

    def untested(self) -> list[Finding]:
        """Return a finding for each source of evidence that could not be read."""
        logs = (self.server_logs, self.approver and self.approver.refusals)
        of_hosts = [
            not_tested("The kubelet's journal", f"{found.summary[0].lower()}{found.summary[1:]}", found.remedy, host)
            for host, found in self.services.items()
            if isinstance(found, Finding)
        ]
        return [*(found for found in logs if isinstance(found, Finding) and found.is_not_tested), *of_hosts]


async def gather(wanted: EvidenceNeeded, seen: Snapshot, sources: Sources, gate: Gate) -> Evidence:
    def services(host: str) -> Services:
        return Services.of(sources.hosts.answer(host, asked))

    cluster, asked = sources.cluster, services_question(sources.timeout)
    await Ask(dict.fromkeys(wanted.logins, (asked,)))
    nodes, machines = seen.nodes.values(), seen.machines or ()
    return Evidence(
        wanted.stalls,
        services={host: observe(partial(services, host)) for host in wanted.logins},
        server_logs=read_server_logs(cluster, nodes, machines) if wanted.needs_server_logs else None,
        approver=read_approver(cluster, wanted.pending_csrs) if wanted.pending_csrs else None,
        gate=gate(wanted.machine_sets),
    )
