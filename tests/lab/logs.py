"""Log lines in the form of the config server and the machine approver, and a stand-in kubelet that serves them."""

from urllib.parse import parse_qsl, urlsplit

from tests.lab import openshift
from tests.lab.serving import HttpListener
from tests.lab.wire import ago

SERVER, APPROVER = "machine-config-server", "machine-approver-controller"
APPROVER_LOG = ("openshift-cluster-machine-approver", "machine-approver", APPROVER)
IGNITION_ACCEPTS = "application/vnd.coreos.ignition+json;version=3.4.0, */*;q=0.1"


def line(age, text, level="I", file="api.go"):
    """One line of klog, behind the kubelet's timestamp. `age` is in seconds."""
    time = ago(age).rstrip("Z")
    return f"{time}.123456789Z {level}{time[5:7]}{time[8:10]} {time[11:]}.123400       1 {file}:116] {text}\n"


def fetch(age, address, agent="Ignition/2.18.0", accept=IGNITION_ACCEPTS, pool='"worker"'):
    client = f"[{address}]" if ":" in address else address
    return line(
        age, f'Pool {pool} requested by address:"{client}:40312" User-Agent:"{agent}" Accept-Header: "{accept}"'
    )


def of_config_servers(*lines, started=30 * 86400):
    """Return the logs of the three config servers. The second one got the requests."""
    texts = [line(started, "Launching server on :22623")] * 3
    texts[1] += "".join(lines)
    return {(openshift.MCO, f"{SERVER}-{master}", SERVER): text for master, text in zip(openshift.MASTERS, texts)}


class LogKubelet(HttpListener):
    """Answers the API server's requests for container logs, as a kubelet does."""

    def __init__(self, host, cluster, logs):
        super().__init__(host, port=10250)
        self.logs, self.tls = logs, cluster.ca.issue("kubelet", names=[host.address]).server_context()

    def answer(self, request):
        url = urlsplit(request.path)
        query, text = dict(parse_qsl(url.query)), self.logs.get(tuple(url.path.split("/")[2:]))
        if text is None:
            return 404, {}, b"no such container"
        lines = text.splitlines(keepends=True)[-int(query["tailLines"]) :]
        return 200, {"Content-Type": "text/plain"}, "".join(lines).encode()[: int(query["limitBytes"])]
