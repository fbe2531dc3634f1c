"""The output of a check: codes, findings and results."""

from __future__ import annotations

import shlex
import string
import traceback
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, Callable, Iterable, List, Mapping, Sequence, TypeVar, Union

from .text import duration, few, inert

T = TypeVar("T")

CONTROLLER = "localhost"
MOST_ITEMS = 20
MOST_CHARACTERS = 1000


class Status(Enum):
    """A finding's status, from least to most serious. `fail` ranks above `error`."""

    SKIP = "skip"
    PASS = "pass"
    WARN = "warn"
    ERROR = "error"
    FAIL = "fail"

    @property
    def rank(self) -> int:
        return list(Status).index(self)

    @property
    def blocks(self) -> bool:
        return self in (Status.ERROR, Status.FAIL)


SKIP, PASS, WARN, ERROR, FAIL = Status


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    subject: str
    summary: str
    remedy: str
    evidence: Mapping[str, Any] = field(default_factory=dict)

    def only_warning(self, when: bool = True) -> Finding:
        """Return the finding as a warning if `when` is true. Use this if the fault does not stop this scale-up."""
        return replace(self, status=WARN) if when and self.status.blocks else self

    def noting(self, **evidence: Any) -> Finding:
        """Return the finding with more evidence."""
        return replace(self, evidence={**self.evidence, **plain(evidence)})

    def required(self, when: bool = True) -> Finding:
        """Turn `not_tested` into an error if `when` is true, which means that the user asked for the test."""
        is_testable = self.is_not_tested and not self.evidence.get("untestable")
        return replace(self, status=ERROR) if when and is_testable else self

    @property
    def is_not_tested(self) -> bool:
        return self.name == NOT_TESTED.name


@dataclass(frozen=True)
class Code:
    """A kind of finding. The reference in docs/ is generated from these declarations.

    `summary` and `remedy` are format strings over the evidence, in which `{name!q}` quotes for a shell. `note` tells
    the reader of the reference when a finding has a different status from the declared one.
    """

    name: str
    status: Status
    summary: str
    remedy: str = ""
    note: str = ""

    def reworded(self, summary: str, remedy: str = "", status: Status | None = None) -> Code:
        """Return the same code with a more specific text. The code's `note` should mention this case."""
        return replace(self, summary=summary, remedy=remedy or self.remedy, status=status or self.status)

    def about(self, subject: str, /, **evidence: Any) -> Finding:
        summary, remedy = (inert(_Prose().vformat(text, (), evidence)) for text in (self.summary, self.remedy))
        return Finding(self.name, self.status, inert(subject, 300), summary, remedy, plain(evidence))


class Codes(List[Code]):
    """The codes that one file declares."""

    def add(self, name: str, status: Status, summary: str, remedy: str = "", note: str = "") -> Code:
        self.append(Code(name, status, summary, remedy, note))
        return self[-1]


CODES = Codes()
SKIPPED = CODES.add("skipped", SKIP, "{reason}")
NOT_TESTED = CODES.add(
    "not_tested",
    SKIP,
    "{what}: {why}",
    "{how}",
    note="It is an error if you asked for the check, as with preflight_require, unless no setting can get it tested.",
)
BAD_INPUT = CODES.add("bad_input", ERROR, "{problem}", "{fix}")
MISSING_LIBRARY = CODES.add(
    "missing_library",
    ERROR,
    "The Python library {library} cannot be imported by {python} on the controller.",
    "Run: {python!q} -m pip install {library!q}",
)
CRASHED = CODES.add(
    "crashed",
    ERROR,
    "The check stopped on an unexpected {error} at {place}.",
    "This is a bug in scaleup.preflight: report it with this message. The other checks are not affected.",
)


class Stop(Exception):
    """Ends a check early. The finding says why."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding

    def __str__(self) -> str:
        return self.finding.summary


def bad_input(problem: str, fix: str) -> Stop:
    return Stop(BAD_INPUT.about("input", problem=problem, fix=fix))


def skip(reason: str) -> Stop:
    return Stop(SKIPPED.about("scale-up", reason=reason))


def not_tested(what: str, why: str, how: str, subject: str = "cluster") -> Finding:
    """Return a `not_tested` finding.

    `what` reads like "Whether machines reach port 22623", and `how` says how to get it tested.
    """
    return NOT_TESTED.about(subject, what=what, why=why, how=how)


def untestable(what: str, why: str, how: str, subject: str = "cluster") -> Finding:
    """Return a `not_tested` finding for a question that no setting can answer. It never blocks."""
    return not_tested(what, why, how, subject).noting(untestable=True)


def explain(error: Exception, subject: str) -> Finding:
    """Return the finding for an exception. An unexpected exception's text is left out, as it may quote a secret."""
    if isinstance(error, Stop):
        return error.finding
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    place = f"{frame.f_code.co_filename.rpartition('/')[2]}:{line}"
    return CRASHED.about(subject, error=type(error).__name__, place=place)


