"""Read inventory variables one by one, so that a broken one that no check needs does no harm."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Mapping, Sequence

from ansible.errors import AnsibleError
from ansible.template import Templar

from ...module_utils.core.findings import Stop, bad_input
from ...module_utils.playbooks.inventory import Inventory, Scope
from ...module_utils.playbooks.scaleup import GROUPS
from .literals import as_playbook_reads

_LOGIN_VARIABLE = re.compile(r"ansible_(ssh_|become|sudo_|su_|host$|user$|port$|password$|connection$|private_key)")


class AnsibleInventory(Inventory):
    """An inventory that renders variables through Ansible.

    `given` are the variables of the play, the role and the task, without any host's. The task's own variables cannot be
    used instead, because they include those of the host that runs the task, and its connection address.
    """

    def __init__(self, task_vars: Scope, given: Scope, loader: Any, extra_vars: Scope, environment: Any) -> None:
        super().__init__(task_vars["groups"], extra=extra_vars)
        self._task_vars, self._given, self._loader = task_vars, given, loader
        self._environment = environment
        # A setting is looked for in the variables of `first_hosts` first, and never in those of `foreign_hosts`.
        self.first_hosts: Sequence[str] = ()
        self.foreign_hosts: set[str] = set()
        self._raw: dict[str, Scope] = {}
        self._settings_read: dict[str, Any] = {}
        self._variables_read: dict[str, dict[str, Any]] = {}

    def setting(self, name: str, hosts: Sequence[str]) -> Any:
        """Return the play's value, else that of one of `hosts`, else that of the host that runs the task."""
        if name in self._fixed:
            return self._fixed[name]
        hosts = [host for host in (*self.first_hosts, *hosts) if host not in self.foreign_hosts]
        if name in self._given:
            value = self._rendered(name, None, self._task_vars, *map(self._host, hosts[:1]), self._given)
        else:
            candidates = (*hosts, *{self.task_host} - self.foreign_hosts)
            value = next((self.variable(host, name) for host in candidates if name in self._host(host)), None)
        self._settings_read[name] = value
        return value

    @property
    def task_host(self) -> str:
        return str(self._task_vars["inventory_hostname"])

    def environment_for(self, host: str) -> dict[str, Any]:
        """Return the play's `environment` as this host would get it. It is empty if all hosts get the same."""
        written = {"environment": self._environment}
        if _is_template(written["environment"]):
            with contextlib.suppress(Stop):
                parts = self._rendered("environment", host, self._host(host), self._given, written)
                return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}
        return {}

    def as_set_for(self, host: str, name: str) -> Any:
        """Return what a setting would be if the run were for this host alone."""
        if name in self._given and not _is_template(self._given[name]):
            return _plain(self._given[name])
        if name in self._given:
            # The play's template may use a variable that only some hosts have.
            with contextlib.suppress(Stop):
                return self._rendered(name, None, self._host(host), self._given)
            return None
        written = self._host(host).get(name)
        return self._rendered(name, host, self._given, self._host(host)) if _is_template(written) else _plain(written)

    def own_variable(self, host: str, name: str) -> Any:
        """Return the inventory's value, whatever the play sets. If -e sets the variable, this is None."""
        is_own = name in self._host(host) and name not in self._extra
        return self.variable(host, name) if is_own else None

    def values_read(self) -> dict[str, Any]:
        """Return the arguments for a plain Inventory that has all the values read so far."""
        groups = {name: _plain(hosts) for name, hosts in self.groups.items() if name in GROUPS}
        return {"groups": groups, "settings": self._settings_read, "by_host": self._variables_read}

    def names(self, hosts: Sequence[str]) -> set[str]:
        return {
            str(name) for scope in (self._task_vars, *map(self._host, (*self.first_hosts, *hosts))) for name in scope
        }

    def written_alike(self, name: str, one: str, other: str) -> bool:
        """Whether two hosts have the same value. It is not rendered, because no check may need the variable."""
        first, second = self._host(one).get(name), self._host(other).get(name)
        return first is second or bool(first == second)

    def defines(self, host: str, name: str) -> bool:
        return name in self._given or name in self._host(host)

    def knows(self, host: str) -> bool:
        return host in self._task_vars["hostvars"]

    def require_login_variables(self, host: str) -> None:
        for name in self._host(host):
            if _LOGIN_VARIABLE.match(name):
                self.variable(host, name)

    def _variable(self, host: str | None, name: str) -> Any:
        own = self._host(host) if host else {}
        value = self._rendered(name, host, self._given, own)
        written = own.get(name, self._given.get(name))
        # The gate's own settings have their own rules for text.
        if isinstance(written, str) and _is_template(written) and not name.startswith("preflight_"):
            value = _plain(as_playbook_reads(written, value))
        self._variables_read.setdefault(host or "", {})[name] = value
        return value

    def _host(self, host: str) -> Scope:
        if host not in self._raw:
            self._raw[host] = self._task_vars["hostvars"].raw_get(host) if self.knows(host) else {}
        return self._raw[host]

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


def _is_template(value: object) -> bool:
    return "{{" in repr(value) or "{%" in repr(value)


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
    """Convert a value to plain Python types. Ansible's own types are valid only during the task."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, str) or type(value).__name__ in ("AnsibleVaultEncryptedUnicode", "EncryptedString"):
        return "".join(list(str(value)))
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), value)
