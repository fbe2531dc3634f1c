"""`make run` without an inventory."""

import os
import signal
import sys
from pathlib import Path

from tests.lab import processes
from tests.lab.tools import REPO


def start(tmp_path):
    (tmp_path / "tmp").mkdir()
    env = processes.environment(tmp_path, tmp_path / "tmp")
    return processes.spawn(sys.executable, "-m", "tests.lab.practice", log=tmp_path / "log", env=env, cwd=REPO)


def left_behind(tmp_path):
    def command(pid):
        try:
            return Path("/proc", pid, "cmdline").read_text()
        except OSError:
            return ""

    running = [line for line in map(command, filter(str.isdigit, os.listdir("/proc"))) if str(tmp_path) in line]
    return [*running, *(tmp_path / "tmp").iterdir()]


def test_it_blocks_on_the_incidents_and_passes_once_they_are_repaired(tmp_path):
    status = start(tmp_path).wait(300)

    output = (tmp_path / "log").read_text()
    verdicts = [line.split()[1] for line in output.splitlines() if line.startswith("Preflight ")]
    assert (status, verdicts) == (0, ["BLOCKED:", "BLOCKED:", *["PASSED:", "BLOCKED:"] * 2, "PASSED:"]), output
    assert left_behind(tmp_path) == []


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    practice = start(tmp_path)
    processes.wait_for(lambda: "=====" in (tmp_path / "log").read_text(), "the first run", practice)

    practice.send_signal(signal.SIGINT)

    assert practice.wait(60) == 1
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert left_behind(tmp_path) == []