# A collected value, or the finding that says why it could not be collected.
Observed = Union[T, Finding]


def observe(look: Callable[[], T]) -> Observed[T]:
    try:
        return look()
    except Stop as stop:
        return stop.finding


def for_each(hosts: Iterable[str], look: Callable[[str], T]) -> dict[str, Observed[T]]:
    """Call `look` for each host. An error or a crash for one host does not affect the others."""
    seen: dict[str, Observed[T]] = {}
    for host in hosts:
        try:
            seen[host] = look(host)
        except Exception as error:
            seen[host] = explain(error, host)
    return seen


def known(seen: Observed[T]) -> T:
    if isinstance(seen, Finding):
        raise Stop(seen)
    return seen


def if_known(seen: Observed[T], judge: Callable[[T], Iterable[Finding]]) -> Iterable[Finding]:
    return [seen] if isinstance(seen, Finding) else judge(seen)


def split(seen: Iterable[Observed[T]]) -> tuple[list[T], list[Finding]]:
    """Separate the collected values from the findings that explain the missing ones."""
    items = list(seen)
    return [item for item in items if not isinstance(item, Finding)], [i for i in items if isinstance(i, Finding)]


@dataclass(frozen=True)
class Result:
    check: str
    findings: Sequence[Finding]
    host: str = CONTROLLER
    duration_s: float = 0.0

    @classmethod
    def of(cls, check: str, judge: Callable[[], Iterable[Finding]], host: str = CONTROLLER) -> Result:
        """Run a judge and return its result. Findings from before a crash are kept.

        A judge must return at least one finding. Otherwise the check reports `crashed`.
        """
        findings: list[Finding] = []
        try:
            for finding in judge():
                findings.append(finding)
            if not findings:
                raise LookupError("the judge said nothing")
        except Exception as error:
            findings.append(explain(error, host))
        # One failure, such as a dead server, can give the same finding several times.
        distinct = {(f.name, f.status, f.subject, f.summary, f.evidence.get("rule")): f for f in findings}
        return cls(check, sorted(distinct.values(), key=lambda finding: -finding.status.rank), host)

    @property
    def status(self) -> Status:
        return max((finding.status for finding in self.findings), key=lambda status: status.rank)

    def code(self, finding: Finding) -> str:
        return f"{self.check}.{finding.name}"

    def to_dict(self) -> dict[str, Any]:
        """Return the result in its public format. It has only plain types, as Ansible 2.9 cannot serialise an enum."""
        return {
            "check": self.check,
            "status": self.status.value,
            "msg": next(finding.summary for finding in self.findings if finding.status is self.status),
            "findings": [
                {
                    "code": self.code(finding),
                    "status": finding.status.value,
                    "subject": finding.subject,
                    "summary": finding.summary,
                    "remedy": finding.remedy,
                    "evidence": finding.evidence,
                }
                for finding in self.findings
            ],
            "duration_s": round(self.duration_s, 2),
        }

    def to_task_result(self) -> dict[str, Any]:
        return {**self.to_dict(), "changed": False, "failed": self.status.blocks}


def or_else(findings: Iterable[Finding], healthy: Callable[[], Finding]) -> Iterable[Finding]:
    """Return the findings. Add `healthy` if there are none, or if they only say what was not tested."""
    silent = True
    for finding in findings:
        silent = silent and finding.is_not_tested
        yield finding
    if silent:
        yield healthy()


def combined(problems: Sequence[Finding], verdict: Iterable[Finding]) -> list[Finding]:
    """Merge `problems` with a judge's findings, and drop a pass that the problems contradict."""
    troubled = not all(problem.is_not_tested for problem in problems)
    return [*problems, *(finding for finding in verdict if not (troubled and finding.status is PASS))]


def plain(value: Any) -> Any:
    """Convert evidence to JSON data of limited size."""
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, Mapping):
        return {inert(key, 300): plain(item) for key, item in list(value.items())[:MOST_ITEMS]}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value[:MOST_ITEMS]]
    if isinstance(value, timedelta):
        return round(value.total_seconds())
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%SZ")
    return inert(value, MOST_CHARACTERS)


class _Prose(string.Formatter):
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return shlex.quote(str(value)) if conversion == "q" else super().convert_field(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, (list, tuple)):
            return few(value)
        if isinstance(value, timedelta):
            return duration(value)
        if isinstance(value, datetime):
            return value.strftime("%Y-%m-%d %H:%M UTC")
        return format(value, format_spec)
