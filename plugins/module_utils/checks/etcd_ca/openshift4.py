"""Can OpenShift 4's etcd operator issue the new master's certificates, and will the members trust them?"""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any, Iterable, Iterator

from ...core.backups import saving
from ...core.certificates import NEAR_EXPIRY, Certificate
from ...core.findings import FAIL, WARN, Codes, Finding, if_known
from ...playbooks.etcd_operator import NAMESPACE, SIGNER
from ...sources.kube.errors import not_collected
from ...sources.kube.etcd import EtcdStatus, is_about_too_few_members
from . import judge as three
from . import signing
from .signers import Bundle, KeyPair, Seen, Signer

_SECRET = "The secret {secret} in {namespace}"
_DESCRIBE = "Run: oc describe etcds.operator.openshift.io cluster"
_NO_CERTIFICATES = "so the new master would get no etcd certificates"
_NEW_SIGNER = timedelta(days=7)
_RESTORE = (
    "Restore the secret from a copy, or from an etcd backup that is older than the damage. Do not make a new CA, since "
    "no member would trust it. Without a copy, ask Red Hat support."
)
_ROTATE = "Back etcd up, and rotate the signer before you add the master, as OpenShift's documentation describes."
_WAIT = (
    "The etcd operator does that between two roll-outs, and only while every master has its certificates. Wait for it "
    f"before you add the master. If it does not happen, back etcd up and restore the earlier secret. {_DESCRIBE}"
)

OK = three.OK.reworded(
    "The signers {secrets} in {namespace} are valid until {expires}, and the etcd members trust them."
)
MISSING = three.MISSING.reworded(
    f"{_SECRET} does not exist, {_NO_CERTIFICATES}. Nothing on this release creates it again.", _RESTORE
)
MISSING_UNTIL_ROTATED = three.MISSING.reworded(
    f"{_SECRET} does not exist, {_NO_CERTIFICATES} until a new signer has been created and rolled out.", _WAIT
)
DAMAGED = signing.FILE_UNUSABLE.reworded(
    f"{_SECRET} {{problem}}, {_NO_CERTIFICATES}.",
    f"First save a copy of what is there. {_RESTORE} Run: {saving('secret -n {namespace} {secret}', 'signer')}",
)
KEY_MISMATCH = signing.KEY_MISMATCH.reworded(DAMAGED.summary, DAMAGED.remedy)
EXPIRED = signing.EXPIRED.reworded("{what} expired on {expires}.", _ROTATE)
EXPIRING = signing.EXPIRING.reworded("{what} expires on {expires}, in {left_s}.", _ROTATE)
NOT_YET_VALID = signing.NOT_YET_VALID.reworded("{what} is not valid before {starts}.")
NOT_TRUSTED = three.NOT_TRUSTED.reworded(
    f"The CA in the secret {{secret}} in {{namespace}} is not in the config map {{bundle}} in {NAMESPACE}, so the "
    "members would reject the certificates that it signs.",
    "{fix}",
)
NO_BUNDLE = three.UNVERIFIED.reworded(
    f"The config map {{bundle}} in {NAMESPACE} is missing or has no certificate, so it is not known which CAs the "
    "members trust.",
    _DESCRIBE,
)

CODES = Codes()
ROTATING = CODES.add(
    "rotation_in_progress",
    WARN,
    "A rotation of etcd's signers is under way. The CA bundles changed at revision {revision}, and {nodes} did not get "
    "a later one yet. Until then a member may reject the new master's certificates.",
    f"Wait until every master has the latest revision. A dead master's Node has to go first. {_DESCRIBE}",
    "4.x only.",
)
FAILING = CODES.add(
    "signing_fails",
    FAIL,
    "The etcd operator cannot issue certificates: {message}.",
    f"Correct that cause. {_DESCRIBE}",
    "4.x only. It is not given if the operator only waits for more members.",
)


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    found = [finding for signer in seen.signers for finding in _signer(seen, signer, now)]
    is_explained = any(finding.status is FAIL for finding in found)
    found += if_known(seen.status, lambda status: _operator(seen, status, is_explained, now) if status else ())
    pairs = [signer.pair for signer in seen.signers if isinstance(signer.pair, KeyPair)]
    ends = [pair.certificate.not_after for pair in pairs if pair.certificate]
    is_compared = len(ends) == len(seen.signers) and all(isinstance(one.trusted, Bundle) for one in seen.signers)
    if is_compared and all(finding.is_not_tested for finding in found):
        place = {"secrets": [signer.name for signer in seen.signers], "namespace": seen.operator.signer_namespace}
        found.append(OK.about("etcd", expires=min(ends), **place))
    return found


