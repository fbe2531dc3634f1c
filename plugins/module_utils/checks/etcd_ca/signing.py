"""Find what would stop `openssl ca` from signing with the files in a CA folder."""

from __future__ import annotations

import posixpath
import shlex
from dataclasses import dataclass
from datetime import datetime
from typing import Iterator, Sequence

from ...core.certificates import NEAR_EXPIRY, Certificate
from ...core.findings import ERROR, FAIL, WARN, Codes, Finding
from ...sources.hosts.errors import TOO_LARGE
from ...sources.hosts.files import File
from . import openssl

_RESTORE = (
    "Keep a copy of the folder. Restore the file from a backup, or from generated_certs/etcd_ca.tgz. The serial and "
    "index.txt in that archive are out of date."
)
REDEPLOY = (
    "Keep a copy of /etc/etcd on every member. Replace the CA with openshift-etcd/redeploy-ca.yml, and then run "
    "redeploy-certificates.yml."
)
_REPAIRED = "Warns where the playbook repairs it safely by itself."

CODES = Codes()
FILE_MISSING = CODES.add("file_missing", FAIL, "{path} is missing, so the CA cannot sign.{repair}", "{fix}", _REPAIRED)
FILE_UNUSABLE = CODES.add("file_unusable", FAIL, "{path} {problem}, so the CA cannot sign.{repair}", "{fix}", _REPAIRED)
KEY_MISMATCH = CODES.add(
    "key_mismatch",
    FAIL,
    "{path} is not the key of the first certificate in ca.crt, which is the one that signs.",
    f"If ca.crt is a bundle, move the key's certificate to its top. Otherwise: {_RESTORE}",
)
SERIAL_USED = CODES.add(
    "serial_in_use",
    FAIL,
    "The CA would issue serial number {serial}, which index.txt already lists.",
    "On {host}, run: echo {free} > {path!q}",
)
PATHS_ELSEWHERE = CODES.add(
    "paths_elsewhere",
    ERROR,
    "{path} makes OpenSSL use {elsewhere}, which is not in the folder that was checked.",
    "Correct the file's etcd_ca section, or set etcd_ca_dir (ca_dir in a task) to the folder that the file names.",
    _REPAIRED,
)
EXPIRED = CODES.add("expired", FAIL, "The etcd CA expired on {expires}.", REDEPLOY)
NOT_YET_VALID = CODES.add("not_yet_valid", FAIL, "The etcd CA is not valid before {starts}.", "Check the clocks.")
EXPIRING = CODES.add("expiring", WARN, "The etcd CA expires on {expires}, in {left_s}.", REDEPLOY)

_SECTIONS = ("etcd_v3_req", "etcd_ca", "etcd_v3_ca_server", "etcd_v3_ca_peer", "etcd_v3_ca_client")
_PATHS = {
    "certificate": "ca.crt",
    "private_key": "ca.key",
    "serial": "serial",
    "database": "index.txt",
    "new_certs_dir": "certs",
}


@dataclass(frozen=True)
class CaFolder:
    host: str
    folder: File
    certificate: File
    key: File
    config: File
    serial: File
    index: File
    index_attributes: File
    certs: File
    stock_config: File


@dataclass(frozen=True)
class Need:
    """What the scale-up does with the CA.

    Some plays set up the CA before they sign: they rebuild the folder, and create a CA if there is none. `sets_up`
    means that at least one play may do this. `repairs` means that every play that signs does it first.
    """

    signatures: int = 1
    signs_a_name_twice: bool = False
    sets_up: bool = False
    repairs: bool = False
    members_expected: bool = True


def obstacles(ca: CaFolder, need: Need, now: datetime) -> Iterator[Finding]:
    yield from _signer(ca, ca.certificate.certificates, now)
    yield from _config(ca, need)
    yield from _stock_config(ca) if need.sets_up else ()
    yield from _database(ca, need)


def _damaged(
    ca: CaFolder, file: File, problem: str | None = None, fix: str = _RESTORE, repaired: bool = False
) -> Finding:
    if file.too_large:
        return TOO_LARGE.about(ca.host, path=file.path, size=file.state)
    facts = {"path": file.path, "fix": fix, "repair": " The playbook will recreate it." if repaired else ""}
    if file.absent:
        return FILE_MISSING.about(ca.host, **facts).only_warning(repaired)
    return FILE_UNUSABLE.about(ca.host, problem=problem or f"is {file.problem()}", **facts).only_warning(repaired)


def _in_folder(ca: CaFolder, command: str) -> str:
    return f"On {ca.host}, run: cd {shlex.quote(ca.folder.path)} && {command}"


def _signer(ca: CaFolder, bundle: Sequence[Certificate], now: datetime) -> Iterator[Finding]:
    if not bundle:
        yield _damaged(ca, ca.certificate, None if ca.certificate.problem() else "contains no certificate")
        return
    if ca.key.problem():
        yield _damaged(ca, ca.key)
    elif ca.key.matches is None:
        yield _damaged(ca, ca.certificate, "starts with a certificate that the host's OpenSSL cannot load")
    elif not ca.key.matches:
        yield KEY_MISMATCH.about(ca.host, path=ca.key.path)
    signer = bundle[0]
    if now > signer.not_after:
        yield EXPIRED.about(ca.host, expires=signer.not_after)
    elif now < signer.not_before:
        yield NOT_YET_VALID.about(ca.host, starts=signer.not_before)
    elif signer.not_after - now < NEAR_EXPIRY:
        yield EXPIRING.about(ca.host, expires=signer.not_after, left_s=signer.not_after - now)


