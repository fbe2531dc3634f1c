"""Run functions and commands with a timeout."""

import os
import subprocess
import threading
import time

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Sequence


def together(jobs, seconds):
    # type: (Sequence[Callable[[], Any]], float) -> List[Any]
    """Run the jobs in parallel. Return each result, or None for a job that does not finish in time."""
    results = [None] * len(jobs)  # type: List[Any]

    def run(index):
        # type: (int) -> None
        results[index] = jobs[index]()

    threads = [threading.Thread(target=run, args=(index,)) for index in range(len(jobs))]
    deadline = time.time() + seconds
    for thread in threads:
        thread.daemon = True
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.time(), 0))
    return list(results)


def output_of(command, seconds):
    # type: (List[str], float) -> Optional[str]
    """Return a program's output, or None if it is missing or hangs."""
    path = os.environ.get("PATH", "") + ":/usr/sbin:/sbin:/usr/bin:/bin"
    with open(os.devnull, "r+") as nothing:
        try:
            process = subprocess.Popen(
                command,
                stdin=nothing,
                stdout=subprocess.PIPE,
                stderr=nothing,
                close_fds=True,
                env=dict(os.environ, PATH=path, LC_ALL="C"),
            )
        except OSError:
            return None
    (done,) = together([process.communicate], seconds)
    if done is None:
        process.kill()
        return None
    return str(done[0].decode("ascii", "ignore").strip())
