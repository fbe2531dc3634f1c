"""Request an image's manifest from a registry, from the controller.

A login is sent only over verified TLS, to the registry or to the realm that the registry names. No redirect is
followed. Only a reply's status is reported, because its text could echo a login.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import ssl
from dataclasses import dataclass
from enum import Enum
from typing import Iterable, Mapping
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies_environment, parse_http_list, parse_keqv_list

from ...core.findings import Stop
from ...core.urls import checked_url
from ..web import Reply, RequestFailed, Session, Trouble
from .logins import Login
from .proxies import Proxies
from .references import Reference

_ACCEPT = ", ".join(
    f"application/vnd.{kind}+json"
    for kind in (
        *("docker.distribution.manifest.v2", "docker.distribution.manifest.list.v2"),
        *("oci.image.manifest.v1", "oci.image.index.v1", "docker.distribution.manifest.v1"),
    )
)
_REFUSALS = (401, 403)


class Outcome(Enum):
    PRESENT = "present"
    ABSENT = "absent"
    REFUSED = "refused"
    WITHHELD = "withheld"
    UNANSWERED = "unanswered"
    WRONG_CONTENT = "wrong content"
    DAMAGED_LOGIN = "damaged login"


@dataclass(frozen=True)
class Manifest:
    outcome: Outcome
    detail: str = ""
    had_login: bool = False


class _LookupStopped(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class RegistryClient:
    """A client for one registry. It tries the nodes' proxy settings first, and then the controller's own."""

    def __init__(self, authorities: Iterable[str], proxies: Proxies, timeout: float) -> None:
        self._tls, self._timeout = ssl.create_default_context(), timeout
        # As in Go, any certificate in a bundle is a trust anchor, and RFC 5280 is not strictly enforced.
        self._tls.verify_flags = ssl.VerifyFlags(0x80000)
        for pem in authorities:
            with contextlib.suppress(ssl.SSLError, ValueError):
                self._tls.load_verify_locations(cadata=pem)
        own = getproxies_environment()
        self._proxy_settings = (proxies, Proxies(own.get("https", ""), exempt=own.get("no", "")))
        self._failed_routes: dict[tuple[str, str | None], str] = {}

    def manifest(self, image: Reference, login: Login | None) -> Manifest:
        if login and login.is_damaged:
            return Manifest(Outcome.DAMAGED_LOGIN, had_login=True)
        try:
            headers = {"Accept": _ACCEPT, **self._authorization(image, login)}
            url = f"https://{image.server}/v2/{image.repository}/manifests/{image.suffix[1:]}"
            reply = self._get(url, headers)
            if reply.status == 404:
                return Manifest(Outcome.ABSENT)
            _require_success(reply, image.registry)
            return Manifest(Outcome.PRESENT if _is_manifest(reply.body, image) else Outcome.WRONG_CONTENT)
        except _LookupStopped as ended:
            return Manifest(ended.outcome, str(ended), bool(login))

    def _authorization(self, image: Reference, login: Login | None) -> dict[str, str]:
        ping = self._get(f"https://{image.server}/v2/", {})
        if ping.status != 401:
            return {}
        if login and login.has_identity_token:
            raise _LookupStopped(Outcome.WITHHELD, "its login is an identity token, which only a POST can redeem")
        basic = {"Authorization": f"Basic {login.basic}"} if login else {}
        bearer = re.search(r"(?i)\bbearer\s+(.*)", ping.headers.get("WWW-Authenticate", ""))
        return {"Authorization": f"Bearer {self._token(image, bearer[1], basic)}"} if bearer else basic

    def _token(self, image: Reference, challenge: str, basic: Mapping[str, str]) -> str:
        try:
            fields = parse_keqv_list([item for item in parse_http_list(challenge) if "=" in item])
            realm = checked_url(fields["realm"], "The realm", ["https"])
        except (LookupError, Stop):
            raise _LookupStopped(Outcome.WITHHELD, "it names no https server to log in to") from None
        query = {"scope": f"repository:{image.repository}:pull"}
        query.update({"service": fields["service"]} if "service" in fields else {})
        reply = self._get(f"{realm}{'&' if '?' in realm else '?'}{urlencode(query)}", basic)
        server = f"its login server {urlsplit(realm).netloc}"
        _require_success(reply, server)
        with contextlib.suppress(AttributeError, RecursionError, TypeError, ValueError):
            granted = json.loads(reply.body)
            token: str = granted.get("token") or granted.get("access_token")
            if re.fullmatch(r"[!-~]+", token):
                return token
        raise _LookupStopped(Outcome.UNANSWERED, f"{server} gave no token")

    def _get(self, url: str, headers: Mapping[str, str]) -> Reply:
        parts = urlsplit(url)
        proxies = dict.fromkeys(way.url_for("https", parts.hostname or "", parts.port) for way in self._proxy_settings)
        for proxy in (proxy for proxy in proxies if (parts.netloc, proxy) not in self._failed_routes):
            try:
                return Session(self._timeout, self._tls, proxy).get(url, {"User-Agent": "scaleup.preflight", **headers})
            except RequestFailed as failure:
                if failure.trouble in (Trouble.UNTRUSTED, Trouble.TLS):
                    raise _LookupStopped(
                        Outcome.WITHHELD, f"the controller has no verified TLS to {parts.netloc}"
                    ) from None
                self._failed_routes[parts.netloc, proxy] = failure.trouble.value
        problem = self._failed_routes[parts.netloc, next(iter(proxies))]
        raise _LookupStopped(Outcome.UNANSWERED, f"from the controller to {parts.netloc}, {problem}")


def _is_manifest(body: bytes, image: Reference) -> bool:
    """Return whether the body is the image's manifest, by its digest. For a tag, any manifest is accepted."""
    algorithm, _, digest = image.suffix[1:].partition(":")
    if image.is_pinned and algorithm in ("sha256", "sha512") and hashlib.new(algorithm, body).hexdigest() == digest:
        return True
    with contextlib.suppress(LookupError, RecursionError, TypeError, ValueError):
        # The digest of a schema 1 manifest leaves out its signatures.
        return json.loads(body)["schemaVersion"] in ((1,) if image.is_pinned else (1, 2))
    return False


def _require_success(reply: Reply, server: str) -> None:
    answered = f"{server} answered HTTP {reply.status}"
    if 300 <= reply.status < 400:
        raise _LookupStopped(Outcome.WITHHELD, f"{answered}, a redirect, which is not followed with a login")
    if reply.status != 200:
        raise _LookupStopped(Outcome.REFUSED if reply.status in _REFUSALS else Outcome.UNANSWERED, answered)
