"""One bounded HTTP GET from the controller. No other method exists here, so nothing built on it can write."""

from __future__ import annotations

import socket
import ssl
from dataclasses import dataclass
from enum import Enum
from typing import Any, Mapping
from urllib.parse import unquote, urlsplit

from .libraries import require
from .waiting import Overdue, within

# A page of 500 large nodes is about 15 MB.
MOST_BYTES = 64 * 1024 * 1024


class Trouble(Enum):
    NO_DNS = "the name does not resolve"
    NO_CONNECTION = "no connection could be made"
    NO_ANSWER = "no complete answer came in time"
    UNTRUSTED = "its certificate is not trusted"
    TLS = "the TLS handshake failed"
    BROKEN = "the connection broke before the reply was complete"
    TOO_LARGE = f"the reply is larger than {MOST_BYTES >> 20} MiB"


class RequestFailed(Exception):
    def __init__(self, trouble: Trouble, detail: str = "") -> None:
        super().__init__(f"{trouble.value} ({detail})" if detail else trouble.value)
        self.trouble = trouble


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Session:
    """Keeps its connection between requests. It never retries, and never follows a redirect."""

    def __init__(
        self, timeout: float, tls: ssl.SSLContext | None = None, proxy: str | None = None, **tls_options: Any
    ) -> None:
        self._timeout = timeout
        self._urllib3 = urllib3 = require("urllib3", "urllib3")
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        # Connecting gives up first, so that an address that drops packets differs from a server that stalls.
        options = {"retries": False, "timeout": urllib3.Timeout(connect=0.9 * timeout, read=timeout), **tls_options}
        if tls:
            options.update(ssl_context=tls, cert_reqs=tls.verify_mode)
        if not proxy:
            self._pool = urllib3.PoolManager(**options)
        elif proxy.startswith("socks"):
            require("socks", "PySocks")
            self._pool = require("urllib3.contrib.socks", "PySocks").SOCKSProxyManager(proxy, **options)
        else:
            login = urlsplit(proxy)
            basic = f"{unquote(login.username)}:{unquote(login.password or '')}" if login.username else None
            headers = urllib3.make_headers(proxy_basic_auth=basic)
            self._pool = urllib3.ProxyManager(proxy, proxy_headers=headers, **options)

    def get(self, url: str, headers: Mapping[str, str], timeout: float | None = None) -> Reply:
        try:
            return within(timeout or self._timeout, lambda: self._get(url, headers))
        except Overdue:
            raise RequestFailed(Trouble.NO_ANSWER) from None
        except (self._urllib3.exceptions.HTTPError, OSError) as error:
            raise self._classify(error) from None

    def _get(self, url: str, headers: Mapping[str, str]) -> Reply:
        response = self._pool.urlopen(
            "GET", url, headers=dict(headers), redirect=False, preload_content=False, enforce_content_length=True
        )
        chunks, size = [], 0
        for chunk in response.stream(256 * 1024):
            size += len(chunk)
            if size > MOST_BYTES:
                response.close()
                raise RequestFailed(Trouble.TOO_LARGE)
            chunks.append(chunk)
        response.release_conn()
        return Reply(response.status, response.headers, b"".join(chunks))

    def _classify(self, error: BaseException) -> RequestFailed:
        errors = self._urllib3.exceptions
        cause = error
        while cause.__context__ and not isinstance(cause, OSError):
            cause = cause.__context__
        detail = getattr(cause, "strerror", None) or ""
        if isinstance(cause, socket.gaierror):
            return RequestFailed(Trouble.NO_DNS)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return RequestFailed(Trouble.UNTRUSTED, cause.verify_message)
        if isinstance(error, errors.ReadTimeoutError):
            return RequestFailed(Trouble.NO_ANSWER)
        if isinstance(error, (errors.ConnectTimeoutError, errors.ProxyError)):
            return RequestFailed(Trouble.NO_CONNECTION, detail or str(cause))
        if isinstance(error, errors.SSLError):
            return RequestFailed(Trouble.TLS, getattr(cause, "reason", None) or type(cause).__name__)
        return RequestFailed(Trouble.BROKEN)
