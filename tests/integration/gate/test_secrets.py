"""No secret shows anywhere, at any verbosity."""

import base64
import contextlib
import re
import threading
import zlib
from pathlib import Path

import pytest
import yaml

from tests.integration.gate.test_logins import OPENSHIFT_ANSIBLE_CFG
from tests.lab import config_server, openshift
from tests.lab.serving import HttpListener

HEKETI_KEY, STALE_KEY, CLOUD_PASSWORD = "marker-heketi-key", "marker-stale-key", "marker-cloud-password"


class RefusingKeystone(HttpListener):
    def answer(self, request):
        return 401, {"Content-Type": "application/json"}, b'{"error": {"code": 401}}'


@contextlib.contextmanager
def command_lines():
    """Those of every process that shares the lab's network, sampled for as long as the block lasts."""
    seen, done = set(), threading.Event()
    network = Path("/proc/thread-self/ns/net").resolve().name

    def sample():
        while not done.wait(0.01):
            for process in Path("/proc").glob("[0-9]*"):
                with contextlib.suppress(OSError):
                    if (process / "ns/net").resolve().name == network:
                        seen.add((process / "cmdline").read_text(errors="replace"))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def unpacked(text):
    """The text, and what is packed in it as the probe's questions and answers are."""
    parts = [text]
    for word in set(re.findall(r"eJ[A-Za-z0-9+/]{20,}={0,2}", text)):
        with contextlib.suppress(ValueError, zlib.error):
            parts.append(zlib.decompress(base64.b64decode(word)).decode())
    return "\n".join(parts)


def markers_of(pem):
    """A line of a key, and a stretch of it as a kubeconfig holds it."""
    return [pem.splitlines()[2], base64.b64encode(pem.encode()).decode()[120:180]]


def everything_shown(controller, run, processes):
    inputs = ("-inventory", "-vars.json")
    files = [path for path in controller.dir.rglob("*") if path.is_file() and not path.name.endswith(inputs)]
    assert {"openshift-ansible.log", "preflight.html"} <= {path.name for path in files}
    assert any("ControlPersist" in line for line in processes)
    return unpacked("\n".join([run.output, *processes, *(path.read_text(errors="replace") for path in files)]))


@pytest.mark.parametrize("pipelining", [True, False])
def test_a_3x_run_shows_no_key(site3, any_ansible, blank_disk, pipelining):
    (any_ansible.dir / "ansible.cfg").write_text(OPENSHIFT_ANSIBLE_CFG.replace("True", str(pipelining)))
    openshift.heketi(site3.cluster, key=HEKETI_KEY, gluster_nodes=["node-0"])
    first = site3.masters[0]
    bootstrap = yaml.safe_load(first.path("/etc/origin/master/bootstrap.kubeconfig").read_text())
    keys = ["/etc/etcd/ca/ca.key", "/etc/etcd/peer.key", "/etc/origin/master/ca.key", "/etc/origin/master/admin.key"]
    markers = [HEKETI_KEY, STALE_KEY, bootstrap["users"][0]["user"]["token"][-40:]]
    markers += [marker for path in keys for marker in markers_of(first.path(path).read_text())]
    # A key that was appended to a certificate by mistake.
    with first.path("/etc/etcd/ca/ca.crt").open("a") as bundle:
        bundle.write(first.path("/etc/etcd/ca/ca.key").read_text())
    variables = {"glusterfs_devices": [blank_disk], "openshift_storage_glusterfs_heketi_admin_key": STALE_KEY}
    inventory = site3.inventory(variables, new_masters=["master-3"], glusterfs=["node-0", "master-3"])

    with command_lines() as processes:
        run = any_ansible.preflight(inventory, "-vvvv")

    shown = everything_shown(any_ansible, run, processes)
    assert run.blocking_codes == ["heketi_secret.wrong_key"]
    assert "BEGIN CERTIFICATE" in shown, "the probe's answers were unpacked and searched"
    assert [marker for marker in markers if marker in shown] == []
    assert list(any_ansible.tmp.iterdir()) == []
    assert list(any_ansible.home.glob(".ansible/tmp/*")) == []


def test_a_4x_run_shows_no_token_password_or_ignition(site4, ansible):
    (ansible.dir / "ansible.cfg").write_text(OPENSHIFT_ANSIBLE_CFG)
    kubeconfig = site4.cluster.config(token=True, server=site4.cluster.public_url)
    markers = [kubeconfig["users"][0]["user"]["token"][-40:], CLOUD_PASSWORD, config_server.SECRET]

    with RefusingKeystone() as keystone, command_lines() as processes:
        login = {"auth_url": f"{keystone.url}/v3", "username": "operator", "password": CLOUD_PASSWORD}
        cloud = {"auth_type": "v3password", "auth": {**login, "project_id": "1", "user_domain_id": "default"}}
        variables = {"preflight_kubeconfig": kubeconfig, "preflight_cloud": cloud}
        run = ansible.preflight(site4.inventory(), "-vvvv", preflight_cloud_provider="openstack", **variables)

    assert run.blocking_codes == ["security_group.login_failed"]
    assert [marker for marker in markers if marker in everything_shown(ansible, run, processes)] == []
