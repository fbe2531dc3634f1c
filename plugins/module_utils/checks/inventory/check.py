"""The inventory check looks at nothing but the groups."""

from __future__ import annotations

from ...core.findings import CONTROLLER
from ...playbooks.scaleup import CHOICES, Scaleup, require_whole
from ...runner.contract import Check
from ...runner.request import Request
from ...runner.sources import Sources
from . import judge
from .judge import CODES


def inputs(request: Request) -> Scaleup:
    groups, named = request.inventory.groups, request.options.get("scaleup")
    require_whole(groups)
    return Scaleup.of(groups, named) if named else request.scaleup


async def collect(scaleup: Scaleup, sources: Sources) -> dict[str, Scaleup]:
    return {CONTROLLER: scaleup}


CHECK = Check(
    name="inventory",
    runs_for=(),
    codes=CODES,
    options={"scaleup": {"type": "str", "choices": CHOICES}},
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
