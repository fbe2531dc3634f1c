"""What NMState and assisted-service refuse in a networkConfig, beside the sound files that look like it."""

import pytest

from tests.lab import machines
from tests.unit.checks.runs import problems, task

STATIC = "ipv4: {enabled: true, dhcp: false, address: [{ip: 10.77.16.12, prefix-length: 16}]}"
STATIC6 = "ipv6: {enabled: true, address: [{ip: 'fd77::12', prefix-length: 64}]}"
DHCP = "ipv4: {enabled: true, dhcp: true}"
REFUSED, DOUBTED = "fail bad_network_config", "warn bad_network_config"


def link(*settings, name="eth0", kind="ethernet"):
    return f"{{{', '.join([f'name: {name}', f'type: {kind}', *settings])}}}"


def bond(*settings, ports="eth0, eth1", mode="mode: active-backup, "):
    aggregation = f"link-aggregation: {{{mode}options: {{miimon: '150'}}, port: [{ports}]}}"
    return link(aggregation, *settings, name="bond0", kind="bond")


def bridge(port):
    return link(STATIC, f"bridge: {{port: [{{name: {port}}}]}}", name="br0", kind="linux-bridge")


def host(*links, cards="eth0", via="eth0", routes="", dns="server: [10.77.0.1]", top=""):
    """Return a file with one host. `via` is the interface of its default route, if it has one."""
    mapped = ", ".join(f"{{name: {name}, macAddress: 52:54:00:00:00:0{n}}}" for n, name in enumerate(cards.split()))
    default = f"{{destination: 0.0.0.0/0, next-hop-address: 10.77.0.1, next-hop-interface: {via}, table-id: 254}},"
    return f"""\
hosts:
- hostname: worker-2
  interfaces: [{mapped}]
  networkConfig:
    interfaces: [{", ".join(links)}]
    routes: {{config: [{default if via else ""} {routes}]}}
    dns-resolver: {{config: {{{dns}}}}}
    {top}
"""


def bonded(*links, cards="eth0 eth1", via="bond0"):
    return host(*links, cards=cards, via=via)


def static(old, new):
    assert old in STATIC
    return host(link(STATIC.replace(old, new)))


@pytest.fixture
def told(cluster, tmp_path):
    machines.set_platform(cluster, "None")

    def run(text):
        (tmp_path / "nodes-config.yaml").write_text(text)
        return task("nodes_config", cluster, path=str(tmp_path))

    return run


BY_MAC = ("identifier: mac-address", "mac-address: 52:54:00:00:00:09")
VLAN = link(STATIC, "vlan: {base-iface: bond0, id: 300}", name="bond0.300", kind="vlan")
ROUTE6 = "{destination: '::/0', next-hop-address: 'fd77::1', next-hop-interface: eth0}"
SOUND = {
    "static": host(link(STATIC, "state: up", "mtu: 9000", "mac-address: 52:54:00:00:00:00", "ipv6: {enabled: false}")),
    "dual stack": host(link(STATIC, STATIC6), routes=ROUTE6, dns="server: ['fd77::1'], search: [lab.test]"),
    "dhcp with its options": host(link("ipv4: {enabled: true, dhcp: true, auto-dns: false, auto-route-metric: 9}")),
    "autoconf under ipv6": host(link(STATIC, "ipv6: {enabled: true, autoconf: true, addr-gen-mode: eui64}")),
    "enabled in quotes": static("enabled: true", "enabled: 'Yes'"),
    "enabled as a number": static("enabled: true", "enabled: 1"),
    "an address as nmstatectl shows it": static("16}", "16, valid-life-time: forever, preferred-lft: forever}"),
    "a family switched off on purpose": host(link(STATIC, STATIC6.replace("true", "false"))),
    "a card that is down": host(link(STATIC), link("state: down", "ipv4: {dhcp: true}", name="eth1")),
    "an absent interface is not read": host(link(STATIC), link("state: absent", "ipv4: {gateway: x}", name="eth1")),
    "other sections": host(link(STATIC), top="hostname: {config: worker-2}\n    route-rules: {config: []}"),
    "a blackhole needs no interface": host(link(STATIC), routes="{destination: 10.9.0.0/16, route-type: blackhole}"),
    "nor does an absent route": host(link(STATIC), routes="{destination: 10.9.0.0/16, state: absent}"),
    "bond": bonded(bond(STATIC)),
    "bond with described ports": bonded(link("ipv4: {enabled: false}"), link(name="eth1"), bond(STATIC)),
    "bond with a numbered mode": bonded(bond(STATIC, mode="mode: 0, ")),
    "bond port found by its MAC address": bonded(link(*BY_MAC, name="eth1"), bond(STATIC), cards="eth0"),
    "vlan on a bond": bonded(VLAN, bond("ipv4: {enabled: false}"), via="bond0.300"),
    "bridge on a bond": bonded(bridge("bond0"), bond(), via="br0"),
    "an Open vSwitch bridge and its interface share a name": host(
        link(STATIC, name="br-ex", kind="ovs-interface"),
        link("bridge: {port: [{name: eth0}, {name: br-ex}]}", name="br-ex", kind="ovs-bridge"),
        via="br-ex",
    ),
}


@pytest.mark.parametrize("text", SOUND.values(), ids=SOUND)
def test_a_sound_network_config_passes(told, text):
    assert told(text).status == "pass"


