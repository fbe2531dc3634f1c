# GNU General Public License v3.0+ (see LICENSE)
"""Send all checks' questions to one host. The gate's task starts this action."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapters import workers
from ..plugin_utils.adapters.action import Action


class ActionModule(Action):
    def perform(self) -> dict[str, Any]:
        if not workers.assignment:
            return {"failed": True, "msg": "gate_visit is internal. Use the role scaleup.preflight.preflight."}
        workers.assignment(self)
        return {}
