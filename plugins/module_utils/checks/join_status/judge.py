"""How far has each new node got, and what holds it?"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Iterator, Mapping, NamedTuple, Sequence

from ...core.findings import MOST_ITEMS, Finding
from ...core.text import duration
from .stages import Stage, Standing


class Entered(NamedTuple):
    stage: Stage
    time: datetime


@dataclass(frozen=True)
class Seen:
    """The last look that succeeded. `timelines` has the stages in which each node was seen, in order."""

    now: datetime
    standings: Mapping[str, Standing]
    timelines: Mapping[str, Sequence[Entered]] = field(default_factory=dict)
    complaints: Sequence[Finding] = ()

    @property
    def is_over(self) -> bool:
        every = self.standings.values()
        return not any(one.can_change for one in every) or any(one.is_final for one in every)

    def after(self, before: Seen | None) -> Seen:
        """With the earlier looks' timelines, continued."""
        timelines = {}
        for subject, standing in self.standings.items():
            past = list(before.timelines.get(subject, ())) if before else []
            if not past or past[-1].stage is not standing.stage:
                began = self.now if past else min(standing.since or self.now, self.now)
                past.append(Entered(standing.stage, began))
            timelines[subject] = past
        return Seen(self.now, self.standings, timelines, self.complaints)

    def finding(self, subject: str) -> Finding:
        standing, timeline = self.standings[subject], self.timelines[subject]
        ends = [*(entered.time for entered in timeline[1:]), self.now]
        spans = [
            {"stage": entered.stage.value, "since": entered.time, "seconds": max(end - entered.time, timedelta())}
            for entered, end in zip(timeline, ends)
        ]
        so_far = max(self.now - timeline[-1].time, timedelta())
        # Where no object tells when the stage began, only the watch's own time is known.
        is_known = standing.since or len(timeline) > 1
        spent = f" for {'' if is_known else 'at least '}{duration(so_far)}" if is_known or so_far else ""
        evidence = {"stage": standing.stage.value, "stage_s": so_far, "spent": spent, "final": standing.is_final}
        return standing.code.about(subject, **standing.facts, **evidence, timeline=spans[-MOST_ITEMS:])


def judge(host: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    yield from seen.complaints
    # The task's message is that of the first finding, so what ended the wait comes first.
    for subject in sorted(seen.standings, key=lambda subject: not seen.standings[subject].is_final):
        yield seen.finding(subject)
        yield from seen.standings[subject].asides
