"""node_requirements on real hosts, against what a real API server holds."""

import pytest

from tests.lab import manifests, openshift

ONLY = {"preflight_only": "node_requirements"}


def standing(run, hosts):
    results = {host: run.result("node_requirements", host) for host in hosts}
    return {host: [f"{f.status} {f.code.partition('.')[2]}" for f in each.findings] for host, each in results.items()}


@pytest.mark.parametrize("python", ["2.7", "3.6"])
def test_4x_hosts(site4, ansible, python):
    hosts = site4.hosts
    hosts["old"].set_release("8.2")
    hosts["fips"].set_fips(True)
    hosts["narrow"].set_mtu(1450)
    hosts["lax"].set_selinux("disabled")
    hosts["lax"].set_service("NetworkManager", False)
    for name in ("small", "excused"):
        hosts[name].set_memory(4)
        hosts[name].set_var_size(5)
    expected = {
        "worker-2": ["pass ok"],
        "old": ["fail os_unsupported"],
        "fips": ["fail fips_mismatch"],
        "narrow": ["fail mtu_too_small"],
        "lax": ["fail selinux", "warn network_manager_inactive"],
        "small": ["warn low_memory", "warn low_disk"],
        "excused": ["pass ok", "skip disabled"],
    }
    excuse = "[new_workers]\nexcused openshift_disable_check='memory_availability, disk_availability'\n"

    run = ansible.preflight(site4.inventory(line={"python": python}, new_workers=expected) + excuse, **ONLY)

    assert standing(run, expected) == expected
    assert "openshift_disable_check turns off memory_availability, disk_availability." in run.output
    assert "eth0 has an MTU of 1450, but the cluster network's MTU of 1400 needs 1500" in " ".join(run.output.split())


def test_3x_hosts(site3, ansible):
    hosts = site3.hosts
    jumbo = {"node-config.yaml": "networkConfig:\n  mtu: 8951\n"}
    site3.cluster.apply(manifests.config_map("jumbo", "openshift-node", jumbo))
    for name in ("permissive", "crio"):
        hosts[name].set_selinux("permissive")
    for name in ("unmanaged", "member"):
        hosts[name].set_service("NetworkManager", False)
    hosts["master-3"].set_memory(8)
    nodes = {
        "master-3": ["warn low_memory"],
        "permissive": ["fail selinux"],
        "crio": ["warn selinux"],
        "unmanaged": ["fail network_manager_inactive"],
        "narrow": ["warn mtu_too_small"],
    }
    inventory = site3.inventory(new_masters=["master-3"], new_nodes=nodes, new_etcd=["member"])
    own = "[new_nodes]\ncrio openshift_use_crio=yes\nnarrow openshift_node_group_name=jumbo\n"

    run = ansible.preflight(inventory + own, **ONLY)

    assert standing(run, [*nodes, "member"]) == {**nodes, "member": ["pass ok"]}


def test_a_damaged_node_group_is_named(site3, ansible):
    site3.cluster.apply(manifests.config_map("edited", "openshift-node", {"node-config.yaml": "networkConfig: [\n"}))

    run = ansible.preflight(site3.inventory({"openshift_node_group_name": "edited"}), **ONLY)

    assert "ConfigMap edited is not YAML" in run.finding("node_requirements.bad_input").summary


def test_a_task_compares_architecture_and_fips_with_the_cluster(site4, ansible):
    def task():
        result = ansible.module("node_requirements", {"kubeconfig": site4.kubeconfig}, "worker-2", site4.inventory())
        return result.failed, [finding.code.partition(".")[2] for finding in result.findings]

    cluster = site4.cluster
    for name in (*openshift.MASTERS, *openshift.WORKERS):
        cluster.patch("Node", name, {"status": {"nodeInfo": {"architecture": "s390x"}}})
    cluster.apply(*openshift.pool("worker", 2, fips=True))
    assert task() == (True, ["architecture_mismatch", "fips_mismatch"])

    cluster.patch("ClusterVersion", "version", {"status": {"desired": {"architecture": "Multi"}}})
    site4.workers[0].set_fips(True)
    assert task() == (False, ["ok"])


def test_a_task_with_a_release_needs_no_cluster(hosts, ansible):
    inventory = hosts.inventory(new_workers=["worker-2"])

    result = ansible.module("node_requirements", {"release": "4.10"}, "worker-2", inventory, ["--check"])

    assert (result.status, result.changed) == ("pass", False)
    assert result.msg.endswith("suits OpenShift 4.10.")


