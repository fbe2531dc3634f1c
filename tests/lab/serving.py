"""What the stand-ins share: a threaded listener, on the controller or inside a host."""

import contextlib
import http.server
import select
import socket
import socketserver
import threading
import time
from email.message import Message
from typing import NamedTuple

from tests.lab.addresses import LOOPBACK


class Request(NamedTuple):
    method: str
    path: str
    headers: Message
    peer: str


class Listener:
    """Serves within a `with` block. Inside a `host`, it listens on that host's address unless told otherwise."""

    def __init__(self, host=None, address=None, port=0):
        self.host, self.port = host, port
        self.address = address or (host.address if host else LOOPBACK)
        self.stopped = threading.Event()

    def __enter__(self):
        self.stopped.clear()
        with self.host.network() if self.host else contextlib.nullcontext():
            self._server = _Server(self)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def netloc(self):
        return f"[{self.address}]:{self.port}" if ":" in self.address else f"{self.address}:{self.port}"

    def serve(self, connection, peer):
        raise NotImplementedError


class HttpListener(Listener):
    """Keeps `requests`. Set `stall` to accept requests and never answer, and `tls` to a server context for HTTPS."""

    def __init__(self, host=None, address=None, port=0):
        super().__init__(host, address, port)
        self.requests, self.stall, self.tls = [], False, None

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://{self.netloc}"

    def now(self):
        """The clock behind the Date header."""
        return time.time()

    def serve(self, connection, peer):
        with self.tls.wrap_socket(connection, server_side=True) if self.tls else connection as stream:
            _Handler(stream, peer, self)

    def answer(self, request):
        """The status, headers and body."""
        raise NotImplementedError

    def respond(self, request, handler):
        status, headers, body = self.answer(request)
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        if request.method != "HEAD":
            handler.wfile.write(body)


class Relay(Listener):
    """Passes TCP connections on to `target`, as a load balancer does."""

    def __init__(self, target, host=None, address=None, port=0):
        super().__init__(host, address, port)
        self.target = target

    def serve(self, connection, peer):
        with socket.create_connection(self.target) as upstream:
            splice(connection, upstream, self.stopped)


def splice(one, other, stopped):
    """Copy both ways until either side closes."""
    while not stopped.is_set():
        for source in select.select([one, other], [], [], 0.1)[0]:
            data = source.recv(65536)
            if not data:
                return
            (other if source is one else one).sendall(data)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def __init__(self, listener):
        self.listener = listener
        self.address_family = socket.AF_INET6 if ":" in listener.address else socket.AF_INET
        super().__init__((listener.address, listener.port), None)

    def finish_request(self, request, client_address):
        # Probes hang up at any point, and that is no fault of the server.
        with contextlib.suppress(OSError):
            self.listener.serve(request, client_address)


class _Handler(http.server.BaseHTTPRequestHandler):
    def _dispatch(self):
        # A listener on "::" sees IPv4 peers as mapped addresses.
        request = Request(self.command, self.path, self.headers, self.client_address[0].replace("::ffff:", ""))
        self.server.requests.append(request)
        if self.server.stall:
            self.server.stopped.wait()
        else:
            self.server.respond(request, self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = _dispatch

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.now())

    def log_message(self, *_):
        pass
