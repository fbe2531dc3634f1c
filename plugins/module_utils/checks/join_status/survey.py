"""Judge one poll: the progress of every expected node, and what to read next."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Collection, Iterator, Mapping, Sequence

from ...core.findings import WARN, Finding
from ...core.text import counted
from ...sources.kube.csrs import Csr, State
from ...sources.kube.masks import is_masked, masked
from . import codes
from .causes import Causes, has_config_server
from .csr_rules import name_problem
from .evidence import Evidence, EvidenceNeeded, Stall
from .expected import SINCE_FOR_ONE_POLL, FollowedMachineSet, Host
from .joiners import Joiner, find_joiners, find_new_masters, followed_machines, machines_of
from .poller import ObjectsToPoll
from .progress import BOOT_WITHIN, METAL_BOOT_WITHIN, SOON, JoinProgress, Stage
from .snapshot import Snapshot
from .stages import Join, about_machine

NEW_MASTER = "new master"


@dataclass(frozen=True)
class Survey:
    seen: Snapshot
    joiners: Mapping[str, Joiner]
    progress: Mapping[str, JoinProgress]
    """Keyed by subject. A MachineSet that lacks Machines has its own entry."""
    untested: Sequence[Finding]
    """Findings about the nodes whose progress the must-gather does not show."""
    left_behind: Sequence[Finding]

    @classmethod
    def of(
        cls, hosts: Sequence[Host], growth: FollowedMachineSet | None, seen: Snapshot, unnamed_masters: int = 0
    ) -> Survey:
        everyone = find_new_masters(seen) if unnamed_masters else list(find_joiners(hosts, growth, seen))
        gaps = {joiner.subject: gap for joiner in everyone if (gap := _gap(joiner, seen))}
        joiners = {joiner.subject: joiner for joiner in everyone if joiner.subject not in gaps}
        newest = max((joiner.machine.created for joiner in everyone if joiner.machine), default=seen.now)
        progress = {subject: Join(joiner, seen, newest).progress() for subject, joiner in joiners.items()}
        if growth and (lacking := _lacking_machines(growth, seen)):
            progress[growth.name] = lacking
        if unnamed_masters and (lacking := _lacking_masters(unnamed_masters, progress, seen)):
            progress[NEW_MASTER] = lacking
        return cls(
            seen,
            joiners,
            progress,
            [replace(gap, subject=name).noting(is_of_a_node=True) for name, gap in gaps.items()],
            list(_left_behind(growth, seen)),
        )

    @property
    def follows_a_master(self) -> bool:
        """Whether an expected node is a 4.x master, which must also join etcd."""
        parts = [part for joiner in self.joiners.values() for part in (joiner.node, joiner.machine)]
        return self.seen.setting.has_etcd_members and any(part and part.runs_etcd for part in parts)

    def stalls(self) -> frozenset[Stall]:
        return frozenset(_stall(subject, one) for subject, one in self.progress.items() if not one.has_joined)

    def explained(self, evidence: Evidence | None) -> dict[str, JoinProgress]:
        """Return the progress with each cause that is known."""
        unmatched_csrs = self._unmatched_csrs()
        informed, uninformed = Causes(self.seen, evidence, unmatched_csrs), Causes(self.seen, None, unmatched_csrs)
        explained = dict(self.progress)
        for subject, joiner in self.joiners.items():
            is_covered = evidence and _stall(subject, explained[subject]) in evidence.stalls
            explained[subject] = (informed if is_covered else uninformed).explained(joiner, explained[subject])
        return explained

    def remarks(self) -> Iterator[Finding]:
        """Yield the findings that are not about one of the expected nodes."""
        # An object that cannot be read never makes a node count as joined, so it only warns.
        yield from (complaint.only_warning() for complaint in self.seen.complaints)
        yield from (*self.untested, *self.left_behind)
        if unmatched_csrs := self._unmatched_csrs():
            named = [
                f"{csr.name} for {csr.node}{' (a bad name)' if name_problem(csr.node) else ''}"
                for csr in unmatched_csrs
            ]
            yield codes.REQUEST_UNEXPECTED.about("cluster", requests=named, names=[csr.name for csr in unmatched_csrs])

    def _unmatched_csrs(self) -> list[Csr]:
        """Return the newest pending bootstrapper CSR of each name that no expected node has."""
        matched = {name for joiner in self.joiners.values() for name in joiner.names}
        pending = (csr for csr in self.seen.csrs if csr.state is State.PENDING and csr.is_from_bootstrapper)
        # A kubelet that waits files another CSR every 15 minutes.
        earliest = min(self.seen.setting.since, self.seen.now - timedelta(minutes=30))
        recent = sorted(
            (csr for csr in pending if csr.kind == "client" and csr.created > earliest), key=lambda csr: csr.created
        )
        return [] if self.untested else list({csr.node: csr for csr in recent if csr.node not in matched}.values())

    def to_poll(self, subjects: Collection[str]) -> ObjectsToPoll:
        """Return the objects to read again for these nodes in the next poll."""
        joiners = [self.joiners[subject] for subject in subjects if subject in self.joiners]
        csrs = [csr for joiner in joiners for csr in joiner.csrs]
        return ObjectsToPoll(
            nodes={name for joiner in joiners for name in joiner.names},
            machines={joiner.machine.name for joiner in joiners if joiner.machine},
            csrs={
                csr.name
                for csr in (*csrs, *self._unmatched_csrs()[-5:])
                if csr.state in (State.PENDING, State.APPROVED)
            },
        )

    def wanted(self, growth: FollowedMachineSet | None) -> EvidenceNeeded:
        """Return the evidence that would explain the nodes that have not joined."""
        stalled = [
            (joiner, one) for name, joiner in self.joiners.items() if not (one := self.progress[name]).has_joined
        ]
        on_hosts = (codes.NO_REQUEST, codes.NOT_REGISTERED, codes.NOT_READY)
        owners = [joiner.machine.owner for joiner, _ in stalled if joiner.machine and joiner.machine.owner]
        return EvidenceNeeded(
            self.stalls(),
            logins=[j.subject for j, one in stalled if j.host and j.host.can_log_in and one.code in on_hosts],
            needs_server_logs=any(
                one.facts.get("kind") == "client" and has_config_server(j, self.seen) for j, one in stalled
            ),
            pending_csrs=[
                one.facts["request"] for j, one in stalled if one.code is codes.REQUEST_PENDING and j.machine
            ],
            machine_sets=list(dict.fromkeys([*([growth.name] if growth else ()), *owners])),
        )


def _stall(subject: str, progress: JoinProgress) -> Stall:
    return subject, progress.stage.value, progress.code.name


def _gap(joiner: Joiner, seen: Snapshot) -> Finding | None:
    """Return a finding if a must-gather cannot show this node's progress, because its Node is masked or missing."""
    if joiner.node or not seen.setting.is_must_gather or (joiner.machine and joiner.machine.phase == "Failed"):
        return None
    what = f"How far {joiner.subject} has got"
    if is_masked(*(joiner.machine.internal_names if joiner.machine else seen.nodes)):
        return masked(what, joiner.subject)
    lacks_nodes = next((found for found in seen.complaints if found.evidence.get("resource") == "nodes"), None)
    return lacks_nodes if lacks_nodes and (not joiner.machine or joiner.machine.node) else None


