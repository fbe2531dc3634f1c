"""Each remedy is taken from its finding and applied, and then the gate passes."""

import re

import pytest

from tests.lab import addresses, etcd_ca, openshift, pki
from tests.lab.heketi import Heketi
from tests.lab.proxy import Proxy

applies = pytest.mark.applies
REORDERED = ["master-1", "master-0", "master-2"]


@applies("etcd_ca.wrong_host", "master_ca.wrong_host", "master_ca.ca_host_not_first", "master_ca.several_certificates")
def test_finding_the_two_cas(operator3, site3):
    operator3.groups.update(masters=REORDERED, etcd=REORDERED, new_masters=["master-3"])
    operator3.variables["openshift_ca_host"] = "master-0"
    ca = site3.masters[0].path("/etc/origin/master/ca.crt")
    ca.write_text(ca.read_text() + pki.Authority("root").cert)
    only = "etcd_ca,master_ca"

    assert operator3.gate(only) == ["etcd_ca.wrong_host", "master_ca.ca_host_not_first"]
    operator3.set("etcd_ca.wrong_host")
    del operator3.variables[re.search(r"Remove (\w+)", operator3.told("master_ca.ca_host_not_first").remedy)[1]]
    assert operator3.gate(only) == ["master_ca.wrong_host"]
    first, group = re.search(r"Put (\S+) first in \[(\w+)\]", operator3.told("master_ca.wrong_host").remedy).groups()
    operator3.groups[group] = sorted(REORDERED, key=lambda host: host != first)
    assert operator3.gate(only) == ["master_ca.several_certificates"]
    operator3.run("master_ca.several_certificates")
    assert operator3.gate(only) == []


@applies("etcd_ca.file_missing", "etcd_ca.file_unusable", "etcd_ca.serial_in_use")
def test_a_damaged_etcd_ca_signs_again(operator3, site3):
    operator3.groups["new_masters"] = ["master-3"]
    (site3.ca_dir / "openssl.cnf").unlink()
    (site3.ca_dir / "serial").write_text("not a number\n")

    assert not etcd_ca.can_sign(site3.ca_dir)
    assert operator3.gate("etcd_ca") == ["etcd_ca.file_missing", "etcd_ca.file_unusable"]
    operator3.run("etcd_ca.file_missing")
    operator3.run("etcd_ca.file_unusable")
    assert operator3.gate("etcd_ca") == []

    (site3.ca_dir / "serial").write_text("01\n")
    assert operator3.gate("etcd_ca") == ["etcd_ca.serial_in_use"]
    operator3.run("etcd_ca.serial_in_use")
    assert operator3.gate("etcd_ca") == []
    assert etcd_ca.can_sign(site3.ca_dir)


@applies("etcd_health.member_unstarted")
def test_removing_a_member_that_never_started(operator3, site3):
    operator3.groups["new_etcd"] = ["etcd-3"]
    site3.etcd.add_unstarted(site3.hosts["etcd-3"])

    assert operator3.gate("etcd_health") == ["etcd_health.member_unstarted"]
    operator3.run("etcd_health.member_unstarted")
    assert operator3.gate("etcd_health") == []


@applies("heketi_secret.no_key", "heketi_secret.wrong_key", "cluster_health.gluster_devices_unset")
def test_setting_what_gluster_needs(operator3, site3, blank_disk):
    """The command that prints the key needs a kubelet, so the key is the one that the lab gave the server."""
    openshift.heketi(site3.cluster, key="s3cret", secret=None)
    operator3.groups["glusterfs"] = [*openshift.NODES, "node-2"]
    only = "heketi_secret,cluster_health"

    assert operator3.gate(only) == ["cluster_health.gluster_devices_unset", "heketi_secret.no_key"]
    operator3.set("cluster_health.gluster_devices_unset")
    operator3.variables["glusterfs_devices"] = (
        operator3.variables["glusterfs_devices"].replace("/dev/sdb", blank_disk).strip("'")
    )
    operator3.variables[operator3.told("heketi_secret.no_key").remedy.split()[1]] = "mistyped"
    assert operator3.gate(only) == ["heketi_secret.wrong_key"]
    operator3.variables[operator3.told("heketi_secret.wrong_key").remedy.split()[1]] = "s3cret"
    assert operator3.gate(only) == []


