import json
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from junitparser import JUnitXml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import (
    ERROR,
    FAIL,
    PASS,
    SKIP,
    WARN,
    Status,
)
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import Waiver
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report import junit, page, terminal
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.model import stats
from tests.unit.report.runs import NOW, finding, hostile, incident, passed, report_of, result, skipped, timeout

SCHEMA = json.loads((Path(__file__).parents[3] / "docs/preflight.schema.json").read_text())
STORED = json.loads((Path(__file__).parent / "samples/preflight-1.json").read_text())


def violations(report):
    validator = Draft202012Validator(SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
    return [error.message for error in validator.iter_errors(report)]


def findings(report):
    return [finding for result in report["results"] for finding in result["findings"]]


def reduced_to(template, value):
    """The value without the fields that the template lacks."""
    if isinstance(template, dict):
        return {key: reduced_to(template[key], value[key]) for key in template}
    if isinstance(template, list) and len(template) == len(value):
        return list(map(reduced_to, template, value))
    return value


@pytest.mark.parametrize(
    ("status", "strict", "verdict"),
    [
        (PASS, True, "pass"),
        (WARN, False, "pass"),
        (WARN, True, "blocked"),
        (ERROR, False, "blocked"),
        (FAIL, False, "blocked"),
    ],
)
def test_verdict(status, strict, verdict):
    assert report_of(result("etcd_ca", finding("x", status)), skipped("inventory"), strict=strict)["verdict"] == verdict


@pytest.mark.parametrize("results", [[], [skipped("etcd_ca"), skipped("inventory")]])
def test_a_run_that_checked_nothing_is_blocked_and_says_why(results):
    report = report_of(*results)
    assert report["verdict"] == "blocked"
    assert report["notes"][0].startswith("Nothing was checked")


def test_a_check_counts_once_by_its_worst_host():
    report = report_of(passed("mcs_endpoint", "worker-1"), timeout(2), timeout(3), passed("inventory"))
    assert report["counts"] == {"fail": 1, "error": 0, "warn": 0, "waived": 0, "pass": 1, "skip": 0}


@pytest.mark.parametrize("target", ["mcs_endpoint", "mcs_endpoint.timeout"])
def test_a_waived_finding_keeps_its_status_and_gains_the_reason(target):
    report = report_of(timeout(4), waivers=(Waiver(target, "CHG-1042"),))
    (waived,) = findings(report)
    assert (waived["status"], waived["blocks"], waived["waiver"]["reason"]) == ("fail", False, "CHG-1042")
    assert (report["verdict"], report["counts"]["waived"], report["notes"]) == ("pass", 1, [])


def test_a_waiver_for_a_host_covers_results_on_it_and_findings_about_it():
    report = report_of(
        result("etcd_ca", finding("absent", FAIL, "/etc/etcd/ca"), host="master-1"),
        result("etcd_ca", finding("absent", FAIL, "master-1"), finding("absent", FAIL, "master-10")),
        waivers=(Waiver("etcd_ca", "CHG-1042", host="master-1"),),
    )
    assert [finding["subject"] for finding in findings(report) if finding["blocks"]] == ["master-10"]


def test_a_waiver_of_one_code_leaves_the_checks_other_codes_blocking():
    both = result("etcd_ca", finding("absent", FAIL), finding("denied", ERROR))
    report = report_of(both, waivers=(Waiver("etcd_ca.absent", "CHG-1042"),))
    assert stats(report) == {
        "preflight_verdict": "blocked",
        "preflight_counts": {"fail": 0, "error": 1, "warn": 0, "waived": 0, "pass": 0, "skip": 0},
        "preflight_blocking_codes": ["etcd_ca.denied"],
    }


def test_an_expired_waiver_no_longer_applies_and_says_so():
    waivers = (Waiver("mcs_endpoint", "CHG-1042", expires=date(2027, 3, 14)),)
    assert report_of(timeout(4), waivers=waivers)["verdict"] == "pass"
    report = report_of(timeout(4), waivers=waivers, started=NOW + timedelta(days=1))
    assert report["verdict"] == "blocked"
    assert report["notes"] == ["The waiver of mcs_endpoint expired after 2027-03-14 and no longer applies."]


def test_a_waiver_of_a_healthy_check_is_mentioned():
    report = report_of(passed("etcd_ca"), waivers=(Waiver("etcd_ca", "CHG-1042", "localhost"),))
    assert report["notes"] == ["The waiver of etcd_ca for localhost matched nothing."]
    assert report["counts"]["pass"] == 1


def test_the_first_of_two_waivers_is_shown_and_neither_is_called_unused():
    report = report_of(timeout(4), waivers=(Waiver("mcs_endpoint", "first"), Waiver("mcs_endpoint.timeout", "second")))
    assert (findings(report)[0]["waiver"]["reason"], report["notes"]) == ("first", [])


def test_a_bad_setting_cannot_be_waived():
    report = report_of(result("gate", finding("bad_input", ERROR)), waivers=(Waiver("gate", "CHG-1042"),))
    assert report["verdict"] == "blocked"


def test_evidence_that_json_cannot_hold_is_spelt_out():
    report = report_of(result("etcd_ca", finding("x", SKIP, ratio=float("nan"))))
    assert findings(report)[0]["evidence"] == {"ratio": "NaN"}


@pytest.mark.parametrize("report", [STORED, incident(), hostile(), report_of()])
def test_reports_follow_the_published_schema(report):
    assert violations(report) == []


def test_the_schema_admits_added_fields_but_no_other_verdict():
    Draft202012Validator.check_schema(SCHEMA)
    later = incident()
    for part in (later, later["policy"], *later["policy"]["waivers"], *later["results"], *findings(later)):
        part["added_later"] = True
    assert violations(later) == []
    assert violations({**later, "verdict": "maybe"}) == ["'maybe' is not one of ['pass', 'blocked']"]


def test_every_field_of_the_stored_report_of_format_1_is_still_written():
    assert reduced_to(STORED, incident()) == STORED


CHECKS = st.sampled_from(["etcd_ca", "mcs_endpoint", "security_group"])
HOSTS = st.sampled_from(["localhost", "worker-1", "worker-2"])
TEXT = st.text(st.characters(exclude_categories=()), max_size=3)
FINDINGS = st.builds(
    finding, st.sampled_from(["timeout", "blocked", "disabled"]), st.sampled_from(Status), HOSTS, TEXT, TEXT
)
RESULTS = st.builds(
    lambda check, found, host: result(check, *found, host=host),
    CHECKS,
    st.lists(FINDINGS, min_size=1, max_size=3),
    HOSTS | TEXT,
)
WAIVERS = st.builds(Waiver, CHECKS, st.just("CHG-1042"), st.none() | HOSTS)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(RESULTS, max_size=4), st.lists(WAIVERS, max_size=2), st.booleans())
def test_every_format_tells_the_same_verdict_and_hides_no_blocking_code(results, waivers, strict):
    report = report_of(*results, waivers=tuple(waivers), strict=strict)
    blocked = report["verdict"] == "blocked"
    suites = JUnitXml.fromstring(junit.render(report).encode())
    assert violations(report) == []
    assert bool(suites.failures + suites.errors) == blocked
    for text in (terminal.summary(report), page.render(report)):
        assert ("Preflight BLOCKED" in text) == blocked
        assert all(code in text for code in stats(report)["preflight_blocking_codes"])
