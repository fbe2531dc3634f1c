# GNU General Public License v3.0+ (see LICENSE)
"""The role's task: run the checks, write the reports and print the summary."""

from __future__ import annotations

import hashlib
from typing import Any

from ansible import constants

from ..plugin_utils.adapters.action import Action
from ..plugin_utils.adapters.process import is_verbose, show, stats_would_crash_upstream
from ..plugin_utils.gate.decision import decide
from ..plugin_utils.gate.once import once
from ..plugin_utils.gate.stopping import how_to_stop
from ..plugin_utils.report.model import stats
from ..plugin_utils.report.terminal import last_message, summary, where_written


class ActionModule(Action):
    def perform(self) -> dict[str, Any]:
        # All hosts of a play compute the same id. Including the role again gives a new one.
        run = hashlib.sha256(f"{self.play._uuid} {self._task.args.get('previous_run')}".encode()).hexdigest()[:24]
        outcome = once(constants.DEFAULT_LOCAL_TMP, run, self._decide)
        blocked = outcome["verdict"] != "pass"
        stopping = how_to_stop(self.play, self._task, self.task_vars, outcome["at_fault"]) if blocked else {}
        return {"run": run, **outcome, "failing": [], "abort": False, **stopping}

    def _decide(self) -> dict[str, Any]:
        report, written = decide(self)
        show(f"{summary(report, is_verbose())}\n{where_written(written)}")
        at_fault = {f["subject"] for result in report["results"] for f in result["findings"] if f["blocks"]}
        return {
            "verdict": report["verdict"],
            "message": last_message(report),
            "stats": stats(report),
            "files": written,
            "at_fault": sorted(at_fault),
            "sets_stats": not stats_would_crash_upstream(),
        }
