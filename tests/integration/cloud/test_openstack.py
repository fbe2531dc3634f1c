"""The check against real Neutron and Keystone."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud import calls
from tests.integration.cloud.tasks import PATIENT, check, names
from tests.lab.openstack_cloud import PASSWORD, Installation
from tests.lab.openstack_octavia import Octavia


def ask(owner, sources, target, **options):
    return check("openstack", sources, target, **{"cloud": owner.cloud, **options})


def test_floating_ip_as_target_drops_the_worker_under_its_translated_address(incident):
    (finding,) = ask(incident, ["10.0.0.21"], incident.api_floating_ip)
    assert finding.name == "blocked_after_nat"
    assert finding.summary == (
        "TCP 22623 (config server) from 10.0.0.21 to the public address 203.0.113.5 is translated and arrives from "
        "203.0.113.21. It is dropped at master-0, master-1, master-2: no ingress rule of group lab-master admits it "
        "(the port is open only from 10.0.0.0/16)."
    )
    assert finding.remedy.startswith("Point api-int at the internal address 10.0.0.5")
    assert [(hop["kind"], hop["name"], hop["address"], hop["verdict"]) for hop in finding.evidence["path"]] == [
        ("source", "worker-0", "10.0.0.21", "pass"),
        ("egress", "worker-0", "10.0.0.21", "pass"),
        ("nat", "router lab-router", "203.0.113.21", "pass"),
        ("ingress", "master-0", "10.0.0.5", "blocked"),
        ("target", "master-0", "10.0.0.5", "unreached"),
    ]


@pytest.mark.parametrize("source", ["10.0.0.22", "10.0.8.0/24"])
def test_machine_without_a_floating_ip_arrives_from_the_router(incident, source):
    (finding,) = ask(incident, [source], incident.api_floating_ip)
    assert (finding.name, finding.evidence["arrives_from"]) == ("blocked_after_nat", [incident.gateway])


def test_same_workers_reach_the_internal_address_however_they_are_named(incident):
    findings = ask(incident, ["10.0.0.21", "203.0.113.21", "10.0.0.22", "10.0.8.0/24"], incident.vip)
    assert names(findings) == ["admitted"] * 4
    assert findings[0].evidence["path"][2]["detail"] == "group lab-master admits TCP 22623 from 10.0.0.0/16"


def test_api_port_is_open_through_the_floating_ip_which_is_why_oc_still_worked(incident):
    assert names(ask(incident, ["10.0.0.21"], incident.api_floating_ip, port=6443)) == ["admitted"]


def test_printed_rule_ends_the_incident_and_the_groups_name_stays_text(project, tmp_path):
    installation = Installation(project, master_group="it's $(touch ran); masters")
    installation.worker("worker-0", "10.0.0.21", floating_ip="203.0.113.21")
    installation.worker("worker-1", "10.0.0.22")
    (finding,) = ask(project, ["10.0.0.21"], installation.api_floating_ip)

    project.run(finding.remedy.partition("run: ")[2], tmp_path)

    after = ask(project, ["10.0.0.21", "10.0.0.22"], installation.api_floating_ip)
    assert {f.subject: f.name for f in after} == {"10.0.0.21": "admitted", "10.0.0.22": "blocked_after_nat"}
    assert not (tmp_path / "ran").exists()


def test_rules_mean_the_same_once_neutron_has_stored_them(project):
    subnet = project.subnet("nodes", "10.0.0.0/24")
    subnet6 = project.subnet("nodes6", "fd00::/64", subnet["network_id"])
    server, client = project.group("server"), project.group("client")
    listed = project.create("address_group", name="listed", addresses=["10.0.0.64/26"])
    project.rule(server, protocol="6", port_range_min=1, port_range_max=65535, remote_ip_prefix="10.0.0.135/25")
    project.rule(server, protocol="tcp", port_range_min=22000, port_range_max=22623, remote_group_id=client["id"])
    project.rule(server, remote_address_group_id=listed["id"])
    project.rule(server, ethertype="IPv6", protocol="tcp", remote_ip_prefix="fd00::/65")
    project.machines({"server": "10.0.0.2"}, subnet, server)
    project.machines({"server6": "fd00::2"}, subnet6, server)
    project.machines({"member": "10.0.0.3"}, subnet, client)
    project.machines({"stranger": "10.0.0.4"}, subnet, port_security_enabled=False)

    found = ask(project, ["10.0.0.3", "10.0.0.4", "10.0.0.0/24"], "10.0.0.2", machine_groups=["server"])
    assert {f.subject: f.name for f in found} == {
        "10.0.0.3": "admitted",
        "10.0.0.4": "blocked",
        "10.0.0.0/24": "partly_blocked",
    }
    assert next(f for f in found if f.name == "partly_blocked").evidence["sources"] == ["10.0.0.0/26"]
    assert ask(project, ["fd00::/64"], "fd00::2")[0].evidence["sources"] == ["fd00::8000:0:0:0/65"]
    assert names(ask(project, ["10.0.0.3"], "10.0.0.4")) == ["admitted"]


@pytest.mark.applies("security_group.partly_blocked")
def test_the_printed_rule_admits_the_half_of_a_subnet_that_was_dropped(project, tmp_path):
    subnet = project.subnet("nodes", "10.0.0.0/24")
    project.machines({"master": "10.0.0.2"}, subnet, project.group("master", ("tcp", 22623, "10.0.0.0/25")))
    (finding,) = ask(project, ["10.0.0.0/24"], "10.0.0.2")

    project.run(finding.remedy.partition("run: ")[2], tmp_path)

    assert names([finding, *ask(project, ["10.0.0.0/24"], "10.0.0.2")]) == ["partly_blocked", "admitted"]


def test_stateless_worker_needs_a_rule_for_the_replies(project, tmp_path):
    subnet = project.subnet("nodes", "10.0.0.0/24")
    project.machines({"master": "10.0.0.2"}, subnet, project.group("master", ("tcp", 22623, "10.0.0.0/24")))
    project.machines({"worker": "10.0.0.3"}, subnet, project.group("worker", stateful=False))
    (finding,) = ask(project, ["10.0.0.3"], "10.0.0.2")
    assert "stateless group worker admits the replies to ports 32768-60999" in finding.summary

    project.run(finding.evidence["commands"][0], tmp_path)
    assert names(ask(project, ["10.0.0.3"], "10.0.0.2")) == ["admitted"]


def test_octavia_listener_is_read_for_a_balancers_address(project):
    subnet = project.subnet("nodes", "10.0.0.0/24")
    group = project.group("nodes", ("tcp", 22623, "10.0.0.0/24"))
    project.machines({"master": "10.0.0.2", "worker-0": "10.0.0.3", "worker-1": "10.0.0.200"}, subnet, group)
    front = project.port("octavia-lb-1", subnet, "10.0.0.5", device_owner="Octavia")
    with Octavia(front["id"], ["10.0.0.2"], allowed_cidrs=["10.0.0.0/25"]) as octavia:
        cloud = {**project.cloud, "load_balancer_endpoint_override": octavia.url}
        assert names(ask(project, ["10.0.0.3", "10.0.0.200"], "10.0.0.5", cloud=cloud)) == ["blocked", "admitted"]
    (finding,) = ask(project, ["10.0.0.3"], "10.0.0.5")
    assert "the catalog has no such service" in finding.summary


def test_user_of_another_project_is_told_so_and_not_passed(incident, project):
    (finding,) = ask(project, ["10.0.0.21"], incident.vip)
    assert (finding.name, finding.status.value) == ("unknown_address", "error")
    assert "cluster's own project" in finding.remedy


def test_wrong_password_is_a_failed_login(openstack):
    assert names(check("openstack", ["10.0.0.21"], "10.0.0.5", cloud=openstack.settings("admin", "no"))) == [
        "login_failed"
    ]


def test_credentials_come_from_the_environment(incident, monkeypatch):
    for name, value in incident.cloud["auth"].items():
        monkeypatch.setenv(f"OS_{name.upper()}", value)
    assert names(ask(incident, ["10.0.0.21"], incident.vip, cloud=None)) == ["admitted"]


def test_named_cloud_is_read_from_clouds_yaml_and_named_in_the_command(incident, monkeypatch, tmp_path):
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", incident.project.environment(tmp_path)["OS_CLIENT_CONFIG_FILE"])
    (finding,) = ask(incident, ["10.0.0.21"], incident.api_floating_ip, cloud="lab")
    assert finding.remedy.endswith("--remote-ip 203.0.113.21/32 lab-master --os-cloud lab")


def test_every_page_is_read(openstack, incident, monkeypatch):
    whole = ask(incident, ["10.0.0.21", "10.0.0.22"], incident.api_floating_ip)
    monkeypatch.setattr(calls, "PAGE_SIZE", 2)
    before = len(openstack.requests)
    assert ask(incident, ["10.0.0.21", "10.0.0.22"], incident.api_floating_ip) == whole
    assert openstack.requests[before:].count("GET /v2.0/ports") > 3


def test_200_workers_cost_as_many_requests_as_one_and_all_of_them_only_read(openstack, project):
    subnet, group = project.subnet("nodes", "10.0.0.0/24"), project.group("nodes", ("tcp", 22623, "10.0.0.0/24"))
    project.machines({"master": "10.0.0.2"}, subnet, group)

    def requests_for(workers):
        # Neutron takes far longer to make a port than to list it, so each port serves up to four workers.
        for start in range(0, len(workers), 4):
            fixed_ips = [{"ip_address": address} for address in workers[start : start + 4]]
            project.create("port", network_id=subnet["network_id"], fixed_ips=fixed_ips)
        before = len(openstack.requests)
        assert names(ask(project, workers, "10.0.0.2")) == ["admitted"]
        return openstack.requests[before:]

    one = requests_for(["10.0.0.3"])
    assert requests_for([f"10.0.0.{10 + number}" for number in range(200)]) == one
    assert {request.split()[0] for request in one} == {"GET"}


def test_module_fails_its_task_and_shows_no_password(incident, ansible):
    args = {"provider": "openstack", "cloud": incident.cloud, "sources": ["10.0.0.21"], "timeout": PATIENT}
    blocked = ansible.module("security_group", {**args, "target": incident.api_floating_ip}, options=["-vvvv"])
    assert (blocked.failed, blocked.changed) == (True, False)
    assert [finding.code for finding in blocked.findings] == ["security_group.blocked_after_nat"]
    assert PASSWORD not in blocked.run.output
