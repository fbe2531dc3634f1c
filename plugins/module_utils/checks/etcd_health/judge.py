"""Will etcd's quorum survive another member?"""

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
    "etcd at {url} did not give its member list: {problem}.",
    "Check that etcd runs on this host. A Ready pod does not show that it does.",
)
NO_LEADER = CODES.add(
    "no_leader",
    FAIL,
    "etcd has no working quorum: {healthy} of its {count} members are healthy, and it needs {quorum}.",
    "Bring the failed members back before anything else.",
)
UNHEALTHY = CODES.add(
    "member_unhealthy",
    FAIL,
    "The member at {url} is not healthy: {problem}.",
    f"Bring it back. If it is gone for good, take it out of [etcd]. {_BACK_UP} On {_REMOVE}",
    f"{_MASTER_RUN} On 4.x it warns for the replaced master, if the etcd operator will remove its member.",
)
UNSTARTED = CODES.add(
    "member_unstarted",
    FAIL,
    "A member was added at {url} but never started, as an interrupted scale-up leaves it. It counts in the quorum.",
    f"{_BACK_UP} On {_REMOVE}",
    f"{_MASTER_RUN} On 4.x it also warns of a healthy learner.",
)
QUORUM_AT_RISK = CODES.add(
    "quorum_at_risk",
    FAIL,
    "After `member add` etcd needs {quorum} of {count} members, but only {healthy} are healthy: etcd would stop, "
    "or refuse the member.",
    "Repair the failed members first, or back etcd up and remove them.",
    "On 4.x, for a second master that is sick or being replaced.",
)
SINGLE_MEMBER = CODES.add(
    "single_member",
    WARN,
    "etcd has one member. From `member add` until the second one starts, it has no quorum and the API is down.",
    "Take a backup, and plan for the outage.",
)
NOT_A_MEMBER = CODES.add(
    "not_a_member",
    FAIL,
    "This host is in [etcd], but not in etcd's own member list: {members}.",
    "Move it to new_etcd if it is to be added, or else take it out of etcd.",
    _MASTER_RUN,
)
ALREADY_A_MEMBER = CODES.add(
    "already_a_member",
    FAIL,
    "This host of [new_etcd] is a running member already, and etcd would refuse to add it again.",
    "Move it from new_etcd to etcd.",
    "On 4.x, for a new host that has a member's address.",
)
NOT_IN_INVENTORY = CODES.add(
    "not_in_inventory",
    FAIL,
    "This etcd member is not in [etcd], so the playbook leaves it out of the configuration that it writes.",
    "Add it to [etcd], or back etcd up and remove it from the cluster.",
    note="Warns except for a migration, which stops and rebuilds only the members that it knows.",
)


@dataclass(frozen=True)
class Asked:
    """The host that gave a member list, and how it got it."""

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
    asked: Asked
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
    """A host in [etcd], and all the names and addresses that it may go by. Only one that was `asked` told them all."""

    host: str
    names: Sequence[str]
    asked: bool = True


@dataclass(frozen=True)
class Silence:
    """A host whose etcd gave no member list."""

    host: str
    url: str
    problem: str


@dataclass(frozen=True)
class Seen:
    views: Sequence[Observed[Sequence[Member] | Silence]]
    listed: Sequence[Listed]
    adding: bool
    migrating: bool
    joining: Sequence[Listed] = ()


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    views, unknown = split(seen.views)
    lists = [view for view in views if not isinstance(view, Silence)]
    if not lists:
        silent = [view for view in views if isinstance(view, Silence)]
        return [*unknown, *(NO_ANSWER.about(one.host, url=one.url, problem=one.problem) for one in silent)]
    # A host that is cut off sees the others as down, so the one that sees the most healthy members is believed.
    best = max(lists, key=lambda members: sum(member.problem is None for member in members))
    running = [member for member in best if member.client_urls and not member.problem]
    again = [host for host in seen.joining if any(member.is_one_of(host.names) for member in running)]
    problems = [*unknown, *(ALREADY_A_MEMBER.about(host.host) for host in again)]
    return combined(
        problems, _members(best, [*seen.listed, *again] if seen.listed else (), seen.adding, seen.migrating)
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
                # One that is down has its own finding, which says how to remove it.
                is_told = member.problem and not migrating
                if member.name and not is_told and not any(member.is_one_of(host.names) for host in listed):
                    yield NOT_IN_INVENTORY.about(member.name).only_warning(not migrating)

    return or_else(problems(), lambda: OK.about("etcd", count=len(members), members=names))


def _quorum(members: Sequence[Member], adding: bool) -> Iterator[Finding]:
    count, healthy = len(members), sum(member.problem is None for member in members)
    # A member goes on naming a leader for a while after the quorum is lost.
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
