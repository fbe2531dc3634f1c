"""Run the package manager query in a temporary directory, and make sure that the directory is removed."""

import json
import os
import subprocess
import sys

from .support import output_of, together

MYPY = False
if MYPY:
    from typing import Any, Dict, Optional

PYTHONS = ("/usr/libexec/platform-python", "/usr/bin/python3", "/usr/bin/python2", "python2", "python3")

# This script runs in its own session until its input closes, so it cleans up even if the probe is killed.
_KEEPER = """
folder=$(mktemp -d /var/tmp/scaleup-preflight.XXXXXXXX) || exit
(cd "$folder" && exec "$@") </dev/null &
exec >/dev/null
read -r _
kill -9 $!
wait
rm -rf "$folder"
"""
_TO_CLEAN_UP_S = 10


def survey(manager, wanted, seconds):
    # type: (str, Dict[str, Any], float) -> Dict[str, Any]
    """Return package_query's report. Its `state` is done, failed, overdue, absent, or atomic on an ostree host."""
    if os.path.exists("/run/ostree-booted"):
        return {"state": "atomic"}
    report = {"state": "overdue"}  # type: Dict[str, Any]
    (python,) = together([lambda: _python_with(manager, seconds) or ""], seconds)
    if not python:
        return report if python is None else {"state": "absent"}
    query = [python, "-B", "-c", sys.modules["probe.package_query"].SOURCE, manager, json.dumps(wanted)]
    with open(os.devnull, "w") as nothing:
        keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "sh"] + query,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=nothing,
            close_fds=True,
            preexec_fn=os.setsid,
            env=dict(os.environ, LC_ALL="C"),
        )  # type: Any

    def listen():
        # type: () -> None
        for line in iter(keeper.stdout.readline, b""):
            report.update(json.loads(line.decode("ascii")))
        if report["state"] == "overdue":
            report.update(state="failed", problem="it ended without an answer")

    together([listen], seconds)
    heard = dict(report)
    keeper.stdin.close()
    together([keeper.wait], _TO_CLEAN_UP_S)
    return heard


def _python_with(manager, seconds):
    # type: (str, float) -> Optional[str]
    """Return a Python that can import the package manager's library. The probe's own Python often cannot."""
    trial = "import sys; del sys.path[0]; import %s; print('found')" % manager
    return next((name for name in PYTHONS if output_of([name, "-B", "-c", trial], seconds) == "found"), None)
