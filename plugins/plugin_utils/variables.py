"""Read inventory variables one by one, so that a broken one that no check needs does no harm."""

from __future__ import annotations

import copy
from typing import Any, Mapping, Sequence

from ansible.errors import AnsibleError
from ansible.template import Templar

from ..module_utils.findings import Stop, bad_input
from ..module_utils.inventory import to_bool

# Defaults of openshift-ansible's roles, which an inventory's own templates may refer to.
ROLE_DEFAULTS = {
    "etcd_conf_dir": "/etc/etcd",
    "openshift_node_bootstrap_port": 22623,
    "openshift_node_machineconfigpool": "worker",
    "openshift_hosted_registry_namespace": "default",
}


class Variables:
    def __init__(self, task_vars: Mapping[str, Any], loader: Any, extra_vars: Mapping[str, Any]) -> None:
        self._task_vars, self._loader, self._extra_vars = task_vars, loader, extra_vars
        self._by_host: dict[str, Mapping[str, Any]] = {}
        self._defaults: Mapping[str, Any] = ROLE_DEFAULTS

    def with_defaults(self, defaults: Mapping[str, Any]) -> Variables:
        """For role defaults that have to be worked out first."""
        other = copy.copy(self)
        other._defaults = {**self._defaults, **defaults}
        return other

    def of(self, host: str | None, name: str, default: Any = None) -> Any:
        """A variable as a play on `host` would see it: its own, or else one that the play or the role was given."""
        scope = self._host(host) if host else self._task_vars
        if name not in scope and name not in self._host(self._task_vars["inventory_hostname"]):
            scope = self._task_vars
        value = self._rendered(scope, name, host) if name in scope else self._defaults.get(name)
        return default if value is None or value == self._task_vars.get("omit") else value

    def flag(self, host: str | None, name: str, default: bool = False) -> bool:
        return to_bool(self.of(host, name, default))

    def setting(self, name: str, hosts: Sequence[str]) -> Any:
        """A variable about the whole run. A play on localhost does not see [OSEv3:vars], but `hosts` do."""
        if name in self._task_vars:
            return self.of(None, name)
        return next((self.of(host, name) for host in hosts if name in self._host(host)), None)

    def knows(self, host: str) -> bool:
        return host in self._task_vars["hostvars"]

    def is_extra(self, name: str) -> bool:
        return name in self._extra_vars

    def aliases(self, host: str) -> list[str]:
        """The inventory's names for a host."""
        return [
            host,
            *(str(name) for name in (self.of(host, "ansible_host"), self.of(host, "ansible_ssh_host")) if name),
        ]

    def interpreter(self, host: str) -> str | None:
        """The host's own, if the inventory names one."""
        value = str(self.of(host, "ansible_python_interpreter", "auto"))
        return None if value.startswith("auto") else value

    def _host(self, host: str) -> Mapping[str, Any]:
        if host not in self._by_host:
            self._by_host[host] = self._task_vars["hostvars"].raw_get(host) if self.knows(host) else {}
        return self._by_host[host]

    def _rendered(self, scope: Mapping[str, Any], name: str, host: str | None) -> Any:
        variables = {**self._defaults, "hostvars": self._task_vars["hostvars"], **scope}
        try:
            return _plain(Templar(loader=self._loader, variables=variables).template(scope[name]))
        except AnsibleError as error:
            raise _unreadable(name, host, error) from None


def _unreadable(name: str, host: str | None, error: Exception) -> Stop:
    # Ansible's own message may quote the value.
    variable = f"The variable {name}" + (f" of {host}" if host else "")
    if "vault" in str(error).lower() or "decrypt" in str(error).lower():
        return bad_input(f"{variable} is vaulted.", "Give the vault's password, for example with --ask-vault-pass.")
    return bad_input(f"{variable} is a template that is broken or uses an undefined variable.", f"Correct {name}.")


def _plain(value: Any) -> Any:
    """Without Ansible's own types, which do not outlive the task."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, str) or type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return "".join(list(str(value)))
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), value)
