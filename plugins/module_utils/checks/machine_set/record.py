"""What a set's earlier Machines say about its next one."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Iterator, Sequence

from ...core.clock import from_timestamp
from ...core.findings import FAIL, WARN, Codes, Finding
from ...sources.kube.objects import Object, condition, dig
from ..common.machine_sets import NAMESPACE, MachineSet

# Upstream alerts after an hour. A cloud machine joins in about ten minutes; a server or Windows takes far longer.
STUCK_AFTER, SLOW_STUCK_AFTER = timedelta(minutes=30), timedelta(minutes=90)

_MACHINES = f"machines.machine.openshift.io -n {NAMESPACE}"
# Pointers in Go: an empty one asks for a spot instance, or for no public address.
_MEANT_WHEN_EMPTY = ("spotMarketOptions", "spotVMOptions", "publicIp")
_CAUSES = {
    "": "The controller has not reached the cloud: its credentials, or the way to the cloud's API.",
    "Provisioning": "It has no instance yet: a missing secret, the cloud's quota or capacity, or no free host.",
    "Provisioned": "Its instance exists but has not joined: port 22623 or api-int out of reach, the pointer "
    "config's CA or spec, an old boot image, an image pull, or a certificate request that waits.",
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


@dataclass(frozen=True)
class Machine:
    name: str
    owner: str | None
    provider: Any
    created: datetime
    phase: str
    message: str
    has_node: bool
    has_host: bool
    is_gone: bool

    @classmethod
    def of(cls, item: Object) -> Machine:
        metadata, status = item["metadata"], item.get("status") or {}
        owners = [owner["name"] for owner in metadata.get("ownerReferences") or () if owner["kind"] == "MachineSet"]
        message = _message(item)
        # Before 4.7 only the message tells.
        missing = condition(item, "InstanceExists").get("reason") == "InstanceMissing"
        return cls(
            name=metadata["name"],
            owner=next(iter(owners), None),
            provider=essence(dig(item, "spec", "providerSpec", "value")),
            created=from_timestamp(metadata["creationTimestamp"]),
            phase="Deleting" if metadata.get("deletionTimestamp") else status.get("phase") or "",
            message=message,
            has_node=bool(status.get("nodeRef")),
            has_host="metal3.io/BareMetalHost" in (metadata.get("annotations") or {}),
            is_gone=missing or "find created instance" in message,
        )


def _message(item: Object) -> str:
    exists = condition(item, "InstanceExists")
    of_provider = dig(item, "status", "providerStatus", "conditions") or ()
    said = (
        dig(item, "status", "errorMessage"),
        exists.get("status") == "Unknown" and exists.get("message"),
        *(one.get("message") for one in of_provider if str(one.get("reason")).endswith("Failed")),
    )
    return " ".join(str(next(filter(None, said), "")).split())[:500]


def essence(value: Any) -> Any:
    """A providerSpec without the empty fields that come and go as Go writes it out again."""
    if isinstance(value, dict):
        kept = {key: essence(item) for key, item in value.items() if key != "apiVersion"}
        return {key: item for key, item in kept.items() if item or (key in _MEANT_WHEN_EMPTY and item is not None)}
    return [essence(item) for item in value] if isinstance(value, list) else value


def proven_since(machine_set: MachineSet, machines: Sequence[Machine]) -> datetime | None:
    """When the newest Machine was made that joined with the present providerSpec."""
    present = essence(machine_set.provider)
    return max((m.created for m in machines if m.has_node and m.provider == present), default=None)


def failures(machine_set: MachineSet, machines: Sequence[Machine]) -> Iterator[Finding]:
    present, proven, name = essence(machine_set.provider), proven_since(machine_set, machines), machine_set.name
    by_excuse: dict[str, list[Machine]] = {}
    for machine in (machine for machine in machines if machine.phase == "Failed"):
        excuses = {
            "the instance was deleted outside the machine API": machine.is_gone or machine.has_node,
            "the set's providerSpec has changed since": machine.provider != present,
            "a later Machine like it has joined": proven and proven > machine.created,
        }
        by_excuse.setdefault(next((why for why, holds in excuses.items() if holds), ""), []).append(machine)
    for why, failed in by_excuse.items():
        names = [machine.name for machine in failed]
        message = max(failed, key=lambda machine: machine.created).message or "no reason given"
        evidence = {"machines": names, "arguments": shlex.join(names[:20]), "message": message}
        yield FAILED_EARLIER.about(name, why=why, **evidence) if why else FAILED.about(name, name=name, **evidence)


def stuck(machine_set: MachineSet, machines: Sequence[Machine], now: datetime) -> Iterator[Finding]:
    limit = SLOW_STUCK_AFTER if machine_set.platform == "BareMetal" or machine_set.is_windows else STUCK_AFTER
    for phase, causes in _CAUSES.items():
        late = [m for m in machines if m.phase == phase and not m.has_node and now - m.created > limit]
        if late:
            oldest = min(late, key=lambda machine: machine.created)
            yield STUCK.about(
                machine_set.name,
                machines=[machine.name for machine in late],
                stage=phase or "being created",
                age=now - oldest.created,
                causes=causes,
                message=oldest.message and f" It says: {oldest.message}",
                first=oldest.name,
            )