def _signer(seen: Seen, signer: Signer, now: datetime) -> Iterator[Finding]:
    name, pair, bundle = signer.name, signer.pair, signer.trusted
    place = {"secret": name, "namespace": seen.operator.signer_namespace}
    # The metrics' certificates have to be issued, but a member runs even if nothing accepts them.
    is_for_metrics = name != SIGNER
    if isinstance(bundle, Finding):
        yield bundle
    elif not bundle.certificates:
        yield NO_BUNDLE.about(name, bundle=bundle.name).only_warning(is_for_metrics)
    trusted = bundle.certificates if isinstance(bundle, Bundle) else ()
    if isinstance(pair, Finding):
        yield pair
        # The signer is one of the bundle's CAs, so it is no better than the best of them.
        if best := max(trusted, key=lambda one: one.not_after, default=None):
            dates = _dates(name, f"The last CA that the members trust for {name}", best, now)
            yield from (one.only_warning(is_for_metrics) for one in dates if one.name != NOT_YET_VALID.name)
    elif not pair:
        yield (MISSING_UNTIL_ROTATED if seen.operator.rotates_signers else MISSING).about(name, **place)
    elif not pair.certificate:
        yield DAMAGED.about(name, problem="has no certificate in tls.crt", **place)
    else:
        yield from _key(pair, pair.certificate, place)
        dates = _dates(name, f"The CA in the secret {name}", pair.certificate, now)
        yield from (one.only_warning(is_for_metrics) for one in dates)
        if isinstance(bundle, Bundle) and trusted and not any(_is_same_ca(pair.certificate, one) for one in trusted):
            fix = f"The new CA has to be added there. {_WAIT}" if seen.operator.rotates_signers else _RESTORE
            yield NOT_TRUSTED.about(name, bundle=bundle.name, fix=fix, **place).only_warning(is_for_metrics)


def _is_same_ca(one: Certificate, other: Certificate) -> bool:
    return (one.subject, one.public_key) == (other.subject, other.public_key)


def _key(pair: KeyPair, certificate: Certificate, place: dict[str, Any]) -> Iterator[Finding]:
    name = place["secret"]
    if not pair.has_key or pair.public_key is None:
        yield DAMAGED.about(name, problem="has no usable key in tls.key", **place)
    elif isinstance(pair.public_key, Finding):
        yield not_collected("Whether the keys of etcd's signers fit", "a must-gather masks them.").finding
    elif pair.public_key != certificate.public_key:
        yield KEY_MISMATCH.about(name, problem="has a key that does not belong to its certificate", **place)


def _dates(name: str, what: str, certificate: Certificate, now: datetime) -> Iterator[Finding]:
    left = certificate.not_after - now
    if certificate.not_after <= now:
        yield EXPIRED.about(name, what=what, expires=certificate.not_after)
    elif certificate.not_before > now:
        yield NOT_YET_VALID.about(name, what=what, starts=certificate.not_before)
    elif left < NEAR_EXPIRY:
        yield EXPIRING.about(name, what=what, expires=certificate.not_after, left_s=left)


def _operator(seen: Seen, status: EtcdStatus, is_explained: bool, now: datetime) -> Iterator[Finding]:
    if status.signer_error and not is_about_too_few_members(status.signer_error) and not is_explained:
        yield FAILING.about("etcd", message=status.signer_error)
    rotated_at = (
        status.latest_revision - 1 if seen.rotated_at is None and _has_new_signer(seen, now) else seen.rotated_at
    )
    if rotated_at is not None:
        # A node at revision 0 is still joining, and gets the new bundles with its first.
        behind = [node for node, revision in status.revisions.items() if 0 < revision.current <= rotated_at]
        if behind:
            yield ROTATING.about("etcd", revision=rotated_at, nodes=behind)


def _has_new_signer(seen: Seen, now: datetime) -> bool:
    """Before 4.17 nothing records a rotation. A signer that is younger than another CA in its bundle shows one."""
    for signer in seen.signers:
        own = signer.pair.certificate if isinstance(signer.pair, KeyPair) else None
        others = signer.trusted.certificates if isinstance(signer.trusted, Bundle) else ()
        if own and any(now - own.not_before < _NEW_SIGNER < own.not_before - other.not_before for other in others):
            return True
    return False
