"""Run one check as a task of its own."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from typing import Any, ClassVar

from ansible.errors import AnsibleError

from ...module_utils.core.findings import CONTROLLER, Result, bad_input, explain
from ...module_utils.playbooks.releases import LAST_3X
from ...module_utils.runner.contract import Check
from ...module_utils.runner.request import Request
from ...module_utils.runner.run import INVENTORY_OPTION, run_task, task_request
from ...module_utils.runner.sources import inventory_context, inventory_kubeconfig
from ...module_utils.sources.hosts.questions import Hosts
from . import ssh
from .action import Action
from .arguments import validated
from .rpm import rpm_version


class CheckAction(Action):
    check: ClassVar[Check[Any, Any]]

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._supports_async = self.check.is_module
        return super().run(tmp, task_vars)

    def perform(self) -> dict[str, Any]:
        check = self.check
        is_local = self.is_local
        try:
            if is_local or not check.is_module:
                self.adopt_environment()
            options = validated(self._task.args, check.options)
            if check.is_module and is_local and self._would_run_like_this_process():
                return self._in_place_of_module(options)
            request = task_request(check, options, self.inventory, self.host, rpm_version())
            if check.is_module:
                return self._as_module(request, is_local)
            hosts = Hosts(lambda asked, secret: [ssh.visit(self, q, request.timeout, secret) for q in asked.values()])
            return run_task(check, request, hosts).to_task_result()
        except AnsibleError:
            raise
        except Exception as error:
            return Result(check.name, [explain(error, self.host)]).to_task_result()

    def _would_run_like_this_process(self) -> bool:
        """Whether the module would run with this Python, as this user, and without `async`."""
        variables = self.task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, self.task_vars)
        python = self._templar.template(variables.get("ansible_python_interpreter"))
        return python == sys.executable and not (self._task.async_val or self._connection.become)

    def _in_place_of_module(self, options: dict[str, Any]) -> dict[str, Any]:
        """Run the check in this process. Packing a module and starting Python take longer than most checks."""
        before = os.getcwd()
        # Ansible starts a local module in this folder.
        os.chdir(self._loader.get_basedir())
        try:
            request = task_request(self.check, options, self.inventory, CONTROLLER, rpm_version())
            return run_task(self.check, request, Hosts()).to_task_result()
        finally:
            os.chdir(before)

    def _as_module(self, request: Request, is_local: bool) -> dict[str, Any]:
        """Run the check as a module. It cannot see the inventory, so send it the values that `inputs` reads."""
        self.check.inputs(replace(request, cluster_release=lambda: LAST_3X if request.expects_3x else None))
        # The inventory's kubeconfig is a file on the controller.
        if is_local and "kubeconfig" in self.check.options:
            inventory_kubeconfig(request)
            inventory_context(request)
        # sudo would drop an inherited environment.
        if is_local and not self._connection.become:
            self.keep_credentials_off_the_command_line()
        values = {**self.inventory.values_read(), "rpm_version": request.rpm_version}
        result: dict[str, Any] = self._execute_module(
            module_name=f"scaleup.preflight.{self.check.name}",
            module_args={**self._task.args, "timeout": request.timeout, INVENTORY_OPTION: values},
            task_vars=self.task_vars,
            wrap_async=bool(self._task.async_val),
        )
        if not self._task.async_val:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        if result.get("failed") and "check" not in result and not is_local:
            raise bad_input(
                f"{self.check.name} runs where its task does, and {self.host} cannot run it: it needs Python 3.8+.",
                "Run it on localhost, in a play with delegate_to: localhost.",
            )
        return result
