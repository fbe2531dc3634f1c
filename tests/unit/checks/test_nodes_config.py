"""nodes_config, on files as people write them."""

import json

import pytest
import yaml

from tests.lab import machines
from tests.lab.machines import NODES_CONFIG, USER_KEY
from tests.unit.checks.runs import problems, role, task

ROUTES = NODES_CONFIG[NODES_CONFIG.index("    routes:") : NODES_CONFIG.index("- hostname: worker-3")]
MAC = "52:54:00:ab:cd:ef"


@pytest.fixture
def told(cluster, tmp_path):
    machines.set_platform(
        cluster, "BareMetal", baremetal={"apiServerInternalIPs": ["10.77.0.5"], "ingressIP": "10.77.0.7"}
    )
    cluster.patch("Node", "worker-0", {"status": {"addresses": [{"type": "InternalIP", "address": "10.77.16.10"}]}})

    def run(content=NODES_CONFIG, name="nodes-config.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return task("nodes_config", cluster, path=str(tmp_path / name))

    return run


def changed(*pairs):
    text = NODES_CONFIG
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new, 1)
    return text


HEALTHY = {
    "plain": NODES_CONFIG,
    "windows": NODES_CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": NODES_CONFIG.encode("utf-16"),
    "json": json.dumps(yaml.load(NODES_CONFIG, yaml.BaseLoader), indent="\t"),
    "markers": f"---\napiVersion: v1beta1\nkind: NodesConfig\n{NODES_CONFIG}---\n",
    "key in other case": changed("macAddress", "macaddress"),
    "mac with dashes": changed(MAC, "52-54-00-AB-CD-EF"),
    "anchors": changed(
        "  rootDeviceHints:", "  rootDeviceHints: &disk", "worker-3", "worker-3\n  rootDeviceHints: {<<: *disk}"
    ),
    "numbers": changed("    deviceName", "    serialNumber: 12345\n    minSizeGigabytes: 100\n    deviceName"),
    "dhcp needs no route": changed("dhcp: false", "dhcp: true", ROUTES, ""),
    "predictable name": changed("    - name: eth0\n      type", "    - name: eno2\n      type"),
    "keys that only look alike": changed("dhcp: false", "dhcp: false\n        auto-dns: false\n        dhcp-duid: ll"),
    "resolver on a link": changed("[10.77.0.1]", "['fe80::1%eth0']"),
    "two keys with comments": f"sshKey: |\n  {USER_KEY} me@desk\n  {USER_KEY}== and you\n{NODES_CONFIG}",
    "empty key": f"sshKey: ''\n{NODES_CONFIG}",
    "architecture and key": f"cpuArchitecture: amd64\nsshKey: {USER_KEY}\n{NODES_CONFIG}",
}


@pytest.mark.parametrize("content", HEALTHY.values(), ids=HEALTHY)
def test_a_sound_file_passes_however_it_was_saved(told, content):
    result = told(content)

    assert (problems(result), result.summary.endswith("with 2 hosts: worker-2, worker-3.")) == ([], True)


