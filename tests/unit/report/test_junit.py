from junitparser import Error, Failure, JUnitXml, Skipped

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import WARN
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report import junit
from tests.unit.report.runs import HOSTILE_SPELT_OUT, finding, hostile, incident, report_of, result, skipped


def cases(report):
    return {
        (suite.name, case.name): case for suite in JUnitXml.fromstring(junit.render(report).encode()) for case in suite
    }


def test_each_standing_has_its_outcome():
    outcomes = {key: [type(outcome) for outcome in case.result] for key, case in cases(incident(1)).items()}
    assert outcomes == {
        ("inventory", "localhost"): [],
        ("etcd_ca", "localhost"): [Skipped],
        ("heketi_secret", "localhost"): [Skipped],
        ("csr_backlog", "localhost"): [],
        ("control_plane", "localhost"): [Skipped],
        ("cluster_health", "localhost"): [Error],
        ("api_endpoint", "worker-4"): [],
        ("mcs_endpoint", "worker-4"): [Failure],
        ("security_group", "localhost"): [Failure],
    }


def test_the_totals_are_stated():
    assert 'tests="9" failures="2" errors="1" skipped="3"' in junit.render(incident(1)).splitlines()[1][:120]


def test_fixes_warnings_and_reasons_are_there_to_read():
    by_name = cases(incident(1))
    assert "Fix: Point api-int at the internal address." in by_name["mcs_endpoint", "worker-4"].result[0].text
    assert "WARN csr_backlog.stale" in by_name["csr_backlog", "localhost"].system_out
    assert "CHG-1042 replaces master-2" in by_name["control_plane", "localhost"].result[0].message


def test_a_strict_warning_is_a_failure_that_says_why():
    (case,) = cases(report_of(result("csr_backlog", finding("stale", WARN)), strict=True)).values()
    assert isinstance(case.result[0], Failure)
    assert "preflight_strict" in case.result[0].text


def test_a_run_that_checked_nothing_is_red():
    (outcome,) = cases(report_of(skipped("etcd_ca")))["gate", "localhost"].result
    assert isinstance(outcome, Error)
    assert outcome.message.startswith("Nothing was checked")


def test_outside_text_stays_text():
    assert cases(hostile())["etcd_ca", HOSTILE_SPELT_OUT].result[0].message == HOSTILE_SPELT_OUT
