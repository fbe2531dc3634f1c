"""The summary for someone at 2 a.m.: the verdict, then each cause once, with its fix."""

from __future__ import annotations

import re
import textwrap
from typing import Iterator

from ...module_utils.core.text import few
from .causes import PROGRAM, STRICT, Cause, Passage, causes, command_lines, skipped_checks, split_command, untested
from .model import UNREAD, Json, passes_unread, tally
from .scope import sentences
from .waiver_hint import WAY_OUT, waiver_option

WIDTH = 110
MOST_SUBJECTS = 4
MOST_VARIANTS = 3
_MARGIN = " " * 6
_COMMAND_IN_PROSE = re.compile(rf"\b{PROGRAM} .*?(?=[),;]|\. |$)")


def summary(report: Json) -> str:
    verdict = "BLOCKED" if report["verdict"] == "blocked" else "PASSED"
    caveat = f"{UNREAD}. " if passes_unread(report) else ""
    found = causes(report)
    option = waiver_option(report)
    blocks = [
        [
            f"Preflight {verdict}: {caveat}{tally(report)} ({report['duration_s']:.1f} s)",
            *(_wrapped(text, "") for text in sentences(report)),
        ],
        *(list(_cause(cause)) for cause in found),
        list(_coverage(report)),
        [_tagged("NOTE", note) for note in report["notes"]],
        [WAY_OUT, _MARGIN + option] if option else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _coverage(report: Json) -> Iterator[str]:
    if report.get("passed"):
        yield _tagged(
            "PASS", ", ".join(name + " (in part)" * (name in report["not_tested"]) for name in report["passed"])
        )
    for checks, finding in untested(report):
        yield _tagged("NOT TESTED ", f"{', '.join(checks)}   {finding['summary']}")
        yield from _passage(Passage([("Fix", finding["remedy"])]))
    for reason, checks in skipped_checks(report).items():
        yield _tagged("SKIP", f"{', '.join(checks)}   {reason}")


def _cause(cause: Cause) -> Iterator[str]:
    title, subjects = _tagged(cause.standing.upper(), ", ".join(cause.codes)), few(cause.subjects, MOST_SUBJECTS)
    heading = f"{title}   {subjects}"
    yield heading if len(heading) <= WIDTH else f"{title}\n{_wrapped(subjects, _MARGIN)}"
    for passage in cause.passages(MOST_VARIANTS):
        yield from _passage(passage)
    if cause.blocks and cause.standing == "warn":
        yield _MARGIN + STRICT


def _passage(passage: Passage) -> Iterator[str]:
    margin = _MARGIN
    if passage.subjects:
        yield _wrapped(f"{few(passage.subjects, MOST_SUBJECTS)}:", margin)
        margin += "  "
    for label, text in passage.paragraphs:
        line = f"{label}: {text}" if label else text
        prose, command = split_command(line) if label == "Fix" and len(margin + line) > WIDTH else (line, "")
        yield _wrapped(_glued(prose) if label == "Fix" else prose, margin)
        # A command is never wrapped, so that it can be pasted.
        yield from (f"{margin}  {line}" for line in command_lines(command))


def _glued(prose: str) -> str:
    """Keep a command that is mentioned in passing on one line. NUL is free to stand for its spaces: see inert()."""
    return _COMMAND_IN_PROSE.sub(lambda match: match.group().replace(" ", "\0"), prose)


def _tagged(tag: str, text: str) -> str:
    return _wrapped(text, _MARGIN, first=f"{tag} ".ljust(len(_MARGIN)))


def _wrapped(text: str, margin: str, first: str = "") -> str:
    wrapper = textwrap.TextWrapper(WIDTH, first or margin, margin, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")
