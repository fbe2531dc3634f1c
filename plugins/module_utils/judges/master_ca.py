"""Does the first master hold what the playbook signs with, and what it copies to new hosts?"""

from __future__ import annotations

from datetime import datetime
from typing import Iterable, Iterator, Mapping, Sequence

from ..certificates import NEAR_EXPIRY
from ..findings import FAIL, PASS, WARN, Code, Finding, or_else
from ..hostfiles import File, require_access
from ..versions import Version

SERIAL = "ca.serial.txt"
BOOTSTRAP = "bootstrap.kubeconfig"
SIGNING = ("ca.crt", "ca.key", SERIAL)
# roles/openshift_master_certificates/tasks/main.yml. Older releases let `oc adm` make or omit several of these.
COPIED = (
    *("admin.crt", "admin.key", "admin.kubeconfig"),
    *("aggregator-front-proxy.crt", "aggregator-front-proxy.key", "aggregator-front-proxy.kubeconfig"),
    *("front-proxy-ca.crt", "front-proxy-ca.key", "service-signer.crt", "service-signer.key"),
    *("master.kubelet-client.crt", "master.kubelet-client.key", "master.proxy-client.crt", "master.proxy-client.key"),
    *("ca-bundle.crt", "client-ca-bundle.crt", "serviceaccounts.private.key", "serviceaccounts.public.key"),
)

_REDEPLOY = "Renew it with redeploy-certificates.yml, after openshift-master/redeploy-openshift-ca.yml if it is a CA."

OK = Code("ok", PASS, "{folder} holds the {count} files that this scale-up takes from it.")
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
    "Copy them from another master or a backup. Without ca.crt, ca.key or ca-bundle.crt the playbook makes a new CA.",
)
FILE_UNUSABLE = Code("file_unusable", FAIL, "{path} {problem}.", "Copy it from another master or a backup.")
KEY_MISMATCH = Code(
    "key_mismatch",
    FAIL,
    "{path} is not the key of ca.crt, so nothing can be signed.",
    "Copy the matching pair from another master or a backup.",
)
NO_BOOTSTRAP = Code(
    "bootstrap_kubeconfig_missing",
    FAIL,
    "{path} is {problem}, and every new node gets its first credentials from it.",
    "Copy it from another master, or on this one run: "
    "oc serviceaccounts create-kubeconfig node-bootstrapper -n openshift-infra > {path!q}",
)
OUT_OF_DATE = Code("expired", FAIL, "{path} is valid only from {starts} to {expires}.", _REDEPLOY)
EXPIRING = Code("expiring", WARN, "{path} expires on {expires}.", _REDEPLOY)


def signing_files(release: Version, adds_masters: bool) -> list[str]:
    """From 3.10 a node gets its certificates through the API; before, they are signed on the first master."""
    if adds_masters:
        return [*SIGNING, *(COPIED if release >= (3, 10) else ())]
    return list(SIGNING) if release < (3, 10) else []


def judge(
    host: str, folder: str, files: Mapping[str, File], holders: Sequence[str], now: datetime
) -> Iterable[Finding]:
    """`holders` are the other masters that have all the signing files."""
    require_access(host, *files.values())
    where = {"host": host, "folder": folder}

    def problems() -> Iterator[Finding]:
        absent = [name for name, file in files.items() if file.absent and name != BOOTSTRAP]
        if holders and set(absent) & set(SIGNING):
            yield WRONG_HOST.about(host, files=absent, holder=holders[0], **where)
        elif absent:
            yield FILE_MISSING.about(host, files=absent, **where)
        for name, file in files.items():
            if name not in absent:
                yield from _file(host, name, file, now)

    return or_else(problems(), lambda: OK.about(host, count=len(files), **where))


def _file(host: str, name: str, file: File, now: datetime) -> Iterator[Finding]:
    if name == BOOTSTRAP and file.problem():
        yield NO_BOOTSTRAP.about(host, path=file.path, problem=file.problem())
    elif file.problem():
        yield FILE_UNUSABLE.about(host, path=file.path, problem=f"is {file.problem()}")
    elif file.matches is False:
        yield KEY_MISMATCH.about(host, path=file.path)
    elif name.endswith(".crt") and not file.certificates:
        yield FILE_UNUSABLE.about(host, path=file.path, problem="holds no certificate")
    # A bundle keeps the CAs of the past, which may have expired.
    elif name.endswith(".crt") and "bundle" not in name:
        first = file.certificates[0]
        if not first.not_before <= now <= first.not_after:
            yield OUT_OF_DATE.about(host, path=file.path, starts=first.not_before, expires=first.not_after)
        elif first.not_after - now < NEAR_EXPIRY:
            yield EXPIRING.about(host, path=file.path, expires=first.not_after)
