"""One verdict for a run, however many hosts reach the gate's task.

`run_once` holds neither under the free strategy nor across the batches of `serial`. The first process to come does
the work, and the others take its outcome from Ansible's private temporary folder, which it removes on exit.
"""

from __future__ import annotations

import fcntl
import json
import os
from pathlib import Path
from typing import Any, Callable


def once(private_folder: str, run: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Waiting for the lock is bounded, because the work is."""
    stored, lock = Path(private_folder, f"preflight-{run}"), os.open(private_folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stored.exists():
            stored.write_text(json.dumps(work()))
        outcome: dict[str, Any] = json.loads(stored.read_text())
        return outcome
    finally:
        # Closing would not do: the processes that the work forked hold the lock too.
        fcntl.flock(lock, fcntl.LOCK_UN)
        os.close(lock)
