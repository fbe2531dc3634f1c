"""Visit any hosts in parallel, from inside one task.

An ordinary task starts a process for every host of the play, and reaches other hosts only one after another. So the
gate's worker process forks, and each child runs gate_visit for one host through Ansible's executor. That applies the
host's login, `become` and `environment` exactly as for a task of the play.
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

from ansible import constants
from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.playbook.task import Task

from ...module_utils.core.findings import CRASHED, Stop, explain, for_each
from ...module_utils.core.text import few
from ...module_utils.sources.hosts.errors import NOT_VISITED, PROBE_FAILED
from ...module_utils.sources.hosts.questions import Question, Visit
from . import lifetime, logins, ssh
from .action import Action
from .forking import forks

# The time allowed for rendering a host's variables, which may run lookups, on a busy controller.
_PREPARATION_S = 30
_EXIT_S = 5

_fork = multiprocessing.get_context("fork")
# In a child process, the function that gate_visit calls.
assignment: Callable[[Action], None] | None = None


class Workers:
    def __init__(self, action: Action, timeout: float) -> None:
        self._action, self._timeout = action, timeout
        self._worker = action.worker
        self._environment = dict(os.environ)
        self._visited: set[str] = set()
        self._most = forks()

    def notes(self) -> Iterator[str]:
        """Name the hosts for which the controller answered, because the inventory gives them a local connection."""
        hosts = sorted(self._visited - set(constants.LOCALHOST))
        connections = for_each(hosts, lambda host: self._action.own_variable(host, "ansible_connection"))
        if local := [host for host in hosts if connections[host] in logins.LOCAL]:
            yield f"The controller was checked in place of these hosts, which have a local connection: {few(local)}."

    def visit(self, questions: Mapping[str, Sequence[Question]], secret: bool) -> Iterator[Visit]:
        self._visited.update(questions)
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
        with pipe:
            if not pipe.poll():
                child.kill()
                return Visit(
                    host, failure=PROBE_FAILED.about(host, problem="Ansible's worker for it did not end in time")
                )
            try:
                visit: Visit = pipe.recv()
            except EOFError:
                child.join(_EXIT_S)
                error = f"exit with the status {child.exitcode}"
                return Visit(host, failure=CRASHED.about(host, error=error, place="Ansible's worker for this host"))
        if visit.failure and visit.failure.name == NOT_VISITED.name:
            try:
                self._action.inventory.require_login_variables(host)
            except Stop as stop:
                return Visit(host, failure=NOT_VISITED.about(host, cause=f" {stop}", host=host))
        return visit

    def _visit_task(self) -> Any:
        own = self._action._task
        source: dict[str, Any] = {"scaleup.preflight.gate_visit": {}}
        task = Task.load(source, own._parent, own._role, None, own.get_variable_manager(), self._action._loader)
        task.squash()
        # These decide where the role runs, not which hosts it visits.
        task.when, task.delegate_to = [], None
        # A visit has a limit of its own, and the play's limit still applies to the gate's task.
        task.timeout = 0
        return task

    def _as_worker(self, task: Any, host: str, questions: Sequence[Question], secret: bool, pipe: Connection) -> None:
        """Visit one host, in the child process. The first message on the pipe is the outcome."""

        def answer(action: Action) -> None:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            try:
                pipe.send(ssh.visit(action, questions, self._timeout, secret))
            except Exception as error:
                fail(error)

        def fail(error: Exception) -> None:
            # Ansible raises its own errors for bad settings. Any other exception is a bug.
            is_setting = isinstance(error, AnsibleError)
            failure = NOT_VISITED.about(host, cause="", host=host) if is_setting else explain(error, host)
            with contextlib.suppress(OSError):
                pipe.send(Visit(host, failure=failure))

        global assignment
        assignment = answer
        try:
            lifetime.end_with_parent()
            _report_exceptions(fail)
            self._prepare(task, host)
            self._worker.run()
        except Exception as error:
            fail(error)

    def _prepare(self, task: Any, host: str) -> None:
        """Make the forked copy of the gate's worker a worker for this host."""
        worker = self._worker
        os.environ.clear()
        os.environ.update(self._environment)
        # The child inherits the handler of the gate's own timeout, and ansible-core 2.19+ refuses to replace one.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        task.connection = logins.default_connection(host)
        worker._host = task.get_variable_manager()._inventory.get_host(host)
        worker._task, worker._task_vars = task, self._action.variables_of(task, worker._host)
        for name in self._action.controller_variables:
            own = worker._task_vars["hostvars"].raw_get(host)
            del worker._task_vars[name]
            worker._task_vars.update({name: own[name]} if name in own else {})
        worker._final_q = _DisplayOnly(worker._final_q)
        # The child stays in the gate's process group, so Ctrl-C reaches it.
        worker._detach = lambda: None


def _report_exceptions(report: Callable[[Exception], None]) -> None:
    """Pass exceptions to `report`. Ansible's executor would put them in a task result that nobody reads."""

    def reporting(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            try:
                return method(*arguments, **options)
            except Exception as error:
                report(error)
                raise

        return call

    for name in ("_execute", "_execute_internal"):
        if hasattr(TaskExecutor, name):
            setattr(TaskExecutor, name, reporting(getattr(TaskExecutor, name)))


class _DisplayOnly:
    """A queue to Ansible's main process that drops results, since that process did not start this task."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue

    def __getattr__(self, name: str) -> Any:
        return self._queue.send_display if name == "send_display" else lambda *_, **__: None
