"""Visit any hosts side by side, from inside one task.

A task of the play would start a process for each of the play's hosts, needed or not, and could reach no other host
except one after another. So the gate's own worker process forks, and each child runs gate_visit for one host through
Ansible's executor. That applies the host's login, `become` and `environment` exactly as for a task of the play.
"""

from __future__ import annotations

import collections
import contextlib
import multiprocessing
import os
import signal
import time
from multiprocessing.connection import Connection, wait
from typing import Any, Callable, Iterator, Mapping, Sequence

from ansible import constants, context
from ansible.playbook.task import Task

from ...module_utils.core.findings import Stop
from ...module_utils.sources.hosts.errors import NOT_VISITED
from ...module_utils.sources.hosts.questions import Question, Visit
from . import ssh
from .action import Action

# For rendering a host's variables, which may run look-ups, on a busy controller.
_PREPARATION_S = 30

_fork = multiprocessing.get_context("fork")
# In a child, what its gate_visit does.
assignment: Callable[[Action], None] | None = None


class Workers:
    def __init__(self, action: Action, timeout: float) -> None:
        self._action, self._timeout = action, timeout
        self._worker: Any = multiprocessing.current_process()
        self._environment = dict(os.environ)
        self._most = context.CLIARGS.get("forks") or constants.DEFAULT_FORKS

    def visit(self, questions: Mapping[str, Sequence[Question]], secret: bool) -> Iterator[Visit]:
        waiting = collections.deque(questions)
        running: dict[Any, tuple[str, Any, float]] = {}
        task = self._visit_task() if waiting else None
        while waiting or running:
            while waiting and len(running) < self._most:
                host = waiting.popleft()
                ours, theirs = _fork.Pipe(duplex=False)
                child = _fork.Process(target=self._as_worker, args=(task, host, questions[host], secret, theirs))
                child.start()
                theirs.close()
                limit = ssh.longest_visit(questions[host], self._timeout) + _PREPARATION_S
                running[ours] = host, child, time.monotonic() + limit
            due = min(running, key=lambda pipe: running[pipe][2])
            for pipe in wait(list(running), running[due][2] - time.monotonic()) or [due]:
                host, child, _ = running.pop(pipe)
                yield self._outcome(host, child, pipe)

    def _outcome(self, host: str, child: Any, pipe: Any) -> Visit:
        with pipe, contextlib.suppress(EOFError):
            if pipe.poll():
                visit: Visit = pipe.recv()
                return visit
            child.kill()
        try:
            self._action.inventory.require_login_variables(host)
            cause = ""
        except Stop as stop:
            cause = f" {stop}"
        return Visit(host, failure=NOT_VISITED.about(host, cause=cause, host=host))

    def _visit_task(self) -> Any:
        own = self._action._task
        # As in scaleup.yml's plays, and not the `local` of a play on localhost.
        connection = context.CLIARGS.get("connection") or constants.DEFAULT_TRANSPORT
        source = {"scaleup.preflight.gate_visit": {}, "connection": connection}
        task = Task.load(source, own._parent, own._role, None, own.get_variable_manager(), self._action._loader)
        task.squash()
        # These decide where the role runs, not whom it visits.
        task.when, task.delegate_to = [], None
        return task

    def _as_worker(self, task: Any, host: str, questions: Sequence[Question], secret: bool, pipe: Connection) -> None:
        def answer(action: Action) -> None:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            pipe.send(ssh.visit(action, questions, self._timeout, secret))

        global assignment
        assignment, worker = answer, self._worker
        os.environ.clear()
        os.environ.update(self._environment)
        worker._host = task.get_variable_manager()._inventory.get_host(host)
        worker._task, worker._task_vars = task, self._action.variables_of(task, worker._host)
        worker._final_q = _DisplayOnly(worker._final_q)
        # Staying in the gate's process group, it ends with the gate.
        worker._detach = lambda: None
        worker.run()


class _DisplayOnly:
    """The queue to Ansible's main process, which expects no result of a task that it did not start."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue

    def __getattr__(self, name: str) -> Any:
        return self._queue.send_display if name == "send_display" else lambda *_, **__: None
