"""The gluster instances that gain a node, with the defaults of roles/openshift_storage_glusterfs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Sequence

from ...module_utils.findings import bad_input
from ...module_utils.inventory import to_bool
from ...module_utils.judges.heketi_secret import FIRST_WITH_GLUSTER_STEP, Instance, Key
from ..run import Run

_STORAGE = "openshift_storage_glusterfs_"
_REGISTRY = f"{_STORAGE}registry_"


@dataclass(frozen=True)
class Gluster:
    run: Run
    group: str
    prefix: str

    @property
    def hosts(self) -> Sequence[str]:
        return self.run.plan[self.group]

    @property
    def new_hosts(self) -> list[str]:
        new = set(self.run.plan.all_new_nodes)
        return [host for host in self.hosts if host in new]

    @property
    def name(self) -> str:
        return str(self._own("name", "registry" if self.prefix == _REGISTRY else "storage"))

    @property
    def native(self) -> bool:
        return to_bool(self._inherited("is_native", True))

    @property
    def namespace(self) -> str:
        if self.prefix == _REGISTRY:
            return str(self._own("namespace", self._variable("openshift_hosted_registry_namespace")))
        # Upstream tests these without `| bool`, so the INI file's lower-case `false`, a string, counts as true.
        in_cluster = self._own("is_native", True) or self._own("heketi_is_native", False)
        return str(self._own("namespace", "glusterfs" if in_cluster else "default"))

    def heketi(self) -> Instance:
        key, address = self._own("heketi_admin_key"), str(self._inherited("heketi_url", ""))
        bare = re.fullmatch(r"[\w.-]+|\[[0-9a-fA-F:]+\]", address)
        port = str(self._inherited("heketi_port", 8080))
        external = not to_bool(self._own("heketi_is_native", self.native))
        if external and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
            raise bad_input(
                f"The port of heketi-{self.name} is {port}.", f"Set {self.prefix}heketi_port to a TCP port."
            )
        plan = self.run.plan
        return Instance(
            name=self.name,
            namespace=self.namespace,
            prefix=self.prefix,
            key=None if key is None else Key(f"the inventory's {self.prefix}heketi_admin_key", str(key)),
            external=external,
            url=f"http://{address}:{port}" if bare else None,
            needs_secret=to_bool(self._own("storageclass", self.prefix == _STORAGE)),
            loads_topology=self.prefix == _STORAGE or plan["glusterfs"] != plan["glusterfs_registry"],
        )

    def _own(self, name: str, default: Any = None) -> Any:
        return self._variable(self.prefix + name, default)

    def _inherited(self, name: str, default: Any) -> Any:
        """The registry follows storage in these."""
        return self._own(name, self._variable(_STORAGE + name, default))

    def _variable(self, name: str, default: Any = None) -> Any:
        return self.run.variables.of(self.run.plan.first_master, name, default)


def growing(run: Run) -> list[Gluster]:
    """In the playbook's order."""
    if not run.plan.is_3x or run.playbook < FIRST_WITH_GLUSTER_STEP:
        return []
    both = (Gluster(run, "glusterfs", _STORAGE), Gluster(run, "glusterfs_registry", _REGISTRY))
    return [gluster for gluster in both if gluster.new_hosts]