FAULTS = [
    (changed(MAC, "52:54:00:12:34:56"), "fail repeated", "for worker-2, worker-3"),
    (changed("52:54:00:12:34:56", MAC.upper()), "fail repeated", MAC),
    (changed("worker-3", "worker-2"), "fail repeated", "host name"),
    (changed(MAC, "52:54:00:ab:cd"), "fail bad_mac", "eno1"),
    (changed(MAC, "01:00:5e:ab:cd:ef"), "fail bad_mac", "unicast"),
    (changed("worker-3", "worker-3\n  role: infra"), "fail bad_role", "infra"),
    (changed("worker-3", "Worker_3"), "fail bad_hostname", "Worker_3"),
    (changed("worker-3", "localhost.localdomain"), "fail bad_hostname", "localhost"),
    (changed("by-path", "by-id"), "fail bad_device_hint", "by-id"),
    (changed("deviceName", "wwnWithExtension"), "fail bad_device_hint", "wwnWithExtension"),
    (changed("    deviceName", "    wwn: 0x5000c500a0b1c2d3\n    deviceName"), "warn unquoted_number", "wwn"),
    (changed("    deviceName", "    minSizeGigabytes: '100'\n    deviceName"), "fail wrong_type", "minSizeGigabytes"),
    (
        changed("  - name: eno1\n    macAddress", "    macAddress"),
        "fail wrong_type",
        "hosts[1].interfaces must be a list",
    ),
    (changed("rootDeviceHints", "rootDeviceHint"), "warn ignored_key", "Did you mean rootDeviceHints?"),
    (changed("hosts:", "host:"), "fail no_hosts, warn ignored_key", "Did you mean hosts?"),
    (changed("worker-3\n  interfaces", "worker-3\n  nics"), "fail no_interface, warn ignored_key", "worker-3"),
    (changed("worker-3", "worker-3\n  hostname: worker-4"), "warn replaced_key", "line 28"),
    (changed("- hostname: worker-3", "---\nhosts:\n- hostname: worker-3"), "warn ignored_document", "one list"),
    (changed(ROUTES, ""), "fail no_default_route", "worker-2"),
    (
        changed(ROUTES, "", ":56\n", ":56\n  - {name: eth1, macAddress: 52:54:00:12:34:57}\n"),
        "warn no_default_route",
        "",
    ),
    (
        changed("0.0.0.0/0", "::/0", "address: 10.77.0.1\n", "address: fe80::1\n"),
        "fail bad_network_config, fail no_default_route",
        "no default",
    ),
    (changed("interface: eth0", "interface: eth9"), "fail no_default_route", "eth9"),
    (changed("address: 10.77.0.1\n", "address: 10.77.16.12\n"), "fail no_default_route", "its own address"),
    (changed("address: 10.77.0.1\n", "address: 10.78.0.1\n"), "warn no_default_route", "outside"),
    (
        changed(ROUTES, "", "      ipv4:", "      ipv6: {enabled: true, autoconf: true}\n      ipv4:"),
        "warn no_default_route",
        "worker-2",
    ),
    (changed("address: 10.77.0.1\n", "address: 10.77.0.1000\n"), "fail bad_network_config", "10.77.0.1000"),
    (changed("length: 16", "length: 160"), "fail bad_network_config", "at most 32"),
    (changed("          prefix-length: 16\n", ""), "fail bad_network_config", "needs a prefix-length"),
    (changed("        address:\n", "        addresses:\n"), "fail bad_network_config", "Rename it to address."),
    (changed("ipv4:", "ip4:"), "fail bad_network_config", "Rename it to ipv4."),
    (
        changed("next-hop-interface", "next_hop_interface"),
        "fail bad_network_config",
        "Rename it to next-hop-interface.",
    ),
    (changed("[10.77.0.1]", "10.77.0.1"), "fail bad_network_config", "not a list"),
    (changed("[10.77.0.1]", "[dns.example.com]"), "fail bad_network_config", "dns.example.com is not an IP"),
    (changed(MAC, "00:00:00:00:00:00"), "fail bad_mac", "eno1"),
    (changed("dns-resolver", "dns_resolver"), "fail bad_network_config, fail no_resolver", "worker-2"),
    (changed("hostname: worker-2", "role: worker"), "warn no_hostname", "hosts[0]"),
    (changed("  - name: eth0\n    mac", "  - name: eth1\n    mac"), "fail bad_network_config", "eth0 is not among"),
    (changed("10.77.16.12", "10.77.16.312"), "fail bad_network_config", "not an IP address"),
    (changed("- ip: 10.77.16.12\n          prefix-length: 16", "- 10.77.16.12"), "fail bad_network_config", "form"),
    (changed("state: up", "state: up\n      mac-address: 52:54:00:12:34:57"), "warn mac_disagrees", "34:57"),
    (changed("worker-3", "worker-1"), "fail taken", "the node worker-1"),
    (changed("worker-3", "worker-1.lab.test"), "warn taken", "the node worker-1"),
    (changed("10.77.16.12", "10.77.16.10"), "fail taken", "the node worker-0"),
    (changed("10.77.16.12", "10.77.0.7"), "fail taken", "the ingress"),
    (changed("10.77.16.12", "10.128.0.9"), "fail taken, warn no_default_route", "the pod network"),
    (f"cpuArchitecture: x64\n{NODES_CONFIG}", "fail no_iso", "x86_64"),
    (f"cpuArchitecture: s390x\n{NODES_CONFIG}", "fail unsupported_platform, fail no_iso", "None, External"),
    (f"sshKey: ~/.ssh/id_rsa.pub\n{NODES_CONFIG}", "fail bad_ssh_key", ".pub"),
    (f"sshKey: {USER_KEY.split()[1]}\n{NODES_CONFIG}", "fail bad_ssh_key", "no public key"),
    (f"sshKey: ssh-ed25519 AAAA...\n{NODES_CONFIG}", "fail bad_ssh_key", "Line 1"),
    (f"sshKey: {USER_KEY.replace('ed25519', 'rsa')}\n{NODES_CONFIG}", "fail bad_ssh_key", "Line 1"),
    (f"sshKey: |\n  {USER_KEY}\n  ~/other.pub\n{NODES_CONFIG}", "fail bad_ssh_key", "Line 2"),
    (f"sshKey: {USER_KEY[:52]}\n{NODES_CONFIG}", "fail bad_ssh_key", "complete"),
    (changed("state: up", "state: enabled"), "fail bad_network_config", "the state enabled"),
    (changed("state: up", "state: down"), "fail bad_network_config", "state down"),
    (changed("10.77.16.12", "10.77.255.255"), "fail bad_network_config", "first or last address"),
    (changed("0.0.0.0/0", "default"), "fail bad_network_config", "the destination default"),
    (changed("  interfaces", "\tinterfaces"), "fail not_yaml", "line 5"),
    ("", "fail no_hosts", ""),
    ("- worker-2\n", "fail wrong_type", "The file must be a mapping"),
    ("hosts: " + "[" * 500 + "]" * 500, "fail not_yaml", "100 levels"),
    ("hosts: &all [*all]", "fail not_yaml", "aliases"),
    ("hosts: [" + "{}," * 20_000 + "]", "error bad_input", "20,000 values"),
    ("#" * (2 << 20), "error bad_input", "at most 1 MiB"),
]


