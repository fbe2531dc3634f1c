"""Collect the input of the inventory check, which reads only groups and variables."""

from __future__ import annotations

from ...core.findings import CONTROLLER, observe
from ...playbooks.scaleup import CHOICES, Scaleup, require_whole
from ...runner.contract import VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from . import host, judge, variables
from .judge import CODES, Seen


def inputs(request: Request) -> Seen:
    inventory, named = request.inventory, request.options.get("scaleup")
    require_whole(inventory.groups)
    scaleup = Scaleup.of(inventory.groups, named) if named else request.scaleup
    if not (scaleup.is_3x and scaleup["masters"]):
        return Seen(scaleup)
    return Seen(scaleup, observe(lambda: variables.read(inventory, scaleup, request.playbook)))


async def collect(seen: Seen, sources: Sources) -> dict[str, Seen]:
    return {CONTROLLER: seen}


CHECK = Check(
    name="inventory",
    runs_for=(),
    codes=[*CODES, *host.CODES],
    options={"scaleup": {"type": "str", "choices": CHOICES}, **VERSION_OPTION},
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