TWICE = "[{name: eth0, macAddress: 52:54:00:00:00:01}, {name: eth0, macAddress: 52:54:00:00:00:02}]"
NO_ADDRESS = "lacks enabled: true"
FAULTS = [
    (static("enabled: true, ", ""), REFUSED, NO_ADDRESS),
    (host(link(STATIC, STATIC6.replace("enabled: true, ", ""))), REFUSED, "gets no IPv6 address"),
    (host(link(STATIC.replace("true", "false")), via=None), REFUSED, NO_ADDRESS),
    (host(link(STATIC.replace("true", "false")), via=None, cards="eth0 eth1"), DOUBTED, NO_ADDRESS),
    (host(link("ipv4: {dhcp: true}"), via=None), REFUSED, NO_ADDRESS),
    (host(link(STATIC, "ipv6: {autoconf: true}")), DOUBTED, NO_ADDRESS),
    (static("enabled: true", "enabled: ture"), REFUSED, "true or false, not ture"),
    (static("dhcp: false", "gateway: 10.77.0.1"), REFUSED, "the key gateway in interfaces[0].ipv4"),
    (host(link(STATIC, "gateway: 10.77.0.1"), via=None), f"{REFUSED}, fail no_default_route", "Under routes.config"),
    (static("dhcp: false", "autoconf: false"), REFUSED, "move it under ipv6"),
    (static("16}", "16, label: main}"), REFUSED, "interfaces[0].ipv4.address[0]"),
    (host(link(STATIC, "macAddress: 52:54:00:00:00:00")), REFUSED, "mac-address"),
    (host(link(STATIC), top="version: 2"), REFUSED, "version in the top level"),
    (host(link(STATIC), dns="server: [10.77.0.1], domain: lab.test"), REFUSED, "server, search, options"),
    (host(link(STATIC), via="eth0, via: 10.77.0.1"), REFUSED, "via in routes.config[0]"),
    (host(link(STATIC)).replace("routes: {config", "routes: {static: [], config"), REFUSED, "static in routes"),
    (static("10.77.16.12", "'fd77::12'"), REFUSED, "an IPv6 address under ipv4"),
    (host(link(STATIC, STATIC6.replace("fd77::12", "10.77.16.13"))), REFUSED, "an IPv4 address under ipv6"),
    (host(link(STATIC), routes="{destination: 10.9.0.0/16}"), REFUSED, "has no next-hop-interface"),
    (host(link(STATIC), routes=ROUTE6), REFUSED, "on which ipv6 is not enabled"),
    (bonded(bond(STATIC), link(), via="eth0"), REFUSED, "on which ipv4 is not enabled"),
    (host(link(STATIC), link("state: absent", name="eth1"), via="eth1"), REFUSED, "whose state is absent"),
    (bonded(bond(STATIC, mode="")), REFUSED, "bond0 has no mode"),
    (bonded(bond(STATIC).replace("port:", "slaves:")), REFUSED, "Rename it to port."),
    (bonded(bond(STATIC).replace("[eth0, eth1]", "eth0")), REFUSED, "wrong form"),
    (bonded(bond(STATIC), cards="eth0"), REFUSED, "The port eth1 of bond0"),
    (bonded(bond(STATIC, ports="eth0, enet1")), REFUSED, "The port enet1 of bond0"),
    (bonded(bond(STATIC), link(name="eth1"), cards="eth0"), REFUSED, "eth1 is not among"),
    (bonded(bond(STATIC, ports="eno1, eno2"), cards="eno1"), DOUBTED, "exactly that name"),
    (host(bridge("eth1"), via="br0"), REFUSED, "The port eth1 of br0"),
    (host(link(STATIC), cards="eth0 eth0"), "fail repeated", "under the interfaces of worker-2"),
    (f"hosts: [{{hostname: worker-2, interfaces: {TWICE}}}]", "warn repeated", "interface name eth0"),
    (host(link(STATIC), link(DHCP)), "fail repeated", "keeps only the last"),
    (host(link(DHCP), link("mtu: 9000"), via=None), "fail repeated", "keeps only the last"),
    (host(link(DHCP), link(STATIC)), "warn repeated", "keeps only the last"),
    (host(link("mtu: 9000"), link(STATIC)), "warn repeated", "keeps only the last"),
]


@pytest.mark.parametrize(("text", "verdicts", "words"), FAULTS, ids=[f"{v} {w}" for _, v, w in FAULTS])
def test_a_fault_is_named(told, text, verdicts, words):
    result = told(text)

    assert (", ".join(problems(result)), words in result.text) == (verdicts, True)


@pytest.mark.parametrize(
    "odd", ["7", "text", "[[]]", "[7]", "{a: {b: c}}", "[{a: b}]", "true", "null", "!!binary AA=="]
)
def test_a_value_of_any_form_gives_no_crash(told, odd):
    keys = ("ipv4", "ipv6", "link-aggregation", "state", "profile-name")
    texts = [host(link(f"{key}: {odd}", kind="bond")) for key in keys]
    texts += [host(link(f"ipv4: {{{key}: {odd}}}")) for key in ("enabled", "address")]
    texts += [host(link(f"bridge: {{port: {odd}}}", kind="linux-bridge")), host(odd), host(routes=odd)]
    texts += [host(dns=f"server: {odd}"), host(top=f"routes: {odd}"), host(top=f"dns-resolver: {odd}")]

    assert [text for text in texts if "crashed" in told(text).codes] == []
