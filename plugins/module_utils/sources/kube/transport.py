"""GET JSON from the API server, and turn each failure into a finding."""

from __future__ import annotations

import json
import time
from datetime import datetime, timedelta
from typing import Any, Mapping, Sequence
from urllib.parse import urlencode

from ...core.clock import from_http_date, utc_now
from ...core.findings import Finding, Stop
from ...core.text import abridged
from ..web import Reply, RequestFailed, Session, Trouble
from . import errors
from .credentials import Credentials
from .kinds import PODS

# All requests of one run together may take this many times the timeout.
MOST_WAITS = 24

_ABSENT, _EXPIRED, _THROTTLED = 404, 410, 429
_NO_BACKEND = (502, 504)
_NOT_REACHED = (Trouble.NO_DNS, Trouble.SLOW_DNS, Trouble.NO_CONNECTION)


class Down(Stop):
    """The server itself failed, so every later request would too."""


class Forbidden(Stop):
    """This user may not read this resource."""


class ListExpired(Exception):
    """The server no longer has the snapshot that the earlier pages came from."""


class Transport:
    def __init__(self, credentials: Credentials, timeout: float, fallbacks: Sequence[str] = ()) -> None:
        self.server = credentials.server
        self.slowest_s = self._spent_s = 0.0
        self._credentials, self._timeout, self._fallbacks = credentials, timeout, list(fallbacks)
        self._clock_ahead = timedelta()
        self._session = self._open(self.server)

    @property
    def now(self) -> datetime:
        """Return the time by the server's clock."""
        return utc_now() + self._clock_ahead

    @property
    def knows_every_kind(self) -> bool:
        return True

    def start_anew(self) -> None:
        """Reset the total time limit. Each poll of a watch gets as much time as a whole run."""
        self.slowest_s = self._spent_s = 0.0

    def get(self, path: str, verb: str, resource: str, query: Mapping[str, object] | None = None) -> Any:
        """Return the decoded object, or None if it does not exist."""
        began = time.monotonic()
        if self._spent_s > MOST_WAITS * self._timeout:
            limit = f"{MOST_WAITS * self._timeout:g} s in all ({MOST_WAITS} times preflight_timeout)"
            raise self.bad_reply(f"its replies took more than {limit}, and {resource} was not read to its end")
        reply = self._patiently(f"{path}?{urlencode(query)}" if query else path)
        self._spent_s += time.monotonic() - began
        if 300 <= reply.status < 400:
            raise self.bad_reply(f"HTTP {reply.status}, a redirect, which credentials never follow")
        if "html" in reply.headers.get("Content-Type", ""):
            raise self.bad_reply(f"HTTP {reply.status} with a web page instead of JSON")
        if reply.status == _ABSENT:
            return None
        if reply.status == _EXPIRED and query and "continue" in query:
            raise ListExpired
        body = _decoded(reply.body)
        if reply.status != 200:
            raise self._refusal(reply.status, body, verb, resource, time.monotonic() - began)
        if body is None:
            raise self.bad_reply("the reply is cut short or is not JSON")
        return body

    def log(self, namespace: str, pod: str, container: str, most_lines: int, most_bytes: int) -> str:
        """Return the end of a container's log, with a timestamp before each line."""
        query = {"container": container, "timestamps": "true", "tailLines": most_lines, "limitBytes": most_bytes}
        slowest_s = self.slowest_s
        reply = self._patiently(f"{PODS.path(namespace, pod)}/log?{urlencode(query)}")
        # This waited for a kubelet, so it says nothing about the API server's speed.
        self.slowest_s = slowest_s
        if reply.status != 200:
            raise self._refusal(reply.status, _decoded(reply.body), "get", f"pods/log in namespace {namespace}", 0)
        return self._credentials.masked(reply.body[:most_bytes].decode(errors="replace"))

    def bad_reply(self, problem: str) -> Down:
        return Down(errors.BAD_REPLY.about("cluster", server=self.server, problem=problem))

    def _refusal(self, status: int, body: Mapping[str, Any] | None, verb: str, resource: str, took_s: float) -> Stop:
        message = abridged(self._credentials.masked(str((body or {}).get("message") or "no reason given")))
        # A server that allows anonymous requests answers 403, not 401, if it cannot identify the user.
        if status == 401 or (status == 403 and 'User "system:anonymous"' in message):
            credential = self._credentials.describe()
            return Down(errors.UNAUTHORIZED.about("cluster", server=self.server, credential=credential))
        if status == 403 and body is None:
            return self.bad_reply("HTTP 403 from something other than an API server")
        if status == 403:
            return Forbidden(errors.FORBIDDEN.about("cluster", verb=verb, resource=resource))
        # One aggregated API or corrupt object can fail while the rest works. So go on if the failure was quick.
        everything = status in _NO_BACKEND or took_s > self._timeout / 2
        evidence = {"server": self.server, "http_status": status, "resource": resource, "message": message}
        return (Down if everything else Stop)(errors.SERVER_ERROR.about("cluster", **evidence))

    def _patiently(self, path: str) -> Reply:
        deadline = time.monotonic() + self._timeout
        reply = self._request(path)
        while reply.status == _THROTTLED:
            asked = reply.headers.get("Retry-After", "")
            pause = max(int(asked) if asked.isdecimal() else 1, 0.1)
            if time.monotonic() + pause >= deadline:
                raise Down(errors.THROTTLED.about("cluster", server=self.server, timeout=self._timeout))
            time.sleep(pause)
            reply = self._request(path)
        return reply

    def _request(self, path: str) -> Reply:
        headers = {"Accept": "application/json", "User-Agent": "scaleup.preflight"}
        if self._credentials.authorization:
            headers["Authorization"] = self._credentials.authorization
        began = time.monotonic()
        try:
            reply = self._session.get(self.server + path, headers)
        except RequestFailed as failure:
            if self._fallbacks and failure.trouble in _NOT_REACHED:
                self.server = self._fallbacks.pop(0).rstrip("/")
                self._session = self._open(self.server)
                return self._request(path)
            raise Down(self._explain(failure)) from None
        self._fallbacks = []
        self.slowest_s = max(self.slowest_s, time.monotonic() - began)
        date = from_http_date(reply.headers.get("Date"))
        if date:
            self._clock_ahead = date - utc_now()
        return reply

    def _open(self, server: str) -> Session:
        credentials = self._credentials
        name = {"server_hostname": credentials.server_name} if credentials.server_name else {}
        return Session(self._timeout, credentials.tls, credentials.proxy_for(server), **name)

    def _explain(self, failure: RequestFailed) -> Finding:
        server = self.server
        if server != self._credentials.server:
            server = f"{server} (tried because {self._credentials.server} cannot be reached)"
        if failure.trouble is Trouble.NO_ANSWER:
            return errors.TIMEOUT.about("cluster", server=server, timeout=self._timeout)
        code = {
            Trouble.UNTRUSTED: errors.UNTRUSTED,
            Trouble.BROKEN: errors.BAD_REPLY,
            Trouble.TOO_LARGE: errors.BAD_REPLY,
        }.get(failure.trouble, errors.UNREACHABLE)
        through = " through the proxy" if self._credentials.proxy_for(self.server) else ""
        return code.about("cluster", server=server + through, problem=str(failure))


def _decoded(body: bytes) -> dict[str, Any] | None:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None
