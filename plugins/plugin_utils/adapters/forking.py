"""Run jobs side by side in forked processes, up to Ansible's `forks` at a time."""

from __future__ import annotations

import collections
import gc
import multiprocessing
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Callable, Sequence, TypeVar

from ansible import constants, context

from . import lifetime

T = TypeVar("T")

_EXIT_S = 5
_fork = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a job that gave none."""

    reason: str


def forks() -> int:
    return int(context.CLIARGS.get("forks") or constants.DEFAULT_FORKS)


def side_by_side(jobs: Sequence[Callable[[], T]], seconds: float) -> list[T | Lost]:
    """Return the results in the order of the jobs. A process that takes longer than `seconds` is killed."""
    waiting = collections.deque(enumerate(jobs))
    running: dict[Any, tuple[int, Any, float]] = {}
    results: dict[int, T | Lost] = {}
    # Otherwise each child's garbage collector would touch, and so copy, all the memory that it shares.
    gc.freeze()
    while waiting or running:
        while waiting and len(running) < forks():
            number, job = waiting.popleft()
            ours, theirs = _fork.Pipe(duplex=False)
            child = _fork.Process(target=_run, args=(job, theirs))
            child.start()
            theirs.close()
            running[ours] = number, child, time.monotonic() + seconds
        due = min(running, key=lambda pipe: running[pipe][2])
        for pipe in wait(list(running), running[due][2] - time.monotonic()) or [due]:
            number, child, _ = running.pop(pipe)
            results[number] = _result(child, pipe, seconds)
    return [results[number] for number in range(len(jobs))]


def _run(job: Callable[[], object], pipe: Connection) -> None:
    lifetime.end_with_parent()
    try:
        pipe.send(job())
    except Exception as error:
        # The exception's own text may quote a secret.
        pipe.send(Lost(type(error).__name__))


def _result(child: Any, pipe: Any, seconds: float) -> Any:
    with pipe:
        if not pipe.poll():
            child.kill()
            return Lost(f"no result after {seconds:g} s")
        try:
            return pipe.recv()
        except (EOFError, OSError):
            child.join(_EXIT_S)
            return Lost(f"exit with the status {child.exitcode}")
