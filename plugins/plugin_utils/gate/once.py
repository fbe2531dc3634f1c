"""Give a run one verdict, however many hosts reach the gate's task.

`run_once` has no effect under the free strategy or across the batches of `serial`. So the first process does the work,
and the others read its outcome from Ansible's private temporary folder, which Ansible removes on exit.
"""

from __future__ import annotations

import fcntl
import json
import os
from pathlib import Path
from typing import Any, Callable


def once(private_folder: str, run: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Do the work once for each `run`, and return its outcome. The work's timeouts also limit the wait for the lock."""
    stored, lock = Path(private_folder, f"preflight-{run}"), os.open(private_folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stored.exists():
            stored.write_text(json.dumps(work()))
        outcome: dict[str, Any] = json.loads(stored.read_text())
        return outcome
    finally:
        # Closing the file is not enough, because forked processes share the lock.
        fcntl.flock(lock, fcntl.LOCK_UN)
        os.close(lock)
