"""Runs the gate and then the playbook on one scene."""

from __future__ import annotations

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tests.compare.containment import CONFINED
from tests.compare.scenes import STAND_INS
from tests.compare.state import THOROUGH, WITHOUT, State
from tests.lab import internet, tools
from tests.lab.ansible import Controller
from tests.lab.run import Run

_SERVICE_MODULES, _PACKAGE_MODULES = ("service", "systemd", "reboot"), ("package", "dnf", "yum")
_FAILURES = ("fatal:", "failed:", "ERROR!")


class ConfinedController(Controller):
    wrapper = CONFINED

    def __init__(self, release):
        super().__init__(tempfile.mkdtemp(), release)
        self.time_limit = 1800

    def echo(self, output):
        """It is shown only if it surprises."""


class Row(NamedTuple):
    state: str
    gate: str
    playbook: str
    blocks: bool
    differs: str | None
    is_surprise: bool
    problems: str
    output: str

    @property
    def verdict(self):
        return "SURPRISE" if self.is_surprise else "differ, as expected" if self.differs else "agree"


@dataclass
class Outcome:
    state: State
    gate: Run
    playbook: Run
    stopped_at: str | None
    was_ended: bool
    plain_gate: Run | None = None
    """The gate without `preflight_thorough`, where `gate` had it and found a fault."""

    @property
    def agrees(self):
        return bool(self.gate.rc) == bool(self.playbook.rc)

    @property
    def warnings(self):
        return sorted({finding.code for finding in self.gate.findings if finding.status == "warn"})

    @property
    def is_as_expected(self):
        """To agree for the wrong reason is not enough."""
        state = self.state
        gate = self.gate.blocking_codes == sorted(state.blocks) and state.warns in (None, *self.warnings)
        if state.stops_at:
            playbook = state.stops_at in (self.stopped_at or "")
        else:
            playbook = not self.playbook.rc and self.was_ended == bool(state.enough)
        return gate and playbook and self.agrees != bool(state.differs)

    def row(self):
        state, blocking = self.state, self.gate.blocking_codes
        gate = f"blocks: {', '.join(blocking)}" if blocking else "passes"
        gate += f"; warns: {', '.join(self.warnings)}" if self.warnings else ""
        gate = f"{THOROUGH}, {gate}" if state.thorough else gate
        gate += f"; {WITHOUT}, {'blocks' if self.plain_gate.rc else 'passes'}" if self.plain_gate else ""
        went = f"gets past: {state.enough}" if self.was_ended else "completes"
        told = [f"{f.code}: {f.summary}" for f in self.gate.findings if f.status not in ("pass", "skip")]
        failures = [line[:900] for line in self.playbook.output.splitlines() if line.startswith(_FAILURES)]
        return Row(
            state.name,
            gate,
            playbook=f"stops at: {self.stopped_at}" if self.stopped_at else went,
            blocks=bool(blocking),
            differs=state.differs,
            is_surprise=not self.is_as_expected,
            problems="\n".join([*told, *(failures[-4:] or [self.playbook.output[-1500:]])]),
            output=f"{self.gate.output}\n{self.playbook.output}",
        )


def try_both(state, scene):
    inventory = scene.inventory()
    gate = run_gate(scene, inventory, state.thorough)
    plain_gate = run_gate(scene, inventory, False) if state.thorough and state.blocks else None
    playbook, events = _run_playbook(scene, inventory, None if state.stops_at else state.enough)
    failures = [place for event, place in events if event == "failed"]
    stopped_at = next(iter(failures), "before its first task") if playbook.rc else None
    return Outcome(state, gate, playbook, stopped_at, any(event == "past" for event, _ in events), plain_gate)


def run_gate(scene, inventory, thorough):
    controller = ConfinedController(scene.ansible)
    # The controller, too, trusts the lab's public registries.
    bundle = controller.dir / "public-ca.crt"
    bundle.write_text(internet.public_ca().cert)
    controller.env.update(scene.environment, SSL_CERT_FILE=str(bundle))
    settings = {
        "preflight_thorough": thorough,
        # Where the package manager is a stand-in, the playbook cannot speak to its check.
        **({"preflight_skip": "packages"} if thorough and not scene.repositories else {}),
        # So that a busy machine is not taken for a fault.
        "preflight_timeout": 20,
    }
    return controller.preflight(inventory, *scene.arguments, **{**settings, **scene.for_gate})


def _run_playbook(scene, inventory, enough):
    controller = ConfinedController(scene.ansible)
    if scene.services.is_3x:
        controller.bin = tools.prefix("playbook-ansible-2.9") / "bin"
    actions, callbacks, progress, hosts = (
        controller.dir / name for name in ("action", "callback", "progress", "hosts")
    )
    for folder in (actions, callbacks):
        folder.mkdir()
    for module in (*_SERVICE_MODULES, *(() if scene.repositories else _PACKAGE_MODULES)):
        shutil.copy(STAND_INS / "module.py", actions / f"{module}.py")
    shutil.copy(Path(__file__).with_name("progress.py"), callbacks)
    progress.touch()
    hosts.write_text(inventory)
    controller.cwd = scene.upstream
    controller.env.update(
        scene.environment,
        ANSIBLE_ACTION_PLUGINS=str(actions),
        ANSIBLE_CALLBACK_PLUGINS=str(callbacks),
        ANSIBLE_SSH_RETRIES="0",
        # These only save time.
        ANSIBLE_INTERNAL_POLL_INTERVAL="0.02",
        ANSIBLE_GATHER_SUBSET="all" if scene.services.is_3x else "min",
        ANSIBLE_CACHE_PLUGIN="memory",
        ANSIBLE_MODULE_COMPRESSION="ZIP_STORED",
        COMPARE_SERVICES=scene.services.url,
        COMPARE_PROGRESS=str(progress),
        COMPARE_ENOUGH=enough or "",
    )
    run = controller.run("ansible-playbook", "-i", hosts, *scene.arguments, scene.playbook)
    return run, [json.loads(line) for line in progress.read_text().splitlines()]
