"""What a check is asked about: an inventory, the scale-up in it, and a task's options if there is a task."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable, Collection, Mapping, Sequence, TypeVar

from ..core.findings import bad_input
from ..core.values import to_count, to_list, to_timeout, to_version
from ..core.versions import Version, parse_version
from ..playbooks.inventory import Inventory
from ..playbooks.releases import LAST_3X, LAST_WITH_RHEL, Playbook
from ..playbooks.scaleup import Scaleup

T = TypeVar("T")

VERSION_VARIABLE = "preflight_openshift_ansible_version"


@dataclass(frozen=True)
class Request:
    inventory: Inventory
    scaleup: Scaleup
    expects_3x: bool
    options: Mapping[str, Any] = field(default_factory=dict)
    task_host: str | None = None
    rpm_version: Version | None = None
    """That of the openshift-ansible package on the controller."""
    cluster_release: Callable[[], Version | None] = lambda: None
    required: Collection[str] = ()
    """The checks in preflight_require."""

    def setting(self, variable: str) -> Any:
        return self.inventory.setting(variable, self.scaleup.setting_hosts)

    def parsed(self, option: str, variable: str, parse: Callable[[Any, str], T]) -> T:
        """The option, else the variable. `parse` also gets the name under which it was given."""
        if self.options.get(option) not in (None, ""):
            return parse(self.options[option], option)
        return parse(self.setting(variable), variable)

    def value(self, option: str, variable: str) -> Any:
        return self.parsed(option, variable, lambda value, _: value)

    def subjects(self, hosts: Sequence[str]) -> list[str]:
        """The hosts that the scale-up gives this part, for which a task has only its own."""
        return [self.task_host] if self.task_host else list(hosts)

    def others(self, hosts: Sequence[str]) -> list[str]:
        """Further hosts to ask. A task logs in to none but its own."""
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
        return count or len(self.machine_addresses) or 1

    @property
    def playbook_kubeconfig(self) -> Any:
        """The file that a 4.x inventory names for scaleup.yml."""
        return self.setting("openshift_node_kubeconfig_path") or self.setting("openshift_kubeconfig_path")

    @property
    def named_version(self) -> Version | None:
        return self.parsed("openshift_ansible_version", VERSION_VARIABLE, to_version)

    @property
    def playbook(self) -> Playbook:
        """The one that will run, on the cluster's release."""
        shown = self.cluster_release()
        # In the role, a cluster of the other generation is cluster_health's to report.
        fits = shown and (self.task_host or Playbook.of(shown).is_3x == self.expects_3x)
        return self.playbook_on(shown if fits else None)

    def playbook_on(self, release: Version | None) -> Playbook:
        """Without a release, the inventory's stands in."""
        is_3x = Playbook.of(release).is_3x if release else self.expects_3x
        # A package of the other generation is not the one that will run.
        packaged = self.rpm_version if self.rpm_version and Playbook.of(self.rpm_version).is_3x == is_3x else None
        version = self.named_version or packaged
        return Playbook.of(release or (self._release_3x() if is_3x else version or LAST_WITH_RHEL), version)

    def _release_3x(self) -> Version:
        named = self.setting("openshift_release")
        release = parse_version(named) if named else LAST_3X
        if not release or release[0] != LAST_3X[0]:
            raise bad_input(f"openshift_release is {named}, which is no 3.x release.", "Write it like '3.11'.")
        return release[:2]
