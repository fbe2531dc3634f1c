"""What the operator is told about each state of an etcd cluster."""

import pytest

from ansible_collections.scaleup.preflight.plugins.plugin_utils.probe import etcd as probe
from tests.lab.serving import HttpListener
from tests.unit.checks.folder_hosts import MASTERS, FolderHosts, address

MASTER, MEMBER, MIGRATION = {"new_masters": ["m8"]}, {"new_etcd": ["m8"]}, {"scaleup": "etcd_migrate"}
FIVE = [*MASTERS, "m4", "m5"]
UNSTARTED = {"id": "f9", "name": "", "peer_urls": ["https://192.0.2.9:2380"], "client_urls": [], "problem": "never"}


@pytest.fixture
def site(tmp_path):
    return FolderHosts(tmp_path)


def members(hosts=MASTERS, down=()):
    """Named unlike their hosts, so only their addresses tell which is which."""
    return [
        {
            "id": f"a{host[1:]}",
            "name": f"etcd-{host}",
            "peer_urls": [f"https://{address(host)}:2380"],
            "client_urls": [f"https://{address(host)}:2379"],
            **({"problem": "refused"} if host in down else {"has_leader": True}),
        }
        for host in hosts
    ]


def ask(site, seen, run, **groups):
    site.etcd = {**{host: {"name": None, "url": "", "members": seen} for host in FIVE}, **site.etcd}
    return site.ask("etcd_health", **run, **groups)


@pytest.mark.parametrize("run", [MASTER, MEMBER, MIGRATION])
def test_three_healthy_members_pass(site, run):
    assert ask(site, members(), run).verdicts == ["pass ok"]


@pytest.mark.parametrize(("run", "groups"), [({"new_nodes": ["n9"]}, {}), (MASTER, {"etcd": []})])
def test_node_runs_and_embedded_etcd_are_skipped(site, run, groups):
    assert ask(site, [], run, **groups).verdicts == ["skip skipped"]


@pytest.mark.parametrize(
    ("hosts", "run", "verdicts"),
    [
        (MASTERS, MASTER, ["warn member_unhealthy"]),
        (MASTERS, MIGRATION, ["fail member_unhealthy"]),
        (MASTERS, MEMBER, ["fail quorum_at_risk", "fail member_unhealthy"]),
        (FIVE, MEMBER, ["fail member_unhealthy"]),
    ],
)
def test_one_dead_member(site, hosts, run, verdicts):
    told = ask(site, members(hosts, down=["m2"]), run, etcd=hosts)

    assert told.verdicts == verdicts
    assert " member remove a2" in told.findings[-1].remedy


def test_a_lost_quorum_blocks_although_the_survivor_still_names_a_leader(site):
    told = ask(site, members(down=["m2", "m3"]), MASTER)

    assert told.verdicts[0] == "fail no_leader"
    assert "1 of its 3 members are healthy, and it needs 2" in told.text


def test_a_host_that_is_cut_off_is_not_believed(site):
    site.etcd["m1"] = {"name": None, "url": "", "members": members(down=["m2", "m3"])}

    assert ask(site, members(), MEMBER).verdicts == ["pass ok"]


@pytest.mark.parametrize(
    ("run", "verdicts"), [(MASTER, ["warn member_unstarted"]), (MEMBER, ["fail member_unstarted"])]
)
def test_a_member_that_never_started(site, run, verdicts):
    assert ask(site, [*members(), UNSTARTED], run).verdicts == verdicts


@pytest.mark.parametrize(
    ("hosts", "run", "verdict"),
    [(["m1"], MEMBER, "warn single_member"), (["m1"], MASTER, "pass ok"), (["m1", "m2"], MEMBER, "pass ok")],
)
def test_only_growing_from_one_member_is_an_outage(site, hosts, run, verdict):
    assert ask(site, members(hosts), run, etcd=hosts).verdicts == [verdict]


@pytest.mark.parametrize(("run", "verdict"), [(MEMBER, "fail not_a_member"), (MASTER, "warn not_a_member")])
def test_a_listed_host_that_is_no_member(site, run, verdict):
    told = ask(site, members(), run, etcd=[*MASTERS, "m4"])

    assert (told.verdicts, told.only.subject) == ([verdict], "m4")


@pytest.mark.parametrize(("run", "verdict"), [(MIGRATION, "fail not_in_inventory"), (MEMBER, "warn not_in_inventory")])
def test_a_member_that_is_not_listed(site, run, verdict):
    told = ask(site, members(), run, etcd=["m1", "m2"])

    assert (told.verdicts, told.only.subject) == ([verdict], "etcd-m3")


def test_a_host_that_ssh_cannot_reach_is_not_called_a_stranger(site):
    site.unreachable.add("m3")

    assert ask(site, members(), MIGRATION).verdicts == ["error host_unreachable"]


def test_a_member_that_is_to_become_a_master_is_not_called_unlisted(site):
    assert ask(site, members(), {"new_masters": ["m3"]}).verdicts == ["pass ok"]


@pytest.mark.parametrize(("denied", "verdict"), [(False, "error no_answer"), (True, "error permission_denied")])
def test_no_member_list_is_no_pass(site, denied, verdict):
    site.etcd = {host: {"name": None, "url": "", "problem": "refused", "denied": denied} for host in MASTERS}

    assert ask(site, [], MASTER).verdicts == 3 * [verdict]


class Answering(HttpListener):
    def __init__(self, body):
        super().__init__()
        self.body = body

    def answer(self, request):
        return 200, {}, self.body


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"members": []}', b'{"members": [1]}', b'{"members": [{"i'])
def test_something_else_on_etcds_port_is_no_member_list(tmp_path, body):
    with Answering(body) as server:
        seen = probe.survey(str(tmp_path), server.url, 5)

    assert (seen["problem"], "members" in seen) == ("what answers there is not etcd", False)


def test_a_server_that_stalls_is_given_up(tmp_path):
    with Answering(b"") as server:
        server.stall = True
        seen = probe.survey(str(tmp_path), server.url, 0.2)

    assert seen["problem"] in ("no answer in 0.2 s", "timed out")


def test_a_host_without_certificates_names_the_file(tmp_path):
    assert probe.survey(str(tmp_path), "https://127.0.0.1:1", 5)["problem"] == f"{tmp_path}/ca.crt is absent"
