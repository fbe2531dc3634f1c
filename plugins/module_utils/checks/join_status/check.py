"""Poll until every expected node has joined, one has failed permanently, or the wait times out."""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace
from functools import partial
from typing import Any, Callable, Collection, Sequence

from ...core.findings import CONTROLLER, Finding, Observed, Stop
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, Check
from ...runner.request import MasterChange
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask
from ...sources.kube import basics, errors, kinds
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import config_server_log, membership
from . import judge
from .codes import CODES
from .evidence import Evidence, gather
from .expected import Inputs, inputs
from .judge import Seen, StageEntry, extend_timeline
from .poller import Poller
from .snapshot import Setting, Snapshot
from .survey import Survey

# An API server's roll-out interrupts a load balancer's clients for less than this time.
LONGEST_OUTAGE_S = 180.0
EVIDENCE_EVERY_S = 60.0

_TEMPORARY = [
    code.name for code in (errors.UNREACHABLE, errors.TIMEOUT, errors.THROTTLED, errors.SERVER_ERROR, errors.BAD_REPLY)
]

# Called after each poll with the result, or with the finding that says why the poll failed.
Listener = Callable[[Observed[Seen]], None]
# Returns the gate's findings about the cluster, and about the named MachineSets.
AskGate = Callable[[Inputs, Setting, Sources, Collection[str]], Sequence[Finding]]


async def collect(
    given: Inputs, sources: Sources, ask_gate: AskGate = lambda *_: (), listener: Listener = lambda _: None
) -> dict[str, Observed[Seen]]:
    watch = _Watch(given, sources, ask_gate)
    deadline = time.monotonic() + (0 if sources.is_capture else given.wait_s)
    last_answer = time.monotonic()
    while True:
        try:
            seen = await watch.poll(is_last=time.monotonic() >= deadline)
        except Stop as stop:
            listener(stop.finding)
            last, name = watch.last, stop.finding.name
            # While an API server starts, it may also reject a login that it accepted before.
            is_temporary = name in _TEMPORARY or (last and name.startswith("api_"))
            if not is_temporary or time.monotonic() >= min(deadline, last_answer + LONGEST_OUTAGE_S):
                return {CONTROLLER: replace(last, remarks=[stop.finding]) if last else stop.finding}
        else:
            listener(seen)
            if watch.has_ended:
                return {CONTROLLER: seen}
            last_answer = time.monotonic()
        time.sleep(max(min(given.interval_s, deadline - time.monotonic()), 0))


class _Watch:
    def __init__(self, given: Inputs, sources: Sources, ask_gate: AskGate) -> None:
        self._given, self._sources, self._ask_gate = given, sources, ask_gate
        self._hosts = {host.subject: host for host in given.hosts}
        self._poller = Poller(given, sources.cluster)
        self._survey: Survey | None = None
        self._timelines: dict[str, list[StageEntry]] = {}
        self._evidence: Evidence | None = None
        self._evidence_due = 0.0
        self.last: Seen | None = None
        self.has_ended = False

    async def poll(self, is_last: bool) -> Seen:
        """Read what has changed. If a stage is overdue or the watch is about to fail, also look for the cause."""
        is_whole = not (self._survey and self.last)
        if self._survey and self.last:
            seen = self._judged(self._poller.changes(self._survey.to_poll(self.last.unjoined)))
        else:
            await self._ask_hosts(list(self._hosts))
            seen = self._judged(self._poller.everything())
        if not is_whole and not seen.unjoined:
            seen = await self._confirmed(seen)
        is_overdue = any(map(seen.is_overdue, seen.unjoined))
        is_failing = bool(seen.unjoined) and (is_last or seen.is_over)
        if is_failing or (is_overdue and time.monotonic() >= self._evidence_due):
            seen = await self._explained(seen, is_whole)
        self.has_ended = is_last or seen.is_over
        return seen

    async def _confirmed(self, seen: Seen) -> Seen:
        """Read the nodes that joined earlier once more, to confirm that all are still joined at the end."""
        await self._ask_hosts([subject for subject, host in self._hosts.items() if not host.own_name])
        return self._judged(self._poller.changes(self._survey.to_poll(seen.progress))) if self._survey else seen

    async def _explained(self, seen: Seen, is_whole: bool) -> Seen:
        self._evidence_due = time.monotonic() + EVIDENCE_EVERY_S
        if not is_whole:
            # A host may have come up, or have been renamed.
            await self._ask_hosts(seen.unjoined)
            seen = self._judged(self._poller.everything())
        survey, sources = self._survey, self._sources
        if not (survey and seen.unjoined):
            return seen
        given = (
            replace(self._given, change=self._given.change or MasterChange())
            if survey.follows_a_master
            else self._given
        )
        gate = partial(self._ask_gate, given, survey.seen.setting, sources)
        self._evidence = await gather(survey.wanted(self._given.growth), survey.seen, sources, gate)
        return self._judged(survey.seen)

    async def _ask_hosts(self, subjects: Collection[str]) -> None:
        """Ask hosts for their names and addresses. If a host does not answer, those in the inventory are used."""
        logins = [subject for subject in subjects if subject in self._hosts and self._hosts[subject].can_log_in]
        self._sources.hosts.forget()
        await Ask(dict.fromkeys(logins, (IDENTITY,)))
        for host in (host for host in self._given.hosts if host.subject in logins):
            with contextlib.suppress(Stop):
                self._hosts[host.subject] = host.with_identity(self._sources.hosts.answer(host.subject, IDENTITY))

    def _judged(self, snapshot: Snapshot) -> Seen:
        hosts, given = list(self._hosts.values()), self._given
        survey = Survey.of(hosts, given.growth, snapshot, given.unnamed_masters)
        if survey.follows_a_master and not snapshot.masters:
            survey = Survey.of(hosts, given.growth, self._poller.with_masters(snapshot))
        self._survey = survey
        if self._evidence and not self._evidence.stalls & survey.stalls():
            self._evidence = None
        progress = survey.explained(self._evidence)
        for subject, one in progress.items():
            self._timelines[subject] = extend_timeline(self._timelines.get(subject, ()), one, snapshot.now)
        remarks = [*survey.remarks(), *((*self._evidence.gate, *self._evidence.untested()) if self._evidence else ())]
        timelines = {subject: self._timelines[subject] for subject in progress}
        self.last = Seen(snapshot.now, progress, timelines, self._given.patience, remarks)
        return self.last


CHECK: Check[Inputs, Any] = Check(
    name="join_status",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    codes=CODES,
    options={
        "nodes": {"type": "list", "elements": "str"},
        "machine_set": {"type": "str"},
        "nodes_config": {"type": "path"},
        "count": {"type": "int"},
        "since": {"type": "raw"},
        "overdue_after": {"type": "raw"},
        "wait": {"type": "int", "default": 0},
        "interval": {"type": "float", "default": 5},
        **CONTROL_PLANE_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        *config_server_log.READS,
        *membership.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        *(kind.to_list() for kind in (kinds.CSRS[0], kinds.MACHINES, kinds.MACHINE_SETS)),
    ],
    optional_reads=config_server_log.OPTIONAL_READS,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
