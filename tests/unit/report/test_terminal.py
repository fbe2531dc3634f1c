import shlex

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import ERROR, FAIL, PASS, SKIP, WARN
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import Waiver
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.terminal import summary
from tests.unit.report.runs import (
    blocking_rule,
    finding,
    hostile,
    incident,
    passed,
    report_of,
    result,
    skipped,
    timeout,
)


def headings(text):
    return [line for line in text.splitlines() if line.startswith(("FAIL", "ERROR", "WARN", "WAIVED", "PASS", "SKIP"))]


def test_the_verdict_then_each_cause_once_then_the_way_out():
    results = [passed("inventory"), skipped("etcd_ca"), skipped("master_ca"), timeout(4), timeout(5)]
    report = report_of(*results, scope={"hosts": ["worker-4", "worker-5"]})
    assert summary(report).splitlines() == [
        "Preflight BLOCKED: 1 failed, 1 passed, 2 skipped (4.1 s)",
        "",
        "FAIL  mcs_endpoint.timeout   worker-4 (10.0.0.4), worker-5 (10.0.0.5)",
        "      api-int.prod.example.com:22623 (203.0.113.5) did not answer in 5 s.",
        "      Fix: Point api-int at the internal address.",
        "",
        "PASS  inventory",
        "",
        "To go ahead anyway, add this option with your reason for WHY. It replaces any other preflight_waive:",
        """      -e '{"preflight_waive": [{"code": "mcs_endpoint.timeout", "reason": "WHY"}]}'""",
    ]


def test_the_printed_waiver_names_the_hosts_if_only_some_of_the_new_ones_are_at_fault():
    def option(*hosts):
        return summary(report_of(timeout(4), scope={"hosts": hosts})).splitlines()[-1]

    assert ('"host": "worker-4"' in option("worker-4", "worker-5"), "host" in option("worker-4")) == (True, False)


def test_a_waived_doubt_is_said_to_be_untested():
    doubt = result("csr_backlog", finding("api_timeout", ERROR))

    assert "Their errors are waived: csr_backlog." in summary(
        report_of(doubt, waivers=(Waiver("csr_backlog", "CHG-1"),))
    )


def test_the_most_serious_cause_comes_first():
    assert [line.split()[0] for line in headings(summary(incident(), verbose=True))] == [
        "FAIL",
        "ERROR",
        "WARN",
        "WAIVED",
        "PASS",
        "SKIP",
    ]


def test_one_dead_api_is_told_once_for_all_its_checks():
    dead = finding("api_timeout", ERROR, "cluster", "The API did not answer.", "Look at the masters.")
    text = summary(report_of(result("csr_backlog", dead), result("control_plane", dead)))
    assert headings(text) == ["ERROR csr_backlog.api_timeout, control_plane.api_timeout   cluster"]
    assert text.count("The API did not answer.") == 1


def test_hosts_that_differ_get_their_own_line_and_share_the_fix():
    short = [finding("disk", FAIL, f"worker-{n}", f"/var has {n} GB.", "Grow /var.") for n in range(1, 6)]
    assert summary(report_of(result("node_requirements", *short))).split("\n\n")[1].splitlines()[1:] == [
        "      worker-1:",
        "        /var has 1 GB.",
        "      worker-2:",
        "        /var has 2 GB.",
        "      worker-3:",
        "        /var has 3 GB.",
        "      ... and 2 more like these, all in the JSON report.",
        "      Fix: Grow /var.",
    ]


def test_200_hosts_take_no_more_lines_than_10():
    assert len(summary(incident(200)).splitlines()) == len(summary(incident(10)).splitlines())
    assert "and 196 more" in summary(incident(200))


