"""Run any work with a time limit."""

from __future__ import annotations

import threading
from typing import Callable, TypeVar

T = TypeVar("T")


class Overdue(Exception):
    """The work did not end in time."""


def within(seconds: float, work: Callable[[], T]) -> T:
    """Return the result of `work`, or raise Overdue.

    A socket timeout does not limit a DNS lookup or a server that sends bytes slowly. So the work runs in a thread,
    which is abandoned when time is up. The thread ends with the process, which under Ansible is one task.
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
