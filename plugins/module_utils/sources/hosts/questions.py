"""Questions for the probe that runs on hosts, and their answers."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Generator, Iterable, Mapping, Sequence

from ...core.findings import CRASHED, Finding, Stop
from .errors import PROBE_FAILED, with_removal_advice
from .files import File


@dataclass(frozen=True)
class Question:
    """A call of one of the probe's functions. If several checks have the same question, it is asked only once."""

    function: str
    arguments: str
    extra_seconds: float = 0.0
    notice: str = ""

    def slow(self, seconds: float, notice: str) -> Question:
        """Return a copy with extra time to answer, and a notice to show the operator while it runs."""
        return replace(self, extra_seconds=seconds, notice=notice)

    @property
    def first_argument(self) -> Any:
        return json.loads(self.arguments)[0]


def question(function: str, *arguments: object) -> Question:
    return Question(function, json.dumps(arguments, sort_keys=True))


IDENTITY = question("system.identity")


@dataclass(frozen=True)
class Visit:
    """What a host answered in one round trip, or why it did not."""

    host: str
    answers: Mapping[Question, Any] = field(default_factory=dict, repr=False)
    failure: Finding | None = None


@dataclass(frozen=True)
class Ask:
    """The questions that a check awaits.

    The runner sends them together with those of other checks, and then resumes the check.
    """

    questions: Mapping[str, Sequence[Question]]

    def __await__(self) -> Generator[Ask, None, None]:
        yield self


# Visits hosts in parallel. If its second argument is true, the answers are kept out of every log.
Visitor = Callable[[Mapping[str, Sequence[Question]], bool], Iterable[Visit]]


class Hosts:
    """All answers of a run. A host that failed once is not contacted again."""

    def __init__(self, visitor: Visitor = lambda *_: ()) -> None:
        self._visitor = visitor
        self._answers: dict[str, dict[Question, Any]] = {}
        self._failures: dict[str, Finding] = {}
        # Returns the inventory groups that list a host as an existing one. A new host has none.
        self.groups_of: Callable[[str], Sequence[str]] = lambda _: ()

    def send(self, asks: Iterable[Ask], secret: bool = False) -> None:
        unanswered: dict[str, dict[Question, None]] = {}
        for host, questions in (pair for ask in asks for pair in ask.questions.items()):
            for one in questions:
                if host not in self._failures and one not in self._answers.get(host, ()):
                    unanswered.setdefault(host, {})[one] = None
        for visit in self._visitor({host: list(questions) for host, questions in unanswered.items()}, secret):
            self._answers.setdefault(visit.host, {}).update(visit.answers)
            if visit.failure:
                self._failures[visit.host] = with_removal_advice(visit.failure, self.groups_of(visit.host))

    def forget(self) -> None:
        """Discard all answers and failures, so that every host is asked again."""
        self._answers.clear()
        self._failures.clear()

    def answer(self, host: str, asked: Question) -> Any:
        if asked not in self._answers.get(host, ()):
            never_asked = CRASHED.about(host, error="missing answer", place=f"the host's {asked.function}")
            raise Stop(self._failures.get(host) or never_asked)
        answer = self._answers[host][asked]
        if not answer:
            raise Stop(PROBE_FAILED.about(host, problem=f"{asked.function} did not end in time"))
        if "crash" in answer:
            raise Stop(CRASHED.about(host, error=answer["crash"], place=f"the host's {asked.function}"))
        return answer["value"]

    def file(self, host: str, asked: Question) -> File:
        return File(asked.first_argument, **self.answer(host, asked))
