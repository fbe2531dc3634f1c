"""Decide whether etcd keeps its quorum when a member is added."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from ...core.findings import ERROR, FAIL, PASS, WARN, Codes, Finding, Observed, combined, or_else, split
from ...core.hostnames import same_host

_MASTER_RUN = "Warns for a 3.x master scale-up, which needs only a quorum."

_BACK_UP = "Save a copy of etcd's data first, with etcdctl snapshot save."
_REMOVE = "{asked}, in its etcd pod if it has no etcdctl, run: {etcdctl} member remove {id!q}"

CODES = Codes()
OK = CODES.add("ok", PASS, "etcd has a leader, and its {count} members are healthy: {members}.")
NO_ANSWER = CODES.add(
    "no_answer",
    ERROR,
    "etcd at {url} did not return its member list: {problem}.",
    "Check that etcd runs on this host. Its pod can be Ready even if etcd does not work.",
)
NO_LEADER = CODES.add(
    "no_leader",
    FAIL,
    "etcd has no working quorum: {healthy} of its {count} members are healthy, and it needs {quorum}.",
    "Restore the failed members before you do anything else.",
)
UNHEALTHY = CODES.add(
    "member_unhealthy",
    FAIL,
    "The member at {url} is not healthy: {problem}.",
    f"Repair it. If it is permanently gone, remove it from [etcd]. {_BACK_UP} On {_REMOVE}",
    f"{_MASTER_RUN} On 4.x it warns for the replaced master, if the etcd operator will remove its member.",
)
UNSTARTED = CODES.add(
    "member_unstarted",
    FAIL,
    "A member was added at {url} but never started, which happens when a scale-up is interrupted. It still counts "
    "toward the quorum.",
    f"{_BACK_UP} On {_REMOVE}",
    f"{_MASTER_RUN} On 4.x it also warns about a healthy learner.",
)
QUORUM_AT_RISK = CODES.add(
    "quorum_at_risk",
    FAIL,
    "After `member add` etcd needs {quorum} of {count} members, but only {healthy} are healthy. etcd would stop, or "
    "refuse the new member.",
    "Repair the failed members first, or back up etcd and remove them.",
    "On 4.x, reported if a second master is unhealthy or is being replaced.",
)
SINGLE_MEMBER = CODES.add(
    "single_member",
    WARN,
    "etcd has one member. After `member add`, etcd has no quorum and the API is down until the second member starts.",
    "Take a backup, and plan for the outage.",
)
NOT_A_MEMBER = CODES.add(
    "not_a_member",
    FAIL,
    "This host is in [etcd], but not in etcd's own member list: {members}.",
    "If you want to add it, move it to new_etcd. Otherwise remove it from [etcd].",
    _MASTER_RUN,
)
ALREADY_A_MEMBER = CODES.add(
    "already_a_member",
    FAIL,
    "This host in [new_etcd] is already a running member, and etcd would refuse to add it again.",
    "Move it from new_etcd to etcd.",
    "On 4.x, reported if a new host has the address of a member.",
)
NOT_IN_INVENTORY = CODES.add(
    "not_in_inventory",
    FAIL,
    "This etcd member is not in [etcd], so the playbook leaves it out of the configuration that it writes.",
    "Add it to [etcd], or back up etcd and remove it from the cluster.",
    note="Fails only for a migration, which stops and rebuilds only the members in [etcd]. Otherwise it warns.",
)


@dataclass(frozen=True)
class Endpoint:
    """The host that returned a member list, with the URL and the certificate folder that it used."""

    host: str
    url: str
    folder: str

    @property
    def etcdctl(self) -> str:
        files = {"cacert": "ca.crt", "cert": "peer.crt", "key": "peer.key"} if self.url.startswith("https") else {}
        tls = (f"--{option}={self.folder}/{name}" for option, name in files.items())
        return shlex.join(["env", "ETCDCTL_API=3", "etcdctl", f"--endpoints={self.url}", *tls])


@dataclass(frozen=True)
class Member:
    asked: Endpoint
    id: str
    name: str
    peer_urls: Sequence[str]
    client_urls: Sequence[str]
    problem: str | None = None
    has_leader: bool = False

    def is_one_of(self, names: Sequence[str]) -> bool:
        own = [self.name, *(urlsplit(url).hostname or "" for url in (*self.peer_urls, *self.client_urls))]
        return any(same_host(mine, name) for mine in own for name in names if mine)


@dataclass(frozen=True)
class Listed:
    """A host in [etcd], with its known names and addresses. The list is complete only if the host was `asked`."""

    host: str
    names: Sequence[str]
    asked: bool = True


@dataclass(frozen=True)
class NoMemberList:
    """A host whose etcd did not return a member list."""

    host: str
    url: str
    problem: str


@dataclass(frozen=True)
class Seen:
    views: Sequence[Observed[Sequence[Member] | NoMemberList]]
    listed: Sequence[Listed]
    adding: bool
    migrating: bool
    joining: Sequence[Listed] = ()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    views, unknown = split(seen.views)
    lists = [view for view in views if not isinstance(view, NoMemberList)]
    if not lists:
        silent = [view for view in views if isinstance(view, NoMemberList)]
        return [*unknown, *(NO_ANSWER.about(one.host, url=one.url, problem=one.problem) for one in silent)]
    # An isolated host sees the others as down, so use the list with the most healthy members.
    best = max(lists, key=lambda members: sum(member.problem is None for member in members))
    running = [member for member in best if member.client_urls and not member.problem]
    already_members = [host for host in seen.joining if any(member.is_one_of(host.names) for member in running)]
    problems = [*unknown, *(ALREADY_A_MEMBER.about(host.host) for host in already_members)]
    return combined(
        problems, _members(best, [*seen.listed, *already_members] if seen.listed else (), seen.adding, seen.migrating)
    )


def _members(members: Sequence[Member], listed: Sequence[Listed], adding: bool, migrating: bool) -> Iterable[Finding]:
    names = [member.name or member.id for member in members]
    every_member_counts = adding or migrating

    def problems() -> Iterator[Finding]:
        yield from _quorum(members, adding)
        for member in members:
            for finding in _member(member):
                yield finding.only_warning(not every_member_counts)
        unmatched = [host for host in listed if not any(member.is_one_of(host.names) for member in members)]
        for host in unmatched:
            if host.asked:
                yield NOT_A_MEMBER.about(host.host, members=names).only_warning(not every_member_counts)
        # A host that was not asked may be any of the members.
        if listed and all(host.asked for host in unmatched):
            for member in members:
                # An unhealthy member already has a finding that says how to remove it.
                is_reported = member.problem and not migrating
                if member.name and not is_reported and not any(member.is_one_of(host.names) for host in listed):
                    yield NOT_IN_INVENTORY.about(member.name).only_warning(not migrating)

    return or_else(problems(), lambda: OK.about("etcd", count=len(members), members=names))


def _quorum(members: Sequence[Member], adding: bool) -> Iterator[Finding]:
    count, healthy = len(members), sum(member.problem is None for member in members)
    # A member still reports a leader for a while after the quorum is lost.
    if healthy <= count // 2 or not any(member.has_leader for member in members):
        yield NO_LEADER.about("etcd", healthy=healthy, count=count, quorum=count // 2 + 1)
    elif adding and count == 1:
        yield SINGLE_MEMBER.about("etcd")
    elif adding and healthy < (count + 1) // 2 + 1:
        yield QUORUM_AT_RISK.about("etcd", healthy=healthy, count=count + 1, quorum=(count + 1) // 2 + 1)


def _member(member: Member) -> Iterator[Finding]:
    removal = {"id": member.id, "asked": member.asked.host, "etcdctl": member.asked.etcdctl}
    if not member.client_urls:
        yield UNSTARTED.about(member.id, url=list(member.peer_urls), **removal)
    elif member.problem:
        yield UNHEALTHY.about(member.name, url=member.client_urls[0], problem=member.problem, **removal)
