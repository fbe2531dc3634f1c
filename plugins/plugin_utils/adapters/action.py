"""The base class of the action plugins."""

from __future__ import annotations

import copy
import inspect
import multiprocessing
import os
from functools import cached_property
from typing import Any, Iterator

from ansible.plugins.action import ActionBase

from . import lifetime, logins
from .variables import AnsibleInventory


class Action(ActionBase):
    TRANSFERS_FILES = False
    _only_host: str | None = None

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        lifetime.end_with_parent()
        self.task_vars = task_vars or {}
        return {"changed": False, **self.perform()}

    def perform(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def host(self) -> str:
        """Return the host that the task's connection leads to."""
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    @cached_property
    def inventory(self) -> AnsibleInventory:
        return self._build_inventory()

    def _build_inventory(self) -> AnsibleInventory:
        left_out = self.controller_variables
        return self._inventory_with({name: value for name, value in self._given.items() if name not in left_out})

    @cached_property
    def controller_variables(self) -> set[str]:
        """Return the play's connection variables that describe the controller. Those from -e apply to every host."""
        unfiltered = self._inventory_with(self._given)
        names = [name for name in self._given if not unfiltered.is_extra(name)]
        play_hosts = self.task_vars.get("ansible_play_hosts_all") or [self.host]
        return logins.controller_variables(names, lambda name: unfiltered.as_set_for(self.host, name), play_hosts)

    @cached_property
    def _given(self) -> dict[str, Any]:
        return self.variables_of(self._task)

    def _inventory_with(self, given: dict[str, Any]) -> AnsibleInventory:
        extra_vars = self._task.get_variable_manager().extra_vars
        return AnsibleInventory(self.task_vars, given, self._loader, extra_vars, list(self._written_environments()))

    def _written_environments(self) -> Iterator[Any]:
        """Yield each `environment` around the task as it was written. The task's own is rendered for one host."""
        for owner in (self.play, self._task._role, self._task._parent):
            written = owner and owner.environment
            yield from written if isinstance(written, list) else [written]

    def own_variable(self, host: str, name: str) -> Any:
        """Return the inventory's value, whatever the play sets. It is None if -e or a task has overridden it."""
        manager = self._task.get_variable_manager()
        of_tasks = (manager._nonpersistent_fact_cache.get(host, ()), manager._vars_cache.get(host, ()))
        return None if any(name in facts for facts in of_tasks) else self.inventory.own_variable(host, name)

    @property
    def is_local(self) -> bool:
        return self._connection.transport in logins.LOCAL

    @property
    def play(self) -> Any:
        parent = self._task
        while not hasattr(parent, "_play"):
            parent = parent._parent
        return parent._play

    def variables_of(self, task: Any, host: Any = None) -> dict[str, Any]:
        get_vars = self._task.get_variable_manager().get_vars
        old = {"include_delegate_to": False} if "include_delegate_to" in inspect.signature(get_vars).parameters else {}
        # Given these, Ansible does not match the play's pattern against the whole inventory again.
        batch, everyone = (self.task_vars.get(name) for name in ("ansible_play_batch", "ansible_play_hosts_all"))
        return dict(get_vars(play=self.play, host=host, task=task, _hosts=batch, _hosts_all=everyone, **old))

    def adopt_environment(self) -> None:
        """Apply the task's `environment` to the API clients in this process, as Ansible does for a module."""
        os.environ.update({str(name): str(value) for name, value in self._environment().items()})

    def environment_prefix(self) -> str:
        """Return the task's `environment` as the start of a command line, without the clients' credentials."""
        return str(self._connection._shell.env_prefix(**logins.without_credentials(self._environment())))

    def keep_credentials_off_the_command_line(self) -> None:
        """Take the clients' credentials out of the task's `environment`. A local module inherits the adopted ones."""
        self._task.environment = [logins.without_credentials(self._environment())]

    def _environment(self) -> dict[str, Any]:
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return environment

    @cached_property
    def worker(self) -> Any:
        """Return Ansible's worker process for this task."""
        return multiprocessing.current_process()

    def prepare_to_fork(self) -> None:
        """Remember what a forked process cannot find out for itself."""
        self.worker, self.controller_variables  # noqa: B018

    def narrowed_to(self, host: str) -> Action:
        """Return this task as it would run for one host of a fleet. It sees no other host's settings or groups."""
        other = copy.copy(self)
        variables = self.variables_of(self._task, self._task.get_variable_manager()._inventory.get_host(host))
        other.task_vars, other._only_host = {**variables, "ansible_play_hosts_all": [host]}, host
        other.inventory = other._build_inventory()
        # A probe host can be any host of the inventory.
        other.inventory.groups = {"all": variables["groups"]["all"]}
        return other

    @property
    def is_for_fleet(self) -> bool:
        return self._only_host is not None

    def hosts_within_limit(self) -> list[str]:
        if self._only_host:
            return [self._only_host]
        inventory = self._task.get_variable_manager()._inventory
        return [host.name for host in inventory.get_hosts("all", ignore_restrictions=True)]
