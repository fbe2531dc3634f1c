"""Runs Ansible's commands as an operator would, on a chosen release and with nothing of this machine's set-up."""

import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.lab import isolation, processes, tools
from tests.lab.run import Record, Run

RELEASES = ("2.9", "2.16", "newest")

# The first process of the command's PID namespace. It notes who is still there, just before the kernel ends them.
_SUPERVISOR = f"""
survivors=$1; shift
mount --bind "$HOME" {isolation.HOME}
"$@"; status=$?
for process in /proc/[0-9]*; do
    [ $process = /proc/1 ] || {{ tr '\\0' ' ' <$process/cmdline; echo; }}
done >"$survivors" 2>/dev/null
exit $status
"""


class Controller:
    """Works in `directory`, with the Ansible of `release` or else this Python's own.

    A test may change `env` and `time_limit`, and put an ansible.cfg in `dir`. An inventory or a playbook is text or a
    Path. Keyword `variables` become extra vars. Each command's output is also printed, for pytest to show on failure.
    """

    # A command through which each of Ansible's is started.
    wrapper = ()

    def __init__(self, directory, release=None):
        self.dir, self.release, self.time_limit = Path(directory), release, 120
        self.bin = tools.prefix(f"ansible-{release}") / "bin" if release else Path(sys.executable).parent
        self.cwd = self.dir
        self.home, self.tmp = self.dir / "home", self.dir / "tmp"
        self.home.mkdir(parents=True)
        self.tmp.mkdir()
        collections = "ANSIBLE_COLLECTIONS_PATHS" if release == "2.9" else "ANSIBLE_COLLECTIONS_PATH"
        oc = [tools.prefix("oc") / "bin"] if tools.is_installed("oc") else []
        self.env = {
            **processes.environment(self.home, self.tmp),
            "PATH": ":".join(map(str, [self.bin, *oc, processes.SYSTEM_PATH])),
            collections: str(tools.REPO / "collections"),
        }
        self._numbers = itertools.count(1)

    def start_quickly(self, bytecode):
        """Have each command keep the collection's bytecode in this folder."""
        self.env.update(PYTHONPATH=str(Path(__file__).with_name("quick_start")), LAB_BYTECODE=str(bytecode))
        return self

    def preflight(self, inventory, *args, **variables):
        return self.play(tools.REPO / "preflight.yml", inventory, *args, **variables)

    def play(self, playbook, inventory, *args, **variables):
        report_dir = variables.setdefault("preflight_report_dir", self._new_path("report"))
        options = ["-i", self._file("inventory", inventory), *self._extra_vars(variables), *args]
        return self.run("ansible-playbook", self._file("playbook.yml", playbook), *options, report_dir=report_dir)

    def module(self, name, args=None, host="localhost", inventory=None, options=()):
        """The result of one ad hoc task, with `failed` and the `run` added. A check needs only its short name."""
        if (tools.REPO / f"plugins/modules/{name}.py").exists():
            name = f"scaleup.preflight.{name}"
        # Ansible 2.9 takes only key=value words, so lists and mappings have to arrive through variables.
        words = " ".join(f"{key}={{{{lab_args['{key}']}}}}" for key in args or {})
        source = [] if inventory is None else ["-i", self._file("inventory", inventory)]
        run = self.run(
            "ansible", host, *source, "-m", name, "-a", words, *self._extra_vars({"lab_args": args}), *options
        )
        start = re.search(r"^\S+ \| [A-Z]+!? => (?=\{)", run.output, re.MULTILINE)
        assert start, f"no result was printed: {run!r}"
        result, _ = json.JSONDecoder(object_hook=Record).raw_decode(run.output, start.end())
        return Record(result, failed=run.rc != 0, run=run)

    def run(self, program, *args, report_dir=None):
        """Any of Ansible's commands. Only an isolated process can tell which processes it left."""
        log, survivors = self._new_path("output"), self._new_path("survivors")
        survivors.touch()
        supervisor = [*processes.OWN_PROCESS_TREE, "--mount-proc", "sh", "-c", _SUPERVISOR, "sh", survivors]
        argv = [*(supervisor if isolation.is_active() else []), *self.wrapper, self.bin / program, *args]
        started = time.monotonic()
        process = processes.spawn(*argv, log=log, env=self.env, cwd=self.cwd)
        try:
            rc = process.wait(self.time_limit)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{program} was still running after {self.time_limit} s") from None
        finally:
            seconds = time.monotonic() - started
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            output = log.read_text(errors="replace")
            self.echo(output)
        # ssh's ControlPersist masters are meant to stay.
        leftovers = [
            line.strip() for line in survivors.read_text().splitlines() if line.strip() and "[mux]" not in line
        ]
        return Run(rc, output, seconds, self.dir / (report_dir or "report"), leftovers)

    def echo(self, output):
        print(output)

    def _extra_vars(self, variables):
        return ["-e", f"@{self._file('vars.json', json.dumps(variables, default=str))}"]

    def _file(self, name, content):
        if isinstance(content, Path):
            return content
        path = self._new_path(name)
        path.write_text(content)
        return path

    def _new_path(self, name):
        return self.dir / f"{next(self._numbers)}-{name}"
