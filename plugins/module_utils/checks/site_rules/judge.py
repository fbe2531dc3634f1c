"""Does the cluster meet the site's own rules?"""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Iterable, Iterator, Sequence

from ...core.findings import ERROR, FAIL, PASS, Codes, Finding, Observed, if_known
from ...core.text import counted, inert
from .rules import Rule

MOST_EXAMPLES = 3

_WARNS = "Warns for a rule with `severity: warn`."

CODES = Codes()
OK = CODES.add("ok", PASS, "{held} of the site's rules passed, out of {rules}.")
NO_MATCH = CODES.add("no_match", FAIL, "Nothing matches {selection}.", "{fix}", _WARNS)
NOT_MET = CODES.add("not_met", FAIL, "The site requires {requirement}, but {found}.", "{fix}", _WARNS)
PRESENT = CODES.add("present", FAIL, "The site forbids {selection}, but {found}.", "{fix}", _WARNS)
UNKNOWN_KIND = CODES.add("unknown_kind", ERROR, "The cluster serves no kind called {kind}{doubt}.", "{fix}")


@dataclass
class Tally:
    """Counts of the objects that a rule selects and of those that meet it, with a few examples."""

    selected: int = 0
    meeting: int = 0
    names: list[str] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)

    def add(self, name: str, shortfall: str | None) -> None:
        self.selected += 1
        self.meeting += not shortfall
        examples = self.shortfalls if shortfall else self.names
        if len(examples) < MOST_EXAMPLES:
            examples.append(f"{name} {shortfall}" if shortfall else name)


@dataclass(frozen=True)
class Seen:
    """The result of one rule.

    `rule` has its `equals` removed. `demand` describes the test in words that are safe to show.
    """

    rule: Rule
    resource: str
    in_all_namespaces: bool
    demand: str
    tally: Tally
    complaints: Sequence[Finding] = ()


def judge(host: str, seen: Sequence[tuple[str, Observed[Seen]]], now: datetime) -> Iterable[Finding]:
    """Yield the findings. `seen` pairs each rule's id with its result."""
    problems = [finding.noting(rule=rule) for rule, one in seen for finding in if_known(one, _problems)]
    held = sum(isinstance(one, Seen) and not one.complaints for _, one in seen)
    # If a must-gather cannot answer some rules, the others still pass.
    passes = held and all(problem.is_not_tested for problem in problems)
    return [*problems, *([OK.about("cluster", held=held, rules=len(seen))] if passes else [])]


def _problems(seen: Seen) -> Iterator[Finding]:
    yield from seen.complaints
    violation = _violation(seen)
    # The objects that a must-gather lacks could make up the count.
    is_short = seen.rule.least_count and any(complaint.is_not_tested for complaint in seen.complaints)
    if violation and not (is_short and not _has_too_many(seen)):
        if description := inert(seen.rule.description):
            summary = f"{description.rstrip('.')}. {violation.summary}"
            violation = replace(violation, summary=summary).noting(description=description)
        yield violation.only_warning(seen.rule.warns)


def _has_too_many(seen: Seen) -> bool:
    return seen.rule.most_count is not None and seen.tally.meeting > seen.rule.most_count


def _violation(seen: Seen) -> Finding | None:
    rule, tally, selection = seen.rule, seen.tally, _selection(seen)
    having = f" with {seen.demand}" if seen.demand else ""
    evidence = {"selected": tally.selected, "meeting": tally.meeting, "fix": rule.remedy or _look(seen)}
    if rule.absent:
        found = f"there {'is' if tally.meeting == 1 else 'are'} {_some(tally.names, tally.meeting, ', ')}"
        return (
            PRESENT.about(rule.subject, selection=selection + having, found=found, **evidence)
            if tally.meeting
            else None
        )
    if _has_too_many(seen):
        requirement = f"at most {rule.most_count} {selection}{having}"
        found = f"the cluster has {tally.meeting}: {_some(tally.names, tally.meeting, ', ')}"
        return NOT_MET.about(rule.subject, requirement=requirement, found=found, **evidence)
    if rule.most_count is not None and not rule.least_count:
        return None
    if not tally.selected:
        return None if seen.complaints else NO_MATCH.about(rule.subject, selection=selection, **evidence)
    if tally.meeting >= (rule.least_count or tally.selected):
        return None
    found = _some(tally.shortfalls, tally.selected - tally.meeting, "; ")
    if rule.least_count:
        requirement = f"at least {rule.least_count} {selection}{having}"
        found = f"the cluster has {tally.meeting}" + (f": {found}" if found else "")
    else:
        requirement = f"{seen.demand} of {selection}"
    return NOT_MET.about(rule.subject, requirement=requirement, found=found, **evidence)


def _some(examples: Sequence[str], total: int, separator: str) -> str:
    more = total - len(examples)
    return separator.join(examples) + (f", and {counted(more, 'other')}" if more else "")


def _selection(seen: Seen) -> str:
    rule = seen.rule
    words = [
        seen.resource,
        rule.name,
        rule.labels and f"labelled {rule.labels}",
        rule.namespace and f"in {rule.namespace}",
    ]
    return " ".join(word for word in words if word)


def _look(seen: Seen) -> str:
    rule, words = seen.rule, ["oc", "get", seen.resource]
    words += ["-A"] if seen.in_all_namespaces else ["-n", rule.namespace] if rule.namespace else []
    words += ["-l", rule.labels] if rule.labels else []
    words += [rule.name] if rule.name and seen.tally.selected and not (rule.labels or seen.in_all_namespaces) else []
    return f"Change the cluster to meet the rule, or correct the rule. Run: {shlex.join(words)}"
