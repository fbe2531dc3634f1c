"""Where a packet goes on OpenStack, and what cannot be seen."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from tests.unit.cloud.neutron import EVERYTHING_OUT, MASTERS, VIP, WORKER, Neutron, flow, rule

BALANCER = "10.0.0.6"


@pytest.fixture
def cloud():
    return Neutron.healthy()


def test_virtual_ip_is_judged_on_the_masters_and_not_on_the_port_that_reserves_it(cloud):
    assert cloud.finding().name == "admitted"
    cloud.vip["security_groups"] = ["master"]
    cloud.masters[2]["security_groups"] = ["worker"]
    finding = cloud.finding()
    assert (finding.name, finding.evidence["blocked_at"]) == ("partly_blocked", ["master-2"])


def test_worker_that_was_given_the_pair_too_is_not_taken_for_a_master(cloud):
    cloud.port("infra-0", "10.0.0.30", "worker", pairs=[VIP])
    assert cloud.finding().name == "admitted"


def test_worker_of_a_cluster_whose_name_holds_the_word_master(cloud):
    cloud.port("masterdata-x7k2p-worker-0", "10.0.0.30", "worker", pairs=[VIP])
    assert cloud.finding().name == "admitted"


def test_virtual_ip_needs_no_port_of_its_own(cloud):
    cloud.documents.ports.remove(cloud.vip)
    assert cloud.finding().name == "admitted"


def test_virtual_ip_that_no_master_may_hold_is_not_passed(cloud):
    cloud.vip["security_groups"] = ["master"]
    for master in cloud.masters:
        master["allowed_address_pairs"] = []
    assert cloud.finding().name == "unknown_path"
    cloud.masters[0]["allowed_address_pairs"] = [{"ip_address": "10.0.0.4/30"}]
    assert cloud.finding().name == "admitted"


def test_membership_through_an_address_pair_depends_on_the_driver(cloud):
    cloud.worker_group["security_group_rules"] = [rule(direction="egress", remote_group_id="master")]
    assert cloud.finding(target=MASTERS[0]).name == "admitted"
    assert cloud.finding(target=VIP).name == "unknown_path"


def test_reference_to_a_group_admits_only_its_own_address_family(cloud):
    for ethertype, name in (("IPv4", "admitted"), ("IPv6", "blocked")):
        cloud.master_group["security_group_rules"] = [rule(remote_group_id="worker", ethertype=ethertype)]
        assert cloud.finding().name == name


def test_port_with_port_security_and_no_group_drops_everything(cloud):
    cloud.masters[0]["security_groups"] = []
    finding = cloud.finding(target=MASTERS[0])
    assert (finding.name, finding.evidence["commands"]) == ("blocked", [])
    assert "attach a security group" in finding.remedy


def test_unreadable_group_matters_only_when_no_other_admits(cloud):
    cloud.masters[0]["security_groups"].append("someone-elses")
    assert cloud.finding(target=MASTERS[0]).name == "admitted"
    finding = cloud.finding(target=MASTERS[0], port=6443)
    assert finding.name == "unreadable_rules"
    assert "security group someone-elses cannot be read" in finding.summary


def test_unreadable_address_group_matters_only_for_its_own_ports(cloud):
    cloud.master_group["security_group_rules"].append(rule(low=6443, remote_address_group_id="hidden"))
    assert [cloud.finding(port=port).name for port in (22623, 6443, 80)] == ["admitted", "unreadable_rules", "blocked"]


def test_worker_on_a_second_subnet_is_blocked_by_the_installers_rule(cloud):
    cloud.subnet("second", "10.1.0.0/24")
    cloud.port("worker-1", "10.1.0.9", "worker", subnet="second")
    assert cloud.finding("10.1.0.9").name == "blocked"
    cloud.master_group["security_group_rules"].append(rule("10.1.0.0/24"))
    assert cloud.finding("10.1.0.9").name == "unknown_path"
    cloud.router("nodes", "second")
    assert cloud.finding("10.1.0.9").name == "admitted"


@pytest.mark.parametrize("where", ["host route", "gateway", "router"])
def test_path_through_an_appliance_is_neither_passed_nor_blocked(cloud, where):
    subnet = cloud.subnet("second", "10.1.0.0/24")
    router = cloud.router("nodes", "second")
    cloud.port("firewall", "10.1.0.2", subnet="second")
    cloud.port("worker-1", "10.1.0.9", "worker", subnet="second")
    detour = [{"destination": "10.0.0.0/24", "nexthop": "10.1.0.2"}]
    if where == "router":
        router["routes"] = detour
    else:
        subnet.update({"host_routes": detour} if where == "host route" else {"gateway_ip": "10.1.0.2"})
    finding = cloud.finding("10.1.0.9")
    assert finding.name == "unknown_path"
    assert "10.1.0.2" in finding.summary
    assert [hop["verdict"] for hop in finding.evidence["path"]] == ["pass", "pass", "unknown", "unknown"]


def test_host_route_to_the_router_is_no_appliance(cloud):
    cloud.subnet("second", "10.1.0.0/24", host_routes=[{"destination": "10.0.0.0/24", "nexthop": "10.1.0.1"}])
    cloud.router("nodes", "second")
    cloud.master_group["security_group_rules"].append(rule("10.1.0.0/24"))
    assert cloud.finding("10.1.0.0/24").name == "admitted"


def test_floating_ip_is_no_member_of_its_ports_groups(cloud):
    cloud.router("nodes")
    cloud.float(cloud.vip, "203.0.113.5")
    cloud.float(cloud.worker, "203.0.113.21")
    cloud.master_group["security_group_rules"] = [rule(remote_group_id="worker")]
    assert cloud.finding(target=VIP).name == "admitted"
    assert cloud.finding(target="203.0.113.5").name == "blocked_after_nat"


def test_router_that_does_not_translate_leaves_the_source_in_doubt(cloud):
    cloud.router("nodes", snat=False)
    cloud.float(cloud.vip, "203.0.113.5")
    assert cloud.finding(target="203.0.113.5").name == "unknown_path"


def test_address_that_repeats_is_settled_by_the_other_end_or_by_the_network(cloud):
    cloud.subnet("twin", "10.0.0.0/16")
    cloud.port("twin-worker", WORKER, subnet="twin")
    assert cloud.finding().name == "admitted"
    cloud.port("twin-master", VIP, subnet="twin")
    assert cloud.finding().name == "ambiguous_address"
    assert [cloud.finding(network=name).name for name in ("nodes", "twin")] == ["admitted", "blocked"]
    with pytest.raises(Stop, match="No readable network is called node"):
        cloud.finding(network="node")


def test_address_without_a_port_is_an_error_unless_it_is_written_as_a_cidr(cloud):
    assert cloud.finding("10.0.0.99").name == "unknown_address"
    finding = cloud.finding("10.0.0.99/32")
    assert finding.name == "admitted"
    assert finding.evidence["path"][1]["detail"].startswith("assumed")


def test_range_wider_than_its_subnet_names_the_part_that_is_dropped(cloud):
    finding = cloud.finding("10.0.0.0/14")
    assert (finding.name, finding.evidence["sources"]) == ("partly_blocked", ["10.1.0.0/16", "10.2.0.0/15"])
    cloud.master_group["security_group_rules"].append(rule("10.0.0.0/14"))
    assert cloud.finding("10.0.0.0/14").name == "admitted"


def test_range_outside_the_cloud_can_be_blocked_but_not_passed(cloud):
    assert cloud.finding("192.168.0.0/24").name == "blocked"
    cloud.master_group["security_group_rules"].append(rule("192.168.0.0/24"))
    assert cloud.finding("192.168.0.0/24").name == "unknown_address"
    assert cloud.finding(MASTERS[0], "192.168.0.0/24").name == "unknown_address"


def test_traffic_to_new_machines_is_judged_once_their_groups_are_named(cloud):
    def kubelet(*groups):
        return cloud.finding(MASTERS[0], "10.0.8.0/24", 10250, machine_groups=groups)

    assert (kubelet().name, kubelet().status.value) == ("needs_group", "warn")
    assert (kubelet("worker").name, kubelet("master").name) == ("admitted", "blocked")
    with pytest.raises(Stop, match="No readable security group is called wroker") as stop:
        kubelet("wroker")
    assert stop.value.finding.remedy == "Did you mean worker?"


def test_new_machines_that_only_a_group_reference_admits_are_told_which_group(cloud):
    cloud.master_group["security_group_rules"] = [rule(remote_group_id="worker")]
    assert "admitted only if they are members of worker" in cloud.finding("10.0.8.0/24").summary
    assert cloud.finding("10.0.8.0/24", machine_groups=["worker"]).name == "admitted"


def test_overlay_among_new_machines_is_split_at_both_ends(cloud):
    cloud.group("new", rule("10.0.8.0/25", 6081, protocol="udp"), rule("10.0.8.0/26", 6081, None, "egress", "udp"))
    finding = cloud.finding("10.0.8.0/24", "10.0.8.0/24", 6081, "udp", machine_groups=["new"])
    assert [command.split()[5] + " " + command.split()[-2] for command in sorted(finding.evidence["commands"])] == [
        "--egress 10.0.8.128/25",
        "--egress 10.0.8.64/26",
        "--ingress 10.0.8.128/25",
    ]


def test_listeners_allowed_cidrs_are_extended_and_not_replaced(cloud):
    cloud.balancer(BALANCER, allowed_cidrs=["10.0.1.0/24"])
    assert cloud.finding("10.0.1.0/24", BALANCER).name == "admitted"
    assert cloud.finding(WORKER, BALANCER).evidence["commands"] == [
        "openstack loadbalancer listener set --allowed-cidr 10.0.1.0/24 --allowed-cidr 10.0.0.21/32 listener-1"
    ]


@pytest.mark.parametrize(("provider", "name"), [("amphora", "admitted"), ("ovn", "blocked")])
def test_members_see_the_amphora_or_the_client(cloud, provider, name):
    cloud.balancer(BALANCER, provider=provider)
    cloud.subnet("second", "10.1.0.0/24", network="nodes")
    assert cloud.finding("10.1.0.0/24", BALANCER).name == name


def test_amphora_that_cannot_be_seen_may_be_anywhere_in_the_subnet(cloud):
    cloud.balancer(BALANCER)
    cloud.master_group["security_group_rules"] = [EVERYTHING_OUT, rule("10.0.0.0/24")]
    assert cloud.finding(target=BALANCER).name == "unknown_path"
    cloud.port("octavia-lb-vrrp-1", "10.0.0.77", "hidden", pairs=[BALANCER])
    assert cloud.finding(target=BALANCER).name == "admitted"


def test_balancer_without_a_listener_or_without_members_is_a_dead_end(cloud):
    _, members = cloud.balancer(BALANCER)
    assert cloud.finding(target=BALANCER, port=6443).name == "blocked_no_backend"
    for member in members:
        member["admin_state_up"] = False
    assert "has no members" in cloud.finding(target=BALANCER).summary


def test_member_without_a_port_is_ignored_only_once_the_balancer_has_given_it_up(cloud):
    _, members = cloud.balancer(BALANCER, [*MASTERS, "10.0.0.9"])
    assert cloud.finding(target=BALANCER).name == "unknown_address"
    members[-1]["operating_status"] = "ERROR"
    assert cloud.finding(target=BALANCER).name == "admitted"


def test_balancer_of_another_project_is_not_passed(cloud):
    cloud.port("octavia-lb-2", BALANCER, device_owner="Octavia")
    assert cloud.finding(target=BALANCER).name == "unknown_path"


def test_amphora_with_a_floating_ip_and_no_allowed_cidrs_is_open_to_everyone(cloud):
    port, _ = cloud.balancer(BALANCER)
    cloud.float(port, "203.0.113.6")
    assert [finding.name for finding in cloud.findings(flow(target=BALANCER))] == ["admitted", "open_to_everyone"]
