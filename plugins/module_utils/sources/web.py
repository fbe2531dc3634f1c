"""Send an HTTP GET from the controller, with limits on time and size.

This module has no other HTTP method, so code that uses it cannot write.
"""

from __future__ import annotations

import socket
import ssl
from dataclasses import dataclass
from enum import Enum
from typing import Any, Mapping
from urllib.parse import unquote, urlsplit

from ..core.findings import bad_input
from ..core.libraries import require
from ..core.waiting import Overdue, within

# A page of 500 large nodes is about 15 MB.
MOST_BYTES = 64 * 1024 * 1024
# The most parallel connections to one server.
MOST_CONNECTIONS = 16


class Trouble(Enum):
    NO_DNS = "the name does not resolve"
    SLOW_DNS = "the look-up of its name did not finish in time"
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
    """An HTTP session that reuses its connections. It never retries, and never follows a redirect."""

    def __init__(
        self, timeout: float, tls: ssl.SSLContext | None = None, proxy: str | None = None, **tls_options: Any
    ) -> None:
        self._timeout, self._proxy = timeout, proxy
        self._resolved: set[str | None] = set()
        self._urllib3 = urllib3 = require("urllib3", "urllib3")
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        # The connect timeout is shorter, so that dropped packets can be told apart from a server that stalls.
        options = {"retries": False, "timeout": urllib3.Timeout(connect=0.9 * timeout, read=timeout), **tls_options}
        options["maxsize"] = MOST_CONNECTIONS
        if tls:
            options.update(ssl_context=tls, cert_reqs=tls.verify_mode)
        try:
            self._pool = self._through(proxy, options) if proxy else urllib3.PoolManager(**options)
        except ValueError:
            # The address is not shown, because it may contain a password.
            raise bad_input(
                "The proxy's address is not an http, https or socks5 URL.",
                "Write it like http://proxy.example.com:3128, with any special character of a password %-encoded.",
            ) from None

    def get(self, url: str, headers: Mapping[str, str]) -> Reply:
        self._look_up(self._proxy or url)
        try:
            return within(self._timeout, lambda: self._get(url, headers))
        except Overdue:
            raise RequestFailed(Trouble.NO_ANSWER) from None
        except (self._urllib3.exceptions.HTTPError, OSError) as error:
            raise self._classify(error) from None

    def _through(self, proxy: str, options: Mapping[str, Any]) -> Any:
        address = urlsplit(proxy)
        if not address.hostname or address.port == 0:
            raise ValueError
        if address.scheme.startswith("socks"):
            require("socks", "PySocks")
            # As in Go, the proxy resolves the name.
            remote = proxy.replace("socks5://", "socks5h://", 1)
            return require("urllib3.contrib.socks", "PySocks").SOCKSProxyManager(remote, **options)
        login = f"{unquote(address.username)}:{unquote(address.password or '')}" if address.username else None
        headers = self._urllib3.make_headers(proxy_basic_auth=login)
        return self._urllib3.ProxyManager(proxy, proxy_headers=headers, **options)

    def _look_up(self, url: str) -> None:
        """Resolve the name before the request.

        Otherwise a DNS server that hangs would look like a web server that hangs.
        """
        try:
            name = urlsplit(url).hostname
            if name not in self._resolved:
                within(self._timeout, lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
        except Overdue:
            raise RequestFailed(Trouble.SLOW_DNS) from None
        except (OSError, ValueError):
            raise RequestFailed(Trouble.NO_DNS) from None
        self._resolved.add(name)

    def _get(self, url: str, headers: Mapping[str, str]) -> Reply:
        response = self._pool.request(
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
