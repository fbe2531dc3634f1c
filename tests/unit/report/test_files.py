import errno
import json
import os
from pathlib import Path
from unittest import mock

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.files import write_reports
from tests.unit.report.runs import hostile, incident, report_of

NAMES = ["preflight.json", "preflight.xml", "preflight.html"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_folder_is_created_under_the_users_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = tmp_path / "reports/CHG 1042"
    assert write_reports(incident(), "~/reports/CHG 1042") == [str(folder / name) for name in NAMES]
    assert sorted(contents(folder)) == sorted(NAMES)


def test_a_run_replaces_the_last_ones_files(tmp_path):
    write_reports(incident(), tmp_path)
    write_reports(hostile(), tmp_path)
    assert json.loads(contents(tmp_path)["preflight.json"]) == hostile()


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_permissions_follow_the_umask(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        paths = write_reports(incident(), tmp_path)
    finally:
        os.umask(before)
    assert {Path(path).stat().st_mode & 0o777 for path in paths} == {mode}


def test_a_disk_that_fills_up_leaves_the_last_runs_files_as_they_were(tmp_path):
    write_reports(report_of(), tmp_path)
    before = contents(tmp_path)
    full = mock.patch("os.fsync", side_effect=[None, None, OSError(errno.ENOSPC, "No space left on device")])
    with full, pytest.raises(Stop, match="No space left on device"):
        write_reports(incident(), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("file", "it is not a folder"),
        ("file/below", "Not a directory"),
        ("taken", "preflight.json: Is a directory"),
        ("~no-such-user/reports", "home directory"),
    ],
)
def test_an_unwritable_folder_is_named_with_the_cause(tmp_path, monkeypatch, folder, cause):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    Path("taken/preflight.json").mkdir(parents=True)
    with pytest.raises(Stop, match=f"cannot be written to {folder}: .*{cause}"):
        write_reports(incident(), folder)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "preflight.json", "taken"]
