"""An inventory's groups and variables, with the defaults of openshift-ansible's roles."""

from __future__ import annotations

import copy
from typing import Any, Collection, Mapping, Sequence, TypeVar

from ..core.values import to_bool

Scope = Mapping[str, Any]
Self = TypeVar("Self", bound="Inventory")

# An inventory's own templates may refer to these.
ROLE_DEFAULTS = {
    "etcd_conf_dir": "/etc/etcd",
    "openshift_node_bootstrap_port": 22623,
    "openshift_node_machineconfigpool": "worker",
    "openshift_hosted_registry_namespace": "default",
}


class Inventory:
    """An inventory of plain values, as a module receives it. On the controller, a subclass queries Ansible."""

    def __init__(
        self,
        groups: Mapping[str, Sequence[str]],
        settings: Scope | None = None,
        by_host: Mapping[str, Scope] | None = None,
        extra: Collection[str] = (),
    ) -> None:
        self.groups, self._settings, self._by_host, self._extra = groups, settings or {}, by_host or {}, extra
        self._defaults: Scope = ROLE_DEFAULTS
        self._fixed: Scope = {}

    def with_settings(self: Self, **settings: Any) -> Self:
        """Return a copy in which these settings have these values, whatever the user wrote."""
        other = copy.copy(self)
        other._fixed = {**self._fixed, **settings}
        return other

    def with_defaults(self, defaults: Scope) -> Inventory:
        """Return a copy with more defaults, for role defaults and facts that must be computed first."""
        other = copy.copy(self)
        other._defaults = {**self._defaults, **defaults}
        return other

    def variable(self, host: str | None, name: str, default: Any = None) -> Any:
        """Return a variable as the scale-up will see it on `host`, or else the value given to the play or role."""
        value = self._variable(host, name)
        return default if value is None else value

    def setting(self, name: str, hosts: Sequence[str]) -> Any:
        """Return a setting for the whole run, from the play or else from one of `hosts`."""
        return self._fixed.get(name, self._settings.get(name))

    def flag(self, host: str | None, name: str, default: bool = False) -> bool:
        return to_bool(self.variable(host, name, default))

    def aliases(self, host: str) -> list[str]:
        """Return the inventory's names for a host. Ansible connects to the last one."""
        names = (self.variable(host, name) for name in ("ansible_host", "ansible_ssh_host"))
        return [host, *(str(name) for name in names if name)]

    def defines(self, host: str, name: str) -> bool:
        """Whether the variable is set. It is not rendered, because it may be vaulted or use the scale-up's facts."""
        return name in self._settings or name in self._by_host.get(host, {})

    def knows(self, host: str) -> bool:
        return any(host in hosts for hosts in self.groups.values())

    def is_extra(self, name: str) -> bool:
        """Whether the variable was passed with -e, which overrides what a play sets."""
        return name in self._extra

    def _variable(self, host: str | None, name: str) -> Any:
        return {**self._defaults, **self._settings, **self._by_host.get(host or "", {})}.get(name)
