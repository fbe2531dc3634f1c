"""The lab itself, tried with stock tools, so that a failure elsewhere is the product's."""

import hashlib
import http.client
import json
import os
import socket
import time

import jwt
import kubernetes
import pytest

from tests.lab import addresses, etcd_ca, host_files, manifests, openshift, wire
from tests.lab.config_server import ConfigServer
from tests.lab.heketi import Heketi
from tests.lab.kube import may_read
from tests.lab.proxy import Proxy

CSR = "CertificateSigningRequest"


@pytest.fixture(params=["kube3", "kube4"])
def kube(request):
    return request.getfixturevalue(request.param)


def dial(host, address, port):
    """How a TCP connection from the host ends."""
    with host.network():
        try:
            socket.create_connection((address, port), timeout=1).close()
        except OSError as error:
            return error.strerror or "timed out"
    return "connected"


@pytest.mark.root
def test_the_test_process_has_no_route_out():
    with open("/proc/thread-self/net/route") as table:
        destinations = [line.split()[1] for line in table]
    assert "00000000" not in destinations
    assert not [name for name in os.environ if "proxy" in name.lower()]


def test_objects_keep_their_state_and_age(kube):
    wanted = manifests.csr("old", state="Issued", age=7200)
    kube.apply(wanted)
    kube.clone(CSR, "old", 1500)
    found = kube.get(CSR, "old-01499")
    assert found["metadata"]["creationTimestamp"] == wanted["metadata"]["creationTimestamp"]
    assert found["spec"]["username"] == manifests.BOOTSTRAPPER_4
    assert found["status"]["certificate"]
    assert len(kube.list(CSR)) == 1501


def test_reset_empties_and_revives_the_cluster(kube4):
    kube4.kill("etcd")
    kube4.reset()
    assert kube4.list("Node") == kube4.list("Pod") == []
    with pytest.raises(wire.ApiError, match="404"):
        kube4.request("GET", "/apis/config.openshift.io/v1/clusterversions")


@pytest.mark.parametrize("token", [False, True], ids=["certificate", "token"])
def test_a_limited_user_is_refused_and_audited(kube, token):
    kubeconfig = kube.kubeconfig("reader", may_read("nodes"), token=token)
    with kubernetes.config.new_client_from_config(str(kubeconfig)) as client:
        core = kubernetes.client.CoreV1Api(client)
        assert len(json.load(core.list_node(_preload_content=False))["items"]) == 5
        with pytest.raises(kubernetes.client.ApiException, match="403"):
            core.list_secret_for_all_namespaces()
    assert [event["objectRef"]["resource"] for event in kube.audit()] == ["nodes", "secrets"]


def test_heketi_can_differ_from_its_secret(kube3):
    openshift.heketi(kube3, key="live", secret="stale")
    assert kube3.get("Secret", "heketi-storage-admin-secret", "glusterfs")["data"] == {"key": wire.b64("stale")}
    assert len(kube3.list("Pod", "glusterfs")) == 3


def test_every_controller_logs_in_and_becomes_root_through_a_jump_host(any_ansible, hosts):
    hosts["worker-2"].make_noisy()
    line = hosts["worker-2"].inventory_line(user=host_files.USER, via=hosts["bastion"])
    command = "echo $(hostname) $(id -un) $(getenforce) $(systemctl is-active NetworkManager)"
    play = [{"hosts": "all", "gather_facts": False, "tasks": [{"raw": command}]}]
    run = any_ansible.play(json.dumps(play), line, "-v")
    assert run.rc == 0
    assert "worker-2 root Enforcing active" in run.output


def test_an_ad_hoc_module_returns_its_result(any_ansible):
    result = any_ansible.module("debug", {"msg": {"ports": [22, 6443]}})
    assert (result.failed, result.msg) == (False, {"ports": [22, 6443]})
    assert result.run.leftover_processes == []


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_hosts_run_their_old_pythons_for_an_ordinary_user(ansible, hosts, python):
    line = hosts["worker-2"].inventory_line(python, host_files.USER, ansible_become=False)
    play = [{"hosts": "all", "gather_facts": False, "tasks": [{"raw": "{{ ansible_python_interpreter }} -V"}]}]
    assert f"Python {python}" in ansible.play(json.dumps(play), line, "-v").output


