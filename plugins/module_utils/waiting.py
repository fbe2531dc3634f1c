"""A limit on any wait."""

from __future__ import annotations

import threading
from typing import Callable, TypeVar

from .findings import bad_input

T = TypeVar("T")

DEFAULT_TIMEOUT = 5.0
LONGEST_TIMEOUT = 3600
TIMEOUT_OPTION = {"timeout": {"type": "float", "default": DEFAULT_TIMEOUT}}


class Overdue(Exception):
    """The work did not end in time."""


def checked_timeout(seconds: float, name: str = "timeout") -> float:
    if not 0 < seconds <= LONGEST_TIMEOUT:
        raise bad_input(f"{name} is {seconds:g}.", f"Give a number of seconds above 0 and up to {LONGEST_TIMEOUT}.")
    return seconds


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return what `work` returns, or raise Overdue.

    A socket's timeout limits neither a name look-up nor a server that trickles bytes, so the work runs in a thread
    that is abandoned when time is up. It ends with the process, which under Ansible is one task.
    """
    returned: list[T] = []
    raised: list[BaseException] = []

    def run() -> None:
        try:
            returned.append(work())
        except BaseException as error:
            raised.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if raised:
        raise raised[0]
    if not returned:
        raise Overdue
    return returned[0]
