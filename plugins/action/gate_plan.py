# GNU General Public License v3.0+ (see LICENSE)
"""The role's first step: decide which scale-up this is."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import gate
from ..plugin_utils.action import Action


class ActionModule(Action):
    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return gate.plan(self, str(arguments.get("previous_run") or ""))
