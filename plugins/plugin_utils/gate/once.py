"""One verdict for a run, however many hosts reach the gate's task.

`run_once` holds neither under the free strategy nor across the batches of `serial`. The first process to come does
the work, and the others take its outcome from Ansible's private temporary folder, which it removes on exit.
"""

from __future__ import annotations

import fcntl
import json
from pathlib import Path
from typing import Any, Callable


def once(private_folder: str, run: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Waiting for the lock is bounded, because the work is."""
    with Path(private_folder, f"preflight-{run}").open("a+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        file.seek(0)
        stored = file.read()
        outcome: dict[str, Any] = json.loads(stored) if stored else work()
        if not stored:
            json.dump(outcome, file)
        return outcome
