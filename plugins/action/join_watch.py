# GNU General Public License v3.0+ (see LICENSE)
"""The task of the playbook `watch`. It runs join_status in this process, which can print while it waits."""

from __future__ import annotations

from typing import Any, Iterable

from ansible import constants
from ansible.utils.display import Display

from ..module_utils.core.text import inert
from ..plugin_utils.adapters.action import Action
from ..plugin_utils.gate.watching import watch
from ..plugin_utils.report.timeline import Changes, ending, has_joined, verdict


class ActionModule(Action):
    def perform(self) -> dict[str, Any]:
        changes = Changes()
        # Ansible buffers standard output until the task ends, if it goes to a pipe or a file.
        result, notes = watch(self, lambda seen: _show(changes.lines(seen), stderr=True))
        lines = ["", *ending(result), *(f"\n{inert(note)}" for note in notes), " "]
        _show(lines, stderr="json" in str(constants.DEFAULT_STDOUT_CALLBACK))
        failed = not has_joined(result)
        return {"failed": failed, "msg": f"{verdict(result)}. See above." if failed else "Every node has joined."}


def _show(lines: Iterable[str], stderr: bool) -> None:
    text = "\n".join(lines)
    if text:
        Display().display(text, stderr=stderr)
