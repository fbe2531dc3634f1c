"""What the operator is told."""

import shlex

import pytest

from tests.unit.cloud.neutron import MASTERS, WORKER, Neutron, flow, rule


@pytest.fixture
def cloud():
    return Neutron.healthy()


def add_workers(cloud, count):
    """They take every other address, so that no prefix holds two of them and nothing else."""
    addresses = [f"10.0.{1 + number // 100}.{2 * (number % 100)}" for number in range(count)]
    return {address: cloud.port(f"new-{address}", address, "worker") for address in addresses}


@pytest.mark.parametrize(
    ("source", "port", "reached", "name", "status"),
    [
        (WORKER, 22623, True, "admitted", "pass"),
        (WORKER, 22623, False, "dropped_elsewhere", "warn"),
        (WORKER, 6443, True, "disagrees", "warn"),
        (WORKER, 6443, False, "blocked", "fail"),
        ("10.0.0.99", 22623, True, "unknown_address", "warn"),
        ("10.0.0.99", 22623, False, "unknown_address", "error"),
    ],
)
def test_live_probe_outranks_the_model(cloud, source, port, reached, name, status):
    finding = cloud.finding(source, port=port, reached=reached)
    assert (finding.name, finding.status.value) == (name, status)


def test_one_closed_master_only_warns_when_the_probe_got_through_another(cloud):
    cloud.masters[1]["security_groups"] = ["worker"]
    assert [cloud.finding(reached=reached).status.value for reached in (None, True)] == ["fail", "warn"]


def test_remedy_opens_every_filter_on_the_path_at_once(cloud):
    cloud.worker_group["security_group_rules"] = []
    finding = cloud.finding(port=6443)
    create = "openstack security group rule create"
    assert finding.remedy == (
        f"To admit it, run: {create} --egress --ethertype IPv4 --protocol tcp --dst-port 6443 --remote-ip 10.0.0.5/32 "
        f"worker && {create} --ingress --ethertype IPv4 --protocol tcp --dst-port 6443 --remote-ip 10.0.0.21/32 master"
    )
    assert [hop["verdict"] for hop in finding.evidence["path"]] == ["pass", "blocked", "unreached", "unreached"]


@pytest.mark.parametrize(
    ("name", "word"), [("a b'; $(c)", "a b'; $(c)"), ("--debug", "master"), ("a\nb", "master"), ("worker", "master")]
)
def test_group_is_named_by_its_id_where_its_name_would_mislead_the_client(cloud, name, word):
    cloud.master_group["name"] = name
    assert shlex.split(cloud.finding(port=6443).remedy.partition("run: ")[2])[-1] == word


@pytest.mark.parametrize("wide", [rule(), rule("0.0.0.0/0", 1, 65535), rule(low=None, protocol=None)])
def test_config_server_that_is_open_to_everyone_is_one_warning(cloud, wide):
    cloud.master_group["security_group_rules"].append(wide)
    admitted, warning = cloud.findings(flow())
    assert (admitted.name, warning.name, warning.subject) == ("admitted", "open_to_everyone", "master")


def test_api_port_may_be_open_to_everyone(cloud):
    cloud.master_group["security_group_rules"].append(rule(low=6443))
    assert [finding.name for finding in cloud.findings(flow(), flow(port=6443))] == ["admitted", "admitted"]


def test_200_admitted_workers_make_one_finding_for_each_kind_of_traffic(cloud):
    workers = add_workers(cloud, 200)
    flows = [flow(worker) for worker in workers]
    flows += [flow(master, worker, 10250, subject=worker) for worker in workers for master in MASTERS]
    findings = cloud.findings(*flows)
    assert [(finding.name, finding.evidence["count"]) for finding in findings] == [("admitted", 200)] * 2
    assert "and 195 more" in findings[0].summary


def test_200_blocked_workers_share_one_cause_and_one_rule_for_their_subnet(cloud):
    workers = add_workers(cloud, 200)
    findings = cloud.findings(*(flow(worker, port=6443) for worker in workers))
    assert [finding.subject for finding in findings] == list(workers)
    ((_, remedy),) = {(finding.summary, finding.remedy) for finding in findings}
    assert remedy.endswith("--remote-ip 10.0.0.0/16 master")
    assert "&&" not in remedy


def test_floating_ips_are_never_widened_and_no_command_is_cut_short(cloud):
    cloud.router("nodes")
    cloud.float(cloud.vip, "203.0.113.5")
    workers = add_workers(cloud, 40)
    for number, port in enumerate(workers.values()):
        cloud.float(port, f"203.0.113.{10 + 2 * number}")
    (remedy,) = {finding.remedy for finding in cloud.findings(*(flow(worker, "203.0.113.5") for worker in workers))}
    commands = remedy.partition("run: ")[2].split(" && ")
    assert all(command.endswith("/32 master") for command in commands)
    assert f"check again for {40 - len(commands)} more rules" in remedy


def test_worker_that_three_masters_cannot_reach_is_told_once(cloud):
    (finding,) = cloud.findings(*(flow(master, WORKER, 6081, "udp", subject="worker-0") for master in MASTERS))
    assert (finding.subject, finding.evidence["sources"]) == ("worker-0", list(MASTERS))
    assert [command.split()[-2] for command in finding.evidence["commands"]] == ["10.0.0.10/31", "10.0.0.12/32"]
