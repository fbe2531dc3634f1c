"""Decide how the role fails, so that a block ends the playbook and the recap shows the hosts at fault."""

from __future__ import annotations

from typing import Any, Collection, Mapping

# Failing host by host starts a process for each host of the batch.
MOST_HOSTS = 100


def how_to_stop(play: Any, task: Any, task_vars: Mapping[str, Any], at_fault: Collection[str]) -> dict[str, Any]:
    """Return the values that the role's tasks use to stop the playbook.

    The hosts in `failing` fail first, and the others follow. If none of them runs the role, one task fails for all.

    Ansible goes on to the next play unless every host of this play has failed in it. Hosts that an earlier play lost
    still count, but cannot fail again. Under the free strategy, hosts that skip the role cannot fail either. In those
    cases only max_fail_percentage or an Ansible error ends the playbook. A role cannot set the former, so `abort` asks
    for the error.
    """
    is_linear = str(play.strategy).rpartition(".")[2] == "linear"
    batch = task_vars["ansible_play_batch"]
    lost_hosts = len(task_vars["ansible_play_hosts"]) < len(task_vars["ansible_play_hosts_all"])
    return {
        "failing": [host for host in batch if host in at_fault] if is_linear and len(batch) <= MOST_HOSTS else [],
        "abort": lost_hosts and play.max_fail_percentage != 0 if is_linear else lost_hosts or _is_conditional(task),
    }


def _is_conditional(task: Any) -> bool:
    """Whether the task or a parent has a `when`. A task does not inherit one from a dynamic include."""
    while task is not None and not task.when:
        task = task._parent
    return task is not None
