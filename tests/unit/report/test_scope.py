"""A pass says what it covers, and what it does not, in every format."""

import html

import pytest

from ansible_collections.scaleup.preflight.plugins.plugin_utils.report import junit, page, terminal
from tests.unit.report.runs import passed, report_of, result, skipped, untested
from tests.unit.report.test_junit import cases
from tests.unit.report.test_model import STORED, violations

CLUSTER = {"name": "prod", "api": "https://api.prod.example.com:6443", "version": "4.18.3", "platform": "AWS"}
WORKERS = {"hosts": ["worker-4", "worker-5"], "playbooks": ["playbooks/scaleup.yml"], "playbook_version": "4.18.0"}
PARTLY = result("node_requirements", *passed("x").findings, *untested("x", "FIPS mode").findings)
REPORT = report_of(
    passed("inventory"), PARTLY, untested("mcs_endpoint"), skipped("etcd_ca"), scope={"cluster": CLUSTER, **WORKERS}
)


def test_the_terminal():
    assert terminal.summary(REPORT, verbose=True).splitlines() == [
        "Preflight PASSED: 2 passed, 1 not tested, 1 skipped (4.1 s)",
        "Cluster prod (https://api.prod.example.com:6443), OpenShift 4.18.3 on AWS. For playbooks/scaleup.yml of",
        "openshift-ansible 4.18.0 on worker-4, worker-5.",
        "PASS  inventory, node_requirements (in part)",
        "NOT TESTED  node_requirements, mcs_endpoint   FIPS mode; whether machines reach port 22623: no probe host is",
        "      set. Fix: Set preflight_probe_host.",
        "SKIP  etcd_ca   A worker scale-up does not need it.",
    ]


def test_the_json_keeps_its_counts():
    assert violations(REPORT) == []
    assert (REPORT["cluster"], REPORT["scope"]["hosts"]) == (CLUSTER, WORKERS["hosts"])
    assert (REPORT["passed"], REPORT["not_tested"]) == (
        ["inventory", "node_requirements"],
        ["node_requirements", "mcs_endpoint"],
    )
    assert REPORT["counts"] == {"fail": 0, "error": 0, "warn": 0, "waived": 0, "pass": 2, "skip": 2}


@pytest.mark.parametrize("render", [junit.render, page.render])
def test_the_files_name_all_of_it(render):
    text = html.unescape(render(REPORT))

    named = [*CLUSTER.values(), "worker-4, worker-5", "playbooks/scaleup.yml", "FIPS mode", "port 22623"]
    assert [words for words in named if words not in text] == []


def test_a_green_case_does_not_hide_what_its_check_left_untested():
    by_name = cases(REPORT)

    assert by_name["node_requirements", "localhost"].result == []
    assert by_name["node_requirements", "localhost: FIPS mode"].result[0].message.startswith("Not tested.")


def test_what_was_not_tested_neither_blocks_under_strict_nor_passes_alone():
    assert report_of(passed("inventory"), untested("mcs_endpoint"), strict=True)["verdict"] == "pass"
    assert report_of(untested("mcs_endpoint"))["verdict"] == "blocked"


@pytest.mark.parametrize("render", [terminal.summary, junit.render, page.render])
def test_a_report_of_the_first_release_still_renders(render):
    assert "mcs_endpoint.timeout" in render(STORED)
