"""The inventory check's part in a run."""

from __future__ import annotations

from typing import Iterable

from ...module_utils.findings import Finding
from ...module_utils.inventory import Scaleup
from ...module_utils.judges import inventory
from .base import Check


class Inventory(Check):
    name = "inventory"
    runs_for = tuple(Scaleup)
    judges = (inventory,)

    def skip_reason(self) -> None:
        """Having nothing to add is one of its findings."""

    def judge(self, host: str) -> Iterable[Finding]:
        return inventory.judge(self.plan)
