"""Send questions to a host over the task's connection, with a limit on the total time.

Hosts with Python 2.7 or 3.6 cannot run the modules of ansible-core 2.17 and later, so nothing here is a module.
"""

from __future__ import annotations

import contextlib
import shlex
import signal
from typing import Any, Iterator, Sequence

from ansible import constants
from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ...module_utils.core.findings import Stop, bad_input
from ...module_utils.core.text import inert
from ...module_utils.core.waiting import Overdue
from ...module_utils.sources.hosts.errors import BECOME_FAILED, NO_PYTHON, PROBE_FAILED, UNREACHABLE
from ...module_utils.sources.hosts.questions import Question, Visit
from . import lifetime, logins
from .action import Action
from .probe_command import PYTHONS, ProbeCommand

# A question may wait twice, for DNS and for a connection. The login is one more wait.
_WAITS_ON_THE_HOST = 2
_WAITS_TO_LOG_IN = 1
_START_UP_S = 5


def visit(action: Action, questions: Sequence[Question], timeout: float, secret: bool) -> Visit:
    """Run the probe on the task's host. `secret` keeps the answer out of the output and the log."""
    for notice in (question.notice for question in questions if question.notice):
        # Standard output may be a callback's JSON.
        Display().display(inert(f"{action.host}: {notice}"), stderr=True)
    probe = ProbeCommand(questions, _WAITS_ON_THE_HOST * timeout + 1 + _extra_seconds(questions))
    try:
        _refuse_the_controller(action)
        with _settings(action._connection, timeout, secret):
            return Visit(action.host, _run(action, probe, timeout))
    except Stop as stop:
        return Visit(action.host, failure=stop.finding)


def _refuse_the_controller(action: Action) -> None:
    """Reject a local connection, unless the inventory itself sets one for this host."""
    host, own = action.host, action.own_variable
    if not action.is_local or host in constants.LOCALHOST or own(host, "ansible_connection") in logins.LOCAL:
        return
    # With a port, the loopback address is a tunnel or a forwarded port, and the host is another machine.
    has_port = own(host, "ansible_port") or own(host, "ansible_ssh_port")
    if own(host, "ansible_host") not in constants.LOCALHOST or has_port:
        raise logins.not_the_controller(host)


def longest_visit(questions: Sequence[Question], timeout: float) -> float:
    return (_WAITS_ON_THE_HOST + _WAITS_TO_LOG_IN) * timeout + _START_UP_S + _extra_seconds(questions)


def _extra_seconds(questions: Sequence[Question]) -> float:
    return max((question.extra_seconds for question in questions), default=0)


def _run(action: Action, probe: ProbeCommand, timeout: float) -> dict[Question, Any]:
    host, limit = action.host, longest_visit(probe.questions, timeout)
    named = str(action.inventory.variable(host, "ansible_python_interpreter", "auto"))
    interpreter = None if named.startswith("auto") else named
    try:
        shlex.split(named)
    except ValueError:
        problem = f"ansible_python_interpreter of {host} has an unmatched quote or ends in a backslash: {named}"
        raise bad_input(problem, "Ansible passes it to a shell. Quote it for the shell, or use another path.") from None
    command = f"{action.environment_prefix()} {probe.text(interpreter)}".strip()
    try:
        with _limited(limit):
            done = action._low_level_execute_command(command)
    except Overdue:
        raise Stop(UNREACHABLE.about(host, problem=f"the session hung for {limit:g} s")) from None
    except AnsibleError as error:
        problem = probe.complaint(str(error))
        code = BECOME_FAILED if _about_become(problem) else UNREACHABLE
        raise Stop(code.about(host, problem=problem)) from None
    answers = probe.answers(done["stdout"])
    if answers is not None:
        return answers
    if probe.found_no_python(done["stdout"]):
        raise Stop(NO_PYTHON.about(host, tried=[interpreter] if interpreter else PYTHONS))
    problem = probe.complaint(done["stdout"] + "\n" + done["stderr"])
    raise Stop((BECOME_FAILED if _about_become(problem) else PROBE_FAILED).about(host, problem=problem))


def _about_become(problem: str) -> bool:
    return any(word in problem.lower() for word in ("sudo", "su password", "privilege", "become", "not allowed to"))


@contextlib.contextmanager
def _settings(connection: Any, timeout: float, secret: bool) -> Iterator[None]:
    """Override the ssh retries and timeout. openshift-ansible's ansible.cfg tries 15 times, for 30 s each.

    Ansible 2.9 keeps these settings in a different place from later releases.
    """
    seconds = max(round(timeout), 2)
    if connection.transport == "ssh":
        for option, value in (("timeout", seconds), ("reconnection_retries", 0), ("retries", 0)):
            with contextlib.suppress(KeyError, AnsibleError):
                connection.set_option(option, value)
    with contextlib.ExitStack() as undo:
        undo.enter_context(_replaced(connection._play_context, "timeout", seconds))
        undo.enter_context(_replaced(constants, "ANSIBLE_SSH_RETRIES", 0))
        if secret:
            undo.enter_context(_replaced(connection._play_context, "no_log", True))
            undo.enter_context(_replaced(constants, "DEFAULT_DEBUG", False))
        yield


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Replace an attribute temporarily. Each task has its own process, so no other task is affected."""
    original = getattr(owner, name, None)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Raise Overdue after `seconds`, and kill what the connection started. Ansible's own timeout leaves ssh running."""

    def expire(*_: object) -> None:
        lifetime.kill_programs()
        raise Overdue

    handler = signal.signal(signal.SIGALRM, expire)
    previous, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, previous)
        signal.signal(signal.SIGALRM, handler)
