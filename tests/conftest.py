"""What holds for every test: it cannot reach the outside, and in CI it cannot be skipped."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

from tests.lab import isolation, processes

INHERITED = ("PATH", "CI", "ANSIBLE_COLLECTIONS_PATH")

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    # Settled before TMPDIR moves, so that a failed test's files can still be read after the run.
    tmp_path_factory.getbasetemp()
    if not isolation.obstacle():
        isolation.enter()
    with tempfile.TemporaryDirectory(dir=isolation.SCRATCH if isolation.is_active() else None) as scratch:
        home, tmp = Path(scratch, "home"), Path(scratch, "tmp")
        home.mkdir()
        tmp.mkdir()
        inherited = {name: value for name, value in os.environ.items() if name in INHERITED or "PYTEST" in name}
        environment = mock.patch.dict(os.environ, {**processes.environment(home, tmp), **inherited}, clear=True)
        with environment, mock.patch.object(tempfile, "tempdir", str(tmp)):
            yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "_machine_network" in getattr(item, "fixturenames", ()):
            item.add_marker("root")
        if item.get_closest_marker("root") and isolation.obstacle():
            item.add_marker(pytest.mark.skip(reason=isolation.obstacle()))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip_in_ci((yield))


def _refuse_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI runs every test. {report.longrepr[-1]}"
    return report
