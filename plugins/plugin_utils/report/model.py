"""Apply the policy to the results. The outcome is preflight.json, from which every other format is rendered."""

from __future__ import annotations

import json
from collections import defaultdict
from datetime import datetime
from typing import Any, Collection, Dict, Iterable, Iterator, Sequence

from ...module_utils.core.findings import NOT_TESTED, SKIP, WARN, Result, Status
from ...module_utils.core.text import counted, inert
from ...module_utils.playbooks.scaleup import NO_SCALEUP
from ..gate.policy import GATE, Policy, in_utc
from ..gate.waiving import Waiving
from .scope import Scope

Json = Dict[str, Any]

SCHEMA_VERSION = 1
# A standing is a status after the waivers. From most to least serious:
STANDINGS = ("fail", "error", "warn", "waived", "pass", "skip")
NOTHING_CHECKED = (
    "Nothing was checked, so the gate blocks. See preflight_only, preflight_skip, --limit and the inventory's groups."
)


UNREAD = "the cluster could not be read, and that is waived"


def build_report(
    results: Sequence[Result],
    policy: Policy,
    scope: Scope,
    started: datetime,
    duration_s: float,
    hosts: Collection[str],
) -> Json:
    """Build the document that docs/preflight.schema.json describes. `hosts` are the inventory's hosts."""
    entries = [{**result.to_dict(), "host": inert(result.host, 300)} for result in results]
    waiving = Waiving(entries, policy, hosts)
    waiving.mark_shared_causes()
    waiver_notes = list(waiving.apply(started))
    for finding in _findings(entries):
        if finding["status"] == "error" and scope.left_unread_by(finding["code"].partition(".")[2], finding["summary"]):
            finding["cluster_unread"] = True
        finding["blocks"] = _blocks(finding, policy.strict)

    # With nothing to add, only the inventory was checked. Waiving its finding must not give a pass.
    nothing_checked = scope.scaleup == NO_SCALEUP or all(result.status is SKIP for result in results)
    blocked = nothing_checked or any(finding["blocks"] for finding in _findings(entries))
    standings = standing_by_check(entries)
    # After an error of the gate itself, that error is the reason.
    is_unexplained = nothing_checked and not any(result.check == GATE and result.status.blocks for result in results)
    all_notes = [NOTHING_CHECKED if is_unexplained else None, *scope.notes, *waiver_notes, _waived_doubts(entries)]
    report = {
        "schema_version": SCHEMA_VERSION,
        "verdict": "blocked" if blocked else "pass",
        "time": timestamp(started),
        "duration_s": round(duration_s, 2),
        **scope.to_dict(),
        "policy": policy.to_dict(),
        "counts": {name: list(standings.values()).count(name) for name in STANDINGS},
        "passed": [check for check, standing in standings.items() if standing == "pass"],
        "not_tested": list(dict.fromkeys(f["code"].partition(".")[0] for f in _findings(entries) if is_not_tested(f))),
        "notes": list(dict.fromkeys(inert(note) for note in all_notes if note)),
        "results": entries,
    }
    # The round trip leaves only plain types, and turns NaN, which is not valid JSON, into text.
    return dict(json.loads(json.dumps(report), parse_constant=str))


def timestamp(moment: datetime) -> str:
    return in_utc(moment).strftime("%Y-%m-%dT%H:%M:%SZ")


def standing(finding: Json) -> str:
    return "waived" if "waiver" in finding else str(finding["status"])


def is_not_tested(finding: Json) -> bool:
    return str(finding["code"]).endswith(f".{NOT_TESTED.name}")


def worst(findings: Iterable[Json]) -> str:
    return min(map(standing, findings), key=STANDINGS.index)


def results_by_check(results: Iterable[Json]) -> dict[str, list[Json]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result["check"]].append(result)
    return dict(grouped)


def standing_by_check(results: Iterable[Json]) -> dict[str, str]:
    return {check: worst(_findings(its_results)) for check, its_results in results_by_check(results).items()}


def tally(report: Json) -> str:
    """Return the counts in words, such as "1 failed, 2 warnings, 3 passed"."""
    nouns = {"error": "error", "warn": "warning"}
    participles = {"fail": "failed", "pass": "passed", "skip": "skipped"}
    untested = len(wholly_untested(report))
    numbers = {**report["counts"], "not tested": untested, "skip": report["counts"]["skip"] - untested}
    counts = [(name, numbers[name]) for name in (*STANDINGS[:-1], "not tested", "skip") if numbers[name]]
    words = [
        counted(count, nouns[name]) if name in nouns else f"{count} {participles.get(name, name)}"
        for name, count in counts
    ]
    return ", ".join(words) or "no checks ran"


def wholly_untested(report: Json) -> list[str]:
    standings = standing_by_check(report["results"])
    return [check for check in report.get("not_tested", ()) if standings[check] == "skip"]


def passed_checks(report: Json) -> dict[str, bool]:
    """Return the checks that passed, each with whether it left something untested."""
    return {check: check in report.get("not_tested", ()) for check in report.get("passed", ())}


def blocking_codes(report: Json) -> list[str]:
    return sorted({finding["code"] for finding in _findings(report["results"]) if finding["blocks"]})


def stats(report: Json) -> Json:
    """Return the data for set_stats. It has no free text, because AWX passes it on as templated variables."""
    return {
        "preflight_verdict": report["verdict"],
        "preflight_counts": dict(report["counts"]),
        "preflight_blocking_codes": blocking_codes(report),
    }


def _waived_doubts(results: Iterable[Json]) -> str | None:
    waived = (finding for finding in _findings(results) if "waiver" in finding and finding["status"] == "error")
    checks = list(dict.fromkeys(finding["code"].partition(".")[0] for finding in waived))
    return (
        f"These checks got no answer, so their part is not tested. Their errors are waived: {', '.join(checks)}."
        if checks
        else None
    )


def _findings(results: Iterable[Json]) -> Iterator[Json]:
    return (finding for result in results for finding in result["findings"])


def _blocks(finding: Json, strict: bool) -> bool:
    status = Status(finding["status"])
    return "waiver" not in finding and (status.blocks or (strict and status is WARN))


def passes_unread(report: Json) -> bool:
    """Whether the run passes only because a waiver covers the failure to read the cluster."""
    return report["verdict"] == "pass" and any(
        finding.get("cluster_unread") for finding in _findings(report["results"])
    )
