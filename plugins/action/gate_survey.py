# GNU General Public License v3.0+ (see LICENSE)
"""The role's second step: read the cluster, for all checks at once."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.action import Action
from ..plugin_utils.gate import Gate


class ActionModule(Action):
    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        Gate(self, arguments["run"]).survey()
        return {}
