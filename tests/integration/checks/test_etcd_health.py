"""etcd_health against a real three-member etcd with mutual TLS."""

import pytest

from tests.lab import etcd_ca, host_files
from tests.lab.etcd import EtcdCluster
from tests.lab.openshift import MASTERS


@pytest.fixture
def etcd(hosts):
    folder = hosts[MASTERS[0]].path("/etc/etcd/ca")
    etcd_ca.write_ca(folder)
    members = [hosts[name] for name in MASTERS]
    for host in members:
        etcd_ca.issue_member(folder, host.root, host.name, host.address)
    return EtcdCluster(members)


def ad_hoc(ansible, hosts, args=None, options=(), **line):
    return ansible.module("etcd_health", args, MASTERS[0], hosts.inventory(line=line, etcd=MASTERS), options)


def verdicts(result):
    return [f"{finding.status} {finding.code.partition('.')[2]}" for finding in result.findings]


@pytest.mark.parametrize(("version", "python"), [("3.2", "2.7"), ("3.4", "3.6")])
def test_a_cluster_on_its_way_from_healthy_to_no_quorum(hosts, etcd, ansible, version, python):
    etcd.start(version)
    healthy = ad_hoc(ansible, hosts, {"members": MASTERS}, ["--check"], python=python)
    etcd.add_unstarted(hosts["master-3"])
    (unstarted,) = (member["ID"] for member in etcd.member_list() if not member.get("name"))
    interrupted = ad_hoc(ansible, hosts, python=python)
    etcd.kill("master-2")
    stopped = ad_hoc(ansible, hosts, {"adding": False, "timeout": 3}, python=python)

    assert (verdicts(healthy), healthy.changed) == (["pass ok"], False)
    assert verdicts(interrupted) == ["fail member_unstarted"]
    assert interrupted.findings[0].remedy.endswith(f" member remove {unstarted:x}")
    assert (stopped.failed, verdicts(stopped)[0]) == (True, "fail no_leader")


@pytest.mark.parametrize("version", ["3.2", "3.4"])
def test_a_dead_first_member_stops_an_etcd_scaleup_but_not_a_masters(site3, ansible, version):
    if version != site3.etcd.version:
        site3.etcd.start(version)
    site3.etcd.kill("master-0")

    member = ansible.preflight(site3.inventory(new_etcd=["master-3"]), preflight_only="etcd_health")
    master = ansible.preflight(site3.inventory(new_masters=["master-3"]), preflight_only="etcd_health")

    assert member.blocking_codes == ["etcd_health.member_unhealthy", "etcd_health.quorum_at_risk"]
    assert member.finding("etcd_health.member_unhealthy").subject == "master-0"
    assert (master.rc, verdicts(master.result("etcd_health"))) == (0, ["warn member_unhealthy"])


def test_no_answer_no_rights_and_a_bad_url_are_told_apart(hosts, etcd, ansible):
    silent = ad_hoc(ansible, hosts)
    denied = ad_hoc(ansible, hosts, user=host_files.USER, ansible_become=False)
    misspelt = ad_hoc(ansible, hosts, {"url": "master-0:2379"})

    assert (verdicts(silent), "refused" in silent.msg) == (["error no_answer"], True)
    assert verdicts(denied) == ["error permission_denied"]
    assert verdicts(misspelt) == ["error bad_input"]


def test_a_member_that_was_left_in_new_etcd_blocks_and_a_host_that_is_only_listed_twice_does_not(site3, ansible):
    def told(new):
        inventory = site3.inventory(etcd=[*MASTERS, "etcd-3"], new_etcd=["etcd-3", *new])
        return verdicts(ansible.preflight(inventory, preflight_only="etcd_health").result("etcd_health"))

    assert (told(["master-2"]), told([])) == (["fail already_a_member"], ["pass ok"])
