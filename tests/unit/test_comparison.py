"""`make compare` runs outside the tests. Its states and its record must still keep up with the checks."""

from pathlib import Path

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import FAIL
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import CHECKS
from tests.compare import evidence
from tests.compare.states import STATES


def test_each_blocking_fault_is_either_planted_beside_the_playbook_or_listed_with_the_reason_why_not():
    failing = {check.name: [code.name for code in check.codes if code.status is FAIL] for check in CHECKS}
    reasons = yaml.safe_load(Path(evidence.__file__).with_name("beyond_reach.yml").read_text())
    listed = {
        f"{check}.{name}"
        for checks in reasons.values()
        for check, names in checks.items()
        for name in (failing[check] if names == "all" else names)
    }
    planted = {code for state in STATES.values() for code in state.blocks}

    assert {f"{check}.{name}" for check, names in failing.items() for name in names} - planted == listed


def test_the_recorded_run_has_every_state_and_no_surprise():
    rows = evidence.recorded()

    assert {name.partition(",")[0] for name in rows} == set(STATES)
    assert "SURPRISE" not in rows.values()
    assert evidence.PAGE.read_text() == evidence.page(), "run: make generate"
