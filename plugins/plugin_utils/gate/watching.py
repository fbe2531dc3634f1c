"""One run of the playbook `watch`: follow the nodes, and write the reports."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace
from functools import partial
from typing import Any

from ...module_utils.checks.join_status.check import Listener
from ...module_utils.core.clock import utc_now
from ...module_utils.core.findings import CONTROLLER, Result, Stop, explain, plain
from ...module_utils.core.values import to_duration
from ...module_utils.playbooks.scaleup import MACHINE
from ...module_utils.runner.request import Request
from ...module_utils.runner.run import run
from ...module_utils.runner.sources import Sources
from ...module_utils.sources.hosts.questions import Hosts
from ...module_utils.sources.kube import basics
from ...module_utils.watch.check import CHECK
from ..adapters.action import Action
from ..adapters.arguments import validated
from ..adapters.workers import Workers
from ..report.files import write_reports
from ..report.model import build_report
from ..report.scope import Scope
from ..report.terminal import where_written
from ..report.timeline import has_joined, verdict
from .decision import versions
from .policy import Policy
from .settings import read_scaleup, report_dir, unknown_variable_notes

REPORT_NAME = "watch"
# The variables for the options of join_status that only the watch uses.
_OPTIONS = {"nodes": "preflight_nodes", "wait": "preflight_wait", "interval": "preflight_interval"}
DEFAULT_WAIT_S = 1800


def watch(action: Action, listener: Listener) -> tuple[Result, list[str]]:
    """Run the watch, and return its result and the notes to print. It finds the cluster as the role does."""
    started, stopwatch = utc_now(), time.monotonic()
    scope, folder = Scope(MACHINE.value, versions=versions()), None
    try:
        scaleup = read_scaleup(action)
        setting = partial(action.inventory.setting, hosts=scaleup.setting_hosts)
        folder = report_dir(setting("preflight_report_dir"))
        scope.scaleup, scope.hosts = scaleup.name if scaleup.kinds else MACHINE.value, scaleup.new_nodes
        scope.notes += unknown_variable_notes(action.inventory, scaleup)
        given: dict[str, Any] = {option: setting(variable) for option, variable in _OPTIONS.items()}
        wait = to_duration(given["wait"], "preflight_wait")
        options = validated(
            {**given, "wait": DEFAULT_WAIT_S if wait is None else int(wait.total_seconds())}, CHECK.options
        )
        result = _follow(action, Request(action.inventory, scaleup, scaleup.is_3x, options), listener, scope)
    except Exception as error:
        result = Result(CHECK.name, [explain(error, CONTROLLER)])
    if not folder:
        return result, scope.notes
    report = build_report([result], Policy(), scope, started, time.monotonic() - stopwatch, ())
    report.update(verdict="pass" if has_joined(result) else "blocked", watch={"summary": verdict(result)})
    try:
        return result, [*scope.notes, where_written(write_reports(report, folder, REPORT_NAME))]
    except Stop as stop:
        return replace(result, findings=[*result.findings, stop.finding]), scope.notes


def _follow(action: Action, request: Request, listener: Listener, scope: Scope) -> Result:
    sources = Sources(request, Hosts(Workers(action, request.timeout).visit))
    action.adopt_environment()
    check = replace(CHECK, runs_for=(), collect=partial(CHECK.collect, listener=listener))  # type: ignore[call-arg]
    (result,) = run([check], request, sources)
    with contextlib.suppress(Stop):
        scope.cluster = basics.describe(sources.cluster) if result.findings[0].name != "bad_input" else {}
        scope.cluster = {**scope.cluster, **({"captured": plain(sources.now)} if sources.is_capture else {})}
    # If a must-gather has no data about a node, the node does not count as joined.
    return replace(
        result, findings=[found.required(bool(found.evidence.get("is_of_a_node"))) for found in result.findings]
    )
