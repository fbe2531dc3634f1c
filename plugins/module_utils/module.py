"""What every check that is a real module does around its judge."""

from __future__ import annotations

from typing import Any, Callable, Iterable, Mapping

from ansible.module_utils.basic import AnsibleModule

from .findings import Finding, Result
from .paths import looks_like_content
from .waiting import checked_timeout

# A kubeconfig or a cloud may be given as a dict with credentials inside. `no_log` on such an option would also
# blank its harmless values, such as a cluster's name, wherever a finding mentions them.
_MAY_HOLD_SECRETS = ("kubeconfig", "cloud", "client_key", "key_file")
_CENSORED = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"


class _Discreet(AnsibleModule):
    def _log_invocation(self) -> None:
        """Write nothing to the journal."""

    def _return_formatted(self, kwargs: dict[str, Any]) -> None:
        shown = {name: _CENSORED if _is_secret(name, value) else value for name, value in self.params.items()}
        super()._return_formatted({**kwargs, "invocation": {"module_args": shown}})


def _is_secret(name: str, value: object) -> bool:
    is_one_name = value is None or (isinstance(value, str) and "{" not in value and not looks_like_content(value))
    return name in _MAY_HOLD_SECRETS and not is_one_name


def run_check(name: str, options: Mapping[str, Any], check: Callable[[dict[str, Any]], Iterable[Finding]]) -> None:
    """Parse the task's arguments, run the check on them, and fail the task on `fail` or `error`."""
    module = _Discreet(argument_spec=options, supports_check_mode=True)

    def judge() -> Iterable[Finding]:
        checked_timeout(module.params["timeout"])
        return check(module.params)

    result = Result.of(name, judge).to_task_result()
    (module.fail_json if result["failed"] else module.exit_json)(**result)
