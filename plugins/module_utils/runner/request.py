"""The input of a check: the inventory, the scale-up that it describes, and the task's options if there are any."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Callable, Collection, Mapping, Sequence, TypeVar

from ..core.findings import CONTROLLER, bad_input
from ..core.text import suggestion
from ..core.values import to_count, to_list, to_text, to_timeout, to_version
from ..core.versions import Version, parse_version
from ..playbooks.inventory import Inventory
from ..playbooks.releases import LAST_3X, LAST_WITH_RHEL, Playbook
from ..playbooks.scaleup import CONTROL_PLANE, MACHINE, Scaleup
from ..sources import nodes_file
from ..sources.given_file import to_path

T = TypeVar("T")

VERSION_VARIABLE = "preflight_openshift_ansible_version"
MASTER_POOL = "master"
CONTROL_PLANE_POOLS = (MASTER_POOL, "arbiter")
_NAME_MACHINES = ("preflight_machine_set", "preflight_ignition_file", "preflight_nodes_config")


def scaleup_of(inventory: Inventory) -> Scaleup:
    """Detect the scale-up from preflight_scaleup, else from a variable that names what will boot, else the groups."""
    hosts = Scaleup.of(inventory.groups).setting_hosts
    scaleup = Scaleup.of(inventory.groups, inventory.setting("preflight_scaleup", hosts))
    may_be_master = not scaleup.chosen or scaleup.does(MACHINE)
    is_replacing = inventory.setting("preflight_replace", hosts) not in (None, "")
    if is_replacing and not may_be_master:
        raise bad_input(
            f"preflight_replace names a 4.x control-plane node, but preflight_scaleup is {scaleup.name}.",
            "Set preflight_scaleup=control_plane, or leave preflight_replace out.",
        )
    if may_be_master and (is_replacing or _is_master_pool(inventory.setting("preflight_machine_pool", hosts))):
        return Scaleup.of(inventory.groups, CONTROL_PLANE.value)
    if not scaleup.chosen and any(inventory.setting(name, hosts) for name in _NAME_MACHINES):
        return Scaleup.of(inventory.groups, MACHINE.value)
    return scaleup


def _is_master_pool(value: object) -> bool:
    return to_text(value).strip().rpartition("/")[2] == MASTER_POOL


def to_name(value: object, name: str) -> str | None:
    """Parse an object's name. The form that `oc get -o name` prints is accepted too."""
    text = to_text(value).strip().rpartition("/")[2]
    if value not in (None, "") and (isinstance(value, bool) or not re.fullmatch(r"[\w.-]{1,253}", text)):
        raise bad_input(f"{name} is not one name.", "Give a single name, as oc get shows it.")
    return text or None


@dataclass(frozen=True)
class MasterChange:
    replaced: str | None = None
    """The name of the Node, the Machine or the etcd member that is being replaced."""
    is_by_hand: bool = False
    """Whether a person boots the new host, and not the machine API."""


