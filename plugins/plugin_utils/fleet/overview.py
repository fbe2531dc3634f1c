"""Sum a fleet's reports up. The outcome is fleet.json, from which the other formats are rendered."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime
from typing import Iterator, Mapping, Sequence

from ...module_utils.core.findings import Finding
from ...module_utils.core.text import few, inert
from ..gate.policy import GATE, Policy
from ..report.causes import Cause, causes
from ..report.model import UNREAD, Json, passes_unread, results_by_check, timestamp
from .machine_sets import NONE_IN_USE
from .members import Member

SCHEMA_VERSION = 1
# From the worst to the best.
RESULTS = {"blocked": "blocked", "unknown": "could not tell", "pass": "pass"}

_MOST_VARIANTS = 3


def build_overview(
    reports: Mapping[Member, Json], started: datetime, duration_s: float, failure: Finding | None = None
) -> Json:
    """`failure` says why no cluster was checked, or why the overview was not written."""
    clusters = sorted((_entry(*pair) for pair in reports.items()), key=_rank)
    counts = {result: sum(one["result"] == result for one in clusters) for result in RESULTS}
    return {
        "schema_version": SCHEMA_VERSION,
        "verdict": "pass" if clusters and counts["pass"] == len(clusters) and not failure else "blocked",
        "time": timestamp(started),
        "duration_s": round(duration_s, 2),
        "counts": counts,
        "error": failure and {"summary": failure.summary, "remedy": failure.remedy},
        "notes": list(_shared_servers(clusters)),
        "clusters": clusters,
    }


def headline(overview: Json) -> str:
    """Return the verdict and the counts, such as "Fleet BLOCKED: 1 blocked, 2 could not tell, 9 passed"."""
    words = {**RESULTS, "pass": "passed"}
    counts = ", ".join(f"{count} {words[result]}" for result, count in overview["counts"].items() if count)
    return f"Fleet {'PASSED' if overview['verdict'] == 'pass' else 'BLOCKED'}: {counts or 'no cluster was checked'}"


def reason(entry: Json) -> str:
    """Return in a few words what blocks a cluster, or what its pass comes with."""
    blocking = [cause for cause in entry["causes"] if cause["blocks"]]
    if entry["result"] != "pass":
        return few(dict.fromkeys(map(_label, blocking)), 3) or "nothing was checked"
    labels = {
        word: list(dict.fromkeys(_label(cause) for cause in entry["causes"] if cause["status"] == status))
        for status, word in (("warn", "warns"), ("waived", "waived"))
    }
    parts = [f"{word}: {few(one, 2)}" for word, one in {**labels, "left out": entry["left_out"]}.items() if one]
    has_no_set = NONE_IN_USE in entry["notes"]
    return "; ".join([*[UNREAD] * entry["unread"], *parts, *["no MachineSet in use"] * has_no_set])


def _label(cause: Json) -> str:
    """Several checks report a dead API server, so it goes by the name that their codes share."""
    names = {code.partition(".")[2] for code in cause["codes"]}
    return str(names.pop() if len(names) == 1 and len(cause["codes"]) > 1 else cause["codes"][0])


def _entry(member: Member, report: Json) -> Json:
    scope, found = report["scope"], causes(report)
    is_proven = any(cause.blocks and cause.standing != "error" for cause in found)
    return {
        "name": inert(member.name, 300),
        "result": "pass" if report["verdict"] == "pass" else "blocked" if is_proven else "unknown",
        "unread": passes_unread(report),
        "cluster": report["cluster"],
        "scaleup": report["scaleup"],
        "machine_sets": scope.get("machine_sets") or list(filter(None, [scope.get("machine_set")])),
        "causes": [_cause(cause) for cause in found],
        "not_tested": report["not_tested"],
        "left_out": _left_out(report),
        "notes": report["notes"],
        "duration_s": report["duration_s"],
        "folder": member.folder,
    }


def _left_out(report: Json) -> list[str]:
    policy = Policy(only=tuple(report["policy"]["only"]), skip=tuple(report["policy"]["skip"]))
    return [check for check in results_by_check(report["results"]) if check != GATE and policy.left_out(check)]


def _cause(cause: Cause) -> Json:
    variants = [variant.example for variant in cause.variants[:_MOST_VARIANTS]]
    return {
        "codes": list(cause.codes),
        "status": cause.standing,
        "blocks": cause.blocks,
        "subjects": list(cause.subjects),
        "summary": " ".join(dict.fromkeys(story.finding["summary"] for story in variants)),
        "remedies": list(dict.fromkeys(fix for story in variants for fix in story.fixes)),
    }


def _rank(entry: Json) -> tuple[int, bool, str]:
    return list(RESULTS).index(entry["result"]), not entry["causes"], entry["name"]


def _shared_servers(clusters: Sequence[Json]) -> Iterator[str]:
    names = defaultdict(list)
    for entry in clusters:
        names[entry["cluster"].get("api")].append(entry["name"])
    for server, sharing in names.items():
        if server and len(sharing) > 1:
            yield f"{few(sorted(sharing))} have the same API server, {server}."
