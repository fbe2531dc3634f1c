"""Send one DNS query over UDP to each of the given servers."""

import contextlib
import errno
import functools
import os
import socket
import struct
import time

from .support import together

MYPY = False
if MYPY:
    from typing import Dict, List

PORT = 53
TRIES = 3

_WANTS_RECURSION, _IS_REPLY, _RESULT = 0x0100, 0x8000, 0x000F
_A, _INTERNET = 1, 1
_RESULTS = {2: "failed", 5: "refused"}


def query(servers, name, seconds):
    # type: (List[str], str, float) -> Dict[str, str]
    """Return each server's outcome: answered, refused, failed, closed, unreachable, no_route or timeout."""
    outcomes = together([functools.partial(_ask, server, name, seconds) for server in servers], seconds + 0.2)
    return {server: outcome or "timeout" for server, outcome in zip(servers, outcomes)}


def _ask(server, name, seconds):
    # type: (str, str, float) -> str
    try:
        stream = socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM)
        # This sends nothing. It fails if this host has no route to the server.
        stream.connect((server, PORT))
    except EnvironmentError:
        return "no_route"
    message = _message(name)
    with contextlib.closing(stream):
        for _ in range(TRIES):
            try:
                stream.send(message)
                return _outcome(stream, message, time.time() + seconds / float(TRIES))
            except socket.timeout:
                continue
            except EnvironmentError as error:
                return "closed" if error.errno == errno.ECONNREFUSED else "unreachable"
    return "timeout"


def _message(name):
    # type: (str) -> bytes
    labels = [label.encode("ascii") for label in name.split(".") if label]
    asked = b"".join(struct.pack("B", len(label)) + label for label in labels) + b"\0"
    return os.urandom(2) + struct.pack("!5H", _WANTS_RECURSION, 1, 0, 0, 0) + asked + struct.pack("!2H", _A, _INTERNET)


def _outcome(stream, message, deadline):
    # type: (socket.socket, bytes, float) -> str
    """Wait for the reply to the message, and skip any other datagram. Raises socket.timeout at the deadline."""
    while time.time() < deadline:
        stream.settimeout(max(deadline - time.time(), 0.01))
        reply = stream.recv(4096)
        flags = struct.unpack("!H", reply[2:4])[0] if len(reply) >= 12 and reply[:2] == message[:2] else 0
        if flags & _IS_REPLY:
            return _RESULTS.get(flags & _RESULT, "answered")
    raise socket.timeout()
