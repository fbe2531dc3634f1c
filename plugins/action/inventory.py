# GNU General Public License v3.0+ (see LICENSE)
"""Runs the inventory check, which plugins/modules/inventory.py documents."""

from __future__ import annotations

from typing import Any, Iterable

from ..module_utils.findings import Finding, Result
from ..module_utils.inventory import Plan, Scaleup, require_whole
from ..module_utils.judges.inventory import judge
from ..plugin_utils.action import Action
from ..plugin_utils.arguments import validated

OPTIONS = {"scaleup": {"type": "str", "choices": ["auto", *(kind.value for kind in Scaleup)]}}


class ActionModule(Action):
    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        groups = self.task_vars["groups"]

        def findings() -> Iterable[Finding]:
            require_whole(groups)
            named = validated(arguments, OPTIONS)["scaleup"]
            return judge(
                Plan.of(groups, named or self.variables.setting("preflight_scaleup", Plan.of(groups).witnesses))
            )

        return Result.of("inventory", findings).to_task_result()
