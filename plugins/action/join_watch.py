# GNU General Public License v3.0+ (see LICENSE)
"""The task of the playbook `watch`: join_status in this process, which can print while it waits."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any, Iterable

from ansible import constants
from ansible.utils.display import Display

from ..module_utils.checks.join_status.check import CHECK, collect
from ..module_utils.core.findings import CONTROLLER, Result, explain
from ..module_utils.runner.request import Request
from ..module_utils.runner.run import run
from ..module_utils.runner.sources import Sources
from ..module_utils.sources.hosts.questions import Hosts
from ..plugin_utils.adapters.action import Action
from ..plugin_utils.adapters.arguments import validated
from ..plugin_utils.adapters.workers import Workers
from ..plugin_utils.gate.settings import read_scaleup
from ..plugin_utils.report.timeline import Changes, ending


class ActionModule(Action):
    def perform(self) -> dict[str, Any]:
        try:
            result = self._follow()
        except Exception as error:
            result = Result(CHECK.name, [explain(error, CONTROLLER)])
        _show(["", *ending(result), " "], stderr="json" in str(constants.DEFAULT_STDOUT_CALLBACK))
        failed = result.status.blocks
        return {
            "failed": failed,
            "msg": "Not every node has joined. See above." if failed else "Every node has joined.",
        }

    def _follow(self) -> Result:
        """It finds the cluster as the role does, on 3.x through the first master."""
        scaleup = read_scaleup(self)
        options = validated(self._task.args, CHECK.options)
        request = Request(self.inventory, scaleup, scaleup.is_3x, options, required=[CHECK.name])
        sources = Sources(request, Hosts(Workers(self, request.timeout).visit))
        self.adopt_environment()
        changes = Changes()
        # Into a pipe or a file, Ansible would hold standard output back until the task has ended.
        follow = partial(collect, listener=lambda seen: _show(changes.lines(seen), stderr=True))
        check = replace(CHECK, runs_for=(), collect=follow)
        (result,) = run([check], request, sources)
        return result


def _show(lines: Iterable[str], stderr: bool) -> None:
    text = "\n".join(lines)
    if text:
        Display().display(text, stderr=stderr)
