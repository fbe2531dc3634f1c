# GNU General Public License v3.0+ (see LICENSE)
"""The fleet playbook's task: check every cluster, write the overview and print the table."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.adapters.action import Action
from ..plugin_utils.adapters.process import is_verbose, show
from ..plugin_utils.fleet.run import check_fleet


class ActionModule(Action):
    def perform(self) -> dict[str, Any]:
        outcome = check_fleet(self)
        show(outcome.summary(is_verbose()))
        return {"verdict": outcome.overview["verdict"], "message": outcome.message, "stats": outcome.stats}
