"""A state of the installation, and what the gate and the playbook are expected to make of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Callable

DAMAGE = "The playbook reports no error, but leaves a host broken or the cluster at risk."
# The record says with these words how the gate was run.
THOROUGH, WITHOUT = "with preflight_thorough", "without it"
TO_THE_END = "the playbook's end"


@dataclass(frozen=True)
class State:
    """`plant` changes a healthy scene. It may return the remedy: a function of the gate's finding."""

    name: str
    release: str
    plant: Callable
    blocks: tuple[str, ...] = ()
    """All the codes with which the gate blocks."""
    warns: str | None = None
    stops_at: str | None = None
    """A part of "PLAY / TASK" at which the playbook fails."""
    enough: str | None = None
    """A playbook that gets past this is ended. After a remedy, TO_THE_END lets it finish."""
    differs: str | None = None
    """Why the two disagree: by design, or because the gate misses the fault."""
    thorough: bool = False
    """Whether the gate runs with `preflight_thorough`. A fault that it then finds is also tried without."""
    scene: dict = field(default_factory=dict)

    def remedied(self):
        """The gate passes, and the playbook gets past the task at which it had stopped."""
        enough = None if self.enough == TO_THE_END else self.enough or self.stops_at
        cleared = {"blocks": (), "warns": None, "stops_at": None, "differs": None}
        return replace(self, name=f"{self.name}, remedied", enough=enough, **cleared)


class States(list):
    def __init__(self, release):
        super().__init__()
        self.release = release

    def __call__(self, *blocks, **expected):
        def add(plant):
            self.append(State(plant.__name__, self.release, plant, blocks, **expected))

        return add
