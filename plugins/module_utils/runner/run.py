"""Run checks. The role, single tasks and the tests all use this runner."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Iterator, Mapping, Sequence

from ..core.findings import CONTROLLER, SKIP, Finding, Observed, Result, explain, if_known, known, skip
from ..core.versions import Version
from ..playbooks.inventory import Inventory
from ..playbooks.scaleup import CONTROL_PLANE, KINDS_3X, Scaleup
from ..sources.hosts.questions import Ask, Hosts
from ..sources.kube.errors import LACKS_IN_CAPTURE
from ..sources.kube.options import CLUSTER_OPTIONS, names_a_cluster, with_environment
from .contract import TIMEOUT_OPTION, Check
from .read_ahead import read_expected
from .request import Request, scaleup_of
from .sources import CAPTURE_VARIABLE, Sources

# The action plugin uses this option to pass inventory values to the module.
INVENTORY_OPTION = "inventory_values"


@dataclass
class Collected:
    check: Check[Any, Any]
    is_required: bool
    seen: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0

    def judge(self, now: datetime) -> list[Result]:
        def findings(host: str) -> Iterator[Finding]:
            found = if_known(self.seen[host], lambda seen: self.check.judge(host, seen, now))
            return (_skip_if_not_collected(finding).required(self.is_required) for finding in found)

        def result(host: str) -> Result:
            return replace(Result.of(self.check.name, lambda: findings(host), host), duration_s=self.seconds)

        return [result(host) for host in self.seen]


def _skip_if_not_collected(finding: Finding) -> Finding:
    """Keep a gap in a must-gather as `not_tested`, even in a task. Only preflight_require makes it an error."""
    return replace(finding, status=SKIP) if finding.is_not_tested and LACKS_IN_CAPTURE in finding.evidence else finding


def run(checks: Sequence[Check[Any, Any]], request: Request, sources: Sources) -> list[Result]:
    collected, now = collect(checks, request, sources), sources.now
    return [result for one in collected for result in one.judge(now)]


def collect(checks: Sequence[Check[Any, Any]], request: Request, sources: Sources) -> list[Collected]:
    """Run all checks' `collect` steps. Their questions are sent together, so each host needs one round trip."""
    collected = [Collected(check.for_scaleup(request.scaleup), check.name in request.required) for check in checks]
    read_expected([one.check for one in collected if not _unneeded(one.check, request)], request, sources)
    new_hosts = set(request.scaleup.new_hosts)
    waiting = [(one, _collect(one.check, request, sources), Ask({})) for one in collected]
    while waiting:
        # The questions for existing hosts depend on the new hosts' answers, so the new hosts are asked first.
        turn = [entry for entry in waiting if new_hosts.issuperset(entry[2].questions)] or waiting
        waiting = [entry for entry in waiting if not any(entry is other for other in turn)]
        began = time.monotonic()
        sources.hosts.send(ask for _, _, ask in turn)
        trip = time.monotonic() - began
        for one, steps, ask in turn:
            began = time.monotonic() - (trip if ask.questions else 0)
            try:
                waiting.append((one, steps, steps.send(None)))
            except StopIteration as done:
                one.seen = done.value
            except Exception as error:
                one.seen = {CONTROLLER: explain(error, CONTROLLER)}
            one.seconds += time.monotonic() - began
    return collected


def _unneeded(check: Check[Any, Any], request: Request) -> Observed[str | None]:
    """Return why this scale-up does not need the check, or None. A task always runs its check."""
    scaleup = request.scaleup
    if request.task_host:
        return None
    if check.runs_for and not scaleup.does(*check.runs_for):
        return f"Not needed for this scale-up ({scaleup.name})."
    try:
        return check.unneeded(request)
    except Exception as error:
        return explain(error, CONTROLLER)


async def _collect(check: Check[Any, Any], request: Request, sources: Sources) -> Mapping[str, Any]:
    if reason := known(_unneeded(check, request)):
        raise skip(reason)
    seen = await check.collect(check.inputs(request), sources)
    if not seen:
        raise skip("There is no new host to look at.")
    return seen


def task_request(
    check: Check[Any, Any], options: Mapping[str, Any], inventory: Inventory, host: str, rpm_version: Version | None
) -> Request:
    """Build a task's request. The inventory's scale-up is ignored if this check does not apply to it."""
    scaleup = scaleup_of(inventory)
    if _asks_about_a_master(check, options, scaleup):
        scaleup = Scaleup.of(inventory.groups, CONTROL_PLANE.value)
    if check.runs_for and not scaleup.does(*check.runs_for):
        scaleup = replace(scaleup, kinds=())
    is_only_3x = set(check.runs_for) <= {*KINDS_3X, CONTROL_PLANE} and not scaleup.does(CONTROL_PLANE)
    expects_3x = scaleup.is_3x or is_only_3x
    if check.uses_cluster_options(scaleup):
        if not (options.get("must_gather") or names_a_cluster(options)):
            options = {**options, "must_gather": inventory.setting(CAPTURE_VARIABLE, scaleup.setting_hosts)}
        options = with_environment(options)
    else:
        options = {name: value for name, value in options.items() if not (check.on_4x and name in CLUSTER_OPTIONS)}
    return Request(inventory, scaleup, expects_3x, options, host, rpm_version)


def _asks_about_a_master(check: Check[Any, Any], options: Mapping[str, Any], scaleup: Scaleup) -> bool:
    """Whether a task's options ask for a control-plane scale-up, whatever the inventory describes."""
    given = {name for name, value in options.items() if value not in (None, "")}
    if "replace" in given or options.get("scaleup") == CONTROL_PLANE.value:
        return True
    # module_defaults may also give a kubeconfig to a task that is meant for a 3.x host.
    is_for_hosts = scaleup.is_3x or scaleup["etcd"] or given - {*CLUSTER_OPTIONS, *TIMEOUT_OPTION}
    return bool(check.on_4x and not is_for_hosts and ("must_gather" in given or names_a_cluster(options)))


def task_sources(check: Check[Any, Any], request: Request, hosts: Hosts) -> tuple[Request, Sources]:
    """Return a task's request and sources. A check without the cluster options uses the inventory's release."""
    sources = Sources(request, hosts)
    reads_release = check.uses_cluster_options(request.scaleup)
    return replace(request, cluster_release=sources.release) if reads_release else request, sources


def run_task(check: Check[Any, Any], request: Request, hosts: Hosts) -> Result:
    (result,) = run([check], *task_sources(check, request, hosts))
    return result