def _config(ca: CaFolder, need: Need) -> Iterator[Finding]:
    join = "cat fragments/openssl.cnf fragments/openssl_append.cnf > new.cnf && mv --backup=t new.cnf openssl.cnf"
    fix = f"Restore it from a backup, or rebuild it and keep a copy of the old one. {_in_folder(ca, join)}"
    if ca.config.problem():
        yield _damaged(ca, ca.config, fix=fix, repaired=need.repairs and ca.config.absent)
        return
    try:
        config = openssl.parse_config(ca.config.text)
        _require_settings(config)
    except openssl.Unusable as error:
        yield _damaged(ca, ca.config, str(error), fix, repaired=need.repairs)
        return
    for setting, name in _PATHS.items():
        path = posixpath.normpath(openssl.lookup(config, "etcd_ca", setting) or "")
        if path not in (posixpath.join(ca.folder.path, name), posixpath.join(ca.folder.real_path, name)):
            yield PATHS_ELSEWHERE.about(ca.host, path=ca.config.path, elsewhere=path).only_warning(need.repairs)
            return


def _stock_config(ca: CaFolder) -> Iterator[Finding]:
    # The CA setup rebuilds openssl.cnf from the fragments. It copies this fragment only if it is absent.
    fix = "Move it away. The playbook builds openssl.cnf from it, and will replace it with the system's file."
    stock = ca.stock_config
    if stock.problem():
        yield from () if stock.absent else [_damaged(ca, stock, fix=fix)]
        return
    try:
        if "policy_anything" not in openssl.parse_config(stock.text):
            raise openssl.Unusable("lacks the section policy_anything")
    except openssl.Unusable as error:
        yield _damaged(ca, stock, str(error), fix)


def _require_settings(config: openssl.Config) -> None:
    lacking = [section for section in _SECTIONS if section not in config]
    if lacking:
        raise openssl.Unusable(f"lacks the sections {', '.join(lacking)}")
    for setting in (*_PATHS, "default_md", "default_days", "policy"):
        if not openssl.lookup(config, "etcd_ca", setting):
            raise openssl.Unusable(f"lacks {setting} in its section etcd_ca")
    for setting in ("policy", "x509_extensions"):
        named = openssl.lookup(config, "etcd_ca", setting)
        if named and named not in config:
            raise openssl.Unusable(f"lacks the section {named}, which its section etcd_ca names as {setting}")
    # OpenSSL 1.x on these hosts requires this section, although the playbook supplies the subject.
    if openssl.lookup(config, "req", "distinguished_name") not in config:
        raise openssl.Unusable("lacks a section for the distinguished_name of its section req")


def _database(ca: CaFolder, need: Need) -> Iterator[Finding]:
    if ca.certs.problem("folder"):
        problem, fix = (
            f"is {ca.certs.problem('folder')}",
            _in_folder(ca, "mkdir -m 0700 new && mv --backup=t -T new certs"),
        )
        yield _damaged(ca, ca.certs, problem, fix, repaired=need.repairs and ca.certs.absent)
    entries: list[openssl.Entry] = []
    fix = "Keep a copy of it. Then restore it from index.txt.old in the same folder, or create an empty file."
    try:
        entries = openssl.parse_index(ca.index.text)
    except openssl.Unusable as error:
        yield _damaged(ca, ca.index, str(error), fix)
    if ca.index.problem():
        yield _damaged(ca, ca.index, fix=fix, repaired=need.repairs and ca.index.absent)
    yield from _serial(ca, need, {entry.serial for entry in entries})
    subjects = [entry.subject for entry in entries if entry.valid]
    yield from _unique_subjects(ca, need, repeats=need.signs_a_name_twice or len(set(subjects)) < len(subjects))


def _unique_subjects(ca: CaFolder, need: Need, repeats: bool) -> Iterator[Finding]:
    attributes = ca.index_attributes
    if attributes.problem() and not attributes.absent:
        yield _damaged(ca, attributes, fix="Move it away. OpenSSL writes a new one.")
        return
    try:
        file, demand = attributes, openssl.lookup(openssl.parse_config(attributes.text), "default", "unique_subject")
        config = openssl.parse_config(ca.config.text) if demand is None and not need.repairs else {}
    except openssl.Unusable:
        return
    if "etcd_ca" in config:
        file, demand = ca.config, openssl.lookup(config, "etcd_ca", "unique_subject") or "yes"
    if repeats and demand is not None and openssl.is_yes(demand, default=True):
        problem = "requires unique subjects, but a member's server and peer certificates have the same subject"
        yield _damaged(ca, file, problem, "Set unique_subject = no in it.")


def _serial(ca: CaFolder, need: Need, used: set[str]) -> Iterator[Finding]:
    def clash(first: int) -> int | None:
        return next((n for n in range(first, first + need.signatures) if _hex(n).lstrip("0") in used), None)

    free = _hex(max((int(serial or "0", 16) for serial in used), default=0) + 1)
    fix = f"Write the next free serial number, {free}, into it. {_in_folder(ca, f'echo {free} > serial')}"
    if ca.serial.problem():
        # The playbook would start again at 01.
        yield _damaged(ca, ca.serial, fix=fix, repaired=need.repairs and ca.serial.absent and clash(1) is None)
        return
    try:
        taken = clash(openssl.parse_serial(ca.serial.text))
    except openssl.Unusable as error:
        yield _damaged(ca, ca.serial, str(error), fix)
        return
    if taken is not None:
        yield SERIAL_USED.about(ca.host, host=ca.host, serial=_hex(taken), free=free, path=ca.serial.path)


def _hex(serial: int) -> str:
    digits = f"{serial:X}"
    return digits.zfill(len(digits) + len(digits) % 2)
