"""node_identity on real hosts, with real host names and resolvers."""

import pytest

from tests.lab import addresses, host_files, openshift
from tests.lab.proxy import Proxy

ONLY = {"preflight_only": "node_identity"}
MASTER_ENV = "/etc/origin/master/master.env"


def codes(run, hosts):
    return {host: [f.code.partition(".")[2] for f in run.result("node_identity", host).findings] for host in hosts}


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_4x_names(site4, ansible, python):
    hosts = site4.hosts
    site4.cluster.apply(openshift.node4("worker-20"))
    renamed = {"capitals": "Big.Lab.Test", "default": "localhost.localdomain", "odd": "my_host", "alias": "worker-0"}
    for host, name in {**renamed, "twin-a": "twin", "twin-b": "TWIN"}.items():
        hosts[host].set_hostname(name)
    hosts["latin"].run("sh", "-c", r"printf 'caf\351' >/proc/sys/kernel/hostname")
    hosts["used"].write("/etc/kubernetes/kubeconfig", "token: not-for-output")
    expected = {
        "worker-3": ["ok"],
        "worker-2": ["substring_of_node"],
        "capitals": ["ok"],
        "default": ["localhost"],
        "odd": ["invalid_name"],
        "latin": ["invalid_name"],
        "alias": ["already_a_node"],
        "twin-a": ["duplicate_name"],
        "twin-b": ["duplicate_name"],
        "used": ["leftovers"],
    }

    run = ansible.preflight(site4.inventory(line={"python": python}, new_workers=expected), **ONLY)

    assert codes(run, expected) == expected
    assert run.result("node_identity", "capitals").msg == "This host will register as big.lab.test."
    assert "finds it in worker-20" in run.finding("node_identity.substring_of_node").summary
    assert "not-for-output" not in run.output


def test_3x_masters_must_find_each_new_node(site3, ansible):
    hosts, masters = site3.hosts, site3.masters
    expected = {
        "node-2": ["ok"],
        "unknown": ["master_cannot_resolve"],
        "stale": ["master_resolves_elsewhere"],
        "proxied": ["not_in_no_proxy"],
        "starred": ["not_in_no_proxy"],
        "unlisted": ["only_in_hosts_file"],
        "floating": ["ok"],
        "renamed": ["name_override"],
        "azure": ["ok"],
    }
    lines = {name: hosts[name].inventory_line() for name in expected}
    hosts.resolve("floating", hosts["floating"].use_floating_ip())
    lines["floating"] = hosts["floating"].inventory_line(ansible_host="floating")
    lines["renamed"] += " openshift_kubelet_name_override=renamed"
    lines["azure"] += " openshift_kubelet_name_override=azure openshift_cloudprovider_kind=azure"
    hosts["azure"].set_hostname("localhost")
    masters[1].resolve("unknown")
    masters[2].resolve("stale", addresses.of("node-99"))
    masters[2].not_in_dns.add("unlisted")
    hosts["starred"].set_hostname("starred.lab.test")
    hosts.resolve("starred.lab.test", hosts["starred"].address)
    exempt = ",".join(["*.lab.test", *(name for name in expected if name != "proxied")])
    masters[0].write(MASTER_ENV, f"HTTP_PROXY=http://me:hunter2@proxy.lab.test:3128\nNO_PROXY={exempt}\n")
    masters[1].write("/etc/sysconfig/atomic-openshift-master-api", "HTTPS_PROXY=http://left-by-an-upgrade:3128\n")

    run = ansible.preflight(site3.inventory(new_nodes=[]) + "\n".join(["[new_nodes]", *lines.values()]), **ONLY)

    assert codes(run, expected) == expected
    assert run.finding("node_identity.master_cannot_resolve").summary.startswith("master-1 cannot resolve unknown")
    assert MASTER_ENV in run.result("node_identity", "proxied").findings[0].remedy
    assert "hunter2" not in run.output


def test_the_proxy_of_the_first_masters_login_is_one_that_the_playbooks_oc_must_pass(site3, ansible):
    def with_exempt(names):
        site3.masters[0].write("/root/.bashrc", f"export https_proxy={proxy.url} no_proxy={names}\n")
        return ansible.preflight(site3.inventory(), **ONLY).blocking_codes

    with Proxy(address=addresses.CONTROLLER) as proxy:
        assert with_exempt("") == []
        proxy.status = 403
        assert with_exempt("") == ["node_identity.oc_through_proxy"]
        assert with_exempt(".lab.test") == []


def test_where_the_cloud_names_the_node_no_name_is_asserted(site4, ansible):
    site4.cluster.patch("Infrastructure", "cluster", {"status": {"platformStatus": {"type": "AWS"}}})

    run = ansible.preflight(site4.inventory(), **ONLY)

    assert run.result("node_identity", "worker-2").msg.endswith("will take the name that AWS gives it.")


def test_a_masters_settings_that_cannot_be_read_are_no_pass(site3, ansible):
    site3.masters[1].path("/etc/origin/master").chmod(0o700)
    inventory = site3.inventory() + f"[masters]\nmaster-1 ansible_user={host_files.USER}\n"

    run = ansible.preflight(inventory, **ONLY)

    assert run.blocking_codes == ["node_identity.permission_denied"]
    assert run.finding("node_identity.permission_denied").subject == "master-1"


def test_up_to_3_9_a_node_goes_by_its_full_name_or_openshift_hostname(site3, ansible):
    for name in (*openshift.MASTERS, *openshift.NODES):
        site3.cluster.patch("Node", name, {"status": {"nodeInfo": {"kubeletVersion": "v1.9.1"}}})
    inventory = site3.inventory({"openshift_release": "v3.9"}, new_nodes=["node-2", "node-3"])
    short = site3.hosts["node-2"]
    site3.hosts["node-3"].set_hostname("localhost")
    site3.hosts.resolve("node-2.lab.test", short.address)
    short.write("/etc/hosts", f"{short.address} node-2.lab.test node-2\n")

    run = ansible.preflight(inventory + "[new_nodes]\nnode-3 openshift_hostname=node-3\n", **ONLY)

    names = [finding.evidence.name for finding in run.findings if finding.code == "node_identity.ok"]
    assert (run.rc, names) == (0, ["node-2.lab.test", "node-3"])


def test_a_task_needs_a_kubeconfig_to_pass(site4, ansible):
    def task(options):
        return ansible.module("node_identity", options, "worker-2", site4.hosts.inventory(w=["worker-2"]), ["--check"])

    known, unknown, misspelt = task({"kubeconfig": site4.kubeconfig}), task({}), task({"kubeconfg": "x"})

    assert (known.status, known.changed, known.failed) == ("pass", False, False)
    assert (unknown.failed, unknown.findings[0].code) == (True, "node_identity.kubeconfig_missing")
    assert misspelt.findings[0].remedy == "Did you mean kubeconfig?"
