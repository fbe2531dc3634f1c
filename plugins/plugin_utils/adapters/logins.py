"""Keep the controller's connection settings from being applied to other hosts."""

from __future__ import annotations

import sys
from typing import Any, Callable, Collection, Mapping

from ansible import constants, context

from ...module_utils.core.findings import Stop, bad_input

LOCAL = ("local", "ansible.builtin.local", "ansible.legacy.local")
# The API clients read these variables. They contain credentials, and the probe needs none of them.
CLIENT_PREFIXES = ("OS_", "AWS_", "VMWARE_", "K8S_AUTH_")

_CONNECTION, _PYTHON = "ansible_connection", "ansible_python_interpreter"
_WAY_TO_THE_CONTROLLER = (_CONNECTION, _PYTHON, "ansible_host", "ansible_ssh_host")


def controller_variables(
    given: Collection[str], value_of: Callable[[str], Any], play_hosts: Collection[str]
) -> set[str]:
    """Return those of a play's variables that say how to run on the controller, and so must not apply to hosts."""
    names = {name for name in _WAY_TO_THE_CONTROLLER if name in given}
    is_on_controller = all(host in constants.LOCALHOST for host in play_hosts)
    if is_on_controller or (_CONNECTION in names and value_of(_CONNECTION) in LOCAL):
        return names
    return {_PYTHON} if _PYTHON in names and value_of(_PYTHON) == sys.executable else set()


def default_connection(host: str) -> str:
    """Return the connection for a host whose variables name none. `-c local` counts only for the controller."""
    chosen = str(context.CLIARGS.get("connection") or constants.DEFAULT_TRANSPORT)
    return "ssh" if chosen in LOCAL and host not in constants.LOCALHOST else chosen


def without_credentials(environment: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in environment.items() if not str(name).startswith(CLIENT_PREFIXES)}


def not_the_controller(host: str) -> Stop:
    return bad_input(
        f"The connection to {host} is local, so the controller would be checked in its place.",
        "Remove -c local, -e ansible_connection=local or the local connection that the play sets. If this host is "
        "the controller, set ansible_connection=local for it in the inventory.",
    )
