"""What a 4.18 worker does after the playbook reboots it: it pulls the pause image, and a real kubelet starts."""

import contextlib
import re

from tests.compare import rendered
from tests.lab import kubelet
from tests.lab.kube_signer import signer

# The playbook asks the API server for the kubelet's health, and the lab's server has no certificate for kubelets.
_OPEN_TO_THE_LAB = {
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
}


@contextlib.contextmanager
def admitting_nodes(cluster):
    """Within the block a kubelet may file CSRs, and the approved ones are signed. Only the playbook approves."""
    before = kubelet.machine_state()
    kubelet.admit_bootstrapper(cluster)
    with signer(cluster):
        yield
    assert kubelet.machine_state() == before, "a kubelet has changed this machine"


def boot(host, cluster):
    # It is installed only now, so no task of the playbook can have changed how it is confined.
    node = kubelet.Kubelet(host, cluster, _OPEN_TO_THE_LAB)
    # The network plugin runs in a pod, and no pod starts without the pause image.
    if not _pulls_pause_image(host):
        host.path(kubelet.CNI_CONFIG).unlink()
    node.start()
    node.await_log("Started kubelet")


def _pulls_pause_image(host):
    """Pull as CRI-O would, with the files that the pool served."""
    host.run("update-ca-trust")
    image = re.search(r'pause_image = "(.*)"', host.path(rendered.CRIO).read_text())[1]
    proxy = host.path(rendered.PROXY)
    settings = proxy.read_text().split() if proxy.exists() else []
    pull = host.run("env", *settings, "podman", "pull", "--authfile", rendered.PULL_SECRET, image, check=False)
    return not pull.returncode
