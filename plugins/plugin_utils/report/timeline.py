"""What the playbook `watch` prints: each change as it is seen, and at the end each node's way."""

from __future__ import annotations

import textwrap
from datetime import timedelta
from typing import Iterator

from ...module_utils.checks.join_status.judge import Seen
from ...module_utils.core.findings import PASS, Finding, Observed, Result
from ...module_utils.core.text import duration
from .causes import split_command
from .terminal import WIDTH

_MARGIN = " " * 10


class Changes:
    def __init__(self) -> None:
        self._told: set[object] = set()
        self._is_out = False

    def lines(self, seen: Observed[Seen]) -> Iterator[str]:
        was_out, self._is_out = self._is_out, isinstance(seen, Finding)
        if isinstance(seen, Finding):
            yield from () if was_out else [_wrapped(f"No answer: {seen.summary}")] * seen.name.startswith("api_")
            return
        yield from [f"{seen.now:%H:%M:%S}  The API answers again."] if was_out else ()
        findings = [f for name, one in seen.standings.items() for f in (seen.finding(name), *one.asides)]
        news = {(f.subject, f.name, f.evidence.get("stage"), f.evidence.get("request")): f for f in findings}
        for finding in (finding for key, finding in news.items() if key not in self._told):
            yield f"{seen.now:%H:%M:%S}  {finding.subject}: {finding.evidence.get('stage', 'warning')}"
            yield from _explained(finding) if finding.status is not PASS else ()
        self._told = set(news)


def ending(result: Result) -> Iterator[str]:
    followed = [finding for finding in result.findings if "timeline" in finding.evidence]
    joined = sum(finding.status is PASS for finding in followed)
    verdict, count = (
        ("JOINED", joined) if joined and not result.status.blocks else ("NOT JOINED", len(followed) - joined)
    )
    yield f"{verdict}: {count} of {len(followed)} (times in UTC)" if count else verdict
    for finding in sorted(followed, key=lambda finding: finding.subject):
        yield f"\n{finding.subject}"
        for span in finding.evidence["timeline"]:
            spent = "" if span["stage"] == "joined" else duration(timedelta(seconds=span["seconds"]))
            day = f", from {span['since'][:10]}" if span["seconds"] >= 86400 else ""
            yield f"  {span['since'][11:19]}  {span['stage']:<17}{spent}{day}".rstrip()
    for finding in result.findings:
        if finding.status is not PASS:
            yield f"\n{finding.status.value.upper():<6}{result.code(finding)}   {finding.subject}"
            yield from _explained(finding, " " * 6)


def _explained(finding: Finding, margin: str = _MARGIN) -> Iterator[str]:
    prose, command = split_command(f"Fix: {finding.remedy}")
    yield _wrapped(finding.summary, margin)
    yield _wrapped(prose, margin)
    # Never wrapped, so that it can be pasted.
    yield from [f"{margin}  {command}"] if command else ()


def _wrapped(text: str, margin: str = _MARGIN) -> str:
    return textwrap.TextWrapper(WIDTH, margin, margin, break_long_words=False, break_on_hyphens=False).fill(text)
