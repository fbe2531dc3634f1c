"""What the tasks of one run of the gate have done so far.

Ansible runs each task in a process of its own, and under the free strategy every host runs every task, in any order.
Here the first to reach a step does it and the others take its outcome, so there is one verdict under any strategy.
Outcomes hold no secret. They lie in Ansible's private temporary folder, which it removes on exit; as variables they
would be printed at -v, and searched for templates.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import pickle
from pathlib import Path
from typing import Any, Callable, TypeVar, cast

T = TypeVar("T")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]


class Ledger:
    def __init__(self, private_folder: str, run: str) -> None:
        self._folder = Path(private_folder, f"preflight-{digest(run)}")
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def once(self, step: str, work: Callable[[], T]) -> T:
        """Waiting for the lock is bounded, because every step is."""
        path = self._path(step)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if self.has(step):
                    return cast(T, self.get(step))
                outcome = work()
                path.with_suffix(".new").write_bytes(pickle.dumps(outcome))
                os.replace(path.with_suffix(".new"), path)
                return outcome
            finally:
                fcntl.flock(lock, fcntl.LOCK_UN)

    def has(self, step: str) -> bool:
        return self._path(step).exists()

    def get(self, step: str) -> Any:
        """The outcome of a step, or None if it did not happen."""
        return pickle.loads(self._path(step).read_bytes()) if self.has(step) else None

    def _path(self, step: str) -> Path:
        return self._folder / digest(step)
