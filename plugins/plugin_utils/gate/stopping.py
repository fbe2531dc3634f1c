"""How the role has to fail so that a block ends the playbook, and the recap blames the right hosts."""

from __future__ import annotations

from typing import Any, Collection, Mapping

# Failing host by host starts a process for each host of the batch.
MOST_HOSTS = 100


def how_to_stop(play: Any, task: Any, task_vars: Mapping[str, Any], at_fault: Collection[str]) -> dict[str, Any]:
    """`failing` are the hosts that fail, the others following. If none of them runs the role, one task fails for all.

    Ansible goes on to the next play unless as many hosts failed in this one as it had. Hosts that an earlier play lost
    count among those that it had, and cannot fail again. Under the free strategy, neither can those that skip the role.
    Then only max_fail_percentage, which a role cannot set, or an error of Ansible's own ends the playbook: `abort` asks
    for that error.
    """
    is_linear = str(play.strategy).rpartition(".")[2] == "linear"
    batch = task_vars["ansible_play_batch"]
    lost_hosts = len(task_vars["ansible_play_hosts"]) < len(task_vars["ansible_play_hosts_all"])
    return {
        "failing": [host for host in batch if host in at_fault] if is_linear and len(batch) <= MOST_HOSTS else [],
        "abort": lost_hosts and play.max_fail_percentage != 0 if is_linear else lost_hosts or _is_conditional(task),
    }


def _is_conditional(task: Any) -> bool:
    """A task inherits no condition from a dynamic include."""
    while task is not None and not task.when:
        task = task._parent
    return task is not None
