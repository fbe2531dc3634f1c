"""What the action plugins share."""

from __future__ import annotations

import inspect
import os
from functools import cached_property
from typing import Any

from ansible.plugins.action import ActionBase

from .variables import AnsibleInventory


class Action(ActionBase):
    TRANSFERS_FILES = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        return {"changed": False, **self.perform()}

    def perform(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def host(self) -> str:
        """The host that the task's connection leads to."""
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    @cached_property
    def inventory(self) -> AnsibleInventory:
        given = self.variables_of(self._task)
        return AnsibleInventory(self.task_vars, given, self._loader, self._task.get_variable_manager().extra_vars)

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
        """Give the task's `environment` to the clients that run in this process, as a module would get it."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        os.environ.update({str(name): str(value) for name, value in environment.items()})

    def hosts_within_limit(self) -> set[str]:
        inventory = self._task.get_variable_manager()._inventory
        return {host.name for host in inventory.get_hosts("all", ignore_restrictions=True)}