def test_a_host_shows_what_the_test_sets_and_no_other_does(hosts):
    host = hosts["worker-2"]
    host.set_hostname("Other_Name")
    host.set_memory(4)
    host.set_var_size(10)
    host.set_mtu(1400)
    host.set_fips(True)
    host.set_release("7.9")
    script = """. /etc/os-release; uname -n; echo $VERSION_ID; cat /sys/class/net/eth0/mtu
        awk '/MemTotal/ {print $2}' /proc/meminfo; df -h --output=size /var | tail -1"""
    assert host.run("sh", "-c", script).stdout.split() == ["Other_Name", "7.9", "1400", "4194304", "10G"]
    assert host.run("cat", "/proc/sys/crypto/fips_enabled").stdout == "1\n"
    assert hosts["worker-3"].run("sh", "-c", script).stdout.split() == ["worker-3", "8.10", "1500", "33554432", "100G"]


@pytest.mark.parametrize(
    ("how", "outcome"), [("drop", "timed out"), ("reject", "Connection refused"), ("prohibit", "No route to host")]
)
def test_a_floating_ip_is_turned_away_from_the_config_server_only(site4, how, outcome):
    master, (outsider, insider) = site4.master, site4.workers
    master.block(22623, how)
    outsider.use_floating_ip()
    assert dial(outsider, addresses.API_INT, 22623) == outcome
    assert dial(outsider, addresses.API_INT, site4.cluster.port) == "connected"
    assert dial(insider, master.address, 22623) == dial(insider, master.address6, 22623) == "connected"
    master.unblock()
    assert dial(outsider, master.address, 22623) == "connected"


def test_workers_reach_the_api_and_the_config_server_by_name(site4):
    worker = site4.workers[0]
    floating = worker.use_floating_ip()
    with worker.network():
        api = http.client.HTTPSConnection(addresses.API_INT, 6443, context=site4.cluster.ca.client_context())
        assert wire.call(api, "GET", "/readyz") == "ok"
        server = http.client.HTTPSConnection(addresses.API_INT, 22623, context=openshift.root_ca().client_context())
        assert wire.call(server, "GET", "/config/worker")["ignition"]
    assert [request.peer for request in site4.config_server.requests] == [floating]
    assert worker.run("getent", "hosts", addresses.API_INT).stdout.split()[0] == site4.master.address


@pytest.mark.parametrize("version", ["3.2", "3.4"])
def test_etcd_keeps_an_unstarted_member_and_loses_a_killed_one(site3, version):
    etcd = site3.etcd.start(version)
    etcd.add_unstarted(site3.hosts["master-3"])
    assert sorted(member.get("name", "") for member in etcd.member_list()) == ["", *openshift.MASTERS]
    etcd.start().kill("master-2")
    assert dial(site3.masters[0], site3.masters[2].address, 2379) == "Connection refused"


def test_the_first_master_holds_a_working_kubeconfig_and_the_ca(site3, ansible):
    kubeconfig = site3.masters[0].path("/etc/origin/master/admin.kubeconfig")
    with kubernetes.config.new_client_from_config(str(kubeconfig)) as client:
        assert kubernetes.client.CoreV1Api(client).read_namespace("default")
    assert [etcd_ca.can_sign(master.path("/etc/etcd/ca")) for master in site3.masters] == [True, False, False]
    assert ansible.play("[{hosts: OSEv3, gather_facts: false, tasks: [raw: id]}]", site3.inventory()).rc == 0


@pytest.mark.parametrize(
    ("lost", "signs"), [("crl", True), ("certs", False), ("ca.key", False), ("openssl.cnf", False), ("serial", False)]
)
def test_openssl_tells_which_losses_stop_the_ca(tmp_path, lost, signs):
    etcd_ca.write_ca(tmp_path / "ca")
    (tmp_path / "ca" / lost).rename(tmp_path / lost)
    assert etcd_ca.can_sign(tmp_path / "ca") is signs


@pytest.mark.parametrize(
    ("key", "offset", "answer"),
    [
        ("k" * 32, 0, "clusters"),
        ("x" * 32, 0, "signature is invalid"),
        ("k" * 32, 600, "expired"),
        ("k" * 32, -600, "before"),
    ],
)
def test_heketi_verifies_a_token(key, offset, answer):
    now = int(time.time())
    claims = {"iss": "admin", "iat": now, "exp": now + 300, "qsh": hashlib.sha256(b"GET&/clusters").hexdigest()}
    with Heketi("k" * 32, clock_offset=offset) as heketi:
        connection = http.client.HTTPConnection(heketi.netloc)
        connection.request("GET", "/clusters", headers={"Authorization": f"bearer {jwt.encode(claims, key)}"})
        with connection.getresponse() as reply:
            assert answer in reply.read().decode()


def test_the_proxy_tunnels_and_remembers():
    with ConfigServer() as server, Proxy() as proxy:
        connection = http.client.HTTPSConnection(proxy.netloc, context=server.ca.client_context())
        connection.set_tunnel(server.address, server.port)
        assert wire.call(connection, "GET", "/healthz") == ""
    assert proxy.targets == [server.netloc]
