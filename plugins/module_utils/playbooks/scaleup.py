"""The groups that openshift-ansible reads, and the scale-up that they describe."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Mapping, Sequence

from ..core.findings import bad_input
from ..core.text import suggestion

GROUPS = (
    *("masters", "nodes", "etcd", "workers"),
    *("new_masters", "new_nodes", "new_etcd", "new_workers"),
    *("lb", "nfs", "glusterfs", "glusterfs_registry", "OSEv3"),
)


class ScaleupKind(Enum):
    MASTER = "master"
    NODE = "node"
    ETCD = "etcd"
    ETCD_MIGRATE = "etcd_migrate"
    WORKER = "worker"
    MACHINE = "machine"
    CONTROL_PLANE = "control_plane"

    def is_a(self, other: ScaleupKind) -> bool:
        """Whether every check for the other kind also applies to this one. A 4.x master boots like any machine."""
        return self is other or (self, other) == (ScaleupKind.CONTROL_PLANE, ScaleupKind.MACHINE)


MASTER, NODE, ETCD, ETCD_MIGRATE, WORKER, MACHINE, CONTROL_PLANE = ScaleupKind

KINDS_3X = (MASTER, NODE, ETCD, ETCD_MIGRATE)
NO_SCALEUP = "none"
CHOICES = ["auto", *(kind.value for kind in ScaleupKind)]
PLAYBOOKS = {
    MASTER: "playbooks/openshift-master/scaleup.yml",
    NODE: "playbooks/openshift-node/scaleup.yml",
    ETCD: "playbooks/openshift-etcd/scaleup.yml",
    ETCD_MIGRATE: "playbooks/openshift-etcd/migrate.yml",
    WORKER: "playbooks/scaleup.yml",
}
ADDS = {MASTER: "new_masters", NODE: "new_nodes", ETCD: "new_etcd", WORKER: "new_workers"}


@dataclass(frozen=True)
class Scaleup:
    """The groups and the kind of scale-up.

    An inventory with new nodes and new etcd members describes two kinds, and both are checked.
    """

    groups: Mapping[str, Sequence[str]]
    kinds: tuple[ScaleupKind, ...]
    chosen: bool = False
    left_out: frozenset[str] = frozenset()
    other_groups: Sequence[str] = ()

    @classmethod
    def of(cls, groups: Mapping[str, Sequence[str]], scaleup: object = None) -> Scaleup:
        """Build a Scaleup from the inventory's groups.

        The host order is kept, because the playbooks treat the first master and the first etcd member specially.
        """
        ours = {name: [str(host) for host in groups.get(name, ())] for name in GROUPS}
        word = str(scaleup or "auto").strip().lower()
        if word not in CHOICES:
            raise bad_input(f"There is no kind of scale-up called {scaleup}.", suggestion(word, CHOICES))
        others = [str(name) for name in groups if name not in GROUPS]
        if word != "auto":
            return cls(ours, (ScaleupKind(word),), chosen=True, other_groups=others)
        kinds = [kind for kind, group in ADDS.items() if ours[group]]
        if MASTER in kinds and NODE in kinds:
            kinds.remove(NODE)
        return cls(ours, (WORKER,) if WORKER in kinds else tuple(kinds), other_groups=others)

    def __getitem__(self, group: str) -> Sequence[str]:
        return self.groups[group]

    def existing_in(self, host: str) -> list[str]:
        """Return the groups from which to remove an existing host that is permanently gone."""
        groups = ("masters", "etcd", "nodes", "lb", "nfs", "glusterfs", "glusterfs_registry")
        return [] if host in self.new_hosts else [group for group in groups if host in self.groups.get(group, ())]

    def does(self, *kinds: ScaleupKind) -> bool:
        return any(own.is_a(kind) for own in self.kinds for kind in kinds)

    def within_limit(self, hosts: Sequence[str]) -> list[str]:
        return [host for host in dict.fromkeys(hosts) if host not in self.left_out]

    @property
    def name(self) -> str:
        return " and ".join(kind.value for kind in self.kinds) or NO_SCALEUP

    @property
    def is_3x(self) -> bool:
        return self.does(*KINDS_3X)

    @property
    def first_master(self) -> str | None:
        return self["masters"][0] if self.is_3x and self["masters"] else None

    @property
    def etcd_members(self) -> list[str]:
        """The existing members. A new host that is in [etcd] by mistake is left out."""
        new = {*self["new_masters"], *self["new_etcd"]}
        return [host for host in self["etcd"] if host not in new]

    @cached_property
    def existing_masters(self) -> list[str]:
        new = {*self["new_masters"], *self.all_new_nodes}
        return [host for host in self["masters"] if host not in new]

    @cached_property
    def all_new_nodes(self) -> list[str]:
        """The hosts that will register as nodes, including those that --limit excludes."""
        if self.does(WORKER):
            return list(self["new_workers"])
        masters = self["new_masters"] if self.does(MASTER) else []
        return list(dict.fromkeys([*masters, *self["new_nodes"]])) if self.does(MASTER, NODE) else []

    @cached_property
    def new_nodes(self) -> list[str]:
        return self.within_limit(self.all_new_nodes)

    @cached_property
    def new_hosts(self) -> list[str]:
        return self.within_limit([*self.all_new_nodes, *(self["new_etcd"] if self.does(ETCD) else ())])

    @property
    def masters_to_configure(self) -> Sequence[str]:
        """Upstream's oo_masters_to_config, whichever playbook runs."""
        return self["new_masters"] or self["masters"]

    @property
    def nodes_to_configure(self) -> Sequence[str]:
        """Upstream's oo_nodes_to_config, whichever playbook runs."""
        return self["new_nodes"] or self["nodes"]

    @property
    def setting_hosts(self) -> list[str]:
        """The hosts whose variables are searched for a setting that applies to the whole run."""
        groups = ("new_workers", "new_masters", "new_nodes", "new_etcd", "masters", "workers")
        return [self[group][0] for group in groups if self[group]]


def require_whole(groups: Mapping[str, Sequence[str]]) -> None:
    """Raise bad_input if Ansible parsed only part of the inventory.

    After a syntax error, Ansible only warns. It keeps the groups that it has read, but does not add them to `all`.
    """
    everyone = set(groups["all"])
    if any(host not in everyone for hosts in groups.values() for host in hosts):
        raise bad_input(
            "Ansible read only a part of the inventory.", 'Correct the error in its "Failed to parse" warning.'
        )
