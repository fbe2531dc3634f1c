"""One run of the fleet playbook."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Mapping

from ...module_utils.core.clock import utc_now
from ...module_utils.core.findings import Finding, explain
from ...module_utils.core.text import few
from ..adapters.action import Action
from ..gate.policy import GATE
from ..gate.settings import report_dir
from ..report.model import Json
from . import table
from .checking import check_all
from .files import write_overview
from .members import GROUP, Member, find_members
from .overview import RESULTS, build_overview


@dataclass(frozen=True)
class Outcome:
    overview: Json
    reports: Mapping[Member, Json]
    folder: str | None
    """Where the overview was written, if it was."""

    def summary(self, verbose: bool) -> str:
        return table.summary(self.overview, self.reports, self.folder, verbose)

    @property
    def message(self) -> str:
        """The verdict in words. If the playbook fails, this is its last message."""
        if self.overview["verdict"] == "pass":
            return "Every cluster passed."
        clusters, error = self.overview["clusters"], self.overview["error"]
        names = {result: [one["name"] for one in clusters if one["result"] == result] for result in RESULTS}
        parts = [
            f"{RESULTS[result].capitalize()}: {few(names[result])}."
            for result in ("blocked", "unknown")
            if names[result]
        ]
        return " ".join(["The fleet did not pass.", *parts, *([error["summary"]] if error else [])])

    @property
    def stats(self) -> Json:
        """For set_stats. AWX renders these as templates, so they have no free text."""
        return {"preflight_verdict": self.overview["verdict"], "preflight_fleet_counts": self.overview["counts"]}


def check_fleet(action: Action) -> Outcome:
    started, stopwatch = utc_now(), time.monotonic()
    reports: dict[Member, Json] = {}
    folder: str | None = None
    failure: Finding | None = None
    try:
        named = report_dir(action.inventory.setting("preflight_report_dir", action.inventory.groups.get(GROUP, ())))
        folder = named and os.path.abspath(os.path.expanduser(named))
        members = find_members(action)
        reports = dict(zip(members, check_all(action, members, folder)))
    except Exception as error:
        failure = explain(error, GATE)
    overview = build_overview(reports, started, time.monotonic() - stopwatch, failure)
    try:
        # Also after a failure, or the last run's overview would go on showing a pass.
        if folder:
            write_overview(overview, folder)
    except Exception as error:
        return Outcome(
            build_overview(reports, started, overview["duration_s"], failure or explain(error, GATE)), reports, None
        )
    return Outcome(overview, reports, folder)
