"""Modules as single tasks in this process, through pytest-ansible."""

import sys

import pytest


@pytest.fixture
def localhost_modules(ansible_adhoc, tmp_path):
    inventory = tmp_path / "hosts"
    inventory.write_text(f"localhost ansible_python_interpreter={sys.executable}")
    return ansible_adhoc(inventory=str(inventory), connection="local").localhost


@pytest.mark.parametrize("check", ["csr_backlog", "control_plane", "cluster_health"])
def test_every_result_has_the_same_shape(localhost_modules, kube4, check):
    result = getattr(localhost_modules, f"scaleup.preflight.{check}")(kubeconfig=str(kube4.kubeconfig()))["localhost"]

    assert (result["check"], result["status"], result["changed"]) == (check, "pass", False)
    assert result["msg"] == result["findings"][0]["summary"]
    assert set(result["findings"][0]) == {"code", "status", "subject", "summary", "remedy", "evidence"}
    assert result["duration_s"] >= 0