@applies("node_identity.not_in_no_proxy", "node_identity.oc_through_proxy")
def test_exempting_names_from_the_masters_proxies(operator3, site3):
    first = site3.masters[0]
    with Proxy(address=addresses.CONTROLLER) as proxy:
        proxy.status = 403
        first.write("/etc/origin/master/master.env", f"HTTPS_PROXY={proxy.url}\n")
        first.write("/root/.bashrc", f"export https_proxy={proxy.url}\n")

        assert len(operator3.gate("node_identity")) == 2
        told = operator3.told("node_identity.not_in_no_proxy")
        first.write(
            re.search(r"/etc/\S+env", told.remedy)[0], f"HTTPS_PROXY={proxy.url}\nNO_PROXY={told.evidence.name}\n"
        )
        name = operator3.told("node_identity.oc_through_proxy").remedy.split()[1]
        first.write("/root/.bashrc", f"export https_proxy={proxy.url} no_proxy={name}\n")
        assert operator3.gate("node_identity") == []


@applies("etcd_ca.stale_certificate", "master_ca.stale_certificate", "etcd_ca.ca_host_not_a_member")
def test_moving_the_certificates_of_an_earlier_host_away(operator3, site3):
    first, earlier = site3.masters[0], addresses.of("node-9")
    etcd_ca.issue_member(site3.ca_dir, site3.hosts["node-1"].root, "etcd-3", earlier)
    kept = site3.cluster.ca.issue("master-3", names=[earlier]).cert
    first.write("/etc/origin/generated-configs/master-master-3/master.server.crt", kept)
    first.write("/etc/origin/generated-configs/master-master-3.tgz", kept)
    operator3.groups.update(new_masters=["master-3"], new_etcd=["etcd-3"])
    operator3.variables["etcd_ca_host"] = "master0"
    only, stale = "etcd_ca,master_ca", ["etcd_ca.stale_certificate", "master_ca.stale_certificate"]

    assert "etcd_ca.ca_host_not_a_member" in operator3.gate(only)
    operator3.variables[operator3.told("etcd_ca.ca_host_not_a_member").remedy.split()[1]] = first.name
    assert operator3.gate(only) == stale
    for code in stale:
        operator3.run(code)
    assert operator3.gate(only) == []
    assert [path.name for path in first.path("/etc/origin/generated-configs").iterdir()] == ["master-master-3.old"]


@applies(
    "inventory.etcd_run_not_alone",
    "inventory.unknown_node_group",
    "inventory.variable_refused",
    "inventory.variable_removed",
    "inventory.variable_unset",
)
def test_correcting_the_inventorys_variables(operator3):
    operator3.groups.update(new_nodes=["node-2"], new_etcd=["etcd-3"])
    operator3.variables.update(
        openshift_node_group_name="node-config-computer",
        openshift_pkg_version="3.11.146",
        openshift_hostname="old",
        openshift_cloudprovider_kind="aws",
    )

    assert len(operator3.gate("inventory")) == 5
    operator3.set("inventory.etcd_run_not_alone")
    operator3.set("inventory.variable_refused")
    meant = re.search(r"mean (.*)\?", operator3.told("inventory.unknown_node_group").remedy)[1]
    operator3.variables["openshift_node_group_name"] = meant
    operator3.variables[operator3.told("inventory.variable_unset").summary.split()[0]] = "prod"
    del operator3.variables[operator3.told("inventory.variable_removed").summary.split()[-1].rstrip(".")]
    assert operator3.gate("inventory") == []


@applies("heketi_secret.pod_missing", "heketi_secret.no_url")
def test_saying_where_heketi_is(operator3, site3):
    def follow(code, value):
        assert operator3.gate("heketi_secret") == [code]
        operator3.variables[re.search(r"[Ss]et (\w+)", operator3.told(code).remedy)[1]] = value
        assert operator3.gate("heketi_secret") == []

    openshift.heketi(site3.cluster, namespace="storage", key="s3cret")
    operator3.groups["glusterfs"] = [*openshift.NODES, "node-2"]
    operator3.variables["openshift_storage_glusterfs_heketi_admin_key"] = "s3cret"
    follow("heketi_secret.pod_missing", "storage")

    with Heketi("s3cret", address=addresses.CONTROLLER) as heketi:
        outside = {"is_native": False, "url": heketi.url, "port": heketi.port}
        operator3.variables.update({f"openshift_storage_glusterfs_heketi_{name}": outside[name] for name in outside})
        follow("heketi_secret.no_url", heketi.address)
