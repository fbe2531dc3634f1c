"""Find out why a node could not pull an image from one source."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from datetime import datetime

from ...core.certificates import parse_bundle
from ...core.findings import NOT_TESTED
from ...core.text import few
from ...playbooks.images import accepts_common_name
from ...playbooks.releases import Playbook
from ...sources.registry.manifests import Manifest, Outcome
from .codes import BY_HAND, NO_ANSWER, NOT_MIRRORED, REFUSED, SAVE_PULL_SECRET, UNREACHABLE, UNTRUSTED
from .plan import Fault, Source

PING_STATUSES = (200, 401)


@dataclass(frozen=True)
class Attempt:
    outcome: str = "timeout"
    address: str | None = None
    source: str | None = None
    detail: str | None = None
    status: int | None = None
    certificate: str = ""
    trusted: bool | None = None


@dataclass(frozen=True)
class RegistryPing:
    """The result of a host's connection to one registry."""

    https: Attempt
    http: Attempt


def connection_fault(source: Source, ping: RegistryPing | None, playbook: Playbook, now: datetime) -> Fault | None:
    if source.barred:
        return source.barred
    if not ping:
        return Fault(NOT_TESTED, "its proxy is not a valid http:// URL, the only kind that is tried", BY_HAND)
    https = ping.https
    if https.status in PING_STATUSES:
        return _of_certificate(source, https, playbook, now) if source.verified else None
    if ping.http.status in PING_STATUSES:
        fix = f"Serve it over TLS, or list it in {_insecure_setting(playbook)}."
        return Fault(UNTRUSTED, "it serves only plain HTTP", fix) if source.verified else None
    if not source.verified and ping.http.status == 407 and source.http_proxy and source.http_proxy.has_login:
        return _wants_login(source.http_proxy.url)
    if https.status:
        return _of_status(https.status)
    if https.outcome == "dns_timeout":
        fix = "Check the name servers in its /etc/resolv.conf. If they are only slow, raise preflight_timeout."
        return Fault(NO_ANSWER, "this host's DNS gave no answer in time", fix)
    return _of_proxy(source, https, playbook) if source.proxy else _of_connection(source, https, playbook)


def manifest_fault(source: Source, manifest: Manifest, playbook: Playbook) -> Fault | None:
    image = source.reference
    if manifest.outcome is Outcome.ABSENT:
        fix = f"Mirror this release's images to {image.name}."
        return Fault(NOT_MIRRORED, f"it has no such manifest in {image.repository}", fix)
    if manifest.outcome is Outcome.WRONG_CONTENT:
        problem = f"it answers for {image.repository} with something that is not that manifest, such as a sign-in page"
        fix = f"Check the registry, and any proxy or portal on the way to {source.registry}."
        return Fault(NOT_MIRRORED, problem, fix, is_final=True)
    if manifest.outcome in (Outcome.REFUSED, Outcome.DAMAGED_LOGIN):
        return _of_refusal(source, manifest, playbook)
    if manifest.outcome is Outcome.WITHHELD:
        return Fault(NOT_TESTED, f"this host reaches it, but no manifest was read, as {manifest.detail}", BY_HAND)
    if manifest.outcome is Outcome.UNANSWERED:
        fix = "Check the registry. Or run the gate from a controller that reaches it, or without preflight_thorough."
        return Fault(NO_ANSWER, f"this host reaches it, but {manifest.detail}", fix)
    return None


def _of_refusal(source: Source, manifest: Manifest, playbook: Playbook) -> Fault:
    if playbook.is_3x:
        fix = "Set oreg_auth_user and oreg_auth_password to a login that may pull from it."
        if not manifest.had_login:
            return Fault(NOT_TESTED, "it requires a login, which the host may have but the inventory does not", fix)
        return Fault(REFUSED, f"{manifest.detail} to the inventory's login", fix)
    fix = (
        f"Write the pull secret with a login for {source.registry} into FILE. Save a copy of the old one, "
        f"and store the new one. Run: {SAVE_PULL_SECRET} && "
        "oc -n openshift-config set data secret/pull-secret --from-file=.dockerconfigjson=FILE"
    )
    if manifest.outcome is Outcome.DAMAGED_LOGIN:
        return Fault(REFUSED, "the pull secret's login for it is not valid base64", fix)
    whose = "to the pull secret's login" if manifest.had_login else "and the pull secret has no login for it"
    return Fault(REFUSED, f"{manifest.detail} {whose}", fix, is_about_tls=True)


