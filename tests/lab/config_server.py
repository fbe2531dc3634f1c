"""A stand-in for the machine config server. Its TLS is real; it does not negotiate Ignition versions."""

import json

from tests.lab import addresses, openshift, pki
from tests.lab.serving import HttpListener

PORT = 22623
SECRET = "bootstrap-token-that-no-check-may-fetch"


class ConfigServer(HttpListener):
    """Set `status` and `headers` to force an answer. `pools` are those that exist."""

    def __init__(self, host=None, address=None, port=0, ca=None, days=pki.VALID):
        super().__init__(host, address, port)
        self.pools, self.status, self.headers = ["master", "worker"], None, {}
        self.ca = ca or openshift.root_ca()
        self.present(self.ca.issue("system:machine-config-server", names=[addresses.API_INT, self.address], days=days))

    def present(self, pair):
        """Use this certificate from the next connection on."""
        self.tls = pair.server_context()

    def answer(self, request):
        if self.status:
            return self.status, self.headers, b""
        if request.method not in ("GET", "HEAD"):
            return 405, {}, b""
        pool = request.path.rstrip("/").rpartition("/")[2]
        if not request.path.startswith("/config/"):
            return 200 if request.path == "/healthz" else 404, {}, b""
        # The real server reports any failure to look a pool up as its own fault.
        if pool not in self.pools:
            return 500, {}, b""
        kubeconfig = {"path": "/etc/kubernetes/kubeconfig", "contents": {"source": f"data:,{SECRET}"}}
        config = {"ignition": {"version": "3.2.0"}, "storage": {"files": [kubeconfig]}}
        return 200, {"Content-Type": "application/json"}, json.dumps(config).encode()
