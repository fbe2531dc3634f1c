"""Validate the URLs that a user gives to a check."""

from __future__ import annotations

from typing import Sequence
from urllib.parse import urlsplit

from .findings import bad_input

API_PORT, CONFIG_SERVER_PORT, KUBELET_PORT = 6443, 22623, 10250


def port_of(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or (80 if parts.scheme == "http" else 443)


def checked_url(url: str, name: str, schemes: Sequence[str] = ("http", "https")) -> str:
    """Return the URL if it is safe to send to a host.

    It travels on a command line, so it must have no user or password. It must also be valid in an HTTP request line.
    """
    try:
        parts = urlsplit(url)
        plain = url.isascii() and url.isprintable() and " " not in url and "@" not in parts.netloc
        if plain and parts.scheme in schemes and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise bad_input(f"{name} is not a usable URL.", "Write it as https://HOST:PORT/PATH, without a user or password.")
