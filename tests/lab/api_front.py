"""What can stand between a client and the real API server, and go wrong there."""

import contextlib
import http.client

from tests.lab.addresses import LOOPBACK
from tests.lab.serving import HttpListener, Relay

JSON = {"Content-Type": "application/json"}


class Front(HttpListener):
    """Ends TLS and passes requests on, so clients need a token.

    `fault(request, reply)` gets the real status, headers and body, and returns those to send instead. A body may be
    an iterator of chunks.
    """

    def __init__(self, cluster):
        super().__init__()
        self.cluster, self.fault = cluster, lambda request, reply: reply
        self.tls = cluster.ca.issue("front", names=[LOOPBACK]).server_context()

    def respond(self, request, handler):
        status, headers, body = self.fault(request, self._forward(request))
        handler.send_response(status)
        for name, value in {**({"Content-Length": len(body)} if isinstance(body, bytes) else {}), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            handler.wfile.write(chunk)

    def _forward(self, request):
        tls = self.cluster.ca.client_context()
        with contextlib.closing(http.client.HTTPSConnection(LOOPBACK, self.cluster.port, context=tls)) as connection:
            connection.request(request.method, request.path, headers=dict(request.headers))
            reply = connection.getresponse()
            return reply.status, {"Content-Type": reply.getheader("Content-Type")}, reply.read()


class Balancer(Relay):
    """Passes TCP on, and counts `connections`."""

    def __init__(self, cluster):
        super().__init__((LOOPBACK, cluster.port))
        self.connections = 0

    @property
    def url(self):
        return f"https://{self.netloc}"

    def serve(self, connection, peer):
        self.connections += 1
        super().serve(connection, peer)
