"""`make run`: the five incidents and a MachineSet on a practice cluster, blocked and then repaired.

All is on loopback, without root. The API server and etcd are real, and the config server is a stand-in. The hosts are
folders on this machine, so the checks that would judge this machine as if it were a RHEL host are left out. So is
image_pull, which would dial a registry.
"""

import contextlib
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path

from tests.lab import etcd_ca, machines, manifests, openshift, pki
from tests.lab.addresses import LOOPBACK
from tests.lab.ansible import Controller
from tests.lab.config_server import PORT, ConfigServer
from tests.lab.kube import Cluster
from tests.lab.serving import Relay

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
openshift_deployment_type=origin
openshift_node_group_name=node-config-master
etcd_conf_dir={folder}/{{{{ inventory_hostname }}}}
preflight_skip=etcd_health,master_ca,node_identity,node_requirements,api_endpoint,image_pull
"""
NO_DISKS = {"code": "cluster_health.gluster_devices_unset", "reason": "The practice hosts have no disks."}
INVENTORY_4 = """\
[new_workers]
worker-[2:3]
[all:vars]
ansible_connection=local
ansible_python_interpreter={python}
preflight_skip=node_identity,node_requirements,image_pull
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
    access = {"preflight_kubeconfig": cluster.kubeconfig(), "preflight_waive": [NO_DISKS]}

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
            [f"{check}.api_timeout" for check in ("cluster_health", "control_plane", "csr_backlog", "heketi_secret")],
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


def machine_set(ansible, cluster):
    # An address of this run's own, since a pointer config's port is fixed.
    vip = "127.{}.{}.{}".format(*(os.getpid() | 1 << 23).to_bytes(3, "big"))
    healthy = machines.install(cluster, "VSphere")
    machines.set_platform(cluster, "VSphere", vsphere={"apiServerInternalIPs": [vip]})
    source = f"https://{vip}:{PORT}/config/worker"
    settings = {
        "preflight_kubeconfig": cluster.kubeconfig(),
        "preflight_machine_set": machines.SET,
        "preflight_machine_count": 3,
        "preflight_probe_host": "localhost",
        "preflight_skip": "image_pull",
    }

    mistaken = machines.machine_set("VSphere", template="rhcos-4.8")
    message = "template not found, specify the full path"
    cluster.apply(
        mistaken,
        machines.machine(f"{machines.SET}-q4zt9", mistaken, "Failed", age=3600, errorMessage=message),
        machines.user_data("worker-user-data", machines.pointer(cluster, pki.Authority("earlier-ca"), source)),
    )
    with dropping_port(vip, PORT), Relay((LOOPBACK, cluster.port), address=vip, port=cluster.port):
        ansible.show(
            "OpenShift 4.18: three more machines of a MachineSet, with no inventory and three faults planted",
            [
                *(f"{check}.user_data_untrusting" for check in ("boot_config", "cluster_health")),
                "machine_set.machine_failed",
                "mcs_endpoint.timeout",
            ],
            "",
            **settings,
        )

    cluster.delete("Machine", f"{machines.SET}-q4zt9", machines.NAMESPACE)
    cluster.apply(healthy, machines.user_data("worker-user-data", machines.pointer(cluster, source=source)))
    with ConfigServer(address=vip, port=PORT):
        ansible.show("The MachineSet, its user data and the port are repaired", [], "", **settings)


@contextlib.contextmanager
def dropping_port(address=LOOPBACK, port=0):
    """A firewall needs root, but Linux also drops the packets for a listener whose queue is full."""
    with socket.create_server((address, port), backlog=0) as listener, socket.create_connection(listener.getsockname()):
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
            machine_set(ansible, cluster)
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The practice cluster is gone.")
    print("The practice cluster is gone. For your own, run: make run INVENTORY=hosts")


if __name__ == "__main__":
    main()
