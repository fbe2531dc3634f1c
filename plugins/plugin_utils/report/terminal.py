"""Render the terminal summary: the verdict, then each cause once, with its fix."""

from __future__ import annotations

import re
import textwrap
from typing import Iterator, Sequence

from ...module_utils.core.text import few, inert
from .causes import (
    PROGRAM,
    STRICT,
    Cause,
    Passage,
    causes,
    command_lines,
    skipped_checks,
    split_command,
    untested,
    user_steps,
)
from .model import UNREAD, Json, passed_checks, passes_unread, tally
from .scope import sentences
from .waiver_hint import WAY_OUT, waiver_option

WIDTH = 110
MOST_SUBJECTS = 4
MOST_VARIANTS = 3
_MARGIN = " " * 6
_COMMAND_IN_PROSE = re.compile(rf"\b{PROGRAM} .*?(?=[),;]|\. |$)")


def summary(report: Json, verbose: bool = False, offers_waiver: bool = True) -> str:
    """Return the summary. With `verbose`, the skipped checks are listed too."""
    verdict = "BLOCKED" if report["verdict"] == "blocked" else "PASSED"
    caveat = f"{UNREAD}. " if passes_unread(report) else ""
    found = causes(report)
    option = waiver_option(report) if offers_waiver else None
    heading = [
        f"Preflight {verdict}: {caveat}{tally(report)} ({report['duration_s']:.1f} s)",
        *filter(None, [_wrapped(" ".join(sentences(report)), "")]),
    ]
    notes = [*(tagged("TO DO", step) for step in user_steps(report)), *(tagged("NOTE", n) for n in report["notes"])]
    blocks = [
        heading,
        *(list(cause_lines(cause)) for cause in found),
        [*_coverage(report, verbose), *notes],
        [WAY_OUT, _MARGIN + option] if option else [],
    ]
    return ("\n\n" if found else "\n").join("\n".join(block) for block in blocks if block)


def where_written(paths: Sequence[str]) -> str:
    """Return one line for files that differ only in their endings."""
    stems, endings = zip(*(path.rpartition(".")[::2] for path in paths)) if paths else ((), ())
    return f"Reports: {inert(stems[0])}.{{{','.join(endings)}}}" if paths else ""


def last_message(report: Json) -> str:
    """Return the message with which a blocked playbook ends. The summary may have scrolled away by then."""
    blocking = [cause.codes[0] for cause in causes(report) if cause.blocks]
    named = few(dict.fromkeys(blocking)) or "nothing was checked"
    return f"Preflight blocked the scale-up: {named}. The summary above has each cause and its fix."


def _coverage(report: Json, verbose: bool) -> Iterator[str]:
    if passed := passed_checks(report):
        yield tagged("PASS", ", ".join(name + "\0(in\0part)" * is_partial for name, is_partial in passed.items()))
    for one in untested(report):
        prose, command = split_command(one.remedy)
        yield tagged("NOT TESTED ", f"{', '.join(one.checks)}   {one.summary} Fix:\0{_unbreakable(prose)}")
        yield from (f"{_MARGIN}  {line}" for line in command_lines(command))
    for reason, checks in skipped_checks(report).items() if verbose else ():
        yield tagged("SKIP", f"{', '.join(checks)}   {reason}")


def cause_lines(cause: Cause) -> Iterator[str]:
    title, subjects = tagged(cause.standing.upper(), ", ".join(cause.codes)), few(cause.subjects, MOST_SUBJECTS)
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
        yield _wrapped(_unbreakable(prose) if label == "Fix" else prose, margin)
        # A command is never wrapped, so that it can be pasted.
        yield from (f"{margin}  {line}" for line in command_lines(command))


def _unbreakable(prose: str) -> str:
    """Keep an inline command on one line, by replacing its spaces with NUL. inert() has removed any real NUL."""
    return _COMMAND_IN_PROSE.sub(lambda match: match.group().replace(" ", "\0"), prose)


def tagged(tag: str, text: str) -> str:
    return _wrapped(text, _MARGIN, first=f"{tag} ".ljust(len(_MARGIN)))


def _wrapped(text: str, margin: str, first: str = "") -> str:
    wrapper = textwrap.TextWrapper(WIDTH, first or margin, margin, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text).replace("\0", " ")
