"""Find the rendered MachineConfig of a MachineConfigPool."""

from __future__ import annotations

from .objects import Object, dig


def settled_config(pool: Object | None) -> str:
    """Return the name of the config that all of the pool's nodes last had. scaleup.yml reads this one."""
    return str(dig(pool, "status", "configuration", "name") or "")


def served_config(pool: Object | None) -> str:
    """Return the name of the config that a new node gets. That is the newest, once one node runs it."""
    newest = dig(pool, "status", "updatedMachineCount") and dig(pool, "spec", "configuration", "name")
    return str(newest or settled_config(pool))
