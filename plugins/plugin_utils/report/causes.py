"""Group a report's findings by cause, so that each is shown once however many hosts and checks share it."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Callable, Hashable, Iterable, Iterator, Sequence, TypeVar

from ...module_utils.core.hostnames import as_address
from ..gate.overlaps import is_repeat
from .model import STANDINGS, Json, is_not_tested, results_by_check, worst

T = TypeVar("T")

STRICT = "This warning blocks because preflight_strict is set."
PROGRAM = "(?:oc|kubectl|ansible|ansible-inventory|ansible-playbook|etcdctl|openstack|aws|openssl|curl|ssh|sudo)"
TIMEOUTS = ("mcs_endpoint.timeout", "api_endpoint.timeout")
MOST_COMMANDS_ON_A_LINE = 2
# As in "Whether machines reach". After fewer words, the rest of a question makes no sense by itself.
_LEAST_SHARED_WORDS = 3
_RULES = ("security_group.blocked", "security_group.partly_blocked")
_COMMAND = re.compile(rf"(?<=\b[Rr]un:) |(?<=:) (?={PROGRAM} )")


@dataclass(frozen=True)
class Story:
    """A finding, the cloud rules that explain it if it is a timeout, and other checks' findings of the same fault."""

    finding: Json
    rules: Sequence[Json] = ()
    repeats: Sequence[Json] = ()

    @property
    def findings(self) -> list[Json]:
        return [self.finding, *self.rules, *self.repeats]

    @property
    def subject(self) -> str:
        subject, source = self.finding["subject"], self.finding["evidence"].get("source")
        # A cloud flow may end at the finding's subject. Its source is then another machine.
        is_own = (
            isinstance(source, str) and as_address(source) and not self.finding["code"].startswith("security_group.")
        )
        return f"{subject} ({source})" if is_own and source not in ("", subject) else str(subject)

    @property
    def whys(self) -> tuple[str, ...]:
        return _distinct(rule["summary"] for rule in self.rules)

    @property
    def fixes(self) -> tuple[str, ...]:
        # Prefer the rule's remedy, which is exact. The timeout's remedy is only a guess.
        return _distinct(rule["remedy"] for rule in self.rules) or _distinct([self.finding["remedy"]])

    @property
    def waiver(self) -> str:
        return "; ".join(_distinct(waiver_terms(finding) for finding in self.findings))

    @property
    def wording(self) -> Hashable:
        name = self.finding["code"].partition(".")[2]
        return name, worst(self.findings), self.finding["summary"], self.whys, self.fixes, self.waiver


@dataclass(frozen=True)
class Variant:
    """Stories that have the same text."""

    stories: Sequence[Story]

    @property
    def example(self) -> Story:
        return self.stories[0]

    @property
    def subjects(self) -> tuple[str, ...]:
        return _distinct(story.subject for story in self.stories)

    @property
    def codes(self) -> tuple[str, ...]:
        return _distinct(finding["code"] for story in self.stories for finding in story.findings)

    @property
    def paragraphs(self) -> list[tuple[str, str]]:
        """Return each paragraph's label and text, in reading order."""
        story = self.example
        return [
            ("", story.finding["summary"]),
            *(("Why", why) for why in story.whys),
            *(("Fix", fix) for fix in story.fixes),
            *([("Waived", story.waiver)] if story.waiver else []),
        ]


@dataclass(frozen=True)
class Passage:
    """Labelled paragraphs. `subjects` is set if they apply to only some subjects of the cause."""

    paragraphs: Sequence[tuple[str, str]]
    subjects: Sequence[str] = ()


@dataclass(frozen=True)
class Cause:
    """Variants with the same codes and standing."""

    variants: Sequence[Variant]

    @property
    def codes(self) -> tuple[str, ...]:
        return self.variants[0].codes

    @property
    def standing(self) -> str:
        return worst(self.variants[0].example.findings)

    @property
    def blocks(self) -> bool:
        return any(finding["blocks"] for finding in self.variants[0].example.findings)

    @property
    def subjects(self) -> tuple[str, ...]:
        return _distinct(subject for variant in self.variants for subject in variant.subjects)

    def passages(self, most: int) -> list[Passage]:
        """Return the text of the first variants. Paragraphs that all of them begin or end with appear once."""
        texts = [variant.paragraphs for variant in self.variants]
        start = _shared_length(texts)
        tail = _shared_length([text[start:][::-1] for text in texts])
        concerns = [variant.subjects for variant in self.variants]
        if len(set(concerns)) == 1:
            concerns = [()] * len(concerns)
        own = [Passage(text[start : len(text) - tail], subjects) for text, subjects in zip(texts, concerns)]
        passages = [Passage(texts[0][:start]), *own[:most]]
        if own[most:]:
            passages.append(Passage([("", f"... and {len(own) - most} more like these, all in the JSON report.")]))
        passages.append(Passage(texts[0][len(texts[0]) - tail :]))
        return [passage for passage in passages if passage.paragraphs]


