"""Combine join_status with the gate's checks, whose findings may explain a stalled join.

The checks are combined here because no check may import another.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Collection, Iterator, Mapping

from ..checks.boot_config.check import CHECK as BOOT_CONFIG
from ..checks.cluster_health.check import CHECK as CLUSTER_HEALTH
from ..checks.control_plane.check import CHECK as CONTROL_PLANE
from ..checks.csr_backlog.check import CHECK as CSR_BACKLOG
from ..checks.etcd_ca.check import CHECK as ETCD_CA
from ..checks.join_status.check import CHECK as JOIN_STATUS
from ..checks.join_status.check import collect
from ..checks.join_status.codes import GATE_FINDING
from ..checks.join_status.expected import Inputs
from ..checks.join_status.snapshot import Setting
from ..checks.known_issues.check import CHECK as KNOWN_ISSUES
from ..checks.machine_set.check import CHECK as MACHINE_SET
from ..core.findings import FAIL, WARN, Finding, Result
from ..playbooks.inventory import Inventory
from ..playbooks.scaleup import CONTROL_PLANE as OF_MASTERS
from ..playbooks.scaleup import MACHINE, NODE, WORKER, Scaleup
from ..runner import run as runner
from ..runner.contract import Check
from ..runner.request import Request
from ..runner.sources import Sources

MOST_MACHINE_SETS = 3

# These findings only repeat that the join has stalled, or are about adding one more machine.
_IGNORED_CODES = (
    *("machine_set.machine_stuck", "machine_set.machine_failed", "machine_set.old_failure", "machine_set.scaled_back"),
    *("csr_backlog.stale", "csr_backlog.new_host_pending"),
    *("cluster_health.node_not_synced",),
)


def ask_gate(given: Inputs, setting: Setting, sources: Sources, machine_sets: Collection[str]) -> list[Finding]:
    """Run the checks that need only the cluster, and return each of their warnings and failures once."""
    if not setting.playbook:
        return []
    is_booted = machine_sets or any(
        given.gate_settings.get(f"preflight_{name}") for name in ("ignition_file", "nodes_config")
    )
    kind = OF_MASTERS if given.change else NODE if setting.is_3x else MACHINE if is_booted else WORKER
    groups = {"new_nodes" if setting.is_3x else "new_workers": [host.subject for host in given.hosts]}
    scaleup = Scaleup.of(groups, kind.value)

    def results(settings: Mapping[str, Any], *checks: Check[Any, Any]) -> list[Result]:
        inventory = Inventory(groups, {**given.gate_settings, "preflight_machine_count": 1, **settings})
        request = Request(inventory, scaleup, setting.is_3x, cluster_release=sources.release)
        return runner.run(checks, request, sources.without_hosts(request))

    if given.change:
        # control_plane and cluster_health would mostly report the pods that the new master does not have yet.
        checks = (CSR_BACKLOG, ETCD_CA, KNOWN_ISSUES, MACHINE_SET, BOOT_CONFIG)
        found = results({"preflight_replace": given.change.replaced}, *checks)
    else:
        found = results({}, CONTROL_PLANE, CSR_BACKLOG)
        for settings in [{"preflight_machine_set": name} for name in machine_sets][:MOST_MACHINE_SETS]:
            found += results(settings, CLUSTER_HEALTH, KNOWN_ISSUES, MACHINE_SET, BOOT_CONFIG)
        found += [] if machine_sets else results({}, CLUSTER_HEALTH, KNOWN_ISSUES, BOOT_CONFIG)
    # If two checks report the same fault, keep the first.
    once: dict[tuple[str, str], Finding] = {}
    for result in found:
        for code, finding in _relevant_findings(result):
            evidence = {
                "code": code,
                "summary": finding.summary,
                "remedy": finding.remedy,
                "status": finding.status.value,
            }
            once.setdefault((finding.name, finding.subject), GATE_FINDING.about(finding.subject, **evidence))
    return list(once.values())


def _relevant_findings(result: Result) -> Iterator[tuple[str, Finding]]:
    for finding in result.findings:
        code = result.code(finding)
        # The checks assume one more machine than the watch follows, so ignore a shortage of just one host.
        is_about_extra_machine = (
            code == "machine_set.too_few_hosts" and finding.evidence["free"] + 1 >= finding.evidence["needed"]
        )
        is_about_extra_machine |= code == "machine_set.control_plane_set_degraded" and "replicas" in finding.evidence
        if finding.status in (WARN, FAIL) and code not in _IGNORED_CODES and not is_about_extra_machine:
            yield code, finding


CHECK = replace(JOIN_STATUS, collect=partial(collect, ask_gate=ask_gate))
