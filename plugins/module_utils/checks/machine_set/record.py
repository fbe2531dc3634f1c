"""Predict a MachineSet's next Machine from its earlier ones."""

from __future__ import annotations

import shlex
from datetime import datetime, timedelta
from typing import Iterator, Sequence

from ...core.findings import FAIL, WARN, Codes, Finding
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet, normalized_spec
from .stalls import Stall

# Upstream alerts after an hour. A cloud machine joins in about ten minutes; a server or Windows takes far longer.
STUCK_AFTER, SLOW_STUCK_AFTER = timedelta(minutes=30), timedelta(minutes=90)

_MACHINES = f"machines.machine.openshift.io -n {NAMESPACE}"
_CAUSES = {
    "": "The controller has not reached the cloud: its credentials, or the way to the cloud's API.",
    "Provisioning": "It has no instance yet: a missing secret, the cloud's quota or capacity, or no free host.",
    "Provisioned": "Its instance exists but has not joined: port 22623 or api-int out of reach, the pointer "
    "config's CA or spec, an old boot image, an image pull, or a pending CSR.",
}

CODES = Codes()
FAILED = CODES.add(
    "machine_failed",
    FAIL,
    "{machines} failed with the providerSpec that {name} still has, so the next one will too: {message}",
    f"Correct that cause. A failed Machine is never retried, so then run: oc delete {_MACHINES} {{arguments}}",
)
FAILED_EARLIER = CODES.add(
    "old_failure",
    WARN,
    "{machines} failed, but {why}, which says nothing about the next one. It still counts as a replica.",
    f"To have the set replace it, run: oc delete {_MACHINES} {{arguments}}",
)
STUCK = CODES.add(
    "machine_stuck",
    WARN,
    "{machines} got no further than {stage} in {age}, and the next one may not either. {causes}{message}",
    f"Find the cause first. Run: oc describe {_MACHINES} {{first!q}}",
)


def proven_since(machine_set: MachineSet, machines: Sequence[Machine]) -> datetime | None:
    """Return the creation time of the newest Machine that joined with the current providerSpec."""
    present = normalized_spec(machine_set.provider)
    return max((m.created for m in machines if m.node and m.spec == present), default=None)


def failures(machine_set: MachineSet, machines: Sequence[Machine]) -> Iterator[Finding]:
    present, proven, name = normalized_spec(machine_set.provider), proven_since(machine_set, machines), machine_set.name
    by_excuse: dict[str, list[Machine]] = {}
    for machine in (machine for machine in machines if machine.phase == "Failed"):
        excuses = {
            "the instance was deleted outside the machine API": machine.lost_instance or machine.node,
            "the set's providerSpec has changed since": machine.spec != present,
            "a later Machine like it has joined": proven and proven > machine.created,
        }
        by_excuse.setdefault(next((why for why, holds in excuses.items() if holds), ""), []).append(machine)
    for why, failed in by_excuse.items():
        names = [machine.name for machine in failed]
        message = max(failed, key=lambda machine: machine.created).message or "no reason given"
        evidence = {"machines": names, "arguments": shlex.join(names[:20]), "message": message}
        yield FAILED_EARLIER.about(name, why=why, **evidence) if why else FAILED.about(name, name=name, **evidence)


def late_machines(machine_set: MachineSet, machines: Sequence[Machine], phase: str, now: datetime) -> list[Machine]:
    """Return the Machines that have been in this phase for too long, the oldest first."""
    limit = SLOW_STUCK_AFTER if machine_set.platform == "BareMetal" or machine_set.is_windows else STUCK_AFTER
    late = [one for one in machines if one.phase == phase and not one.node and now - one.created > limit]
    return sorted(late, key=lambda machine: machine.created)


def stuck(machine_set: MachineSet, machines: Sequence[Machine], stall: Stall, now: datetime) -> Iterator[Finding]:
    """`stall` is about the newest of the late Machines that are Provisioned."""
    for phase, guesses in _CAUSES.items():
        if late := late_machines(machine_set, machines, phase, now):
            oldest, known = late[0], stall if phase == "Provisioned" else Stall()
            yield STUCK.about(
                machine_set.name,
                machines=[machine.name for machine in late],
                stage=phase or "being created",
                age=now - oldest.created,
                causes=known.text if known.is_explained else f"{guesses} {known.text}".strip(),
                message=oldest.message and f" It says: {oldest.message}",
                first=oldest.name,
                **known.evidence,
            )
