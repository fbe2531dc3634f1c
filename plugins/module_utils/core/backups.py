"""Commands for remedies that overwrite or delete an object. Each saves a copy first."""

from __future__ import annotations


def saving(objects: str, label: str) -> str:
    """Return a command that saves objects in a new private file, whose name starts with `label`."""
    return f'oc get {objects} -o yaml >"$(mktemp {label}.backup.XXXXXX)"'


def deleting(objects: str, label: str) -> str:
    """Return a command that saves objects, and then deletes them."""
    return f"{saving(objects, label)} && oc delete {objects}"
