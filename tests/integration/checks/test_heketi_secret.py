"""heketi_secret against a real API server, and a stand-in for an external heketi."""

import base64

import pytest

from tests.lab import openshift
from tests.lab.heketi import Heketi

KEY, STALE = "marker-of-the-server", "marker-of-another"


def shows_no_key(text):
    return not any(form in text for key in (KEY, STALE) for form in (key, base64.b64encode(key.encode()).decode()))


def inventory(cluster, **variables):
    """The check logs in to no host, so they need not exist."""
    lines = ["[masters]", "master-0", "[new_nodes]", "node-2", "[glusterfs]", "node-2", "[all:vars]"]
    lines += [
        "ansible_connection=local",
        f"preflight_kubeconfig={cluster.kubeconfig()}",
        "preflight_only=heketi_secret",
    ]
    return "\n".join([*lines, *(f"openshift_storage_glusterfs_{name}={value}" for name, value in variables.items())])


def test_ad_hoc_needs_no_inventory_and_shows_no_key(kube3, any_ansible):
    openshift.heketi(kube3, key=KEY, secret=STALE)

    result = any_ansible.module("heketi_secret", {"kubeconfig": kube3.kubeconfig()}, options=["--check", "-vvv"])

    assert (result.failed, result.changed) == (True, False)
    assert [finding.code for finding in result.findings] == ["heketi_secret.secret_mismatch"]
    assert shows_no_key(result.run.output)


@pytest.mark.parametrize(("key", "code"), [(KEY, "ok"), (STALE, "wrong_key")])
def test_an_external_heketi_and_a_key_need_no_cluster(ansible, key, code):
    with Heketi(KEY) as heketi:
        result = ansible.module("heketi_secret", {"url": heketi.url, "admin_key": key})

    assert [finding.code for finding in result.findings] == [f"heketi_secret.{code}"]
    assert shows_no_key(result.run.output)


@pytest.mark.parametrize("args", [{"name": "a,b"}, {"url": "127.0.0.1:1"}])
def test_bad_options(ansible, args):
    result = ansible.module("heketi_secret", args)

    assert (result.failed, result.findings[0].code) == (True, "heketi_secret.bad_input")
    assert result.msg.startswith(next(iter(args)))


def test_a_stale_inventory_key_blocks_only_the_playbooks_that_send_it(kube3, ansible):
    openshift.heketi(kube3, key=KEY, cli_key=KEY)
    hosts = inventory(kube3, heketi_admin_key=STALE)

    newest = ansible.preflight(hosts, "-vvv")
    older = ansible.preflight(hosts, preflight_openshift_ansible_version="3.11.146")

    assert newest.blocking_codes == ["heketi_secret.wrong_key"]
    assert (older.rc, older.result("heketi_secret").status) == (0, "pass")
    assert shows_no_key(newest.output + "".join(path.read_text() for path in newest.report_dir.iterdir()))


@pytest.mark.parametrize(("word", "namespace"), [("false", "glusterfs"), ("False", "default")])
def test_an_ini_files_false_decides_the_namespace_as_it_does_upstream(kube3, ansible, word, namespace):
    with Heketi(KEY) as heketi:
        where = {"heketi_url": heketi.address, "heketi_port": heketi.port}
        run = ansible.preflight(inventory(kube3, is_native=word, heketi_admin_key=KEY, **where))

    assert (run.rc, len(heketi.requests)) == (0, 1)
    assert run.finding("heketi_secret.secret_missing").evidence.namespace == namespace
