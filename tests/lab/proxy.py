"""An HTTP proxy that only tunnels, and remembers who asked for what."""

import socket
from urllib.parse import urlsplit

from tests.lab.serving import HttpListener, splice


class Proxy(HttpListener):
    """Set `status` to refuse every request with it."""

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
