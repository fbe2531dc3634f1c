"""What happens on a host when the playbook starts a service: a real etcd, a real 4.x kubelet, or a 3.x stand-in."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

from tests.compare import reboot
from tests.lab import openshift, processes, wire
from tests.lab.host import TOOLS
from tests.lab.serving import HttpListener

KUBELET_PORT = 10250
BOOTSTRAP_KUBECONFIG = "/etc/origin/node/bootstrap.kubeconfig"
_STATIC_PODS = {"apiserver.yaml": "api", "controller.yaml": "controllers"}


class Services(HttpListener):
    """stand_ins/module.py asks for /HOST/UNIT. `follows_node` are the pods that a new node gets."""

    def __init__(self, cluster, hosts, is_3x):
        super().__init__()
        self.cluster, self.hosts, self.is_3x, self.follows_node = cluster, hosts, is_3x, []
        self._running, self._kubelets = contextlib.ExitStack(), set()
        # A lab process ends with the thread that started it, so that cannot be the request's.
        self._starter = self._running.enter_context(ThreadPoolExecutor(1))

    def stop(self):
        super().stop()
        self._running.close()

    def answer(self, request):
        _, host, unit = request.path.split("/")
        if unit == "etcd":
            self._starter.submit(self._start_etcd, self.hosts[host]).result()
        elif unit == "reboot":
            self._starter.submit(self._reboot, self.hosts[host]).result()
        elif unit in ("origin-node", "atomic-openshift-node"):
            self._starter.submit(self._start_kubelet, self.hosts[host]).result()
        return 200, {}, b""

    def _reboot(self, host):
        if not self._kubelets:
            self._running.enter_context(reboot.admitting_nodes(self.cluster))
        self._kubelets.add(host.name)
        reboot.boot(host, self.cluster)

    def _start_kubelet(self, host):
        """If the real oc gets through from the host with the kubelet's kubeconfig, the node is there and approved."""
        oc = [f"{TOOLS}/oc/bin/oc", f"--kubeconfig={BOOTSTRAP_KUBECONFIG}", "--request-timeout=8s"]
        if host.run(*oc, "get", "--raw=/api", check=False).returncode:
            return
        name = host.run("hostname").stdout.strip().lower()
        node = openshift.node3(name)
        node["status"]["addresses"] = [{"type": "Hostname", "address": name}]
        manifests = host.path("/etc/origin/node/pods")
        pods = [openshift.static_pod3(pod, name) for file, pod in _STATIC_PODS.items() if (manifests / file).exists()]
        # The API server refuses an invalid name.
        with contextlib.suppress(wire.ApiError):
            self.cluster.apply(node, *pods, *self.follows_node)
        if host.name not in self._kubelets:
            self._kubelets.add(host.name)
            self._running.enter_context(_Health(host, port=KUBELET_PORT)).tls = self.cluster.ca.issue(
                name
            ).server_context()

    def _start_etcd(self, host):
        """On the configuration and the certificates that the playbook gave it."""
        settings = re.findall(r'(?m)^(ETCD_\w+)="?(.*?)"?$', host.path("/etc/etcd/etcd.conf").read_text())
        log = host.path("/var/log/messages")
        if not log.exists():
            etcd = host.spawn(f"{TOOLS}/etcd-3.2/bin/etcd", env=dict(settings))
            with contextlib.suppress(TimeoutError):
                processes.wait_for(lambda: "ready to serve" in log.read_text(), "etcd", etcd, timeout=20)


class _Health(HttpListener):
    def answer(self, request):
        return 200, {}, b"ok"
