"""The number of voters after each step of a change, and whether etcd keeps its quorum through it."""

from __future__ import annotations

from typing import Iterator, NamedTuple, Sequence

from ...playbooks.etcd_operator import quorum
from ..common.masters import ControlPlane, Master


class Step(NamedTuple):
    after: str
    healthy: int
    voters: int

    @property
    def has_quorum(self) -> bool:
        return self.healthy >= quorum(self.voters)


def steps_of(plane: ControlPlane, leaving: Sequence[Master], count: int) -> Iterator[Step]:
    """Yield the steps in their safe order. A sick member goes first, and a healthy one after its successor votes."""
    healthy, voters = len(plane.healthy_voters), len(plane.voters)
    yield Step("now", healthy, voters)
    for master in (one for one in leaving if one.votes and one.problem):
        voters -= 1
        yield Step(f"without {master.title}", healthy, voters)
    waiting = [one for one in leaving if one.votes and not one.problem]
    if waiting and plane.has_spare:
        healthy, voters, count = healthy - 1, voters - 1, count - 1
        yield Step(f"without {waiting.pop(0).title}", healthy, voters)
    for _ in range(max(count, len(waiting))):
        voters += 1
        # A learner does not count. Without learners, a member counts from the moment that it is added.
        if not plane.operator.follows_machines:
            yield Step("until the new member starts", healthy, voters)
        healthy += 1
        yield Step("once the new member votes", healthy, voters)
        if waiting:
            healthy, voters = healthy - 1, voters - 1
            yield Step(f"without {waiting.pop(0).title}", healthy, voters)


def described(steps: Sequence[Step]) -> str:
    counts = ", ".join(f"{step.healthy} of {step.voters} {step.after}" for step in steps)
    verdict = "The quorum survives each step" if all(step.has_quorum for step in steps) else "The quorum is interrupted"
    is_fragile = any(step.healthy == quorum(step.voters) for step in steps)
    caution = " Another failure before the new member votes would stop etcd." if is_fragile else ""
    return f"{verdict}. Healthy voters: {counts}.{caution}"
