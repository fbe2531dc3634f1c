"""The shared entry point of the checks that run as Ansible modules."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..core.findings import CONTROLLER, Result, Stop
from ..core.pasted import looks_like_content
from ..playbooks.inventory import Inventory
from ..sources.hosts.questions import Hosts
from .contract import Check
from .run import INVENTORY_OPTION, run_task, task_request

# A kubeconfig or a cloud may be given as a dict with credentials inside. `no_log` on such an option would also
# blank its harmless values, such as a cluster's name, wherever a finding mentions them.
_MAY_HOLD_SECRETS = ("kubeconfig", "cloud", "client_key", "key_file", INVENTORY_OPTION)
_CENSORED = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"


class _Discreet(AnsibleModule):
    def _log_invocation(self) -> None:
        """Write nothing to the journal."""

    def _return_formatted(self, kwargs: dict[str, Any]) -> None:
        shown = {name: _CENSORED if _is_secret(name, value) else value for name, value in self.params.items()}
        super()._return_formatted({**kwargs, "invocation": {"module_args": shown}})


def _is_secret(name: str, value: object) -> bool:
    # A site rule may compare a Secret's value.
    if name == "rules":
        return value is not None
    is_one_name = value is None or (isinstance(value, str) and "{" not in value and not looks_like_content(value))
    return name in _MAY_HOLD_SECRETS and not is_one_name


def module_options(check: Check[Any, Any]) -> dict[str, Any]:
    return {**check.options, INVENTORY_OPTION: {"type": "dict"}}


def run_module(check: Check[Any, Any]) -> None:
    """Parse the task's arguments, run the check, and fail the task on `fail` or `error`."""
    module = _Discreet(argument_spec=module_options(check), supports_check_mode=True)
    options = dict(module.params)
    values = dict(options.pop(INVENTORY_OPTION) or {"groups": {}})
    rpm_version = tuple(values.pop("rpm_version", None) or ()) or None
    try:
        request = task_request(check, options, Inventory(**values), CONTROLLER, rpm_version)
        result = run_task(check, request, Hosts())
    except Stop as stop:
        result = Result(check.name, [stop.finding])
    (module.fail_json if result.status.blocks else module.exit_json)(**result.to_task_result())