def _left_behind(growth: FollowedMachineSet | None, seen: Snapshot) -> Iterator[Finding]:
    """Warn about Machines of the last day that have no Node, and are not followed because newer ones fill the count."""
    followed = {machine.name for machine in followed_machines(growth, seen)}
    for machine in machines_of(growth, seen):
        if machine.name not in followed and not machine.node and seen.now - machine.created < SINCE_FOR_ONE_POLL:
            code = codes.MACHINE_FAILED if machine.phase == "Failed" else codes.MACHINE_PENDING
            yield code.reworded(codes.LEFT_BEHIND, status=WARN).about(machine.name, **about_machine(machine))


def _lacking_machines(growth: FollowedMachineSet, seen: Snapshot) -> JoinProgress | None:
    own, followed = machines_of(growth, seen), followed_machines(growth, seen)
    replicas = seen.machine_set.replicas if seen.machine_set else 0
    unmade, awaited = replicas - len(own), (growth.count or 1) - len(followed)
    if unmade <= 0 and awaited <= 0:
        return None
    # These Machines would count as new with the default `since` of a single poll.
    older = [one for one in own if one not in followed and one.node and seen.now - one.created < SINCE_FOR_ONE_POLL]
    hint = ""
    if growth.count and older and unmade <= 0:
        minutes = (seen.now - older[-awaited:][0].created) // timedelta(minutes=1) + 5
        hint = (
            f" {counted(len(older), 'Machine')} of the last day had joined earlier, and did not count as new. "
            f"To follow those, set preflight_since (since in a task) to {minutes}m."
        )
    facts = {
        "name": growth.name,
        "replicas": replicas if unmade > 0 else growth.count or 1,
        "machines": len(own if unmade > 0 else followed),
        "missing": max(unmade, awaited),
        "older": hint,
        "total": replicas + max(awaited, 1),
    }
    code = codes.NO_MACHINE if unmade > 0 else codes.NO_NEW_MACHINE
    return JoinProgress(Stage.MACHINE, code, None, facts, SOON if unmade > 0 else BOOT_WITHIN)


def _lacking_masters(count: int, progress: Mapping[str, JoinProgress], seen: Snapshot) -> JoinProgress | None:
    plane = seen.masters.plane if seen.masters else None
    # If etcd still lacks a voter, the master that has joined was from an earlier replacement.
    have_joined = all(one.has_joined for one in progress.values())
    is_short = bool(plane and plane.is_short and have_joined)
    if len(progress) >= count and not is_short:
        return None
    older = f" etcd has {len(plane.voters)} of its {plane.desired_size} voters." if plane and is_short else ""
    facts = {"missing": max(count - len(progress), 1), "older": older}
    patience = METAL_BOOT_WITHIN if seen.setting.is_bare_metal else BOOT_WITHIN
    return JoinProgress(Stage.MACHINE, codes.NO_NEW_MASTER, None, facts, patience)
