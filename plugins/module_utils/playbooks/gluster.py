"""An inventory's gluster instances, with the defaults of roles/openshift_storage_glusterfs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence

from ..core.values import to_bool, to_words
from .inventory import Inventory
from .releases import Playbook
from .scaleup import Scaleup

_STORAGE = "openshift_storage_glusterfs_"


@dataclass(frozen=True)
class Gluster:
    inventory: Inventory
    scaleup: Scaleup
    is_registry: bool

    @property
    def group(self) -> str:
        return "glusterfs_registry" if self.is_registry else "glusterfs"

    @property
    def prefix(self) -> str:
        return f"{_STORAGE}registry_" if self.is_registry else _STORAGE

    @property
    def hosts(self) -> Sequence[str]:
        return self.scaleup[self.group]

    @property
    def new_hosts(self) -> list[str]:
        new = set(self.scaleup.all_new_nodes)
        return [host for host in self.hosts if host in new]

    @property
    def name(self) -> str:
        return str(self.own("name", "registry" if self.is_registry else "storage"))

    @property
    def native(self) -> bool:
        return to_bool(self.inherited("is_native", True))

    @property
    def namespace(self) -> str:
        if self.is_registry:
            return str(self.own("namespace", self._variable("openshift_hosted_registry_namespace")))
        # Upstream tests these without `| bool`, so the INI file's lower-case `false`, a string, counts as true.
        in_cluster = self.own("is_native", True) or self.own("heketi_is_native", False)
        return str(self.own("namespace", "glusterfs" if in_cluster else "default"))

    def devices(self, host: str) -> list[str]:
        """Return the host's glusterfs_devices. The topology template loops over them, so a single path gives none."""
        devices = self.inventory.variable(host, "glusterfs_devices", [])
        return to_words(devices, f"glusterfs_devices of {host}") if str(devices).lstrip().startswith("[") else []

    def own(self, name: str, default: Any = None) -> Any:
        return self._variable(self.prefix + name, default)

    def inherited(self, name: str, default: Any) -> Any:
        """Return a setting for which the registry instance defaults to the storage instance's value."""
        return self.own(name, self._variable(_STORAGE + name, default))

    def _variable(self, name: str, default: Any = None) -> Any:
        return self.inventory.variable(next(iter(self.scaleup["masters"]), None), name, default)


def growing(inventory: Inventory, scaleup: Scaleup, playbook: Playbook) -> list[Gluster]:
    """Return the instances that gain a node, in the playbook's order."""
    both = [Gluster(inventory, scaleup, is_registry) for is_registry in (False, True)]
    return [gluster for gluster in both if scaleup.is_3x and playbook.has_gluster_step and gluster.new_hosts]
