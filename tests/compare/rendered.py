"""The worker pool's rendered MachineConfig, and a config server that serves it."""

import base64
import gzip
import json
from urllib.parse import quote

from tests.lab import config_server, wire

REGISTRIES = "/etc/containers/registries.conf"
POLICY = "/etc/containers/policy.json"
PULL_SECRET = "/var/lib/kubelet/config.json"
CRIO = "/etc/crio/crio.conf.d/00-default"
PROXY = "/etc/mco/proxy.env"
ANCHORS = "/etc/pki/ca-trust/source/anchors"
USER_CA_BUNDLE = f"{ANCHORS}/openshift-config-user-ca-bundle.crt"


def of_pool(cluster, pool="worker"):
    name = cluster.get("MachineConfigPool", pool)["status"]["configuration"]["name"]
    return cluster.get("MachineConfig", name)


def change(cluster, spec):
    cluster.patch("MachineConfig", of_pool(cluster)["metadata"]["name"], {"spec": spec})


def put_file(cluster, path, text, mode=0o644, is_compressed=False):
    """Add or replace a file. The files are sorted by path, as the machine config operator sorts them."""
    contents = {"source": f"data:,{quote(text)}"}
    if is_compressed:
        packed = base64.b64encode(gzip.compress(text.encode())).decode()
        contents = {"source": f"data:;base64,{packed}", "compression": "gzip"}
    files = {file["path"]: file for file in of_pool(cluster)["spec"]["config"].get("storage", {}).get("files", ())}
    files[path] = {"path": path, "mode": mode, "contents": contents}
    change(cluster, {"config": {"storage": {"files": [files[name] for name in sorted(files)]}}})


class ConfigServer(config_server.ConfigServer):
    def __init__(self, cluster, *arguments):
        super().__init__(*arguments)
        self._cluster = cluster

    def answer(self, request):
        status, headers, body = super().answer(request)
        if not body:
            return status, headers, body
        try:
            config = of_pool(self._cluster, request.path.rpartition("/")[2])["spec"]["config"]
        except wire.ApiError:
            return 500, {}, b""
        return status, headers, json.dumps(config).encode()
