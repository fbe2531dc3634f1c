"""Run the checks once for each MachineSet that is in use, and merge the results."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any, Iterator, Sequence

from ...module_utils.checks.common.autoscalers import autoscaler_limits, most_replicas
from ...module_utils.checks.common.boot import Boot
from ...module_utils.core.findings import SKIPPED, Finding, Result, Stop, observe
from ...module_utils.playbooks.scaleup import MACHINE
from ...module_utils.runner.contract import Check
from ...module_utils.runner.request import Request
from ...module_utils.runner.run import run
from ...module_utils.runner.sources import Sources
from ...module_utils.sources.kube.machines import all_sets
from ..gate.policy import GATE
from ..report.scope import Scope

NONE_IN_USE = "No MachineSet has replicas or an autoscaler, so none was judged."


def run_for_each(checks: Sequence[Check[Any, Any]], request: Request, sources: Sources, scope: Scope) -> list[Result]:
    """Judge each MachineSet that has replicas or an autoscaler, unless the cluster's variables name what is added."""
    named = observe(lambda: Boot.of(request).is_named)
    if request.scaleup.kinds != (MACHINE,) or named is not False:
        return run(checks, request, sources)
    names, doubts = _in_use(sources)
    scope.machine_sets = names
    scope.notes += [] if names or doubts else [NONE_IN_USE]
    results = list(_for_each(names, checks, request, sources)) if names else run(checks, request, sources)
    # Without the list, the other checks could pass and hide that no MachineSet was judged.
    owner = "machine_set" if any(check.name == "machine_set" for check in checks) else GATE
    return _merged([*results, *([Result(owner, doubts)] if doubts else [])])


def _in_use(sources: Sources) -> tuple[list[str], list[Finding]]:
    """Return the MachineSets' names, and findings about those that could not be read."""
    try:
        listing = all_sets(sources.cluster)
    except Stop as stop:
        return [], [stop.finding]
    limits = autoscaler_limits(sources.cluster)
    return [one.name for one in listing.value if one.replicas or most_replicas(one, limits)], listing.complaints()


def _for_each(
    names: Sequence[str], checks: Sequence[Check[Any, Any]], request: Request, sources: Sources
) -> Iterator[Result]:
    """A check runs again only if the MachineSet changes its inputs. All runs share the objects that were read."""
    done: list[tuple[str, object]] = []
    for name in names:
        own = replace(request, inventory=request.inventory.with_settings(preflight_machine_set=name))
        asked = [(check.name, _inputs(check, own)) for check in checks]
        new = [check for check, question in zip(checks, asked) if question not in done]
        done += asked
        yield from run(new, own, sources)


def _inputs(check: Check[Any, Any], request: Request) -> object:
    try:
        return check.inputs(request)
    except Exception:
        # This equals nothing, so the check runs, and reports the error if it applies to this scale-up.
        return object()


def _merged(results: Sequence[Result]) -> list[Result]:
    """Return one result for each check and host, with each finding once."""
    groups = defaultdict(list)
    for result in results:
        groups[result.check, result.host].append(result)

    def findings(group: Sequence[Result]) -> list[Finding]:
        found = [finding for result in group for finding in result.findings]
        return [finding for finding in found if finding.name != SKIPPED.name] or found

    return [
        replace(Result.of(check, partial(findings, group), host), duration_s=sum(one.duration_s for one in group))
        for (check, host), group in groups.items()
    ]
