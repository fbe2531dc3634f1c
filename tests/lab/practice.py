"""`make run`: the five incidents on a practice cluster, blocked and then repaired. All on loopback, without root.

The API server and etcd are real. The hosts are folders on this machine, so only the checks that the incidents concern
are run, and the config server is a stand-in.
"""

import contextlib
import signal
import socket
import sys
import tempfile
from pathlib import Path

from tests.lab import etcd_ca, manifests, openshift
from tests.lab.addresses import LOOPBACK
from tests.lab.ansible import Controller
from tests.lab.config_server import ConfigServer
from tests.lab.kube import Cluster

INVENTORY_3 = """\
[masters]
master-[0:2]
[new_masters]
master-3
[nodes]
node-[0:1]
[nodes:children]
masters
[new_nodes:children]
new_masters
[etcd:children]
masters
[glusterfs_registry]
node-0
master-3
[all:vars]
ansible_connection=local
ansible_python_interpreter={python}
etcd_conf_dir={folder}/{{{{ inventory_hostname }}}}
preflight_only=inventory,control_plane,csr_backlog,heketi_secret,etcd_ca
"""
INVENTORY_4 = """\
[new_workers]
worker-[2:3]
[all:vars]
ansible_connection=local
ansible_python_interpreter={python}
preflight_only=inventory,control_plane,csr_backlog,cluster_health,mcs_endpoint
"""


class Practice(Controller):
    def echo(self, output):
        """Only the summary. A run that has none is shown whole."""
        start, end = output.find("Preflight BLOCKED"), output.find("Reports:")
        print(output[max(start, output.find("Preflight PASSED"), 0) : end if end > 0 else None], flush=True)

    def show(self, story, expected, inventory, **variables):
        print(f"\n===== {story}\n", flush=True)
        run = self.preflight(inventory, **variables)
        if run.blocking_codes != expected or bool(run.rc) != bool(expected):
            sys.exit(f"That should have been blocked by: {', '.join(expected) or 'nothing'}.")


def openshift_3(ansible, cluster, folder):
    openshift.openshift3(cluster)
    openshift.heketi(cluster, "registry", "default", key="practice-key", secret=None, gluster_nodes=["node-0"])
    authority = etcd_ca.write_ca(folder / "master-0/ca")
    for master in openshift.MASTERS:
        (folder / master).mkdir(exist_ok=True)
        member = authority.issue(master).cert
        for name, text in {"ca.crt": authority.cert, "server.crt": member, "peer.crt": member}.items():
            (folder / master / name).write_text(text)
    inventory = INVENTORY_3.format(python=sys.executable, folder=folder)
    access = {"preflight_kubeconfig": cluster.kubeconfig()}

    config = folder / "master-0/ca/openssl.cnf"
    aside = config.rename(folder / "openssl.cnf")
    cluster.apply(manifests.csr("csr", node="node-1", age=7200, user=manifests.BOOTSTRAPPER_3))
    cluster.clone("CertificateSigningRequest", "csr", 299)
    ansible.show(
        "OpenShift 3.11: a new master, with four faults planted",
        [
            "csr_backlog.too_many_pending",
            "etcd_ca.file_missing",
            "heketi_secret.no_key",
            "inventory.new_master_in_etcd",
        ],
        inventory + "[etcd:children]\nnew_masters\n",
        **access,
    )

    aside.rename(config)
    for request in cluster.list("CertificateSigningRequest"):
        cluster.delete("CertificateSigningRequest", request["metadata"]["name"])
    inventory += "openshift_storage_glusterfs_registry_heketi_admin_key=practice-key\n"
    with cluster.frozen("apiserver"):
        ansible.show(
            "Those are repaired, but now the API server hangs",
            ["control_plane.api_timeout", "csr_backlog.api_timeout", "heketi_secret.api_timeout"],
            inventory,
            **access,
        )
    ansible.show("The API server is back", [], inventory, **access)


def openshift_4(ansible, cluster):
    cluster.reset()
    openshift.openshift4(cluster)
    inventory = INVENTORY_4.format(python=sys.executable)
    with dropping_port() as port:
        settings = {"openshift_kubeconfig_path": cluster.kubeconfig(), "openshift_node_bootstrap_port": port}
        story = "OpenShift 4.18: two new workers, whose packets to the config server are dropped"
        ansible.show(story, ["mcs_endpoint.timeout"], inventory, **settings)
    with ConfigServer(port=port):
        ansible.show("The port is open", [], inventory, **settings)


@contextlib.contextmanager
def dropping_port():
    """A firewall needs root, but Linux also drops the packets for a listener whose queue is full."""
    with socket.create_server((LOOPBACK, 0), backlog=0) as listener, socket.create_connection(listener.getsockname()):
        yield listener.getsockname()[1]


def main():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("Starting etcd and kube-apiserver on loopback.", flush=True)
    try:
        with tempfile.TemporaryDirectory(prefix="practice-") as folder, Cluster("1.34") as cluster:
            ansible = Practice(Path(folder, "controller"))
            openshift_3(ansible, cluster, Path(folder))
            openshift_4(ansible, cluster)
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The practice cluster is gone.")
    print("The practice cluster is gone. For your own, run: make run INVENTORY=hosts")


if __name__ == "__main__":
    main()
