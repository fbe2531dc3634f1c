"""Decide whether the first master has the files that the playbook signs with and copies."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Collection, Iterable, Iterator, Mapping, Sequence

from ...core.certificates import NEAR_EXPIRY
from ...core.findings import FAIL, PASS, SKIPPED, WARN, Codes, Finding, Observed, or_else
from ...playbooks.releases import AGGREGATOR_FILES
from ...sources.hosts.errors import TOO_LARGE
from ...sources.hosts.files import File, require_access
from ..common.stale_certificates import Kept, judge_kept

SERIAL = "ca.serial.txt"
BOOTSTRAP = "bootstrap.kubeconfig"
SIGNING = ("ca.crt", "ca.key", SERIAL)

_REMADE = "Warns for a file that the master scale-up recreates before it needs it."
_REDEPLOY = "Renew it with redeploy-certificates.yml. For a CA, use openshift-master/redeploy-openshift-ca.yml first."

CODES = Codes()
OK = CODES.add("ok", PASS, "{folder} has the files that this scale-up needs: {files}.")
WRONG_HOST = CODES.add(
    "wrong_host",
    FAIL,
    "{folder} on {host} lacks {files}, but {holder} has them. Only the original first master has the CA's serial file.",
    "Put {holder} first in [masters].",
)
CA_HOST_NOT_FIRST = CODES.add(
    "ca_host_not_first",
    FAIL,
    "openshift_ca_host is {named}, but the first master is {first}. The playbook would set the new master up, and then "
    "fail because first_master_client_binary is undefined.",
    "Remove openshift_ca_host, and put the master that has the CA first in [masters].",
)
SEVERAL_CAS = CODES.add(
    "several_certificates",
    FAIL,
    "{path} contains {count} certificates, but {playbook} requires it to contain only the signing certificate.",
    "Keep the chain in a separate ca-bundle.crt, and only the first certificate here. The command keeps a "
    "copy as ca.crt.chain. On {host}, run: "
    "cd {folder!q} && cp ca.crt ca.crt.chain && cp ca-bundle.crt bundle.new && "
    "mv bundle.new ca-bundle.crt && rm ca.crt && openssl x509 -in ca.crt.chain -out ca.crt",
)
FILE_MISSING = CODES.add(
    "file_missing",
    FAIL,
    "{folder} on {host} lacks {files}, which the playbook signs with or copies to the new hosts.",
    "Copy them from another master or a backup. If a CA's files are missing, the playbook creates a new CA.",
    _REMADE,
)
SERIAL_LOST = FILE_MISSING.reworded(
    "{folder} on {host} lacks ca.serial.txt, and no listed master has it. Only the original first master had this "
    "file.",
    "Recreate it with a number far above any that the CA has used. On {host}, run: printf 100000 > {path!q}",
)
FILE_UNUSABLE = CODES.add(
    "file_unusable", FAIL, "{path} {problem}.", "Copy it from another master or a backup.", _REMADE
)
KEY_MISMATCH = CODES.add(
    "key_mismatch",
    FAIL,
    "{path} is not the key of {certificate}.",
    "Copy the matching pair from another master or a backup.",
    _REMADE,
)
NO_BOOTSTRAP = CODES.add(
    "bootstrap_kubeconfig_missing",
    FAIL,
    "{path} is {problem}, and every new node gets its first credentials from it.",
    "Copy it from another master, or on this one run: "
    "oc serviceaccounts create-kubeconfig node-bootstrapper -n openshift-infra > {path!q}",
)
OUT_OF_DATE = CODES.add("expired", FAIL, "{path} is valid only from {starts} to {expires}.", _REDEPLOY, _REMADE)
EXPIRING = CODES.add("expiring", WARN, "{path} expires on {expires}.", _REDEPLOY)


def certificate_of(name: str) -> str | None:
    """Return the name of the certificate that belongs to a private key, or None if there is none."""
    return f"{name[:-4]}.crt" if name.endswith(".key") and not name.startswith("serviceaccounts") else None


@dataclass(frozen=True)
class Seen:
    """The files that were read from one master.

    `holders` are the other masters that have all the signing files. `supplied` are the files that the playbook writes
    if they are missing. `ca_host` is the master on which the playbook signs. A task may run on another.
    """

    folder: str
    files: Mapping[str, File]
    holders: Sequence[str]
    supplied: Collection[str]
    kept: Sequence[Observed[Kept]]
    ca_host: str
    # The first master's ca.crt, and the playbook that requires exactly one certificate in it.
    counted: tuple[File, str] | None = None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    folder, files, holders, supplied = seen.folder, seen.files, seen.holders, seen.supplied
    if host != seen.ca_host and SERIAL in files and files[SERIAL].absent:
        reason = f"Only the CA host has {SERIAL}. In this inventory that is {seen.ca_host}: check there."
        return [SKIPPED.about(host, reason=reason, ca_hosts=[seen.ca_host])]
    require_access(host, *files.values(), *(seen.counted[:1] if seen.counted else ()))
    where = {"host": host, "folder": folder}
    # roles/openshift_ca writes these on every run, before they are copied.
    remade = {"client-ca-bundle.crt", *AGGREGATOR_FILES}

    def problems() -> Iterator[Finding]:
        yield from _miscounted(host, seen, now)
        absent = [name for name, file in files.items() if file.absent and name != BOOTSTRAP]
        harmless = [name for name in absent if name in remade or name in supplied]
        elsewhere = [name for name in absent if holders and name in SIGNING and name not in harmless]
        lost = [name for name in absent if name not in (*harmless, *elsewhere)]
        if elsewhere:
            yield WRONG_HOST.about(host, files=elsewhere, holder=holders[0], **where)
        if SERIAL in lost and "ca.key" not in absent:
            lost.remove(SERIAL)
            yield SERIAL_LOST.about(host, files=[SERIAL], path=files[SERIAL].path, **where)
        if lost:
            yield FILE_MISSING.about(host, files=lost, **where)
        if harmless:
            yield FILE_MISSING.about(host, files=harmless, **where).only_warning()
        for name, file in files.items():
            if name not in absent:
                yield from (finding.only_warning(name in remade) for finding in _file(host, name, file, now))

    read = list(files) or ["ca.crt"]
    return or_else(chain(judge_kept(host, seen.kept), problems()), lambda: OK.about(host, files=read, **where))


def _miscounted(host: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    if not seen.counted:
        return
    file, playbook = seen.counted
    count = len(file.certificates)
    if count > 1:
        yield SEVERAL_CAS.about(host, path=file.path, count=count, playbook=playbook, host=host, folder=seen.folder)
    elif not (count or file.absent or "ca.crt" in seen.files):
        yield from _file(host, "ca.crt", file, now)


def _file(host: str, name: str, file: File, now: datetime) -> Iterator[Finding]:
    if file.too_large:
        yield TOO_LARGE.about(host, path=file.path, size=file.state)
    elif name == BOOTSTRAP and file.problem():
        yield NO_BOOTSTRAP.about(host, path=file.path, problem=file.problem())
    elif file.problem():
        yield FILE_UNUSABLE.about(host, path=file.path, problem=f"is {file.problem()}")
    elif file.matches is False:
        yield KEY_MISMATCH.about(host, path=file.path, certificate=certificate_of(name))
    elif name == SERIAL and not re.fullmatch(r"[0-9A-Fa-f]+", file.text.strip()):
        yield FILE_UNUSABLE.about(host, path=file.path, problem="contains no hexadecimal number")
    elif name.endswith(".crt") and not file.certificates:
        yield FILE_UNUSABLE.about(host, path=file.path, problem="contains no certificate")
    # A bundle also contains earlier CAs, which may have expired.
    elif name.endswith(".crt") and "bundle" not in name:
        first = file.certificates[0]
        if not first.not_before <= now <= first.not_after:
            yield OUT_OF_DATE.about(host, path=file.path, starts=first.not_before, expires=first.not_after)
        elif first.not_after - now < NEAR_EXPIRY:
            yield EXPIRING.about(host, path=file.path, expires=first.not_after)
