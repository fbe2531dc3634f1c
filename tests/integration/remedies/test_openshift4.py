"""Each remedy is taken from its finding and applied, and then the gate passes."""

import json
import re

import pytest

from tests.lab import addresses, manifests, openshift, pki
from tests.lab.config_server import PORT
from tests.lab.proxy import Proxy
from tests.lab.serving import Relay

applies = pytest.mark.applies


@applies("mcs_endpoint.timeout", "api_endpoint.timeout")
def test_admitting_the_printed_addresses_clears_the_floating_ip_incident(site4, ansible):
    worker, ports = site4.workers[0], f"{{ {PORT}, {site4.cluster.port} }}"
    site4.master.nft(
        f"table inet group {{ chain in {{ type filter hook input priority 0; tcp dport {ports} drop; }}; }}"
    )
    inventory = f"[new_workers]\n{worker.inventory_line(ansible_host=worker.use_floating_ip())}\n"
    settings = {"openshift_kubeconfig_path": str(site4.kubeconfig), "preflight_timeout": 2}

    blocked = ansible.preflight(inventory, **settings)
    for finding in map(blocked.finding, blocked.blocking_codes):
        port = re.search(r"on TCP (\d+)", finding.remedy)[1]
        for address in re.findall(r"\d+(?:\.\d+){3}", finding.remedy):
            site4.master.nft(f"insert rule inet group in ip saddr {address} tcp dport {port} accept")

    assert blocked.blocking_codes == ["api_endpoint.timeout", "mcs_endpoint.timeout"]
    assert ansible.preflight(inventory, **settings).rc == 0


@applies("mcs_endpoint.no_dns")
def test_naming_the_virtual_ip_where_api_int_is_in_no_dns(operator4, site4):
    platform = {"type": "VSphere", "vsphere": {"apiServerInternalIPs": [site4.master.address]}}
    site4.cluster.patch("Infrastructure", "cluster", {"status": {"platformStatus": platform}})
    site4.hosts.resolve(addresses.API_INT)

    assert operator4.gate() == ["mcs_endpoint.no_dns"]
    operator4.set("mcs_endpoint.no_dns")
    assert operator4.gate() == []


@applies("mcs_endpoint.wrong_cluster", "security_group.wrong_cluster")
def test_a_kubeconfig_with_one_cluster(operator4, site4, tmp_path):
    config = site4.cluster.config(server=site4.cluster.public_url)
    config["clusters"].insert(0, {"name": "first", "cluster": {"server": "https://api.stage.test:6443"}})
    operator4.kubeconfig = operator4.variables["openshift_kubeconfig_path"] = tmp_path / "config"
    operator4.kubeconfig.write_text(json.dumps(config))

    assert operator4.gate() == ["mcs_endpoint.wrong_cluster"]
    operator4.kubeconfig.write_text(operator4.run("mcs_endpoint.wrong_cluster"))
    assert operator4.gate() == []


@applies("mcs_endpoint.no_port", "security_group.no_port")
def test_naming_the_config_server_where_the_kubeconfig_has_no_port(operator4, site4):
    site4.enter_context(Relay((addresses.LOOPBACK, site4.cluster.port), address=addresses.CONTROLLER, port=443))
    operator4.variables["openshift_kubeconfig_path"] = site4.cluster.kubeconfig(server=f"https://{addresses.API}")

    assert operator4.gate() == ["mcs_endpoint.no_port"]
    variable = re.search(r"set (\w+)", operator4.told("mcs_endpoint.no_port").remedy)[1]
    operator4.variables[variable] = f"https://{addresses.API_INT}:{PORT}"
    assert operator4.gate() == []


