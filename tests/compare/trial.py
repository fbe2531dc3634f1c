"""Runs the gate and then the playbook on one scene."""

from __future__ import annotations

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.compare.containment import CONFINED
from tests.compare.scenes import STAND_INS
from tests.compare.state import State
from tests.lab import tools
from tests.lab.ansible import Controller
from tests.lab.run import Run

STOOD_IN_MODULES = ("package", "dnf", "service", "systemd", "reboot")
# podman and the package managers are stand-ins here, so the playbook cannot speak to these checks.
_WITHOUT_AN_ORACLE = ("image_pull", "packages")


class ConfinedController(Controller):
    wrapper = CONFINED

    def __init__(self, release):
        super().__init__(tempfile.mkdtemp(), release)
        self.time_limit = 1800

    def echo(self, output):
        """It is shown only if it surprises."""


@dataclass
class Outcome:
    state: State
    gate: Run
    playbook: Run
    stopped_at: str | None
    was_ended: bool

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


def try_both(state, scene, copy):
    inventory = scene.inventory()
    gate = _run_gate(scene, inventory)
    playbook, events = _run_playbook(scene, inventory, copy, None if state.stops_at else state.enough)
    failures = [place for event, place in events if event == "failed"]
    stopped_at = next(iter(failures), "before its first task") if playbook.rc else None
    return Outcome(state, gate, playbook, stopped_at, was_ended=any(event == "past" for event, _ in events))


def _run_gate(scene, inventory):
    controller = ConfinedController(scene.ansible)
    controller.env.update(scene.environment)
    skipped = [name for name in _WITHOUT_AN_ORACLE if (tools.REPO / f"plugins/modules/{name}.py").exists()]
    # The timeout is generous, so that a busy machine is not taken for a fault.
    return controller.preflight(inventory, **{"preflight_skip": skipped, "preflight_timeout": 20, **scene.for_gate})


def _run_playbook(scene, inventory, copy, enough):
    controller = ConfinedController(scene.ansible)
    if scene.services.is_3x:
        controller.bin = tools.prefix("playbook-ansible-2.9") / "bin"
    actions, callbacks, progress, hosts = (
        controller.dir / name for name in ("action", "callback", "progress", "hosts")
    )
    for folder in (actions, callbacks):
        folder.mkdir()
    for module in STOOD_IN_MODULES:
        shutil.copy(STAND_INS / "module.py", actions / f"{module}.py")
    shutil.copy(Path(__file__).with_name("progress.py"), callbacks)
    progress.touch()
    hosts.write_text(inventory)
    controller.cwd = copy.root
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
    run = controller.run("ansible-playbook", "-i", hosts, scene.playbook)
    return run, [json.loads(line) for line in progress.read_text().splitlines()]
