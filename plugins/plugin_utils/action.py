"""What the action plugins share. All that leans on Ansible's inner workings is here, in variables.py or in visit.py."""

from __future__ import annotations

import inspect
import os
from typing import Any, Iterable

from ansible.plugins.action import ActionBase

from ..module_utils.findings import Stop
from .questions import Question
from .variables import Variables
from .visit import Visit, visit


class Action(ActionBase):
    TRANSFERS_FILES = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars or {}
        manager = self._task.get_variable_manager()
        old = (
            {"include_delegate_to": False}
            if "include_delegate_to" in inspect.signature(manager.get_vars).parameters
            else {}
        )
        given = manager.get_vars(play=self._play(), task=self._task, **old)
        self.variables = Variables(self.task_vars, given, self._loader, manager.extra_vars)
        return {"changed": False, **self.perform(self._task.args)}

    def perform(self, arguments: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def host(self) -> str:
        """The host that the task's connection leads to."""
        return str(self._task.delegate_to or self.task_vars["inventory_hostname"])

    def visit(self, questions: Iterable[Question], timeout: float, secret: bool = False) -> Visit:
        try:
            return visit(self, self.host, self.variables.interpreter(self.host), questions, timeout, secret)
        except Stop as stop:
            return Visit(self.host, failure=stop.finding)

    def adopt_environment(self) -> None:
        """Give the task's `environment` to the clients that run in this process, as a module would get it."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        os.environ.update({str(name): str(value) for name, value in environment.items()})

    def hosts_within_limit(self) -> set[str]:
        inventory = self._task.get_variable_manager()._inventory
        return {host.name for host in inventory.get_hosts("all", ignore_restrictions=True)}

    def play_id(self) -> str:
        return str(self._play()._uuid)

    def _play(self) -> Any:
        parent = self._task
        while not hasattr(parent, "_play"):
            parent = parent._parent
        return parent._play