@applies(
    "mcs_endpoint.proxy_failed", "node_requirements.selinux", "cluster_health.pool_missing", "mcs_endpoint.unknown_pool"
)
def test_settings_on_the_host_and_in_the_inventory(operator4, site4):
    proxy = site4.enter_context(Proxy(address=addresses.CONTROLLER))
    proxy.status = 403
    worker = site4.workers[0]
    worker.write("/root/.bashrc", f"export https_proxy={proxy.url}\n")
    worker.set_selinux("disabled")
    operator4.variables["openshift_node_machineconfigpool"] = "wroker"

    assert len(operator4.gate()) == 4
    name = re.search(r"Add (\S+) to no_proxy", operator4.told("mcs_endpoint.proxy_failed").remedy)[1]
    worker.write("/root/.bashrc", f"export https_proxy={proxy.url} no_proxy={name}\n")
    remedy = operator4.told("node_requirements.selinux").remedy
    worker.write(re.search(r"/etc/[\w/]+", remedy)[0], "\n".join(re.findall(r"[A-Z]+=\w+", remedy)))
    variable = re.search(r"openshift_\w+", operator4.told("mcs_endpoint.unknown_pool").remedy)[0]
    operator4.variables[variable] = operator4.run("cluster_health.pool_missing").splitlines()[-1].split()[0]
    assert operator4.gate() == []


@applies("cluster_health.rhel_workers_removed", "inventory.nothing_to_add")
@pytest.mark.parametrize("new_workers", [["worker-2"], []])
def test_checking_for_machines_instead(operator4, site4, new_workers):
    site4.cluster.apply(openshift.cluster_version("4.19.0"))
    operator4.groups["new_workers"] = new_workers

    (code,) = operator4.gate("inventory,cluster_health")
    operator4.set(code)
    operator4.groups["new_workers"] = []
    assert operator4.gate() == []


@applies(
    "cluster_health.config_server_ca_expired",
    "cluster_health.user_data_untrusting",
    "boot_config.config_server_ca_expired",
    "boot_config.user_data_untrusting",
)
def test_a_new_ca_for_the_config_server_and_user_data_that_trusts_it(operator4, site4):
    """The first command also restarts the config servers, which no kubelet here brings back.

    boot_config gives the same two findings when it runs alone.
    """
    cluster, expired = site4.cluster, pki.Authority(days=pki.EXPIRED)
    cluster.apply(manifests.config_map("root-ca", "kube-system", {"ca.crt": expired.cert}))
    cluster.apply(manifests.secret("machine-config-server-tls", openshift.MCO, {"tls.crt": "", "tls.key": ""}))
    operator4.variables["preflight_scaleup"], operator4.groups["new_workers"] = "machine", []

    assert operator4.gate("cluster_health") == ["cluster_health.config_server_ca_expired"]
    operator4.run("cluster_health.config_server_ca_expired")
    assert operator4.gate("cluster_health") == []

    cluster.apply(openshift.worker_user_data(cluster, expired))
    assert operator4.gate("cluster_health") == ["cluster_health.user_data_untrusting"]
    operator4.run("cluster_health.user_data_untrusting")
    assert operator4.gate("cluster_health") == []


@applies("csr_backlog.too_many_pending", "csr_backlog.approver_cut_off")
def test_deleting_the_requests_that_the_printed_command_lists(operator4, site4):
    site4.cluster.apply(manifests.csr("csr", age=60))
    site4.cluster.clone("CertificateSigningRequest", "csr", 106)
    operator4.variables["preflight_scaleup"], operator4.groups["new_workers"] = "machine", []

    code, *_ = operator4.gate("csr_backlog")
    names = [line.split()[0] for line in operator4.run(code).splitlines()[1:11]]
    delete = re.search(r"oc delete csr NAME", operator4.told(code).remedy)[0]
    operator4.run(code, delete.replace("NAME", " ".join(names)))
    assert operator4.gate("csr_backlog") == []


def test_the_commands_that_only_show_more_run_as_printed(operator4, site4):
    cluster = site4.cluster
    cluster.set_condition("ClusterOperator", "etcd", "Degraded", True, message="member-is-slow")
    cluster.patch("MachineConfigPool", "worker", {"status": {"configuration": {"name": "deleted-config"}}})
    cluster.apply(manifests.pod("etcd-master-1", "openshift-etcd", "master-1", {"k8s-app": "etcd"}, ready=False))

    shown = "".join(map(operator4.run, operator4.gate("control_plane,cluster_health")))

    assert all(word in shown for word in ("member-is-slow", "deleted-config", "CrashLoopBackOff"))
