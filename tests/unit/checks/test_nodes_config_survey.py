"""What nodes_config makes of a probe host's answers about the static addresses and the DNS servers."""

import pytest

from tests.lab import machines
from tests.lab.machines import NODES_CONFIG
from tests.unit.checks.runs import answering, problems, role

NEW, GATEWAY = "10.77.16.12", "10.77.0.1"
OWN_MAC, SECOND_HOSTS_MAC = "52:54:00:12:34:56", "52:54:00:ab:cd:ef"
FOREIGN_MAC, ROUTERS_MAC = "02:00:00:00:00:07", "02:00:00:00:00:01"
PASSES, PARTLY = ["pass ok"], ["pass ok", "skip not_tested"]


@pytest.fixture
def told(cluster, tmp_path):
    machines.set_platform(cluster, "None")

    def run(state="absent", mac="", tcp=False, own="10.77.64.10", dns="answered", text=NODES_CONFIG, **variables):
        def find(addresses, *_):
            run.asked += addresses
            seen = {"state": state, "mac": mac, "answers_tcp": tcp}
            return {"addresses": dict.fromkeys(addresses if state else (), seen), "routers": {GATEWAY: ROUTERS_MAC}}

        def query(servers, name, _):
            run.asked += [*servers, name]
            return dict.fromkeys(servers, dns)

        run.asked = []
        (tmp_path / "nodes-config.yaml").write_text(text)
        identity = {"hostname": "bastion", "addresses": ["127.0.0.1", own]}
        visitor = answering({"system.identity": lambda: identity, "neighbours.find": find, "name_servers.query": query})
        variables = {"nodes_config": str(tmp_path), "probe_host": "bastion", **variables}
        return role(["nodes_config"], cluster, visitor, {"all": ["bastion"]}, **variables)[0]

    return run


CASES = {
    "free": ({}, PASSES, "suits"),
    "the probe host's own": ({"own": NEW, "state": "off_link", "tcp": True}, ["fail taken"], "the probe host bastion"),
    "another machine": ({"state": "present", "mac": FOREIGN_MAC}, ["fail taken"], FOREIGN_MAC),
    "the new host itself": ({"state": "present", "mac": OWN_MAC, "tcp": True}, PASSES, "suits"),
    "another new host": ({"state": "present", "mac": SECOND_HOSTS_MAC}, ["warn taken"], "worker-3"),
    "an old record": ({"state": "cached", "mac": FOREIGN_MAC}, ["warn taken"], "could not confirm"),
    "proxy ARP": ({"state": "present", "mac": ROUTERS_MAC}, PARTLY, "proxy ARP"),
    "behind proxy ARP": ({"state": "present", "mac": ROUTERS_MAC, "tcp": True}, ["warn taken"], "through a router"),
    "an answer from another subnet": ({"state": "off_link", "tcp": True}, ["warn taken"], "through a router"),
    "silence from another subnet": ({"state": "off_link"}, PARTLY, "another subnet"),
    "no neighbour table": ({"state": None}, PARTLY, "cannot be read"),
    "silent DNS": ({"dns": "timeout"}, ["warn dns_not_answering"], "10.77.0.1 of worker-2 did not answer"),
    "no DNS server there": ({"dns": "closed"}, ["warn dns_not_answering"], "port 53 closed"),
    "DNS refuses": ({"dns": "refused"}, ["warn dns_not_answering"], "REFUSED"),
    "no route to DNS": ({"dns": "no_route"}, PARTLY, "bastion has no route"),
    "no probe host": ({"probe_host": None}, PARTLY, "preflight_probe_host"),
    "a misspelt probe host": ({"probe_host": "bastoin"}, ["error bad_input"], "Did you mean bastion?"),
}


@pytest.mark.parametrize(("given", "verdicts", "words"), CASES.values(), ids=CASES)
def test_what_the_probe_host_sees(told, given, verdicts, words):
    result = told(**given)

    assert (result.verdicts, words in result.text) == (verdicts, True)


def test_the_routers_own_address_is_not_proxy_arp(told):
    text = NODES_CONFIG.replace(f"address: {GATEWAY}", "address: 10.77.0.2").replace(NEW, GATEWAY)

    assert told("present", ROUTERS_MAC, text=text).verdicts == ["fail taken"]


def test_a_nodes_address_is_reported_once_with_the_nodes_name(cluster, told):
    cluster.patch("Node", "worker-0", {"status": {"addresses": [{"type": "InternalIP", "address": NEW}]}})

    assert "the node worker-0" in told("present", FOREIGN_MAC).only.summary


def test_only_addresses_that_name_one_other_machine_are_tried(told):
    servers = f"[{GATEWAY}, 127.0.0.1, 169.254.0.9, 'fe80::1%eth0', 224.0.0.251, 255.255.255.255, 0.0.0.0]"

    result = told(text=NODES_CONFIG.replace(f"[{GATEWAY}]", servers))

    assert (told.asked[:-1], problems(result), result.codes.count("not_tested")) == ([NEW, GATEWAY], [], 6)


def test_hosts_that_use_dhcp_need_no_probe_host(told):
    text = "hosts:\n" + NODES_CONFIG[NODES_CONFIG.index("- hostname: worker-3") :]

    assert (told(text=text).verdicts, told.asked, told(text=text, probe_host=None).verdicts) == (PASSES, [], PASSES)


def test_addresses_beyond_the_limit_are_listed_as_not_tested(told):
    many = "".join(f"        - {{ip: 10.77.{20 + n // 200}.{1 + n % 200}, prefix-length: 16}}\n" for n in range(260))

    result = told(text=NODES_CONFIG.replace("        address:\n", f"        address:\n{many}"))

    assert (result.verdicts, "only 256 addresses" in result.text) == (PARTLY, True)
