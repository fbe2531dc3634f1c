"""Predict a MachineSet's next Machine from the earlier ones that failed or got stuck."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Iterator, Sequence

from ...core.backups import deleting
from ...core.findings import FAIL, WARN, Codes, Finding
from ...sources.kube.machines import NAMESPACE, Machine, MachineSet
from . import causes
from .novelty import boots_alike, names_in
from .stalls import Stall

# Upstream alerts after an hour. A cloud machine joins in about ten minutes; a server or Windows takes far longer.
STUCK_AFTER, SLOW_STUCK_AFTER = timedelta(minutes=30), timedelta(minutes=90)
# An error from a shortage or an outage is outdated after a day, and an error of unknown kind after a month.
RECENT, LONG_AGO = timedelta(days=1), timedelta(days=30)
# The provider retries a temporary error. It blocks only if it has lasted this long.
RETRIES = timedelta(minutes=15)
# Machines that are created within this time belong to the same scale-up.
SAME_SCALE_UP = timedelta(minutes=5)

_MACHINES = f"machines.machine.openshift.io -n {NAMESPACE}"
_REPLACE = "Save a copy, and have it replaced. Run: " + deleting(f"{_MACHINES} {{arguments}}", "machines")
_SPOT_FIELDS = ("spotMarketOptions", "spotVMOptions", "preemptible")
_LIKELY_CAUSES = {
    "": "The controller has not reached the cloud. Check its credentials, and its connection to the cloud's API.",
    "Running": "The Node has registered, but the cloud controller has not initialised it.",
    "Provisioning": "There is no instance yet. Possible causes are a missing secret, the cloud's quota or capacity, "
    "or no free host.",
    "Provisioned": "The instance exists, but has not joined. Possible causes are an unreachable port 22623 or api-int, "
    "the pointer config's CA or spec, an old boot image, an image pull, or a pending CSR.",
}

CODES = Codes()
FAILED = CODES.add(
    "machine_failed",
    FAIL,
    "{machines} failed {age} ago with the providerSpec that {name} still has, so the next one will too: {message}",
    f"Correct that cause. A failed Machine is never retried. {_REPLACE}",
    note="Also reported if several instances vanished in the last day before they became nodes.",
)
VANISHED = FAILED.reworded(
    "The instances of {machines} vanished before they became nodes, most recently {age} ago. The next one will too. "
    "The provider says: {message}",
    "The platform's own events say why it terminated them. A common cause is a missing permission for an encryption "
    "key. Correct "
    f"that. {_REPLACE}",
)
FAILED_EARLIER = CODES.add(
    "old_failure",
    WARN,
    "{machines} failed {age} ago, but {why}. The next Machine may therefore succeed. A Failed Machine still counts as "
    "a replica. The provider says: {message}",
    _REPLACE,
    note="Also reported if a Machine with another providerSpec has just failed on a resource that this MachineSet "
    "also uses.",
)
SHARED_CAUSE = FAILED_EARLIER.reworded(
    "{machines} has another providerSpec, but its error of {age} ago is about {shared}, which {name} names "
    "too: {message}",
    f"Check whether that cause has been corrected. Run: oc describe {_MACHINES} {{arguments}}",
)
STUCK = CODES.add(
    "machine_stuck",
    WARN,
    "{machines} got no further than {stage} in {age}, and the next one may not either.{causes}{message}",
    f"Find the cause first. Run: oc describe {_MACHINES} {{first!q}}",
    note="Fails if the platform refuses to create the instance, or if the last two or more Machines are all stuck.",
)
ALL_STUCK = STUCK.reworded(
    "{machines} got no further than {stage} in {age}, and none has joined since, so the next one will not either."
    "{causes}{message}",
    f"Correct the cause. If a Machine still does not join, it will not recover. {_REPLACE}",
    FAIL,
)
REFUSED = STUCK.reworded(
    "The platform has refused to create {machines} for {age}, and will refuse the next one too: {message}",
    "Correct that cause. Some providers do not retry, so the Machine may stay stuck. " + _REPLACE,
    FAIL,
)
SIMILAR = STUCK.reworded(
    "{machines} did not join, and none like it has since. The providerSpec differs from that of {name}, but has the "
    "same image, network and identity.{message}"
)


@dataclass(frozen=True)
class Record:
    """The cluster's Machines, split by whether they have one MachineSet's providerSpec."""

    machine_set: MachineSet
    alike: Sequence[Machine]
    """The Machines with this providerSpec, from any MachineSet, oldest first."""
    others: Sequence[Machine]
    now: datetime

    @classmethod
    def of(cls, machine_set: MachineSet, machines: Sequence[Machine], now: datetime) -> Record:
        alike: list[Machine] = []
        others: list[Machine] = []
        for machine in sorted(machines, key=lambda machine: machine.created):
            (alike if machine_set.would_make(machine) else others).append(machine)
        return cls(machine_set, alike, others, now)

    @property
    def own(self) -> list[Machine]:
        return [machine for machine in (*self.others, *self.alike) if machine.owner == self.machine_set.name]

    @property
    def proof(self) -> Machine | None:
        """The newest Machine that has joined with this providerSpec."""
        return next((machine for machine in reversed(self.alike) if machine.node), None)

    def late(self, phase: str) -> list[Machine]:
        """Return the Machines that have been in this phase for too long, oldest first.

        A Machine counts if it belongs to this MachineSet or has its providerSpec.
        """
        own = [machine for machine in self.others if machine.owner == self.machine_set.name]
        return sorted((one for one in (*own, *self.alike) if self._is_late(one, phase)), key=lambda one: one.created)

    def _is_late(self, machine: Machine, phase: str) -> bool:
        is_slow = self.machine_set.platform == "BareMetal" or self.machine_set.is_windows
        limit = SLOW_STUCK_AFTER if is_slow else STUCK_AFTER
        return machine.phase == phase and not machine.node and self.now - machine.created > limit

    def findings(self, stall: Stall) -> Iterator[Finding]:
        """Yield the findings about failed and stuck Machines.

        `stall` explains the newest one that is stuck in Provisioned.
        """
        yield from self._failures()
        refused = [machine for machine in self.alike if self._is_refused(machine)]
        yield from self._refusal(refused)
        for phase in _LIKELY_CAUSES:
            if late := [machine for machine in self.late(phase) if machine not in refused]:
                yield self._stuck(late, phase, stall if phase == "Provisioned" else Stall())
        yield from self._shared_cause()
        yield from self._similar()

    def _has_joined_since(self, moment: datetime) -> bool:
        return bool(self.proof and self.proof.created > moment)

    def _failures(self) -> Iterator[Finding]:
        failed = [one for one in self.alike if one.phase == "Failed"]
        vanished = [one for one in failed if one.lost_instance and not one.node and self.now - one.updated < RECENT]
        is_spot = any(key in _SPOT_FIELDS or value == "Spot" for key, value in self.machine_set.spec.items())
        if len(vanished) > 1 and not is_spot and not self._has_joined_since(vanished[0].created - SAME_SCALE_UP):
            yield VANISHED.about(self.machine_set.name, **self._about(vanished))
        else:
            vanished = []
        by_reason: dict[str, list[Machine]] = defaultdict(list)
        for machine in (one for one in (*self.others, *failed) if one.phase == "Failed" and one not in vanished):
            why = self._why_irrelevant(machine)
            # Another MachineSet's Machine matters only if it predicts a failure.
            if not why or machine.owner == self.machine_set.name:
                by_reason[why].append(machine)
        for why, machines in by_reason.items():
            yield (FAILED_EARLIER if why else FAILED).about(self.machine_set.name, why=why, **self._about(machines))

    def _why_irrelevant(self, machine: Machine) -> str:
        """Say why a Failed Machine does not predict another failure, or return an empty string if it does."""
        age = self.now - machine.updated
        if machine.lost_instance or machine.node:
            return "the instance was deleted outside the machine API"
        if not self.machine_set.would_make(machine):
            return "the MachineSet's providerSpec has changed since"
        if self._has_joined_since(machine.created):
            return "a later Machine like it has joined"
        if age > RECENT and causes.is_temporary(machine.message):
            return "the cause was a shortage or an outage, which may have ended"
        return "the cause may have ended since" if age > LONG_AGO and not causes.is_permanent(machine.message) else ""

    def _is_refused(self, machine: Machine) -> bool:
        """Whether the platform refuses to create the Machine.

        This is never true on bare metal. There an error concerns one host, and the check counts the free hosts instead.
        """
        error = machine.creation_error
        if not error or machine.phase not in ("", "Provisioning") or self.machine_set.platform == "BareMetal":
            return False
        return not causes.is_under_way(error.message) and not self._has_joined_since(machine.created)

    def _refusal(self, refused: Sequence[Machine]) -> Iterator[Finding]:
        if refused and (error := refused[0].creation_error):
            age = self.now - refused[0].created
            # vSphere never retries a failed clone, so an old error may no longer apply.
            is_old = self.machine_set.platform == "VSphere" and self.now - refused[-1].created > RECENT
            evidence = {**self._about(refused), "age": age, "message": error.message, "stage": "Provisioning"}
            found = REFUSED.about(self.machine_set.name, **evidence)
            yield found.only_warning(is_old or (causes.is_temporary(error.message) and age < RETRIES))

    def _stuck(self, late: Sequence[Machine], phase: str, stall: Stall) -> Finding:
        oldest = late[0]
        current = [one for one in late if one in self.alike and not self._has_joined_since(one.created - SAME_SCALE_UP)]
        # A Machine that waits for a free host predicts nothing, because hosts may have been added since.
        is_certain = len(current) > 1 and (phase == "Provisioned" or self.machine_set.platform != "BareMetal")
        has_error = oldest.has_error or oldest.creation_error or oldest.lookup_error
        guess = "" if stall.is_explained or has_error else _LIKELY_CAUSES[phase]
        evidence = {
            **self._about(current if is_certain else late),
            "stage": phase or "being created",
            "age": self.now - oldest.created,
            "causes": "".join(f" {text}" for text in (guess, stall.text) if text),
            "message": oldest.message and f" The provider says: {oldest.message}",
        }
        return (ALL_STUCK if is_certain else STUCK).about(self.machine_set.name, **evidence, **stall.evidence)

    def _shared_cause(self) -> Iterator[Finding]:
        names = names_in(self.machine_set)
        for machine in reversed(self.others):
            is_failing = machine.phase == "Failed" or (machine.creation_error and machine.phase in ("", "Provisioning"))
            if not is_failing or self.now - machine.updated > RECENT or self._has_joined_since(machine.created):
                continue
            for name in (
                name for name in names if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", machine.message)
            ):
                yield SHARED_CAUSE.about(self.machine_set.name, shared=name, **self._about([machine]))
                return

    def _similar(self) -> Iterator[Finding]:
        """Warn about similar Machines that did not join.

        After a failed scale-up people try another size or zone. That rarely helps if the machine boots but does not
        join.
        """
        similar = [one for one in self.others if boots_alike(self.machine_set, one)]
        last_join = max((one.created for one in (*similar, *self.alike) if one.node), default=None)

        def has_not_joined(machine: Machine) -> bool:
            is_recent = machine.phase == "Failed" and not machine.node and self.now - machine.updated < RECENT
            is_lost = is_recent and (machine.lost_instance or causes.is_login_error(machine.message))
            is_last = not last_join or machine.created - SAME_SCALE_UP > last_join
            return is_last and (is_lost or self._is_late(machine, "Provisioned"))

        if lost := [one for one in similar if one.owner != self.machine_set.name and has_not_joined(one)]:
            message = lost[-1].message and f" The provider says: {lost[-1].message}"
            yield SIMILAR.about(self.machine_set.name, **{**self._about(lost), "message": message})

    def _about(self, machines: Sequence[Machine]) -> dict[str, Any]:
        names, newest = [machine.name for machine in machines], max(machines, key=lambda machine: machine.created)
        return {
            "name": self.machine_set.name,
            "machines": names,
            "first": names[0],
            "arguments": shlex.join(names[:20]),
            "age": self.now - newest.updated,
            "message": newest.message or "no reason given",
        }
