"""Time whole Ansible commands, in turns, so that a drift of the machine falls on all of them alike."""

import contextlib
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import stock
from tests.lab.ansible import Controller

# The kernel keeps the peak of the largest descendant.
_WATCHER = """
import resource, subprocess, sys, time
began = time.monotonic()
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print("measured", time.monotonic() - began, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu: float

    def __str__(self):
        return f"{self.seconds:.2f} s ({self.cpu:.2f} s of CPU), {self.megabytes:.0f} MB"


class Bench(Controller):
    """With openshift-ansible's 20 forks and pipelining."""

    def __init__(self, directory):
        super().__init__(directory)
        self.time_limit = 600
        self.env["ANSIBLE_COLLECTIONS_PATH"] += f":{stock.FOLDER}"
        self.env.update(ANSIBLE_FORKS="20", ANSIBLE_PIPELINING="true")

    def echo(self, output):
        pass

    def total_megabytes(self, command):
        """Return the peak of the summed proportional set sizes of all Ansible's processes. Sampling slows them."""
        with ThreadPoolExecutor(1) as background:
            running, peak = background.submit(command), 0
            while not running.done():
                peak = max(peak, sum(map(self._proportional_kibibytes, Path("/proc").glob("[0-9]*"))))
                time.sleep(0.05)
            running.result()
        return peak * 1024 / 10**6

    def _proportional_kibibytes(self, process):
        with contextlib.suppress(OSError, TypeError):
            if str(self.dir).encode() in (process / "cmdline").read_bytes():
                return int(re.search(r"(?m)^Pss: +(\d+)", (process / "smaps_rollup").read_text())[1])
        return 0

    def run(self, program, *args, report_dir=None):
        return super().run("python", "-c", _WATCHER, self.bin / program, *args, report_dir=report_dir)


def held(name, value, most):
    print(f"  {name}: {value:.2f} (at most {most:g}) {'ok' if value <= most else 'MISSED'}", flush=True)
    return value <= most


def medians(rounds, *commands, status=0, warm_up=True):
    """Each command returns a Run, which must end with `status`. A first round warms the caches and is not counted."""
    costs = [[_cost(command(), status) for command in commands] for _ in range(warm_up + rounds)][warm_up:]
    return [Cost(*map(statistics.median, zip(*of_one))) for of_one in zip(*costs)]


def _cost(run, status):
    if run.rc != status:
        raise SystemExit(f"A measured command failed: {run!r}")
    seconds, kibibytes, cpu = re.search(r"^measured (\S+) (\d+) (\S+)", run.output, re.MULTILINE).groups()
    return Cost(float(seconds), int(kibibytes) * 1024 / 10**6, float(cpu))
