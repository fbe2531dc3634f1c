"""One run of the gate: read the settings, run the checks, apply the policy and write the reports."""

from __future__ import annotations

import contextlib
import functools
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from ansible.release import __version__ as ansible_version

from ...module_utils.core.clock import utc_now
from ...module_utils.core.documents import parse_document
from ...module_utils.core.findings import (
    SKIP,
    Finding,
    Result,
    Stop,
    bad_input,
    explain,
    not_tested,
    observe,
    plain,
    skip,
)
from ...module_utils.core.text import few
from ...module_utils.core.versions import dotted
from ...module_utils.playbooks.releases import Playbook
from ...module_utils.playbooks.scaleup import MACHINE, MASTER, PLAYBOOKS, Scaleup
from ...module_utils.runner.contract import Check
from ...module_utils.runner.request import VERSION_VARIABLE, Request
from ...module_utils.runner.run import run
from ...module_utils.runner.sources import CAPTURE_VARIABLE, Sources
from ...module_utils.sources.hosts.questions import Hosts
from ...module_utils.sources.kube import basics
from ..adapters.action import Action
from ..adapters.process import stats_would_crash_upstream, unparsed_inventories
from ..adapters.rpm import rpm_version
from ..adapters.workers import Workers
from ..report.files import write_reports
from ..report.model import Json, build_report
from ..report.scope import Scope
from .policy import GATE
from .registry import CHECKS, NAMES
from .settings import Settings, read_settings

RunChecks = Callable[[Sequence[Check[Any, Any]], Request, Sources, Scope], Sequence[Result]]


def _run_once(checks: Sequence[Check[Any, Any]], request: Request, sources: Sources, _: Scope) -> list[Result]:
    return run(checks, request, sources)


def decide(action: Action, run_checks: RunChecks = _run_once) -> tuple[Json, list[str]]:
    """Return the report, and the files that were written."""
    started, stopwatch = utc_now(), time.monotonic()
    settings = read_settings(action)
    # Someone who receives a must-gather seldom has the inventory too.
    if not settings.scaleup.kinds and observe(lambda: action.inventory.setting(CAPTURE_VARIABLE, ())):
        settings.scaleup = Scaleup.of(action.inventory.groups, MACHINE.value)
    scope = Scope(settings.scaleup.name, hosts=settings.scaleup.new_hosts, notes=list(_notes(settings)))
    scope.versions.update(versions())
    failure = _unparsed(settings) or settings.failure
    try:
        results = [Result(GATE, [failure])] if failure else _results(action, settings, scope, run_checks)
    except Exception as error:
        # Report a verdict, because that always stops the playbook. A failed task does not.
        results = [Result(GATE, [explain(error, GATE)])]

    def report() -> Json:
        seconds = time.monotonic() - stopwatch
        return build_report(results, settings.policy, scope, started, seconds, set(action.inventory.groups["all"]))

    complete = report()
    try:
        return complete, write_reports(complete, settings.report_dir) if settings.report_dir else []
    except Exception as error:
        results.append(Result(GATE, [explain(error, GATE)]))
        return report(), []


