"""security_group in the role: live probes from lab hosts, and the same network described in real Neutron."""

import pytest

from tests.lab import addresses, config_server, isolation, openshift
from tests.lab.openstack_cloud import PASSWORD, Installation

VIP, API_FLOATING_IP = "10.77.0.5", "10.78.0.5"
SUBNET = "10.77.48.0/24"

pytestmark = pytest.mark.root


@pytest.fixture(scope="module")
def cloud(openstack):
    """Shared, so a test may only add machines and groups of its own."""
    masters = [addresses.of(name) for name in openshift.MASTERS]
    cloud = Installation(openstack.project(), addresses.MACHINE_NETWORK, masters, VIP, "10.78.0.0/16", API_FLOATING_IP)
    for name in ("worker-2", "worker-3"):
        cloud.worker(name, addresses.of(name), addresses.floating(addresses.of(name)))
    return cloud


@pytest.fixture
def site(site4):
    """master-0 answers on both of the API's addresses, and api-int is the internal one."""
    for address in (VIP, API_FLOATING_IP):
        site4.master.run("ip", "address", "add", f"{address}/32", "dev", "eth0")
    for worker in site4.workers:
        worker.run("ip", "route", "add", API_FLOATING_IP, "via", site4.master.address)
    site4.hosts.resolve(addresses.API_INT, VIP)
    return site4


def gate(ansible, cloud, inventory, only="security_group", **variables):
    ansible.env.update(cloud.project.environment(ansible.dir))
    settings = {"preflight_cloud_provider": "openstack", "preflight_only": only, "preflight_timeout": 30, **variables}
    return ansible.preflight(inventory, **settings)


def traffic(run, code):
    return {finding.evidence.traffic for finding in run.findings if finding.code == f"security_group.{code}"}


@pytest.mark.applies("security_group.blocked_after_nat")
def test_the_incident_is_one_story_and_ends_with_the_first_remedy(site, cloud, ansible):
    site.master.block(config_server.PORT)
    site.hosts.resolve(addresses.API_INT, API_FLOATING_IP)
    for worker in site.workers:
        worker.use_floating_ip()

    blocked = gate(ansible, cloud, site.inventory(), only=None, preflight_timeout=5)
    for worker in site.workers:
        worker.release_floating_ip()
    site.hosts.resolve(addresses.API_INT, VIP)
    repaired = gate(ansible, cloud, site.inventory(), only="mcs_endpoint,security_group")

    assert blocked.blocking_codes == ["mcs_endpoint.timeout", "security_group.blocked_after_nat"]
    summary = " ".join(
        blocked.output.partition("Preflight BLOCKED")[2].partition("\nWARN  ")[0].partition("\nPASS  ")[0].split()
    )
    assert summary.count("FAIL ") == summary.count("Why: ") == summary.count("Fix: ") == 1
    assert "but port 6443 did" in summary
    assert "arrives from 10.78.16.12, 10.78.16.13" in summary
    assert "no ingress rule of group lab-master admits it" in summary
    assert f"Fix: Point api-int at the internal address {VIP}" in summary
    assert PASSWORD not in blocked.output
    assert (repaired.rc, repaired.result("security_group").status) == (0, "pass")
    assert traffic(repaired, "admitted") == {
        "TCP 22623 (config server)",
        "TCP 6443 (API)",
        "TCP 10250 (kubelet)",
        "UDP 6081 (overlay)",
    }


def test_a_probe_that_gets_through_is_believed_over_the_rules(site, cloud, ansible):
    site.hosts.resolve(addresses.API_INT, API_FLOATING_IP)

    run = gate(ansible, cloud, site.inventory())

    assert (run.rc, run.result("security_group").status) == (0, "warn")
    assert traffic(run, "disagrees") == {"TCP 22623 (config server)"}


@pytest.mark.applies("security_group.blocked")
def test_ports_that_nothing_listens_on_yet_block_until_the_printed_rules_are_added(site, cloud, ansible, tmp_path):
    bare = site.hosts["worker-4"]
    cloud.project.machines({bare.name: bare.address}, cloud.subnet, cloud.project.group("hand-made"))
    inventory = site.inventory(new_workers=["worker-2", "worker-4"])

    blocked = gate(ansible, cloud, inventory)
    findings = [finding for finding in blocked.findings if finding.status == "fail"]
    for finding in findings:
        cloud.project.run(finding.remedy.partition("run: ")[2], tmp_path)
    repaired = gate(ansible, cloud, inventory)

    assert traffic(blocked, "blocked") == {"TCP 10250 (kubelet)", "UDP 6081 (overlay)"}
    assert {finding.subject for finding in findings} == {"worker-4"}
    assert "FAIL  security_group.blocked   worker-4\n      TCP 10250 (kubelet) from" in blocked.output
    assert (blocked.rc != 0, repaired.rc) == (True, 0)