@pytest.mark.parametrize(("content", "verdicts", "words"), FAULTS, ids=[f"{v} {w}" for _, v, w in FAULTS])
def test_a_fault_is_named(told, content, verdicts, words):
    result = told(content)

    assert (", ".join(problems(result)), words in result.text) == (verdicts, True)


def test_no_key_or_password_of_the_file_is_shown(told):
    result = told(f"sshkeys: {USER_KEY}\n" + changed("worker-3", f"worker-3\n  bmc: {{password: {USER_KEY}}}"))

    assert (problems(result), USER_KEY in result.text + repr(result.seen)) == (["warn ignored_key"], False)


def test_a_private_key_given_as_the_ssh_key_blocks_and_is_not_shown(told):
    result = told(f"sshKey: |\n  -----BEGIN OPENSSH PRIVATE KEY-----\n  not-to-be-shown\n{NODES_CONFIG}")

    assert (problems(result), "not-to-be-shown" in result.text + repr(result.seen)) == (["fail bad_ssh_key"], False)


def test_oc_would_not_find_a_file_of_another_name(told):
    assert problems(told(name="nodes-config.yml")) == ["warn other_file_name"]


@pytest.mark.parametrize(("platform", "code"), [("None", "ok"), ("VSphere", "ok"), ("AWS", "unsupported_platform")])
def test_the_platform_must_be_one_for_node_images(cluster, told, platform, code):
    machines.set_platform(cluster, platform)

    assert told().codes == [code, "not_tested"]


@pytest.mark.parametrize(("version", "code"), [("4.16.30", "release_too_old"), ("4.17.0", "ok")])
def test_so_must_the_release(cluster, told, version, code):
    cluster.patch("ClusterVersion", "version", {"status": {"desired": {"version": version}}})

    assert told().codes == [code, "not_tested"]


def test_a_cluster_installed_without_a_key_needs_one_in_the_file(cluster, told):
    cluster.delete("MachineConfig", "99-worker-ssh")

    assert (problems(told()), problems(told(f"sshKey: {USER_KEY}\n{NODES_CONFIG}"))) == (["fail no_ssh_key"], [])


def test_the_folder_alone_makes_it_a_run_for_as_many_machines_as_the_file_has(cluster, told, tmp_path):
    told()
    room_for_six = [{"cidr": "10.128.0.0/22", "hostPrefix": 24}, {"cidr": "10.129.0.0/23", "hostPrefix": 24}]
    cluster.patch("Network", "cluster", {"status": {"clusterNetwork": room_for_six}})

    health, of_set, of_file = role(
        ["cluster_health", "machine_set", "nodes_config"], cluster, nodes_config=str(tmp_path)
    )

    assert (health.codes, health.evidence["new"], of_file.status) == (["no_host_subnets"], 2, "pass")
    assert "a person must approve both" in of_set.only.summary
