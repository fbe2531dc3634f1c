"""Report the stage that each new node has reached, and what blocks it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Iterator, Mapping, NamedTuple, Sequence

from ...core.findings import MOST_ITEMS, Finding
from ...core.text import duration
from .progress import AT_ONCE, JoinProgress, Stage


class StageEntry(NamedTuple):
    stage: Stage
    time: datetime
    is_exact: bool = True
    """If false, the node was in this stage already when the watch first saw it."""


def extend_timeline(past: Sequence[StageEntry], progress: JoinProgress, now: datetime) -> list[StageEntry]:
    """Extend a node's timeline to its current stage. The objects' own times are used wherever they have one."""
    if past and past[-1].stage is progress.stage:
        return list(past)
    timeline, reached = list(past), past[-1].stage.order if past else -1
    passed = [stage for stage in progress.earlier if reached < stage.order < progress.stage.order]
    entries = [StageEntry(stage, progress.earlier[stage]) for stage in passed]
    if began := progress.earlier.get(progress.stage) if reached < progress.stage.order else None:
        entries.append(
            StageEntry(progress.stage, max(began, progress.since or began) if progress.stage is Stage.READY else began)
        )
    elif past:
        entries.append(StageEntry(progress.stage, now))
    elif progress.has_joined and entries:
        # No object says when the last stage ended.
        entries.append(StageEntry(progress.stage, max(entry.time for entry in entries), is_exact=False))
    else:
        entries.append(StageEntry(progress.stage, progress.since or now, is_exact=bool(progress.since)))
    for entry in entries:
        # Stages overlap: a node can be Ready before its serving CSR is approved.
        earliest = timeline[-1].time if timeline else entry.time
        timeline.append(entry._replace(time=min(max(entry.time, earliest), now)))
    return timeline


@dataclass(frozen=True)
class Seen:
    """The last poll that succeeded."""

    now: datetime
    progress: Mapping[str, JoinProgress]
    timelines: Mapping[str, Sequence[StageEntry]]
    patience: timedelta | None = None
    """The time after which any stage is overdue, if the user has set one."""
    remarks: Sequence[Finding] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        every = self.progress.values()
        return not any(one.can_change for one in every) or any(one.is_final for one in every)

    @property
    def unjoined(self) -> list[str]:
        return [subject for subject, one in self.progress.items() if not one.has_joined]

    def is_overdue(self, subject: str) -> bool:
        one = self.progress[subject]
        patience = one.patience if self.patience is None or one.patience == AT_ONCE else self.patience
        return not one.has_joined and self._waited(subject) >= patience

    def _waited(self, subject: str) -> timedelta:
        """Return how long the node has waited for its current step, such as the approval of a CSR."""
        return max(self.now - (self.progress[subject].since or self.timelines[subject][-1].time), timedelta())

    def finding(self, subject: str) -> Finding:
        one, timeline = self.progress[subject], self.timelines[subject]
        ends = [*(entered.time for entered in timeline[1:]), self.now]
        spans = [
            {
                "stage": entered.stage.value,
                "since": entered.time,
                "seconds": end - entered.time,
                "exact": entered.is_exact,
            }
            for entered, end in zip(timeline, ends)
        ]
        waited, is_exact = self._waited(subject), one.since or timeline[-1].is_exact
        spent = (
            f" for {'' if is_exact else 'at least '}{duration(waited)}"
            if is_exact or waited >= timedelta(seconds=1)
            else ""
        )
        return one.code.about(
            subject,
            stage=one.stage.value,
            stage_s=waited,
            final=one.is_final,
            overdue=self.is_overdue(subject),
            timeline=spans[-MOST_ITEMS:],
            spent=spent,
            **one.facts,
        )


def judge(host: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    # The task's message is that of the first finding, so what ended the wait comes first.
    for subject in sorted(seen.progress, key=lambda subject: not seen.progress[subject].is_final):
        yield seen.finding(subject)
        yield from seen.progress[subject].asides
    yield from seen.remarks
