"""Render the report as one self-contained HTML file."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Sequence

from ...module_utils.core.findings import CONTROLLER
from ...module_utils.core.text import counted
from . import templating
from .causes import STRICT, causes, untested, user_steps
from .model import STANDINGS, UNREAD, Json, is_not_tested, passes_unread, results_by_check, standing, tally, worst
from .picture import picture
from .scope import sentences
from .timeline import timeline_rows
from .waiver_hint import WAY_OUT, waiver_option

MOST_VARIANTS = 5
MOST_ROWS = 12


@dataclass(frozen=True)
class Check:
    name: str
    standing: str
    where: str
    summary: str


@dataclass(frozen=True)
class Row:
    """A row of the grid. `cells` has a standing for each check, or "" if it has no result for these hosts."""

    hosts: Sequence[str]
    cells: Sequence[str]

    @property
    def title(self) -> str:
        return self.hosts[0] if len(self.hosts) == 1 else f"{len(self.hosts)} hosts"


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Row]


def _followed(report: Json) -> list[tuple[Json, list[tuple[str, str, str]]]]:
    """Return the finding and the timeline of each node that the watch followed."""
    findings = [
        found for result in report["results"] for found in result["findings"] if "timeline" in found["evidence"]
    ]
    return [
        (found, list(timeline_rows(found["evidence"]["timeline"])))
        for found in sorted(findings, key=lambda f: f["subject"])
    ]


def render(report: Json) -> str:
    found = causes(report)
    checks = [_check(name, results) for name, results in results_by_check(report["results"]).items()]
    return templating.render(
        "page.html.j2",
        report=report,
        tally=tally(report),
        caveat=UNREAD if passes_unread(report) else "",
        facts=_facts(report),
        causes=[(cause, cause.passages(MOST_VARIANTS), picture(cause)) for cause in found],
        strict=STRICT,
        waiver_option=waiver_option(report),
        way_out=WAY_OUT,
        scope=sentences(report),
        untested=untested(report),
        steps=user_steps(report),
        checks=[check for check in checks if check.standing != "skip"],
        skipped=[check for check in checks if check.standing == "skip"],
        grid=grid(report),
        followed=_followed(report) if "watch" in report else [],
    )


def grid(report: Json) -> Grid:
    """Build the grid of hosts by checks.

    If there are many hosts, equal results share a row, and rare ones come first.
    """
    hosts = dict.fromkeys(result["host"] for result in report["results"] if result["host"] != CONTROLLER)
    about = defaultdict(list)
    for result in report["results"]:
        for finding in result["findings"]:
            host = finding["subject"] if result["host"] == CONTROLLER else result["host"]
            if host in hosts:
                about[result["check"], host].append(finding)
    columns = list(dict.fromkeys(check for check, _ in about))
    cells = {
        host: tuple(worst(about[check, host]) if about[check, host] else "" for check in columns) for host in hosts
    }
    if len(hosts) <= MOST_ROWS:
        return Grid(columns, [Row([host], cells[host]) for host in hosts])
    alike = defaultdict(list)
    for host in hosts:
        alike[cells[host]].append(host)
    return Grid(columns, sorted((Row(names, shared) for shared, names in alike.items()), key=_seriousness))


def _seriousness(row: Row) -> tuple[int, int]:
    return min(STANDINGS.index(cell) for cell in row.cells if cell), len(row.hosts)


def _check(name: str, results: Sequence[Json]) -> Check:
    findings = [finding for result in results for finding in result["findings"]]
    outcome = worst(findings)
    hosts = ["controller" if result["host"] == CONTROLLER else result["host"] for result in results]
    where = hosts[0] if len(hosts) == 1 else counted(len(hosts), "host")
    example = next(finding for finding in findings if standing(finding) == outcome)
    whose = f"{example['subject']}: " if len(hosts) > 1 else ""
    if any(map(is_not_tested, findings)):
        outcome = {"skip": "not tested", "pass": "pass (in part)"}.get(outcome, outcome)
    return Check(name, outcome, where, whose + example["summary"])


def _facts(report: Json) -> list[tuple[str, str]]:
    policy = report["policy"]
    facts = [
        ("Scale-up", report["scaleup"]),
        ("Started", report["time"].replace("T", " ").replace("Z", " UTC")),
        ("Took", f"{report['duration_s']:.1f} s"),
        ("Timeout", f"{policy['timeout']:g} s"),
        ("Strict", "" if "watch" in report else "yes" if policy["strict"] else "no"),
        ("Require", ", ".join(policy.get("require", ()))),
        ("Only", ", ".join(policy["only"])),
        ("Skip", ", ".join(policy["skip"])),
        *report["versions"].items(),
    ]
    return [(name, value) for name, value in facts if value]
