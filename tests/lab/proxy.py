"""Proxies that only tunnel."""

import socket
from urllib.parse import urlsplit

from tests.lab.serving import HttpListener, Listener, splice


class Proxy(HttpListener):
    """Remembers who asked for what. Set `status` to refuse every request with it."""

    def __init__(self, host=None, address=None, port=0):
        super().__init__(host, address, port)
        self.status = None

    @property
    def targets(self):
        """The "host:port" of each tunnel that was asked for."""
        return [request.path for request in self.requests if request.method == "CONNECT"]

    def respond(self, request, handler):
        if self.status or request.method != "CONNECT":
            handler.send_error(self.status or 405)
            return
        target = urlsplit(f"//{request.path}")
        try:
            upstream = socket.create_connection((target.hostname, target.port), timeout=10)
        except OSError:
            handler.send_error(502)
            return
        with upstream:
            handler.send_response(200)
            handler.end_headers()
            splice(handler.connection, upstream, self.stopped)


class SocksProxy(Listener):
    """SOCKS 5, which takes only names, and only those in `known`."""

    def __init__(self, known):
        super().__init__()
        self._known = known

    def serve(self, connection, peer):
        connection.recv(257)
        connection.sendall(b"\5\0")
        request = connection.recv(262)
        address = self._known[request[5:-2].decode()], int.from_bytes(request[-2:], "big")
        with socket.create_connection(address, timeout=10) as upstream:
            connection.sendall(b"\5\0\0\1" + bytes(6))
            splice(connection, upstream, self.stopped)
