"""Look a name up on the controller."""

from __future__ import annotations

import socket

from ..core.waiting import Overdue, within


def addresses_of(name: str, timeout: float) -> list[str]:
    """Return the name's addresses, or an empty list if it does not resolve in time."""
    try:
        answers = within(timeout, lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError, Overdue):
        return []
    return sorted({str(answer[4][0]) for answer in answers})