def _results(action: Action, settings: Settings, scope: Scope, run_checks: RunChecks) -> list[Result]:
    """Run the checks, and note in `scope` which cluster and playbook the results are for."""
    scaleup, policy = settings.scaleup, settings.policy
    request = Request(action.inventory, scaleup, scaleup.is_3x, rpm_version=rpm_version(), required=policy.require)
    workers = Workers(action, policy.timeout)
    sources = Sources(request, Hosts(workers.visit))
    action.adopt_environment()
    chosen = [check for check in CHECKS if not policy.left_out(check.name)]
    # Every check must predict the same playbook, whichever others run. So the release is read for any scale-up.
    predicts = bool(scaleup.kinds)
    release = sources.release() if predicts else None
    request = replace(request, cluster_release=lambda: release)
    scope.versions.update({"openshift": dotted(release)} if release else {})
    # A check that needs an unreadable variable reports it.
    with contextlib.suppress(Stop):
        scope.cluster = basics.describe(sources.cluster) if predicts else {}
        _describe_playbook(request, scope, predicts)
    if scaleup.chosen and scaleup.does(MASTER) and release and not Playbook.of(release).is_3x:
        scope.playbooks, scope.notes = [], list(_notes(settings))
        raise bad_input(
            f"preflight_scaleup=master is for OpenShift 3, but this cluster runs {dotted(release)}.",
            "Set preflight_scaleup=control_plane. To replace a master, also set preflight_replace to its name.",
        )
    left_out = [Result(name, [skip(reason).finding]) for name in NAMES if (reason := policy.left_out(name))]
    results = [*run_checks(chosen, request, sources, scope), *left_out]
    results.sort(key=lambda result: (*NAMES, GATE).index(result.check))
    scope.notes += workers.notes()
    with contextlib.suppress(Stop):
        scope.cluster_failures = sources.cluster.failures()
    if sources.is_capture:
        with contextlib.suppress(Stop):
            scope.cluster = {**scope.cluster, "captured": plain(sources.cluster.transport.now)}
        results += _require_usable_must_gather(results)
    return results


def _require_usable_must_gather(results: Sequence[Result]) -> list[Result]:
    """Return an error if no check could judge the cluster from the must-gather."""
    readers = {check.name for check in CHECKS if check.reads_cluster}
    if any(result.check in readers and result.status is not SKIP for result in results):
        return []
    how = "Give a whole must-gather, or run against the live cluster."
    return [Result(GATE, [not_tested("The cluster", "no check could judge it from this must-gather.", how).required()])]


def _describe_playbook(request: Request, scope: Scope, predicts: bool) -> None:
    if request.scaleup.does(MACHINE):
        scope.machines, scope.machine_set = request.machine_count, request.machine_set or ""
        change = request.master_change
        scope.replaces = (change and change.replaced) or ""
        return
    playbook = request.playbook
    scope.playbooks = [PLAYBOOKS[kind] for kind in request.scaleup.kinds]
    scope.playbook_version = dotted(playbook.version)
    if request.named_version or playbook != Playbook.of(playbook.release):
        scope.versions["openshift_ansible"] = dotted(request.named_version or playbook.version)
    elif predicts:
        scope.notes.append(f"Assumed {playbook}. If it is another, set {VERSION_VARIABLE}.")


def _unparsed(settings: Settings) -> Finding | None:
    """Return an error if an inventory could not be parsed and the scale-up has nothing to add.

    Otherwise it is not an error, because a folder of inventories may contain a stray file.
    """
    if settings.scaleup.kinds or not unparsed_inventories():
        return None
    problem = f"Ansible could not read the inventory {few(unparsed_inventories())}."
    return bad_input(problem, "Correct the path or the file. Ansible's warnings above say what is wrong.").finding


def _notes(settings: Settings) -> Iterator[str]:
    if settings.scaleup.kinds and unparsed_inventories():
        yield f"Ansible could not read all of {few(unparsed_inventories())}, so hosts or variables may be missing."
    if stats_would_crash_upstream():
        yield "No stats are set for a workflow: openshift-ansible's installer_checkpoint callback would crash on them."
    yield from settings.notes
    if settings.scaleup.left_out:
        yield f"--limit leaves out these new hosts, which were not checked: {few(sorted(settings.scaleup.left_out))}."


def versions() -> dict[str, str]:
    return {"collection": _own_version(), "ansible": ansible_version}


@functools.lru_cache(maxsize=None)
def _own_version() -> str:
    """Return the collection's version. A built collection has the first file, and a clone the second."""
    root = Path(__file__).resolve().parents[3]
    with contextlib.suppress(OSError):
        return str(parse_document((root / "MANIFEST.json").read_bytes())["collection_info"]["version"])
    with contextlib.suppress(OSError):
        return str(parse_document((root / "galaxy.yml").read_bytes())["version"])
    return "unknown"