@dataclass(frozen=True)
class Request:
    inventory: Inventory
    scaleup: Scaleup
    expects_3x: bool
    options: Mapping[str, Any] = field(default_factory=dict)
    task_host: str | None = None
    rpm_version: Version | None = None
    """The version of the openshift-ansible RPM on the controller."""
    cluster_release: Callable[[], Version | None] = lambda: None
    required: Collection[str] = ()
    """The checks in preflight_require."""

    def setting(self, variable: str) -> Any:
        return self.inventory.setting(variable, self.scaleup.setting_hosts)

    def parsed(self, option: str, variable: str, parse: Callable[[Any, str], T]) -> T:
        """Parse the option, or else the variable. `parse` also gets the name under which the value was given."""
        if self.options.get(option) not in (None, ""):
            return parse(self.options[option], option)
        return parse(self.setting(variable), variable)

    def value(self, option: str, variable: str) -> Any:
        return self.parsed(option, variable, lambda value, _: value)

    def subjects(self, hosts: Sequence[str]) -> list[str]:
        """Return the hosts to check. In a task, that is only the task's own host."""
        return [self.task_host] if self.task_host else list(hosts)

    def others(self, hosts: Sequence[str]) -> list[str]:
        """Return further hosts to ask. A task gets none, because it logs in only to its own host."""
        return [] if self.task_host else list(hosts)

    def asks_for(self, check: str) -> bool:
        return bool(self.task_host) or check in self.required

    @property
    def timeout(self) -> float:
        return self.parsed("timeout", "preflight_timeout", to_timeout)

    @property
    def machine_addresses(self) -> list[str]:
        return self.parsed("sources", "preflight_machine_addresses", to_list)

    @property
    def machine_count(self) -> int:
        count = to_count(self.setting("preflight_machine_count"), "preflight_machine_count", least=1)
        path = None if count else self.nodes_config
        single = (address for address in self.machine_addresses if "/" not in address)
        return count or (nodes_file.host_count(path) if path else 0) or len(set(single)) or 1

    @property
    def machine_set(self) -> str | None:
        return self.parsed("machine_set", "preflight_machine_set", to_name)

    @property
    def machine_pool(self) -> str | None:
        named = self.parsed("pool", "preflight_machine_pool", to_name)
        if not self.scaleup.does(CONTROL_PLANE):
            return named
        if named and named not in CONTROL_PLANE_POOLS:
            raise bad_input(f"A control-plane node cannot boot into the pool {named}.", "Leave the pool out.")
        return named or MASTER_POOL

    @property
    def master_change(self) -> MasterChange | None:
        """Return the planned change to a 4.x control plane, or None for any other kind of scale-up."""
        if not self.scaleup.does(CONTROL_PLANE):
            return None
        replaced = self.parsed("replace", "preflight_replace", to_name)
        return MasterChange(replaced and replaced.lower(), bool(self.ignition_file or self.nodes_config))

    @property
    def ignition_file(self) -> str | None:
        return self.parsed("ignition_file", "preflight_ignition_file", to_path)

    @property
    def nodes_config(self) -> str | None:
        return self.parsed("path", "preflight_nodes_config", to_path)

    @property
    def boot_image_version(self) -> Version | None:
        return self.parsed("boot_image_version", "preflight_boot_image_version", to_version)

    @property
    def probe_host(self) -> str | None:
        """Return the host that tests the network for the new machines. In a task, that is the task's own host."""
        host = self.task_host or to_text(self.setting("preflight_probe_host")).strip()
        if host not in ("", CONTROLLER, self.task_host) and not self.inventory.knows(host):
            known = {CONTROLLER, *(name for names in self.inventory.groups.values() for name in names)}
            fix = f"{suggestion(host, known)} To add a host without a file, pass: -i HOST,"
            raise bad_input(f"preflight_probe_host is {host}, which is not in the inventory.", fix)
        return host or None

    @property
    def playbook_kubeconfig(self) -> Any:
        """Return the kubeconfig that a 4.x inventory names for scaleup.yml."""
        return self.setting("openshift_node_kubeconfig_path") or self.setting("openshift_kubeconfig_path")

    @property
    def named_version(self) -> Version | None:
        return self.parsed("openshift_ansible_version", VERSION_VARIABLE, to_version)

    @property
    def playbook(self) -> Playbook:
        """Return the playbook that will run, given the cluster's release."""
        shown = self.cluster_release()
        # If the cluster has another major version, the role still predicts the inventory's playbook.
        fits = shown and (self.task_host or Playbook.of(shown).is_3x == self.expects_3x)
        return self.playbook_on(shown if fits else None)

    def playbook_on(self, release: Version | None) -> Playbook:
        """Return the playbook for a release. By default the inventory's release is used."""
        is_3x = Playbook.of(release).is_3x if release else self.expects_3x
        # An RPM for another major version is not the one that will run.
        packaged = self.rpm_version if self.rpm_version and Playbook.of(self.rpm_version).is_3x == is_3x else None
        version = self.named_version or packaged
        return Playbook.of(release or (self._release_3x() if is_3x else version or LAST_WITH_RHEL), version)

    def _release_3x(self) -> Version:
        named = self.setting("openshift_release")
        release = parse_version(named) if named else LAST_3X
        if not release or release[0] != LAST_3X[0]:
            raise bad_input(f"openshift_release is {named}, which is not a 3.x release.", "Write it like '3.11'.")
        return release[:2]