def test_a_timeout_and_its_rule_are_one_story():
    lines = summary(report_of(timeout(4), result("security_group", blocking_rule(4)))).splitlines()
    assert lines[2:6] == [
        "FAIL  mcs_endpoint.timeout, security_group.blocked   worker-4 (10.0.0.4)",
        "      api-int.prod.example.com:22623 (203.0.113.5) did not answer in 5 s.",
        "      Why: The packets arrive from 198.51.100.4, which prod-master does not admit on TCP 22623.",
        "      Fix: Point api-int at the internal address, or admit this one address. Run:",
    ]


@pytest.mark.parametrize("rule", [blocking_rule(5), blocking_rule(4, port=10250)])
def test_a_rule_about_another_host_or_port_explains_nothing(rule):
    text = summary(report_of(timeout(4), result("security_group", rule)))
    assert [line.split()[1] for line in headings(text)] == ["mcs_endpoint.timeout", "security_group.blocked"]
    assert "Why:" not in text


def test_the_half_of_a_story_that_is_not_waived_is_shown_as_blocking():
    report = report_of(timeout(4), result("security_group", blocking_rule(4)), waivers=(Waiver("mcs_endpoint", "x"),))
    assert [line.split()[:2] for line in headings(summary(report))] == [
        ["FAIL", "security_group.blocked"],
        ["WAIVED", "mcs_endpoint.timeout"],
    ]


def test_the_printed_waiver_covers_every_cause_and_keeps_the_present_waivers():
    backlog, down = result("csr_backlog", finding("stale", FAIL)), result("control_plane", finding("down", FAIL))
    results = (timeout(4), result("security_group", blocking_rule(4)), backlog, down)
    blocked = summary(report_of(*results, waivers=(Waiver("csr_backlog", "It's CHG-1042"),)))

    _, variables = shlex.split(blocked.splitlines()[-1])
    entries = yaml.safe_load(variables)["preflight_waive"]
    text = summary(
        report_of(*results, waivers=tuple(Waiver(e.get("code") or e["check"], e["reason"]) for e in entries))
    )

    assert text.startswith("Preflight PASSED: 4 waived")
    assert "Waived: It's CHG-1042" in text
    assert text.count("has the placeholder WHY for its reason") == 3


@pytest.mark.parametrize(("lead", "program"), [("Approve them. Run:", "/usr/bin/python3"), ("Or:", "sudo")])
def test_a_long_command_stays_on_one_line(lead, program):
    command = f"{program} get {'--selector  a=b ' * 20}pods"
    text = summary(report_of(result("csr_backlog", finding("stale", WARN, remedy=f"{lead} {command}"))))
    assert text.splitlines()[-2:] == [f"      Fix: {lead}", f"        {command}"]


def test_a_command_in_the_middle_of_a_fix_stays_on_one_line():
    remedy = f"{'Look at them. ' * 6}Approve (oc adm certificate approve NAME), then wait."
    text = summary(report_of(result("csr_backlog", finding("stale", WARN, remedy=remedy))))
    assert text.splitlines()[-1] == "      (oc adm certificate approve NAME), then wait."


@pytest.mark.parametrize("strict", [True, False])
def test_a_warning_says_when_strictness_makes_it_block(strict):
    text = summary(report_of(result("csr_backlog", finding("stale", WARN)), strict=strict))
    assert ("blocks because preflight_strict is set" in text) == strict


@pytest.mark.parametrize("status", [PASS, SKIP])
def test_a_requirement_that_was_switched_off_is_shown_once(status):
    off = finding("disabled", status, "worker-4", "openshift_disable_check switches off memory_availability.")
    text = summary(report_of(passed("inventory"), result("node_requirements", off)))
    assert text.count("switches off memory_availability") == 1


def test_no_waiver_is_offered_for_a_bad_setting():
    assert "preflight_waive" not in summary(report_of(result("gate", finding("bad_input", ERROR))))


def test_outside_text_cannot_steer_the_terminal():
    text = summary(hostile())
    assert all(line.isprintable() for line in text.split("\n"))
    assert r"\x1b[2J" in text
