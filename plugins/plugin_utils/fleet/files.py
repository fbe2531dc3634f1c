"""Write the fleet's overview as JSON, JUnit, a page and Prometheus metrics."""

from __future__ import annotations

from typing import Iterator
from xml.etree.ElementTree import Element, SubElement

from ..report import junit, templating
from ..report.files import as_json, write_files
from ..report.model import Json
from . import metrics
from .overview import RESULTS, headline, reason

_CLASS = "preflight.fleet"


def write_overview(overview: Json, folder: str) -> list[str]:
    """Return the paths that were written."""
    texts = {
        "fleet.json": as_json(overview),
        "fleet.html": render_page(overview),
        "fleet.xml": render_junit(overview),
        "fleet.prom": metrics.render(overview),
    }
    return write_files(texts, folder)


def render_page(overview: Json) -> str:
    return templating.render(
        "fleet.html.j2", overview=overview, headline=headline(overview), words=RESULTS, reason=reason
    )


def render_junit(overview: Json) -> str:
    """Return one test case for each cluster. "Blocked" is a failure, and "could not tell" is an error."""
    root = Element("testsuites", name="scaleup.preflight.fleet", time=str(overview["duration_s"]))
    suite = SubElement(
        root, "testsuite", name="fleet", timestamp=overview["time"].rstrip("Z"), time=root.attrib["time"]
    )
    if error := overview["error"]:
        case = SubElement(suite, "testcase", classname=_CLASS, name="(the fleet)", time="0")
        SubElement(case, "error", message=error["summary"]).text = error["remedy"]
    for entry in overview["clusters"]:
        case = SubElement(suite, "testcase", classname=_CLASS, name=entry["name"], time=str(entry["duration_s"]))
        tag = {"blocked": "failure", "unknown": "error", "pass": "system-out"}[entry["result"]]
        SubElement(case, tag, {} if entry["result"] == "pass" else {"message": reason(entry)}).text = "\n".join(
            _lines(entry)
        )
    return junit.with_totals(root)


def _lines(entry: Json) -> Iterator[str]:
    for cause in entry["causes"]:
        yield f"{cause['status'].upper()} {', '.join(cause['codes'])}: {cause['summary']}"
        yield from (f"  Fix: {remedy}" for remedy in cause["remedies"])
    if entry["not_tested"]:
        yield f"NOT TESTED in whole or in part: {', '.join(entry['not_tested'])}"
    yield from (f"NOTE {note}" for note in entry["notes"])
