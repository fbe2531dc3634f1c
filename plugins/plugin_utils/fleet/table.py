"""The fleet's summary in the terminal: the causes, and then one table."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Mapping, Sequence

from ...module_utils.core.text import counted, inert
from ..report import terminal
from ..report.causes import causes
from ..report.model import Json
from .members import Member
from .overview import RESULTS, headline, reason

_COLUMNS = ("RESULT", "CLUSTER", "VERSION", "MACHINESETS", "WHY")


def summary(overview: Json, reports: Mapping[Member, Json], folder: str | None, verbose: bool) -> str:
    """The worst cluster's causes come last, next to the table. With `verbose`, each cluster has its whole summary."""
    by_folder = {member.folder: report for member, report in reports.items()}
    clusters, error = overview["clusters"], overview["error"]
    blocks = [
        *("\n".join(_details(entry, by_folder[entry["folder"]], verbose)) for entry in reversed(clusters)),
        "\n".join([*_untested(clusters), *(terminal.tagged("NOTE", note) for note in overview["notes"])]),
        error and terminal.tagged("ERROR", f"{error['summary']} Fix: {error['remedy']}"),
        folder and f"Reports: {inert(folder)}/fleet.{{html,json,xml,prom}}",
        "\n".join([f"{headline(overview)} ({overview['duration_s']:.1f} s)", *_table(clusters)]),
    ]
    return "\n\n".join(filter(None, blocks))


def _details(entry: Json, report: Json, verbose: bool) -> Iterator[str]:
    lines = [line for cause in causes(report) if cause.blocks for line in terminal.cause_lines(cause)]
    lines += [terminal.tagged("NOTE", note) for note in report["notes"]]
    if verbose or lines:
        yield f"== {entry['name']}"
        # A waiver that is given with -e would apply to every cluster.
        yield from [terminal.summary(report, verbose=True, offers_waiver=False)] if verbose else lines


def _untested(clusters: Sequence[Json]) -> Iterator[str]:
    counts = Counter(check for entry in clusters for check in entry["not_tested"])
    by_count: dict[int, list[str]] = {}
    for check, count in counts.most_common():
        by_count.setdefault(count, []).append(check)
    if counts:
        parts = "; ".join(f"{', '.join(checks)} on {counted(count, 'cluster')}" for count, checks in by_count.items())
        yield terminal.tagged("NOT TESTED ", f"All or part of {parts}. The reports and -v say what and why.")


def _table(clusters: Sequence[Json]) -> list[str]:
    rows = [_COLUMNS, *map(_row, clusters)] if clusters else []
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def _row(entry: Json) -> tuple[str, ...]:
    version, count = entry["cluster"].get("version", "-"), str(len(entry["machine_sets"]) or "-")
    return RESULTS[entry["result"]].upper(), entry["name"], version, count, reason(entry)
