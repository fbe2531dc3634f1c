"""A real etcd and kube-apiserver, with RBAC and an audit log. There is no kubelet and no controller manager."""

import contextlib
import http.client
import json
import secrets
import shutil
import signal
import socket
import tempfile
from pathlib import Path

from tests.lab import addresses, isolation, kube_store, pki, processes, tools, wire
from tests.lab.addresses import LOOPBACK

_LAB_USER = "lab"
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # Events are logged on arrival, so all of a finished client's are in the file.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "users": ["system:apiserver", _LAB_USER]}, {"level": "Metadata"}],
}
_LESS_GARBAGE_COLLECTION = {"GOGC": "400"}
_STARTED_WHEN_PRESENT = ("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-node-lease")


class ApiServer:
    """Listens on loopback; in an isolated process, on the lab's addresses too."""

    def __init__(self, version="1.34", port=None, flags=()):
        self.version, self._flags = version, flags
        self._bin = tools.prefix(f"kube-{version}") / "bin"
        free_port, store_port, self._peer_port = _free_ports(3)
        self.port = port or free_port
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.store = kube_store.Store(store_port)
        self.ca = pki.Authority("openshift-signer")
        self._tls = self.ca.client_context()
        self._token = secrets.token_hex(16)
        self._processes = {}

    def __enter__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="kube-"))
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.dir)

    @property
    def public_url(self):
        return f"https://{addresses.API}:{self.port}" if isolation.is_active() else self.url

    @property
    def internal_url(self):
        return f"https://{addresses.API_INT}:{self.port}" if isolation.is_active() else self.url

    @property
    def is_running(self):
        return sum(process.poll() is None for process in self._processes.values()) == 2

    def start(self):
        """Start both processes afresh, on the data that they had."""
        self.stop()
        self._launch("etcd", "etcd", self._etcd_flags(), lambda: self.store.call("range", key=wire.b64("/")))
        flags = [*self._apiserver_flags(), *self._flags]
        self._launch(
            "apiserver", "kube-apiserver", flags, lambda: [self.request("GET", p) for p in _STARTED_WHEN_PRESENT]
        )

    def stop(self):
        for name in list(self._processes):
            self.kill(name)

    def kill(self, name="apiserver"):
        """End "apiserver" or "etcd"."""
        processes.kill(self._processes.pop(name))

    @contextlib.contextmanager
    def frozen(self, name="apiserver"):
        """Within the block, connections to "apiserver" or "etcd" open and nothing answers."""
        process = self._processes[name]
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    def request(self, method, path, body=None):
        """Call the API with every right, unaudited. Raises wire.ApiError from status 400 up."""
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
        }
        connection = http.client.HTTPSConnection(LOOPBACK, self.port, timeout=30, context=self._tls)
        return wire.call(connection, method, path, body, headers)

    def audit(self, user=None):
        """One audit event for each request since the log was last cleared."""
        whole_lines = (self.dir / "audit.log").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if user in (None, event["user"].get("username"))]

    def clear_audit(self):
        (self.dir / "audit.log").write_text("")

    def _launch(self, name, program, flags, is_ready):
        log = self.dir / f"{name}.log"
        self._processes[name] = processes.spawn(self._bin / program, *flags, log=log, env=_LESS_GARBAGE_COLLECTION)
        processes.wait_for(is_ready, program, self._processes[name], log)

    def _etcd_flags(self):
        client, peer = f"http://{LOOPBACK}:{self.store.port}", f"http://{LOOPBACK}:{self._peer_port}"
        return [
            f"--data-dir={self.dir / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            f"--max-txn-ops={kube_store.MAX_OPERATIONS}",
            "--max-request-bytes=10000000",
            "--heartbeat-interval=100",
            "--election-timeout=500",
            "--unsafe-no-fsync",
        ]

    def _apiserver_flags(self):
        names = [LOOPBACK, "::1", "localhost", addresses.API, addresses.API_INT, addresses.CONTROLLER]
        serving = self.ca.issue("kube-apiserver", names=names)
        # Tokens that were handed out stay good across a restart.
        token_key = self._file("tokens.key", self.ca.key)
        return [
            f"--etcd-servers=http://{LOOPBACK}:{self.store.port}",
            "--storage-media-type=application/json",
            f"--bind-address={'0.0.0.0' if isolation.is_active() else LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            *(["--insecure-port=0"] if self.version == "1.17" else []),
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.1.0.0/24",
            f"--cert-dir={self.dir}",
            f"--client-ca-file={self._file('ca.crt', self.ca.cert)}",
            f"--tls-cert-file={self._file('serving.crt', serving.cert)}",
            f"--tls-private-key-file={self._file('serving.key', serving.key)}",
            f"--token-auth-file={self._file('tokens.csv', f'{self._token},{_LAB_USER},1,system:masters')}",
            f"--service-account-key-file={token_key}",
            f"--service-account-signing-key-file={token_key}",
            f"--service-account-issuer={self.url}",
            "--authorization-mode=Node,RBAC",
            # These wait for controllers that the lab does not run.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            "--kubelet-preferred-address-types=InternalIP",
            f"--audit-policy-file={self._file('audit-policy.json', json.dumps(_AUDIT_POLICY))}",
            # The server appends only to a log that it finds; one that it creates cannot be cleared under it.
            f"--audit-log-path={self._file('audit.log', '')}",
        ]

    def _file(self, name, text):
        path = self.dir / name
        path.write_text(text)
        return path


def _free_ports(count):
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]
