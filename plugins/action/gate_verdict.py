# GNU General Public License v3.0+ (see LICENSE)
"""The role's last step: judge, write the reports and print the summary."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.utils.display import Display

from ..module_utils.text import inert
from ..plugin_utils.action import Action
from ..plugin_utils.gate import Gate
from ..plugin_utils.report.model import Json, stats
from ..plugin_utils.report.terminal import summary


class ActionModule(Action):
    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        report, written = Gate(self, arguments["run"]).decide(_announce)
        return {"verdict": report["verdict"], "stats": stats(report), "files": written}


def _announce(report: Json, written: list[str]) -> None:
    """Printed directly: as a task's result, the default callback would show it as one line of JSON."""
    files = f"\nReports: {', '.join(map(inert, written))}\n" if written else ""
    machine_read = "json" in str(constants.DEFAULT_STDOUT_CALLBACK)
    Display().display(f"\n{summary(report).rstrip()}\n{files}\n", stderr=machine_read)
