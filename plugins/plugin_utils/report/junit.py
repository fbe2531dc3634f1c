"""Render JUnit XML, with a suite for each check and a case for each host. A case fails only if the gate blocks."""

from __future__ import annotations

from typing import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from ..gate.policy import GATE
from .causes import STRICT, waiver_terms
from .model import NOTHING_CHECKED, Json, blocking_codes, is_not_tested, results_by_check, standing, worst


def render(report: Json) -> str:
    root = Element("testsuites", name="scaleup.preflight", time=str(report["duration_s"]))
    for check, results in results_by_check(report["results"]).items():
        seconds = round(sum(result["duration_s"] for result in results), 2)
        suite = SubElement(root, "testsuite", name=check, timestamp=report["time"].rstrip("Z"), time=str(seconds))
        properties = SubElement(suite, "properties")
        for name, value in _properties(report).items():
            SubElement(properties, "property", name=name, value=value)
        suite.extend([case for result in results for case in (_case(result), *_untested(result))])
    if report["verdict"] == "blocked" and not blocking_codes(report):
        suite = SubElement(root, "testsuite", name=GATE, time="0")
        case = SubElement(suite, "testcase", classname=f"preflight.{GATE}", name="localhost", time="0")
        SubElement(case, "error", message=NOTHING_CHECKED)
    return with_totals(root)


def with_totals(root: Element) -> str:
    """Count the cases of each suite, and return the document."""
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(element.findall(f".//{tag}"))))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _properties(report: Json) -> dict[str, str]:
    about = {f"cluster.{name}": value for name, value in report.get("cluster", {}).items()}
    for name, value in report.get("scope", {}).items():
        about.update({name: ", ".join(value) if isinstance(value, list) else str(value)} if value else {})
    return {"scaleup": report["scaleup"], **about}


def _untested(result: Json) -> Iterator[Element]:
    """Yield a separate case for each untested part of a check, so that a passing case does not hide it."""
    for finding in result["findings"]:
        if is_not_tested(finding) and finding["status"] == "skip" and worst(result["findings"]) != "skip":
            name = f"{result['host']}: {finding['evidence']['what']}"
            case = Element("testcase", classname=f"preflight.{result['check']}", name=name, time="0")
            SubElement(case, "skipped", message=f"Not tested. {finding['summary']}").text = finding["remedy"]
            yield case


def _case(result: Json) -> Element:
    case = Element(
        "testcase", classname=f"preflight.{result['check']}", name=result["host"], time=str(result["duration_s"])
    )
    findings = result["findings"]
    details = "\n".join(line for finding in findings for line in _lines(finding))
    outcome = worst(findings)
    decisive = next(finding for finding in findings if standing(finding) == outcome)
    if decisive["blocks"]:
        tag = "error" if outcome == "error" else "failure"
        SubElement(case, tag, type=decisive["code"], message=decisive["summary"]).text = details
        return case
    # JUnit has no status for a waiver. "skipped" stays visible and does not claim a pass.
    if outcome == "waived":
        SubElement(case, "skipped", message=f"Waived: {waiver_terms(decisive)}")
    elif outcome == "skip":
        SubElement(case, "skipped", message=("Not tested. " if is_not_tested(decisive) else "") + decisive["summary"])
    SubElement(case, "system-out").text = details
    return case


def _lines(finding: Json) -> Iterator[str]:
    yield f"{standing(finding).upper()} {finding['code']} {finding['subject']}: {finding['summary']}"
    if finding["remedy"]:
        yield f"  Fix: {finding['remedy']}"
    if "waiver" in finding:
        yield f"  Waived: {waiver_terms(finding)}"
    elif finding["blocks"] and finding["status"] == "warn":
        yield f"  {STRICT}"