def causes(report: Json) -> list[Cause]:
    """Return the causes to show, the most serious first."""
    findings = [finding for result in report["results"] for finding in result["findings"] if _is_notable(finding)]
    variants = map(Variant, _grouped(_stories(findings), lambda story: story.wording))
    found = map(Cause, _grouped(variants, lambda variant: (frozenset(variant.codes), worst(variant.example.findings))))
    return sorted(found, key=lambda cause: STANDINGS.index(cause.standing))


def skipped_checks(report: Json) -> dict[str, list[str]]:
    """Return the checks that were skipped on every host, by reason."""
    checks = defaultdict(list)
    for check, results in results_by_check(report["results"]).items():
        findings = [finding for result in results for finding in result["findings"]]
        if worst(findings) == "skip" and not any(_is_notable(f) or is_not_tested(f) for f in findings):
            checks[findings[0]["summary"]].append(check)
    return dict(checks)


@dataclass(frozen=True)
class Untested:
    """The untested questions that have the same remedy."""

    findings: Sequence[Json]

    @property
    def checks(self) -> tuple[str, ...]:
        return _distinct(finding["code"].partition(".")[0] for finding in self.findings)

    @property
    def remedy(self) -> str:
        return str(self.findings[0]["remedy"])

    @property
    def summary(self) -> str:
        """Return the questions as text. Those with the same reason share a sentence."""
        sentences = []
        for same in _grouped(self.findings, lambda one: one["evidence"].get("why") or one["summary"]):
            questions = _distinct(one["evidence"].get("what", "") for one in same)
            is_shared = len(questions) > 1
            sentences.append(f"{_joined(questions)}: {same[0]['evidence']['why']}" if is_shared else same[0]["summary"])
        return " ".join(sentences)


def untested(report: Json) -> list[Untested]:
    """Return what was not tested, by its advice. What preflight_require names is among the causes instead."""
    findings = [
        f for result in report["results"] for f in result["findings"] if is_not_tested(f) and not _is_notable(f)
    ]
    return list(map(Untested, _grouped(findings, lambda finding: finding["remedy"])))


def user_steps(report: Json) -> list[str]:
    """Return what the user will have to do during the scale-up."""
    findings = (finding for result in report["results"] for finding in result["findings"])
    return list(_distinct(finding["evidence"].get("user_step", "") for finding in findings))


def _joined(questions: Sequence[str]) -> str:
    """Join questions, and say the words that they all begin with once."""
    words = [question.split() for question in questions]
    shared = _shared_length([one[:-1] for one in words])
    if shared < _LEAST_SHARED_WORDS:
        return "; ".join([questions[0], *(re.sub("^W", "w", question) for question in questions[1:])])
    *others, last = (" ".join(one[shared:]) for one in words)
    return f"{' '.join(words[0][:shared])} {', '.join(others)} and {last}"


def waiver_terms(finding: Json) -> str:
    """Return the waiver's reason, if the finding is waived."""
    waiver = finding.get("waiver", {})
    return str(waiver.get("reason", "")) + (f" (until {waiver['expires']})" if "expires" in waiver else "")


def split_command(remedy: str) -> tuple[str, str]:
    """Split a remedy into its prose and the command that ends it, if any."""
    prose, *command = _COMMAND.split(remedy, maxsplit=1)
    return prose, "".join(command)


def command_lines(command: str) -> list[str]:
    """Return a command as lines that can be pasted together. A long chain of oc commands gets a line for each."""
    parts = command.split(" && ")
    # A line break inside quotes would change the command.
    if (
        not command.startswith("oc ")
        or len(parts) <= MOST_COMMANDS_ON_A_LINE
        or any(part.count(quote) % 2 for part in parts for quote in "'\"")
    ):
        return [command] if command else []
    return [*(f"{part} &&" for part in parts[:-1]), parts[-1]]


def _is_notable(finding: Json) -> bool:
    # A requirement that someone switched off is not a fault, but the summary must still show it.
    return finding["status"] not in ("pass", "skip") or finding["code"].endswith(".disabled")


def _stories(findings: Sequence[Json]) -> Iterator[Story]:
    timed_out = {_flow(finding) for finding in findings if finding["code"] in TIMEOUTS}
    rules = defaultdict(list)
    others = []
    for finding in findings:
        if finding["code"].startswith(_RULES) and _flow(finding) in timed_out:
            rules[_flow(finding)].append(finding)
        else:
            others.append(finding)
    # A waived finding stays apart from one that still blocks.
    for same in _grouped(others, lambda finding: (finding.get("cause") or id(finding), "waiver" in finding)):
        first, *repeats = sorted(same, key=lambda finding: (STANDINGS.index(finding["status"]), is_repeat(finding)))
        yield Story(first, rules[_flow(first)] if first["code"] in TIMEOUTS else (), repeats)


def _flow(finding: Json) -> Hashable:
    # Keep waived findings separate, so that one that still blocks does not look waived.
    return finding["subject"], str(finding["evidence"].get("port")), "waiver" in finding


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> Iterable[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.values()


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def _shared_length(sequences: Sequence[Sequence[Hashable]]) -> int:
    """Return the length of the sequences' common prefix."""
    columns = list(zip(*sequences))
    return next((index for index, column in enumerate(columns) if len(set(column)) > 1), len(columns))