def _of_certificate(source: Source, attempt: Attempt, playbook: Playbook, now: datetime) -> Fault | None:
    name, served = source.reference.host, next(iter(parse_bundle(attempt.certificate)), None)
    by_subject = (
        served and not served.names and accepts_common_name(playbook) and _common_name_fits(served.subject, name)
    )
    if served and not (served.covers(name) or by_subject):
        problem = f"its certificate is for {few(served.names) or 'no alternative name'}, not for {name}"
        return Fault(UNTRUSTED, problem, f"Give the registry a certificate with {name} among its alternative names.")
    if attempt.trusted:
        return None
    if served and not served.not_before <= now <= served.not_after:
        problem = f"its certificate is valid only from {served.not_before:%Y-%m-%d} to {served.not_after:%Y-%m-%d}"
        return Fault(UNTRUSTED, problem, "Renew the registry's certificate.")
    if playbook.is_3x:
        fix = f"Put its CA on this host as {shlex.quote(f'/etc/docker/certs.d/{source.registry}/ca.crt')}."
    else:
        fix = (
            "Add its CA to ca-bundle.crt in the ConfigMap user-ca-bundle of openshift-config. Create that ConfigMap "
            "if it does not exist. Then wait until one node of the pool has updated."
        )
    return Fault(UNTRUSTED, "its certificate is not signed by any CA that the node will have", fix)


def _common_name_fits(subject: str, name: str) -> bool:
    return bool({f"cn={name}", f"cn=*.{name.partition('.')[2]}"} & set(subject.lower().split(",")))


def _of_status(status: int) -> Fault:
    problem = f"it answers HTTP {status} for /v2/"
    if 300 <= status < 400:
        return Fault(NOT_TESTED, f"{problem}, a redirect, which is not followed", BY_HAND)
    if status == 429:
        return Fault(NO_ANSWER, f"{problem}, Too Many Requests", "Try again later.")
    fix = "Check the registry, and any load balancer or filter in front of it."
    return Fault(UNREACHABLE, problem, fix, is_about_tls=status < 500)


def _of_proxy(source: Source, attempt: Attempt, playbook: Playbook) -> Fault:
    url, has_login = (source.proxy.url, source.proxy.has_login) if source.proxy else ("", False)
    if has_login and attempt.detail in ("HTTP 401", "HTTP 403", "HTTP 407"):
        return _wants_login(url)
    exempt = "openshift_no_proxy" if playbook.is_3x else "spec.noProxy of proxy/cluster"
    fix = f"Allow this host to reach {source.registry} through the proxy, or add {source.reference.host} to {exempt}."
    return Fault(
        UNREACHABLE, f"through the proxy {url}, {_trouble(attempt)}", fix, is_about_tls=_closed_by_server(attempt)
    )


def _wants_login(proxy: str) -> Fault:
    return Fault(NOT_TESTED, f"the proxy {proxy} requires a password, which is never sent to a host", BY_HAND)


def _of_connection(source: Source, attempt: Attempt, playbook: Playbook) -> Fault:
    image = source.reference
    if attempt.outcome == "no_dns":
        return Fault(UNREACHABLE, _trouble(attempt), f"Add {image.host} to the DNS that new hosts use.")
    if attempt.outcome == "tls":
        fix = f"Serve it over TLS. If it speaks plain HTTP, list it in {_insecure_setting(playbook)}."
        return Fault(UNTRUSTED, _trouble(attempt), fix, is_about_tls=True)
    fix = f"Check that the registry is running, and allow this host to reach {image.host} on TCP {image.port or 443}."
    return Fault(
        UNREACHABLE,
        f"at {attempt.address or image.host}, {_trouble(attempt)}",
        fix,
        is_about_tls=_closed_by_server(attempt),
    )


def _closed_by_server(attempt: Attempt) -> bool:
    """Return whether the server ended the connection, as it does if a client certificate is missing."""
    return attempt.outcome in ("tls", "closed")


def _trouble(attempt: Attempt) -> str:
    words = {
        "no_dns": "the name does not resolve",
        "timeout": "the connection timed out",
        "refused": "the connection was refused",
        "no_route": "there is no route",
        "proxy_refused": "the tunnel was refused",
        "tls": "the TLS handshake failed",
    }.get(attempt.outcome, "the connection was accepted, but no HTTP answer came")
    return f"{words} ({attempt.detail})" if attempt.detail and attempt.outcome != "refused" else words


def _insecure_setting(playbook: Playbook) -> str:
    if playbook.is_3x:
        return "openshift_docker_insecure_registries"
    return "spec.registrySources.insecureRegistries of image.config/cluster"
