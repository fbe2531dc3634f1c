"""SIGTERM to ansible-playbook, as a CI runner sends it, ends every process of the run."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from tests.lab import processes
from tests.lab.tools import REPO


def started_with(marker):
    """The command lines of the live processes that have this in their environment."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if marker.encode() in Path("/proc", pid, "environ").read_bytes():
                found[int(pid)] = Path("/proc", pid, "cmdline").read_text()
    return found


@pytest.mark.parametrize("playbook", ["preflight.yml", "watch.yml"])
def test_nothing_outlives_the_run(small_site, kube4, every_ansible, playbook):
    controller, marker = every_ansible, str(every_ansible.home)
    for worker in small_site.workers:
        worker.block(22, outsiders_only=False)
    settings = {"preflight_kubeconfig": kube4.kubeconfig(), "preflight_timeout": 600, "preflight_report_dir": "report"}
    (controller.dir / "hosts").write_text(small_site.inventory(settings))
    command = [controller.bin / "ansible-playbook", "-i", "hosts", REPO / "playbooks" / playbook]
    run = processes.spawn(*command, log=controller.dir / "log", env=controller.env, cwd=controller.dir)
    try:
        processes.wait_for(lambda: any(line.startswith("ssh") for line in started_with(marker).values()), "ssh", run)

        run.send_signal(signal.SIGTERM)
        run.wait(60)

        assert processes.wait_for(lambda: not started_with(marker), "the workers to end", timeout=30)
        assert not (controller.dir / "report").exists()
    finally:
        for pid in started_with(marker):
            os.kill(pid, signal.SIGKILL)
