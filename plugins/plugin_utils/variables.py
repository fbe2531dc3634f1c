"""Read inventory variables one by one, so that a broken one that no check needs does no harm."""

from __future__ import annotations

import copy
import re
from typing import Any, Mapping, Sequence

from ansible.errors import AnsibleError
from ansible.template import Templar

from ..module_utils.findings import Stop, bad_input
from ..module_utils.inventory import to_bool

Scope = Mapping[str, Any]

# Defaults of openshift-ansible's roles, which an inventory's own templates may refer to.
ROLE_DEFAULTS = {
    "etcd_conf_dir": "/etc/etcd",
    "openshift_node_bootstrap_port": 22623,
    "openshift_node_machineconfigpool": "worker",
    "openshift_hosted_registry_namespace": "default",
}


class Variables:
    """`given` are the variables of the play, the role and the task, without any host's.

    The task's own variables will not do for them: they hold those of whichever host happens to run the task, and the
    address of its connection.
    """

    def __init__(self, task_vars: Scope, given: Scope, loader: Any, extra_vars: Scope) -> None:
        self._task_vars, self._given, self._loader, self._extra_vars = task_vars, given, loader, extra_vars
        self._by_host: dict[str, Scope] = {}
        self._defaults: Scope = ROLE_DEFAULTS

    def with_defaults(self, defaults: Scope) -> Variables:
        """For role defaults and facts that have to be worked out first."""
        other = copy.copy(self)
        other._defaults = {**self._defaults, **defaults}
        return other

    def of(self, host: str | None, name: str, default: Any = None) -> Any:
        """A variable as the scale-up will see it on `host`, or else as the play or the role was given it."""
        value = self._rendered(name, host, self._given, self._host(host) if host else {})
        return default if value is None else value

    def flag(self, host: str | None, name: str, default: bool = False) -> bool:
        return to_bool(self.of(host, name, default))

    def setting(self, name: str, hosts: Sequence[str]) -> Any:
        """A variable about the whole run: the play's, else that of one of `hosts`, and only then the task's host's."""
        if name in self._given:
            return self._rendered(name, None, self._task_vars)
        candidates = (*hosts, self._task_vars["inventory_hostname"])
        return next((self.of(host, name) for host in candidates if name in self._host(host)), None)

    def names(self, hosts: Sequence[str]) -> set[str]:
        return {str(name) for scope in (self._task_vars, *map(self._host, hosts)) for name in scope}

    def written_alike(self, name: str, one: str, other: str) -> bool:
        """Compared as written, since no check may need the variable."""
        first, second = self._host(one).get(name), self._host(other).get(name)
        return first is second or bool(first == second)

    def knows(self, host: str) -> bool:
        return host in self._task_vars["hostvars"]

    def is_extra(self, name: str) -> bool:
        return name in self._extra_vars

    def aliases(self, host: str) -> list[str]:
        """The inventory's names for a host. Ansible logs in by the last."""
        named = [name for name in ("ansible_host", "ansible_ssh_host") if name in self._host(host)]
        return [host, *(str(self.of(host, name)) for name in named)]

    def interpreter(self, host: str) -> str | None:
        """The host's own, if the inventory names one."""
        value = str(self.of(host, "ansible_python_interpreter", "auto"))
        return None if value.startswith("auto") else value

    def _host(self, host: str) -> Scope:
        if host not in self._by_host:
            self._by_host[host] = self._task_vars["hostvars"].raw_get(host) if self.knows(host) else {}
        return self._by_host[host]

    def _rendered(self, name: str, host: str | None, *scopes: Scope) -> Any:
        if not any(name in scope for scope in scopes):
            return self._defaults.get(name)
        variables = {**self._defaults, "hostvars": self._task_vars["hostvars"]}
        for scope in scopes:
            variables.update(scope)
        try:
            value = _plain(Templar(loader=self._loader, variables=variables).template(variables[name]))
        except AnsibleError as error:
            raise _unreadable(name, host, error) from None
        return None if value == self._task_vars.get("omit") else value


def _unreadable(name: str, host: str | None, error: Exception) -> Stop:
    # Ansible's own message may quote the value.
    variable = f"The variable {name}" + (f" of {host}" if host else "")
    undefined = re.search(r"'(\w+)' is undefined", str(error))
    if undefined:
        fix = "Gather facts before the gate, or write the value out." if undefined[1].startswith("ansible_") else None
        return bad_input(f"{variable} uses {undefined[1]}, which is undefined.", fix or f"Define {undefined[1]}.")
    if re.search("(?i)decrypt|vault (secret|password)", str(error)):
        return bad_input(f"{variable} is vaulted.", "Give the vault's password, for example with --ask-vault-pass.")
    return bad_input(f"{variable} is a template that cannot be rendered.", f"Correct {name}.")


def _plain(value: Any) -> Any:
    """Without Ansible's own types, which do not outlive the task."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, str) or type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return "".join(list(str(value)))
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), value)
