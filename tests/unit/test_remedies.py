"""No blocking fault has a remedy that nobody has thought about."""

import re
from pathlib import Path

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import FAIL
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import CHECKS
from tests.lab.in_process import MODULES, keeps_a_copy
from tests.lab.tools import REPO


def test_each_remedy_is_either_applied_by_a_test_or_listed_with_the_reason_why_not():
    failing = {f"{check.name}.{code.name}" for check in CHECKS for code in check.all_codes if code.status is FAIL}
    sources = "".join(path.read_text() for path in (REPO / "tests/integration").rglob("test_*.py"))
    applied = set(re.findall(r'"([\w.]+)"', "".join(re.findall(r"@(?:pytest\.mark\.)?applies\(([^)]*)\)", sources))))
    reasons = yaml.safe_load(Path(__file__).with_name("remedies_not_applied.yml").read_text())
    excused = {f"{check}.{name}" for checks in reasons.values() for check, names in checks.items() for name in names}

    assert applied & excused == set()
    assert applied | excused == failing


def test_a_remedy_that_overwrites_or_deletes_first_says_how_to_keep_a_copy():
    """The tests' runner also holds each finding to this, so remedies that are put together later are covered too."""
    remedies = {code.remedy for check in MODULES.values() for code in check.all_codes}

    assert [remedy for remedy in remedies if not keeps_a_copy(remedy)] == []
    assert not keeps_a_copy("Run: oc delete node worker-1, and keep a copy")