def test_a_host_that_resolves_nothing_and_a_cluster_without_masters_are_no_pass(site, cloud, ansible):
    site.workers[0].resolve(addresses.API_INT)
    for name in openshift.MASTERS:
        site.cluster.delete("Node", name)

    run = gate(ansible, cloud, site.inventory())

    assert [(finding.code, finding.subject) for finding in run.findings if finding.status == "error"] == [
        ("security_group.no_address", "worker-2"),
        ("security_group.no_masters", "cluster"),
    ]


def test_3x_needs_the_api_the_kubelet_and_its_own_vxlan_port(site3, cloud, ansible):
    for name in openshift.MASTERS:
        site3.cluster.patch("Node", name, {"metadata": {"labels": {"node-role.kubernetes.io/master": None}}})
    cloud.worker("node-2", addresses.of("node-2"))
    balancer = cloud.project.group("balancer", ("tcp", site3.cluster.port, addresses.MACHINE_NETWORK))
    site3.hosts["node-2"].resolve(addresses.API_INT, "10.77.0.6")
    cloud.project.machines({"balancer": "10.77.0.6"}, cloud.subnet, balancer)
    site3.masters[0].run("ip", "address", "add", "10.77.0.6/32", "dev", "eth0")

    usual = gate(ansible, cloud, site3.inventory())
    moved = gate(ansible, cloud, site3.inventory({"openshift_sdn_vxlan_port": 4889}))

    assert traffic(usual, "admitted") == {"TCP 8443 (API)", "TCP 10250 (kubelet)", "UDP 4789 (overlay)"}
    assert (usual.rc, traffic(moved, "blocked")) == (0, {"UDP 4889 (overlay)"})


def test_machines_of_a_subnet_are_judged_before_they_exist(kube4, cloud, ansible):
    def machines(target, **variables):
        settings = {"preflight_scaleup": "machine", "preflight_kubeconfig": kube4.kubeconfig(), **variables}
        return gate(ansible, cloud, "", preflight_cloud_target=target, **settings)

    planned = {"preflight_machine_addresses": SUBNET, "preflight_machine_groups": "lab-worker"}
    internal, public = machines(VIP, **planned), machines(API_FLOATING_IP, **planned)
    unnamed = machines(VIP)
    kube4.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})
    hosted = machines(API_FLOATING_IP, preflight_machine_addresses=SUBNET)

    assert (internal.rc, len(traffic(internal, "admitted"))) == (0, 4)
    assert public.blocking_codes == ["security_group.blocked_after_nat"]
    assert public.finding("security_group.blocked_after_nat").evidence.arrives_from == [cloud.gateway]
    assert "preflight_machine_addresses" in unnamed.finding("security_group.bad_input").remedy
    assert (hosted.rc, "22623" in hosted.output) == (0, False)
    assert "preflight_machine_groups" in hosted.finding("security_group.needs_group").remedy


def test_a_dual_stack_that_admits_only_ipv4_warns_unless_ipv6_comes_first(kube4, cloud, ansible):
    def status(*networks):
        kube4.patch("Network", "cluster", {"status": {"clusterNetwork": [{"cidr": cidr} for cidr in networks]}})
        settings = {"preflight_scaleup": "machine", "preflight_kubeconfig": kube4.kubeconfig()}
        planned = {"preflight_machine_addresses": [SUBNET, "fd77::/64"], "preflight_machine_groups": "lab-worker"}
        return gate(ansible, cloud, "", **settings, **planned).result("security_group").status

    subnet6 = cloud.project.subnet("nodes6", "fd77::/64", cloud.subnet["network_id"])
    cloud.project.machines({"api6": "fd77::5"}, subnet6, cloud.project.group("only-ipv4", ("tcp", 22623, SUBNET)))
    isolation.set_names({addresses.API_INT: [VIP, "fd77::5"]})

    statuses = status("10.128.0.0/14", "fd01::/48"), status("fd01::/48", "10.128.0.0/14")
    isolation.set_names({})

    assert statuses == ("warn", "fail")


def test_without_a_provider_the_cloud_is_left_alone_although_credentials_are_at_hand(site, cloud, openstack, ansible):
    before = openstack.requests

    run = gate(ansible, cloud, site.inventory(), "mcs_endpoint,security_group", preflight_cloud_provider=None)

    assert (run.rc, run.result("security_group").status) == (0, "skip")
    assert openstack.requests == before
