"""What the playbook `watch` prints: each change as it is seen, and at the end each node's timeline."""

from __future__ import annotations

import textwrap
from datetime import timedelta
from itertools import zip_longest
from typing import Any, Iterator, Mapping, Sequence

from ...module_utils.checks.join_status.judge import Seen
from ...module_utils.core.findings import PASS, Finding, Observed, Result
from ...module_utils.core.text import duration
from .causes import command_lines, split_command
from .terminal import WIDTH

_MARGIN = " " * 10


class Changes:
    """Prints progress while a join is on time. A fix is printed once a stage is overdue, and again if it changes."""

    def __init__(self) -> None:
        self._told: set[object] = set()
        self._is_out = False

    def lines(self, seen: Observed[Seen]) -> Iterator[str]:
        was_out, self._is_out = self._is_out, isinstance(seen, Finding)
        if isinstance(seen, Finding):
            yield from [_wrapped(f"No answer: {seen.summary}")] if seen.name.startswith("api_") and not was_out else ()
            return
        yield from [f"{seen.now:%H:%M:%S}  The API answers again."] if was_out else ()
        is_stalled = any(map(seen.is_overdue, seen.unjoined))
        of_nodes = [found for name, one in seen.progress.items() for found in (seen.finding(name), *one.asides)]
        current = {}
        for finding in (*of_nodes, *seen.remarks):
            evidence = finding.evidence
            fix = finding.remedy if evidence.get("overdue", is_stalled) else ""
            identity = (evidence.get(key) for key in ("stage", "request", "code", "what", "ignition", "names"))
            current[finding.subject, finding.name, str(list(identity)), fix] = finding, fix
        for finding, fix in (entry for key, entry in current.items() if key not in self._told):
            yield f"{seen.now:%H:%M:%S}  {finding.subject}: {_heading(finding)}"
            yield from _explained(finding.summary, fix)
        self._told = set(current)


def _heading(finding: Finding) -> str:
    if "timeline" not in finding.evidence:
        return "not tested" if finding.is_not_tested else "warning"
    return f"{finding.evidence['stage']}{' (stalled)' if finding.evidence['overdue'] else ''}"


def verdict(result: Result) -> str:
    """Return a line such as "NOT JOINED: 1 of 3 joined"."""
    followed = [finding for finding in result.findings if "timeline" in finding.evidence]
    joined = sum(finding.status is PASS for finding in followed)
    expected = sum(finding.evidence.get("missing", 1) for finding in followed)
    if has_joined(result):
        return f"JOINED: {joined} of {expected}"
    return f"NOT JOINED: {joined} of {expected} joined" if expected else "NOT JOINED"


def has_joined(result: Result) -> bool:
    return any(finding.status is PASS for finding in result.findings) and not result.status.blocks


def ending(result: Result) -> Iterator[str]:
    followed = [finding for finding in result.findings if "timeline" in finding.evidence]
    yield verdict(result) + (" (times in UTC)" if followed else "")
    for finding in sorted(followed, key=lambda finding: finding.subject):
        yield f"\n{finding.subject}"
        yield from [_wrapped(finding.summary, "  ")] if finding.status is PASS else ()
        for time, stage, spent in timeline_rows(finding.evidence["timeline"]):
            yield f"  {time:<8}  {stage:<17}{spent}".rstrip()
    for finding in (finding for finding in result.findings if finding.status is not PASS):
        status = "NOT TESTED " if finding.is_not_tested and not finding.status.blocks else finding.status.value.upper()
        yield f"\n{status:<5} {result.code(finding)}   {finding.subject}"
        yield from _explained(finding.summary, "" if has_joined(result) else finding.remedy, " " * 6)


def timeline_rows(spans: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str, str]]:
    """Yield each stage's start, name and duration. What is not known is left blank."""
    for span, following in zip_longest(spans, spans[1:]):
        is_end = span["stage"] == "joined"
        has_end = not following or following["exact"]
        is_timed = not is_end and has_end and (span["exact"] or span["seconds"] >= 1)
        spent = (
            f"{'' if span['exact'] else 'at least '}{duration(timedelta(seconds=span['seconds']))}" if is_timed else ""
        )
        day = f", from {span['since'][:10]}" if span["seconds"] >= 86400 and is_timed else ""
        yield span["since"][11:19] if span["exact"] or not is_end else "", span["stage"], spent + day


def _explained(summary: str, fix: str, margin: str = _MARGIN) -> Iterator[str]:
    yield _wrapped(summary, margin)
    if fix:
        prose, command = split_command(f"Fix: {fix}")
        yield _wrapped(prose, margin)
        # A command is never wrapped, so that it can be pasted.
        yield from (f"{margin}  {line}" for line in command_lines(command))


def _wrapped(text: str, margin: str = _MARGIN) -> str:
    return textwrap.TextWrapper(WIDTH, margin, margin, break_long_words=False, break_on_hyphens=False).fill(text)
