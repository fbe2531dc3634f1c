"""preflight.html as real Chromium shows and prints it."""

import shutil
import subprocess

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.clock import utc_now
from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import FAIL, not_tested, skip
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet.files import write_overview
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet.members import Member
from ansible_collections.scaleup.preflight.plugins.plugin_utils.fleet.overview import build_overview
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.files import write_reports
from tests.lab.browser import browser, chromium
from tests.unit.report.runs import (
    HOSTILE_SPELT_OUT,
    finding,
    hop,
    hostile,
    incident,
    passed,
    report_of,
    result,
    timeout,
)

pytestmark = pytest.mark.skipif(not chromium(), reason="Chromium is not on PATH")

HOST_CHECKS = ("etcd_ca", "etcd_health", "master_ca", "node_identity", "node_requirements", "api_endpoint")
WORKERS = [f"worker-{number}.prod.example.com" for number in range(199)]
A4_INSIDE_MARGINS = 688


@pytest.fixture(scope="module")
def tab():
    with browser() as tab:
        yield tab


@pytest.fixture
def show(tab, tmp_path):
    def show(report, **options):
        tab.open(write_reports(report, tmp_path)[-1], **options)
        return tab

    return show


def crowd():
    return report_of(*(passed(check, host) for check in HOST_CHECKS for host in WORKERS), timeout(250))


def test_the_page_has_the_verdict_each_cause_with_its_fix_and_the_grid(show):
    page = show(incident())
    assert page.texts("h1") == ["Preflight BLOCKED"]
    assert page.texts("article .badge") == ["FAIL", "ERROR", "WARN", "WAIVED"]
    assert page.texts("article pre")[0].endswith("--remote-ip 198.51.100.4/32 prod-master")
    assert "Waived: CHG-1042 replaces master-2 (until 2027-03-14)" in page.texts("article p")
    assert page.texts("#hosts thead th") == ["Host", "api_endpoint", "mcs_endpoint", "security_group"]
    assert page.texts("#hosts tbody tr") == ["worker-4 PASS FAIL FAIL", "worker-5 PASS FAIL FAIL"]


def test_a_healthy_run_shows_no_cause(show):
    page = show(report_of(passed("inventory")))
    assert page.texts("h1") == ["Preflight PASSED"]
    assert page.texts("article") == []
    assert page.texts("#checks tbody tr") == ["inventory PASS controller All is well."]


def test_the_picture_says_in_words_where_the_packet_dies(show):
    page = show(incident())
    assert page.texts("svg .name") == ["worker-4", "prod-worker", "floating IP", "prod-master", "master-0"]
    assert page.texts("svg .blocked") == ["dropped here inbound rules prod-master"]
    assert page.texts("svg .unreached") == ["not reached target master-0 10.0.0.10"]


def test_without_the_clouds_rules_the_filter_is_unknown(show):
    assert show(report_of(timeout(4))).texts("svg .hop") == [
        "source worker-4 10.0.0.4",
        "cannot tell filter group or firewall",
        "not reached target server, port 22623 203.0.113.5",
    ]


def test_a_long_path_with_long_names_has_no_labels_on_top_of_each_other(show):
    path = [hop("acl", "sg-0123456789abcdef0 prod-master", "2001:db8:1234:5678:9abc::1", "unknown")] * 9
    page = show(report_of(result("security_group", finding("blocked", FAIL, path=path))))
    boxes = page.evaluate(
        "[...document.querySelectorAll('svg text')].map(text => text.getBoundingClientRect().toJSON())"
    )
    overlaps = [
        (one, other)
        for index, one in enumerate(boxes)
        for other in boxes[:index]
        if min(one["right"], other["right"]) > max(one["left"], other["left"])
        and min(one["bottom"], other["bottom"]) > max(one["top"], other["top"])
    ]
    assert (len(boxes), overlaps) == (36, [])


def test_outside_text_stays_text(show):
    page = show(hostile())
    assert page.texts("script, img") == []
    assert page.evaluate("document.title").startswith("Preflight BLOCKED")
    for place in ("dt", "dd", "article p", "article pre", "figcaption b", "#hosts tbody th", "#checks td"):
        assert HOSTILE_SPELT_OUT in page.texts(place)
    assert HOSTILE_SPELT_OUT in page.evaluate("document.querySelector('svg').ariaLabel")


def test_the_page_needs_no_other_file_and_forbids_scripts(show):
    page = show(incident())
    assert page.texts("[src], [href]") == []
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))")
    assert page.evaluate("'ran' in window") is False


def test_among_200_hosts_the_odd_one_comes_first_and_none_is_lost(show):
    page = show(crowd())
    assert page.texts("#hosts tbody th") == ["worker-250", "199 hosts"]
    assert page.texts("#hosts .names span") == WORKERS


@pytest.mark.parametrize(("width", "media"), [(400, "screen"), (A4_INSIDE_MARGINS, "print")])
@pytest.mark.parametrize("run", [incident, hostile, crowd])
def test_nothing_runs_off_the_side(show, run, width, media):
    assert show(run(), width=width, media=media).evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext (poppler-utils) is not on PATH")
def test_200_hosts_print_on_a_few_pages(show):
    pdf = show(crowd()).pdf()
    text = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert text.count("\f") <= 3
    assert {"BLOCKED", "FAIL", *HOST_CHECKS, *WORKERS} <= set(text.split())


def test_skipped_checks_are_folded_away_and_a_step_for_the_user_is_not(show):
    step = skip("There is no MachineSet.").finding.noting(user_step="Approve both CSRs.")
    doubt = not_tested("FIPS mode", "it is hidden.", "Show it.")
    partly = result("node_requirements", *passed("node_requirements").findings, doubt)

    page = show(report_of(partly, result("machine_set", step)))

    shown = page.evaluate("document.body.innerText")
    assert ("To do: Approve both CSRs." in shown, "There is no MachineSet." in shown) == (True, False)
    assert page.texts("#checks .badge") == ["PASS (in part)"]
    assert page.texts("#skipped li") == ["machine_set: There is no MachineSet."]


@pytest.mark.parametrize("width", [400, 1100])
def test_the_fleets_page_has_the_worst_first_and_keeps_text_as_text(tab, tmp_path, width):
    members = [Member(name, name, False) for name in ("healthy", "<b>odd</b>")]
    overview = build_overview(dict(zip(members, [report_of(passed("inventory")), hostile()])), utc_now(), 1.0)

    tab.open(write_overview(overview, str(tmp_path))[1], width=width)

    assert tab.texts("#clusters tbody th") == ["<b>odd</b>", "healthy"]
    assert tab.evaluate("document.querySelectorAll('script, img, th b').length") == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
