"""Which machines a release takes. Only what stops the playbook, or the node, blocks."""

from dataclasses import replace

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.node_requirements import (
    judge as node_requirements,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.checks.node_requirements.judge import (
    GB,
    GIB,
    Host,
    Setting,
    Wanted,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.releases import Playbook
from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe.support import output_of

HEALTHY = Host({}, "x86_64", False, 16 * GIB, 40 * GB, "active", "enforcing", "targeted", {"name": "eth0", "mtu": 1500})
LIKE = {"rhel": "fedora", "centos": "rhel fedora", "rocky": "rhel centos fedora", "ol": "fedora", "ubuntu": "debian"}


def system(name, version):
    return {"ID": name, "ID_LIKE": LIKE.get(name, ""), "VERSION_ID": version}


def alone(version, setting=None, **facts):
    host = replace(HEALTHY, **{"os": system("rhel", "8.10" if version >= (4, 10) else "7.9"), **facts})
    found = node_requirements.on_its_own("new", host, Setting(Playbook.of(version), **setting or {}))
    return {finding.name: finding.status.value for finding in found}


def against(wanted, release=(4, 18), **facts):
    found = node_requirements.against_cluster("new", replace(HEALTHY, **facts), Playbook.of(release), wanted)
    return {finding.name: finding.status.value for finding in found}


@pytest.mark.parametrize(
    ("release", "name", "version", "status"),
    [
        ((3, 11), "centos", "7", None),
        ((3, 11), "ol", "7.9", None),
        ((3, 11), "fedora", "28", None),
        ((3, 11), "rhel", "8.4", "fail"),
        ((4, 6), "rhel", "7.9", None),
        ((4, 6), "rhel", "8.2", "warn"),
        ((4, 9), "rhel", "7.9", None),
        ((4, 9), "rhel", "8.2", None),
        ((4, 10), "rhel", "7.9", "fail"),
        ((4, 10), "rhel", "8.3", "fail"),
        ((4, 10), "rhel", "8.4", None),
        ((4, 12), "rhel", "8.10", None),
        ((4, 12), "centos", "8", None),
        ((4, 17), "rhel", "9.4", "fail"),
        ((4, 18), "rocky", "9.4", None),
        ((4, 18), "rhel", "10.0", "fail"),
        ((4, 18), "ubuntu", "22.04", "fail"),
        ((4, 18), "", "", "fail"),
        ((4, 19), "rhel", "9.4", "warn"),
    ],
)
def test_operating_systems(release, name, version, status):
    assert alone(release, os=system(name, version)).get("os_unsupported") == status


@pytest.mark.parametrize(
    ("playbook", "enterprise_docker", "mode", "policy", "status"),
    [
        ((4, 18), False, "disabled", "targeted", "fail"),
        ((4, 18), False, "permissive", "targeted", "warn"),
        ((3, 11, 120), True, "permissive", "targeted", "fail"),
        ((3, 11, 120), True, "enforcing", "mls", "fail"),
        ((3, 11, 119), True, "permissive", "targeted", "warn"),
        ((3, 10), True, "disabled", None, "fail"),
        ((3, 11), False, "disabled", None, "warn"),
        ((3, 11), True, "enforcing", "targeted", None),
    ],
)
def test_selinux_blocks_where_that_playbook_stops(playbook, enterprise_docker, mode, policy, status):
    found = alone(playbook, {"enterprise_docker": enterprise_docker}, selinux=mode, selinux_policy=policy)
    assert found.get("selinux") == status


def test_network_manager_is_needed_by_3x_nodes_only():
    assert alone((3, 11), network_manager="inactive") == {"network_manager_inactive": "fail"}
    assert alone((4, 18), network_manager="inactive") == {"network_manager_inactive": "warn"}
    assert alone((3, 11), {"role": "etcd"}, network_manager="inactive") == {}


def test_what_could_not_be_measured_is_neither_a_fault_nor_a_pass():
    hung = output_of(["sleep", "60"], 0.1)
    assert alone((3, 11), network_manager=hung) == {"unmeasured": "error"}
    assert alone((4, 18), memory=None) == {"unmeasured": "warn"}
    assert against(Wanted(mtu=1400), interface=None) == {"unmeasured": "warn"}


def test_sizes_go_by_role_and_forgive_the_kernels_memory():
    small = {"memory": int(7.2 * GIB), "var_free": 15 * GB}
    assert alone((3, 11), **small) == {}
    assert alone((3, 11), {"role": "master"}, **small) == {"low_memory": "warn", "low_disk": "warn"}


@pytest.mark.parametrize(
    ("disabled", "codes"),
    [
        (["memory_availability"], ["disabled", "low_disk"]),
        (["*"], ["disabled"]),
        (["docker_storage"], ["low_memory", "low_disk"]),
    ],
)
def test_openshift_disable_check_turns_off_what_it_names(disabled, codes):
    assert list(alone((3, 11), {"disabled": disabled}, memory=GIB, var_free=GB)) == codes


def test_architectures_are_compared_under_the_clusters_names():
    assert against(Wanted({"amd64"}), machine="aarch64") == {"architecture_mismatch": "fail"}
    assert against(Wanted({"amd64"}), (3, 11), machine="ppc64le") == {"architecture_mismatch": "warn"}
    assert against(Wanted({"amd64", "arm64"}), machine="aarch64") == {}


@pytest.mark.parametrize(("cluster", "host"), [(True, False), (False, True)])
def test_fips_has_to_match_either_way(cluster, host):
    assert against(Wanted(fips=cluster), fips=host) == {"fips_mismatch": "fail"}
    assert against(Wanted(fips=host), fips=host) == {}


@pytest.mark.parametrize(
    ("network", "mtu", "status"),
    [
        ("OVNKubernetes", 1457, "fail"),
        ("OVNKubernetes", 1458, "warn"),
        ("OVNKubernetes", 1500, None),
        ("OpenShiftSDN", 1449, "warn"),
        ("OpenShiftSDN", 1450, None),
        ("Calico", 1400, None),
    ],
)
def test_the_interface_needs_room_for_the_overlay(network, mtu, status):
    found = against(Wanted(network_type=network, mtu=1400), interface={"name": "eth0", "mtu": mtu})
    assert found.get("mtu_too_small") == status