@pytest.mark.parametrize(
    ("options", "words"),
    [("{}", ".kube/config"), ("{release: 4.20}", "may mean 4.20"), ("{release: new}", "new is no release")],
)
def test_a_task_that_cannot_know_the_release_says_why(ansible, options, words):
    play = f"- {{hosts: localhost, gather_facts: false, tasks: [scaleup.preflight.node_requirements: {options}]}}"
    run = ansible.play(play, "")
    assert run.rc != 0
    assert words in run.output


def test_what_the_cluster_does_not_show_is_not_passed_in_silence(site4, ansible):
    site4.cluster.delete("MachineConfig", "rendered-worker-2a854b4a")
    site4.cluster.delete("Network", "cluster")

    findings = ansible.preflight(site4.inventory(), **ONLY).result("node_requirements", "worker-2").findings

    assert [(f.status, f.evidence.what.split()[2]) for f in findings] == [("warn", "FIPS"), ("warn", "MTU")]


def test_geneve_needs_more_room_with_ipv6_and_4_12_spells_multi_in_lower_case(site4, ansible):
    site4.workers[0].set_mtu(1460)
    four = standing(ansible.preflight(site4.inventory(), **ONLY), ["worker-2"])
    networks = [{"cidr": "10.128.0.0/14", "hostPrefix": 23}, {"cidr": "fd01::/48", "hostPrefix": 64}]
    site4.cluster.patch("Network", "cluster", {"status": {"clusterNetwork": networks}})
    site4.cluster.set_condition("ClusterVersion", "version", "ReleaseAccepted", True, message='architecture="multi"')
    for name in (*openshift.MASTERS, *openshift.WORKERS):
        site4.cluster.patch("Node", name, {"status": {"nodeInfo": {"architecture": "s390x"}}})

    dual = standing(ansible.preflight(site4.inventory(), **ONLY), ["worker-2"])

    assert (four, dual) == ({"worker-2": ["warn mtu_too_small"]}, {"worker-2": ["fail mtu_too_small"]})


def test_what_only_later_playbooks_repair(hosts, ansible):
    def told(release, version):
        options = {"release": release, "openshift_ansible_version": version}
        result = ansible.module("node_requirements", options, "node-2", hosts.inventory(new=["node-2"]))
        return [f"{finding.status} {finding.code.partition('.')[2]}" for finding in result.findings]

    hosts.release = "7.6"
    host = hosts["node-2"]
    host.write("/run/osrelease", "3.10.0-957.el7.x86_64\n")
    host.run("mount", "--bind", "/run/osrelease", "/proc/sys/kernel/osrelease")
    host.write("/etc/sysconfig/network-scripts/ifcfg-eth0", 'NM_CONTROLLED="no"\n')
    assert told("3.11", "3.11.143") == ["fail kernel_too_old", "warn interface_unmanaged"]
    assert told("3.11", "3.11.141") == ["warn interface_unmanaged"]
    host.write("/run/osrelease", "3.10.0-957.27.2.el7.x86_64\n")
    assert told("3.11", "3.11.143") == ["warn interface_unmanaged"]

    host.set_service("firewalld", True)
    host.write("/etc/systemd/system/swap.target.wants/swapfile.swap", "")
    assert told("4.1", "4.1.12") == ["fail swap_unit", "warn firewalld_enabled"]
    assert told("4.1", "4.1.13") == ["fail swap_unit"]
    host.set_release("8.6")
    assert told("4.11", "4.11.0") == ["pass ok"]


def test_a_node_group_that_3_11_has_yet_to_create_goes_by_the_default_ones_mtu(site3, ansible):
    config = {"node-config.yaml": "networkConfig: {mtu: 1450}"}
    site3.cluster.apply(manifests.config_map("node-config-compute", "openshift-node", config))
    site3.hosts["node-3"].set_mtu(1400)
    inventory = site3.inventory({"openshift_node_group_name": "node-config-gpu"}, new_nodes=["node-2", "node-3"])

    run = ansible.preflight(inventory, preflight_only="node_requirements")

    assert [(f.subject, f.code) for f in run.findings if f.status == "warn"] == [
        ("node-3", "node_requirements.mtu_too_small")
    ]
