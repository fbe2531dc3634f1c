"""Decide whether the etcd CA can sign, and whether the members trust it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Sequence

from ...core.certificates import Certificate
from ...core.findings import ERROR, FAIL, PASS, SKIPPED, Codes, Finding, Observed, combined, or_else, split
from ...core.text import few
from ...sources.hosts.files import File, require_access
from ..common.stale_certificates import Kept, judge_kept
from .signing import REDEPLOY, CaFolder, Need, obstacles

CODES = Codes()
OK = CODES.add("ok", PASS, "The etcd CA in {folder} can sign until {expires}{verified}.")
WRONG_HOST = CODES.add(
    "wrong_host",
    FAIL,
    "{folder} on {host} {state}. {holder} has the CA that signed the members' certificates.{danger}",
    "Set etcd_ca_host={holder} for all hosts (with -e on 3.6 and 3.7), or put {holder} first in [etcd].",
)
MISSING = CODES.add(
    "missing",
    FAIL,
    "{folder} on {host} {state}, and no other host that was checked has the members' CA.{danger}",
    f"{{first}}Keep a copy of what is there, and restore the folder from {{source}}. "
    f"If that is not possible: {REDEPLOY}",
)
FOREIGN = CODES.add(
    "foreign_ca",
    FAIL,
    "The CA in {folder} on {host} did not sign the certificates of {members}. An earlier scale-up may have created "
    "this CA. A host with a certificate from it could not connect to those members.",
    f"Find the host or backup that has the original CA. If that is not possible: {REDEPLOY}",
)
NOT_TRUSTED = CODES.add(
    "not_trusted",
    FAIL,
    "{path} on {members} lacks the CA that now signs, so they would reject its new certificates.",
    "Keep a copy of /etc/etcd on every member. Then finish replacing the CA: run openshift-etcd/redeploy-ca.yml again.",
)
NOT_A_MEMBER = CODES.add(
    "ca_host_not_a_member",
    FAIL,
    "etcd_ca_host is {host}, which is not in {where}. The playbook cannot use it.",
    "Set etcd_ca_host to the inventory name of the member that has the CA.",
)
UNVERIFIED = CODES.add(
    "unverified",
    ERROR,
    "No member certificate could be read on {members}, so the check cannot tell whether this CA signed them.",
    "Check that these hosts are etcd members, and that etcd_conf_dir is right.",
    note="Warns when at least one other member's certificates were verified.",
)


@dataclass(frozen=True)
class Member:
    host: str
    trusted: File
    own: Sequence[File]

    @property
    def leaves(self) -> list[Certificate]:
        return [certificate for file in self.own for certificate in file.certificates[:1]]


@dataclass(frozen=True)
class Seen:
    """What was read from the CA host and the members.

    `ca_hosts` are the hosts on which the playbook signs. A task may run on another host. `unasked` are the members that
    it did not contact.
    """

    ca: CaFolder
    others: Sequence[CaFolder]
    members: Sequence[Observed[Member]]
    kept: Sequence[Observed[Kept]]
    need: Need
    ca_hosts: Sequence[str]
    unasked: Sequence[str]
    archive: File


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    if seen.ca.certificate.absent and host not in seen.ca_hosts:
        reason = f"Only the CA host has the etcd CA. In this inventory that is {few(seen.ca_hosts)}: check there."
        return [SKIPPED.about(host, reason=reason, ca_hosts=seen.ca_hosts)]
    members, unknown = split(seen.members)
    return combined([*unknown, *judge_kept(host, seen.kept)], _judge_ca(seen, members, now))


def _judge_ca(seen: Seen, members: Sequence[Member], now: datetime) -> Iterable[Finding]:
    ca, others, need = seen.ca, seen.others, seen.need
    require_access(ca.host, ca.folder, ca.certificate, ca.key, ca.config, ca.serial, ca.index, ca.index_attributes)
    require_access(ca.host, ca.certs, *([ca.stock_config] if need.sets_up else []))
    bundle = ca.certificate.certificates
    issued = [member for member in members if member.leaves]
    not_signed = [member.host for member in issued if not _signed(bundle, member)]
    where = {"host": ca.host, "folder": ca.folder.path}

    if ca.certificate.absent or (bundle and not_signed):
        holder = next((other.host for other in others if _has_members_ca(other, issued)), None)
        state = "contains another CA" if bundle else "does not exist" if ca.folder.absent else "contains no CA"
        creates_ca = need.sets_up and not bundle
        danger = " The playbook may silently create a new CA there, which no member trusts." if creates_ca else ""
        if holder:
            return [WRONG_HOST.about(ca.host, holder=holder, state=state, danger=danger, **where)]
        if bundle:
            return [FOREIGN.about(ca.host, members=not_signed, **where)]
        first = seen.unasked and f"Only one member has it, so check {few(seen.unasked)} first. If none does: "
        source = "a backup of the host that had it" + (
            "" if seen.archive.problem() else f", or from {seen.archive.path}"
        )
        return [MISSING.about(ca.host, state=state, danger=danger, first=first or "", source=source, **where)]

    def problems() -> Iterator[Finding]:
        yield from obstacles(ca, need, now)
        yield from _members(ca, bundle, members, need)

    def healthy() -> Finding:
        verified = ", and it signed the members' certificates" if issued else "; this host has no member certificates"
        hosts = [member.host for member in issued]
        return OK.about(ca.host, expires=bundle[0].not_after, verified=verified, members=hosts, **where)

    return or_else(problems(), healthy)


def _signed(bundle: Sequence[Certificate], member: Member) -> bool:
    # After redeploy-ca, the members still use certificates from an older CA that comes later in the bundle.
    return all(any(ca.signed(leaf) for ca in bundle) for leaf in member.leaves)


def _has_members_ca(ca: CaFolder, issued: Sequence[Member]) -> bool:
    bundle = ca.certificate.certificates
    return bool(ca.key.matches and issued) and all(_signed(bundle, member) for member in issued)


def _members(ca: CaFolder, bundle: Sequence[Certificate], members: Sequence[Member], need: Need) -> Iterator[Finding]:
    blank = [member.host for member in members if not member.leaves]
    if blank and need.members_expected:
        yield UNVERIFIED.about(ca.host, members=blank).only_warning(len(blank) < len(members))
    # If the key does not match, the first certificate may not be the intended signer.
    signer = bundle and ca.key.matches
    distrusting = [
        member
        for member in members
        if signer and member.leaves and bundle[0].public_key not in [c.public_key for c in member.trusted.certificates]
    ]
    if distrusting:
        yield NOT_TRUSTED.about(
            ca.host, path=distrusting[0].trusted.path, members=[member.host for member in distrusting]
        )
