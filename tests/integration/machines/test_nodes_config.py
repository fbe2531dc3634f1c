"""The real probe looks for a nodes-config's addresses and DNS servers among the lab's hosts."""

import json
import shlex

import pytest

from tests.lab import addresses, host_files, machines, plain_cluster
from tests.lab.name_server import REFUSED, NameServer
from tests.lab.probing import Visitor
from tests.unit.checks.runs import role

UNUSED, LEFT, BEHIND_ROUTER = "10.77.16.200", "10.77.16.201", "10.79.0.9"


class Unprivileged(Visitor):
    def command(self, probe):
        user = [f"--reuid={host_files.USER_ID}", f"--regid={host_files.USER_ID}", "--clear-groups"]
        return shlex.join(["setpriv", *user, "sh", "-c", super().command(probe)])


def entry(number, address, mac=None, servers=(), gateway=addresses.CONTROLLER):
    """Return a host with one static address."""
    family, length, default = ("ipv6", 64, "::/0") if ":" in address else ("ipv4", 8, "0.0.0.0/0")
    settings = {"enabled": True, "address": [{"ip": address, "prefix-length": length}]}
    route = {"destination": default, "next-hop-address": gateway, "next-hop-interface": "eth0"}
    return {
        "hostname": f"new-{number}",
        "interfaces": [{"name": "eth0", "macAddress": mac or f"52:54:00:00:00:0{number}"}],
        "networkConfig": {
            "interfaces": [{"name": "eth0", "type": "ethernet", family: settings}],
            "routes": {"config": [route]},
            "dns-resolver": {"config": {"server": list(servers)}},
        },
    }


@pytest.fixture
def told(hosts, tmp_path):
    cluster = plain_cluster.healthy("BareMetal")
    machines.set_platform(cluster, "None")

    def run(python, *entries):
        (tmp_path / "nodes-config.yaml").write_text(json.dumps({"hosts": entries}))
        variables = {"nodes_config": str(tmp_path), "probe_host": "bastion", "timeout": 3}
        return role(["nodes_config"], cluster, Unprivileged(hosts, python), {"all": ["bastion"]}, **variables)[0]

    return run


@pytest.fixture
def serve_dns():
    servers = []
    yield lambda host, address, **options: servers.append(NameServer(host, dict, address, **options))
    for server in servers:
        server.stop()


def test_python_2_finds_who_has_an_address_and_which_dns_servers_answer(hosts, told, serve_dns):
    bastion, hidden, reused = (hosts[name] for name in ("bastion", "node-1", "node-2"))
    hidden.block(22, outsiders_only=False)
    serve_dns(reused, reused.address)
    serve_dns(reused, reused.address6, otherwise=REFUSED)
    bastion.nft("table ip lossy { chain in { type filter hook input priority 0; udp dport 53 drop; }; }")
    dns = [reused.address]

    result = told(
        "2.7",
        entry(0, UNUSED, servers=[*dns, reused.address6, hidden.address, bastion.address]),
        entry(1, bastion.address, servers=dns),
        entry(2, hidden.address, servers=dns),
        entry(3, hidden.address6, servers=dns, gateway=addresses.CONTROLLER6),
        entry(4, reused.address, addresses.mac(reused.address), dns),
    )

    assert result.said == [
        *(("taken", "fail", f"new-{number}") for number in (1, 2, 3)),
        *(("dns_not_answering", "warn", server) for server in (reused.address6, hidden.address, bastion.address)),
    ]
    assert [finding.evidence["mac"] for finding in result.findings[1:3]] == [addresses.mac(hidden.address)] * 2
    assert [finding.evidence["problem"] for finding in result.findings[3:]] == [
        "answered REFUSED",
        "had UDP port 53 closed",
        "did not answer",
    ]


def test_proxy_arp_an_old_record_and_another_subnet_do_not_block(hosts, told, serve_dns):
    bastion, router = hosts["bastion"], hosts["node-1"]
    serve_dns(router, router.address)
    # These settings belong to each host's own network namespace.
    quick = ("delay_first_probe_time=0", "retrans_time_ms=100")
    bastion.run("sysctl", *(f"net.ipv4.neigh.eth0.{setting}" for setting in quick))
    router.run("sysctl", "net.ipv4.ip_forward=1", "net.ipv4.conf.eth0.proxy_arp=1", "net.ipv4.neigh.eth0.proxy_delay=0")
    behind = f"link add far type veth\nlink set far up\nlink set veth0 up\nroute add {UNUSED} dev far\n"
    router.run("ip", "-batch", "-", stdin=f"{behind}address add {BEHIND_ROUTER} dev far\n")
    bastion.run("ip", "route", "add", BEHIND_ROUTER, "via", router.address)
    bastion.run("ip", "neighbour", "add", LEFT, "lladdr", "02:00:00:00:00:07", "dev", "eth0", "nud", "stale")

    entries = [entry(number, one, servers=[router.address]) for number, one in enumerate((UNUSED, LEFT, BEHIND_ROUTER))]

    result = told("3.6", *entries)

    assert result.said == [("taken", "warn", "new-2"), ("not_tested", "skip", "bastion")]
    assert (result.findings[1].evidence["what"].endswith(f"uses {UNUSED}"), "proxy ARP" in result.text) == (True, True)
