"""End this worker, and the programs that it started, when the process that forked it has gone.

Without a terminal, SIGTERM reaches only Ansible's main process. Before 2.19 that leaves its workers running.
"""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import subprocess
import threading
import time
import weakref
from typing import Any

_POLL_S = 0.1

_started: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()
_watched_pid = 0


class _TrackedPopen(subprocess.Popen):  # type: ignore[type-arg]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _started.add(self)


def end_with_parent() -> None:
    """Start watching the parent. Each task has a process of its own, so this affects no other task."""
    global _watched_pid
    parent = multiprocessing.parent_process()
    if parent is None or _watched_pid == os.getpid():
        return
    _watched_pid = os.getpid()
    _started.clear()
    subprocess.Popen = _TrackedPopen  # type: ignore[misc]
    threading.Thread(target=_watch, args=(parent.pid,), daemon=True).start()


def kill_programs() -> None:
    """Kill the programs that this worker has started and that still run, such as ssh."""
    for process in list(_started):
        with contextlib.suppress(OSError):
            process.kill()


def _watch(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_POLL_S)
    kill_programs()
    os._exit(1)
