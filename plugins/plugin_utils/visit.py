"""Put questions to a host over the task's own connection, with a limit on the whole trip.

Hosts with Python 2.7 or 3.6 cannot run the modules of ansible-core 2.17 and later, so nothing here is a module.
"""

from __future__ import annotations

import contextlib
import signal
import subprocess
import time
from dataclasses import dataclass, field
from typing import Any, Iterable, Iterator, Mapping

from ansible import constants
from ansible.errors import AnsibleError

from ..module_utils.findings import CRASHED, ERROR, Code, Finding, Stop
from ..module_utils.waiting import Overdue
from .questions import PYTHONS, Errand, Question

UNREACHABLE = Code(
    "host_unreachable",
    ERROR,
    "Ansible cannot log in to this host: {problem}.",
    "Check ansible_host, ansible_user and the ssh key. If logins are only slow, raise preflight_timeout.",
)
BECOME_FAILED = Code(
    "become_failed",
    ERROR,
    "Ansible cannot become root on this host: {problem}.",
    "Give the password with --ask-become-pass or ansible_become_password, or let this user use sudo.",
)
NO_PYTHON = Code(
    "no_python",
    ERROR,
    "This host has no Python at {tried}.",
    "Install Python 2.7 or 3.6+ on it, or correct ansible_python_interpreter.",
)
PROBE_FAILED = Code(
    "probe_failed",
    ERROR,
    "This host gave no answer: {problem}.",
    "Check that Ansible can run a command on it. Run: ansible HOST -m raw -a true",
)
NOT_VISITED = Code(
    "not_probed",
    ERROR,
    "Ansible failed before it could look at this host.",
    "See the error that it printed above, and check the host's connection variables.",
)

# A question may resolve a name and then connect; before that comes the login.
_WAITS_ON_THE_HOST = 2
_WAITS_TO_LOG_IN = 1
_START_UP_S = 5


@dataclass(frozen=True)
class Visit:
    """What a host answered, or why it did not."""

    host: str
    answers: Mapping[Question, Any] = field(default_factory=dict, repr=False)
    failure: Finding | None = None
    duration_s: float = 0.0

    def answer(self, question: Question) -> Any:
        if self.failure:
            raise Stop(self.failure)
        answer = self.answers.get(question)
        if not answer:
            raise Stop(PROBE_FAILED.about(self.host, problem=f"{question.function} did not end in time"))
        if "crash" in answer:
            raise Stop(CRASHED.about(self.host, error=answer["crash"], place=f"the host's {question.function}"))
        return answer["value"]


def visit(
    action: Any, host: str, interpreter: str | None, questions: Iterable[Question], timeout: float, secret: bool = False
) -> Visit:
    """`secret` keeps the answer out of the output and the log at every verbosity."""
    errand = Errand(list(dict.fromkeys(questions)), _WAITS_ON_THE_HOST * timeout + 1)
    if not errand.questions:
        return Visit(host)
    began = time.monotonic()
    try:
        with _settings(action._connection, timeout, secret):
            answers = _run(action, host, interpreter, errand, timeout)
    except Stop as stop:
        return Visit(host, failure=stop.finding, duration_s=time.monotonic() - began)
    return Visit(host, answers, duration_s=time.monotonic() - began)


def _run(action: Any, host: str, interpreter: str | None, errand: Errand, timeout: float) -> dict[Question, Any]:
    command = f"{action._compute_environment_string()} {errand.command(interpreter)}".strip()
    limit = (_WAITS_ON_THE_HOST + _WAITS_TO_LOG_IN) * timeout + _START_UP_S
    try:
        with _limited(limit):
            done = action._low_level_execute_command(command)
    except Overdue:
        raise Stop(UNREACHABLE.about(host, problem=f"the session hung for {limit:g} s")) from None
    except AnsibleError as error:
        problem = errand.complaint(str(error))
        code = BECOME_FAILED if _about_become(problem) else UNREACHABLE
        raise Stop(code.about(host, problem=problem)) from None
    answers = errand.answers(done["stdout"])
    if answers is not None:
        return answers
    if errand.found_no_python(done["stdout"]):
        raise Stop(NO_PYTHON.about(host, tried=[interpreter] if interpreter else PYTHONS))
    problem = errand.complaint(done["stdout"] + "\n" + done["stderr"])
    raise Stop((BECOME_FAILED if _about_become(problem) else PROBE_FAILED).about(host, problem=problem))


def _about_become(problem: str) -> bool:
    return any(word in problem.lower() for word in ("sudo", "su password", "privilege", "become", "not allowed to"))


@contextlib.contextmanager
def _settings(connection: Any, timeout: float, secret: bool) -> Iterator[None]:
    """openshift-ansible's ansible.cfg tries ssh 15 times, for 30 s each. Ansible 2.9 keeps these settings elsewhere."""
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
    """Each task has a process of its own, so no other task sees this."""
    original = getattr(owner, name, None)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def _limited(seconds: float) -> Iterator[None]:
    """Raise Overdue after a time, and end what the connection started: Ansible's own task timeout leaves ssh behind."""
    started: list[subprocess.Popen[bytes]] = []

    class Tracked(subprocess.Popen):  # type: ignore[type-arg]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            started.append(self)

    def expire(*_: object) -> None:
        for process in started:
            with contextlib.suppress(OSError):
                process.kill()
        raise Overdue

    handler = signal.signal(signal.SIGALRM, expire)
    previous, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        with _replaced(subprocess, "Popen", Tracked):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, previous)
        signal.signal(signal.SIGALRM, handler)
