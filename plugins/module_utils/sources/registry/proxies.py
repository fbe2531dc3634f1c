"""The proxy through which a container runtime reaches a server."""

from __future__ import annotations

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core.hostnames import bypasses_proxy, old_go_bypasses_proxy


@dataclass(frozen=True)
class Proxy:
    """A proxy without its login, so that it is safe to show and to send to a host. `url` is empty if it is invalid."""

    url: str
    has_login: bool

    @classmethod
    def of(cls, url: str) -> Proxy:
        try:
            parts = urlsplit(url)
            # A password with an unescaped slash would be mistaken for a host and a port.
            is_sound = parts.hostname and parts.port != 0 and url.count("@") == parts.netloc.count("@")
        except ValueError:
            is_sound = False
        return cls(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if is_sound else "", "@" in url)


@dataclass(frozen=True)
class Proxies:
    """The values of HTTPS_PROXY, HTTP_PROXY and NO_PROXY."""

    https: str = field(default="", repr=False)
    http: str = field(default="", repr=False)
    exempt: str = ""
    is_old_go: bool = False

    def url_for(self, scheme: str, host: str, port: int | None) -> str | None:
        url, usual_port = (self.https, 443) if scheme == "https" else (self.http, 80)
        if self.is_old_go:
            # Before Go 1.11, HTTPS falls back on HTTP_PROXY.
            url = url or self.http
            is_exempt = old_go_bypasses_proxy(host, self.exempt)
        else:
            is_exempt = bypasses_proxy(host, port or usual_port, self.exempt)
        if not url or is_exempt:
            return None
        return url if "://" in url else f"http://{url}"
