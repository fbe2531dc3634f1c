"""Whole healthy installations, each about to be scaled up. A test breaks one thing and runs the gate."""

import contextlib

from tests.lab import addresses, config_server, etcd_ca, openshift
from tests.lab.etcd import EtcdCluster
from tests.lab.master_files import write_master_files
from tests.lab.serving import Relay

REGISTRY_PASSWORD = "lab-registry-password"


class Site3:
    """OpenShift 3.11 on RHEL 7.9. The three masters run etcd, and the first holds both CAs."""

    def __init__(self, cluster, hosts, masters=openshift.MASTERS):
        self.cluster, self.hosts = cluster, hosts
        hosts.release = "7.9"
        self.masters = [hosts[name] for name in masters]
        self.ca_dir = self.masters[0].path("/etc/etcd/ca")
        self.etcd_ca = etcd_ca.write_ca(self.ca_dir)
        for master in self.masters:
            master.serve_names()
            etcd_ca.issue_member(self.ca_dir, master.root, master.name, master.address)
            etcd_ca.issue_master_client(self.ca_dir, master.root, master.name, master.address)
            write_master_files(master.root, cluster, first=master is self.masters[0])
        self.etcd = EtcdCluster(self.masters).start()

    def inventory(self, variables=None, line=None, **groups):
        """Keywords replace or add groups. With no new_ group it adds node-2; new masters are new nodes too."""
        adds_something = any(group.startswith("new_") for group in groups)
        masters = [master.name for master in self.masters]
        groups = {
            "masters": masters,
            "etcd": masters,
            "nodes": (*masters, *openshift.NODES),
            "new_nodes": groups.get("new_masters", ()) if adds_something else ["node-2"],
            **groups,
        }
        variables = {
            "openshift_deployment_type": "openshift-enterprise",
            "openshift_release": "v3.11",
            "openshift_master_cluster_hostname": addresses.API_INT,
            "openshift_node_group_name": "node-config-compute",
            "oreg_auth_user": "lab",
            "oreg_auth_password": REGISTRY_PASSWORD,
            **(variables or {}),
        }
        return "\n".join(["[OSEv3:children]", *groups, "", self.hosts.inventory(variables, line, **groups)])


class Site4(contextlib.ExitStack):
    """OpenShift 4.18 and two new RHEL 8.10 workers. api-int is master-0, which answers on 22623 and the API's port."""

    def __init__(self, cluster, hosts, workers=("worker-2", "worker-3"), server=config_server.ConfigServer):
        super().__init__()
        self.cluster, self.hosts = cluster, hosts
        self.master = hosts["master-0"]
        self.workers = [hosts[name] for name in workers]
        self.kubeconfig = cluster.kubeconfig(server=cluster.public_url)
        hosts.resolve(addresses.API_INT, self.master.address)
        self.config_server = self.enter_context(server(self.master, "::", config_server.PORT))
        self.api_relay = self.enter_context(Relay((addresses.LOOPBACK, cluster.port), self.master, "::", cluster.port))

    def inventory(self, variables=None, line=None, **groups):
        """Keywords replace or add groups."""
        variables = {"openshift_kubeconfig_path": self.kubeconfig, **(variables or {})}
        return self.hosts.inventory(variables, line, **{"new_workers": [host.name for host in self.workers], **groups})
