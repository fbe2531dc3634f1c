"""Find the clusters of a fleet."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from typing import Sequence

from ...module_utils.core.findings import CONTROLLER, bad_input
from ...module_utils.core.text import few
from ...module_utils.core.values import to_list
from ..adapters.action import Action
from ..adapters.process import unparsed_inventories
from ..gate.settings import require_whole_values

GROUP, CONTEXTS = "clusters", "preflight_contexts"

_MOST_FOLDER_CHARACTERS = 100


@dataclass(frozen=True)
class Member:
    """One cluster of the fleet."""

    name: str
    folder: str
    """The name of the folder for its reports."""
    is_context: bool

    @property
    def host(self) -> str:
        """The inventory host whose variables apply."""
        return CONTROLLER if self.is_context else self.name


def find_members(action: Action) -> list[Member]:
    """Return the hosts of the group `clusters` within --limit, and then the contexts in preflight_contexts."""
    require_whole_values()
    # A cluster that is missing from the table would go unnoticed.
    if unparsed_inventories():
        problem = f"Ansible could not read the inventory {few(unparsed_inventories())}, so clusters may be missing."
        raise bad_input(problem, "Correct the path or the file. Ansible's warnings above say what is wrong.")
    listed, within_limit = action.inventory.groups.get(GROUP, ()), set(action.hosts_within_limit())
    hosts = [str(host) for host in listed if host in within_limit]
    contexts = list(dict.fromkeys(to_list(action.inventory.setting(CONTEXTS, ()), CONTEXTS)))
    if twice := [name for name in contexts if name in hosts]:
        raise bad_input(f"{few(twice)} is both in the group {GROUP} and in {CONTEXTS}.", "Name each cluster once.")
    if listed and not (hosts or contexts):
        raise bad_input(f"The fleet is empty: --limit leaves out every host of {GROUP}.", "Correct --limit.")
    if not (hosts or contexts):
        raise bad_input(
            "The fleet is empty.",
            f"Add a host for each cluster to the inventory group {GROUP}. Or name kubeconfig contexts: "
            f"-e {CONTEXTS}=prod,stage",
        )
    folders = folder_names([*hosts, *contexts])
    return [Member(name, folder, name in contexts) for name, folder in folders.items()]


def folder_names(names: Sequence[str]) -> dict[str, str]:
    """Return a folder name of its own for each cluster. The contexts that oc login makes have slashes."""
    plain = {name: re.sub(r"^[.-]|[^\w.@-]", "_", name, flags=re.ASCII)[:_MOST_FOLDER_CHARACTERS] for name in names}
    # Some file systems ignore letter case, and the overview's own files are in the same folder.
    uses = Counter(name.lower() for name in (*plain.values(), "fleet.json", "fleet.html", "fleet.xml", "fleet.prom"))
    return {
        name: folder
        if uses[folder.lower()] == 1
        else f"{folder}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
        for name, folder in plain.items()
    }
