"""Does the first master hold what the playbook signs with, and what it copies to new hosts?"""

from __future__ import annotations

import re
from datetime import datetime
from typing import Collection, Iterable, Iterator, Mapping, Sequence

from ..certificates import NEAR_EXPIRY
from ..findings import FAIL, PASS, WARN, Code, Finding, or_else
from ..hostfiles import TOO_LARGE, File, require_access
from ..versions import Version

SERIAL = "ca.serial.txt"
BOOTSTRAP = "bootstrap.kubeconfig"
SIGNING = ("ca.crt", "ca.key", SERIAL)
_AGGREGATOR = ("aggregator-front-proxy.crt", "aggregator-front-proxy.key", "aggregator-front-proxy.kubeconfig")
# What roles/openshift_master_certificates copies to a new master, by the release that began to.
_COPIED = {
    (3, 0): (
        *("admin.crt", "admin.key", "admin.kubeconfig", "service-signer.crt", "service-signer.key", "ca-bundle.crt"),
        *("master.kubelet-client.crt", "master.kubelet-client.key", "serviceaccounts.private.key"),
        *("master.proxy-client.crt", "master.proxy-client.key", "serviceaccounts.public.key"),
    ),
    (3, 7): ("client-ca-bundle.crt",),
    (3, 10): (*_AGGREGATOR, "front-proxy-ca.crt", "front-proxy-ca.key"),
}

_REMADE = "Warns for a file that the master scale-up makes anew before it needs it."
_REDEPLOY = "Renew it with redeploy-certificates.yml, after openshift-master/redeploy-openshift-ca.yml if it is a CA."

OK = Code("ok", PASS, "{folder} holds what this scale-up takes from it: {files}.")
WRONG_HOST = Code(
    "wrong_host",
    FAIL,
    "{folder} on {host} lacks {files}; {holder} has them. Only the original first master keeps the CA's serial file.",
    "Put {holder} first in [masters], or on 3.10 and later set openshift_ca_host={holder}.",
)
FILE_MISSING = Code(
    "file_missing",
    FAIL,
    "{folder} on {host} lacks {files}, which the playbook signs with or copies to the new hosts.",
    "Copy them from another master or a backup. Where a CA's files are absent, the playbook makes a new CA.",
    _REMADE,
)
FILE_UNUSABLE = Code("file_unusable", FAIL, "{path} {problem}.", "Copy it from another master or a backup.", _REMADE)
KEY_MISMATCH = Code(
    "key_mismatch",
    FAIL,
    "{path} is not the key of {certificate}.",
    "Copy the matching pair from another master or a backup.",
    _REMADE,
)
NO_BOOTSTRAP = Code(
    "bootstrap_kubeconfig_missing",
    FAIL,
    "{path} is {problem}, and every new node gets its first credentials from it.",
    "Copy it from another master, or on this one run: "
    "oc serviceaccounts create-kubeconfig node-bootstrapper -n openshift-infra > {path!q}",
)
OUT_OF_DATE = Code("expired", FAIL, "{path} is valid only from {starts} to {expires}.", _REDEPLOY, _REMADE)
EXPIRING = Code("expiring", WARN, "{path} expires on {expires}.", _REDEPLOY)


def signing_files(release: Version, adds_masters: bool) -> list[str]:
    """From 3.10 a node gets its certificates through the API; before, they are signed on the first master."""
    if adds_masters:
        return [*SIGNING, *(name for since, names in _COPIED.items() if release >= since for name in names)]
    return list(SIGNING) if release < (3, 10) else []


def certificate_of(name: str) -> str | None:
    """The certificate that a private key belongs to."""
    return f"{name[:-4]}.crt" if name.endswith(".key") and not name.startswith("serviceaccounts") else None


def judge(
    host: str,
    folder: str,
    files: Mapping[str, File],
    holders: Sequence[str],
    now: datetime,
    supplied: Collection[str] = (),
) -> Iterable[Finding]:
    """`holders` are the other masters that have all the signing files. The playbook writes `supplied` if absent."""
    require_access(host, *files.values())
    where = {"host": host, "folder": folder}
    # roles/openshift_ca writes these on every run, before they are copied.
    remade = {"client-ca-bundle.crt", *_AGGREGATOR}

    def problems() -> Iterator[Finding]:
        absent = [name for name, file in files.items() if file.absent and name != BOOTSTRAP]
        harmless = [name for name in absent if name in remade or name in supplied]
        elsewhere = [name for name in absent if holders and name in SIGNING and name not in harmless]
        lost = [name for name in absent if name not in (*harmless, *elsewhere)]
        if elsewhere:
            yield WRONG_HOST.about(host, files=elsewhere, holder=holders[0], **where)
        if lost:
            yield FILE_MISSING.about(host, files=lost, **where)
        if harmless:
            yield FILE_MISSING.about(host, files=harmless, **where).only_warning()
        for name, file in files.items():
            if name not in absent:
                yield from (finding.only_warning(name in remade) for finding in _file(host, name, file, now))

    return or_else(problems(), lambda: OK.about(host, files=list(files), **where))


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
        yield FILE_UNUSABLE.about(host, path=file.path, problem="holds no hexadecimal number")
    elif name.endswith(".crt") and not file.certificates:
        yield FILE_UNUSABLE.about(host, path=file.path, problem="holds no certificate")
    # A bundle keeps the CAs of the past, which may have expired.
    elif name.endswith(".crt") and "bundle" not in name:
        first = file.certificates[0]
        if not first.not_before <= now <= first.not_after:
            yield OUT_OF_DATE.about(host, path=file.path, starts=first.not_before, expires=first.not_after)
        elif first.not_after - now < NEAR_EXPIRY:
            yield EXPIRING.about(host, path=file.path, expires=first.not_after)
