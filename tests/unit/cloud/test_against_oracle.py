"""The evaluator against an oracle that shares no code with it, and tries every address and port in turn."""

import ipaddress
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.security_group.judge import judge_flows
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud import aws_model
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud.ranges import Cidr, merged
from tests.unit.cloud.neutron import Neutron, flow, rule

PORT = 8000
CLIENTS, SERVER = "10.0.0.0/28", "10.0.0.17"
ADDRESSES = [str(address) for address in ipaddress.ip_network(CLIENTS)]
LOW_ENDS, HIGH_ENDS = [1, PORT, PORT + 1, 32768, 32769, 40001], [PORT - 1, PORT, 40000, 60998, 60999, 65535]
# The rules begin and end only at those ports, so these stand for all of Linux's ephemeral ones.
REPLY_PORTS = [32768, 32769, 40000, 40001, 60998, 60999]

prefixes = st.builds("10.0.0.{}/{}".format, st.integers(0, 31), st.sampled_from([27, 27, 28, 29, 30, 32]))
port_ranges = st.just((None, None)) | st.tuples(st.sampled_from(LOW_ENDS), st.sampled_from(HIGH_ENDS)).map(
    sorted
).filter(lambda ends: ends[0] in LOW_ENDS and ends[1] in HIGH_ENDS)
peers = st.one_of(
    st.just({}),
    st.builds(dict, prefix=prefixes),
    st.builds(dict, remote_group_id=st.sampled_from(["client", "server"])),
    st.just({"ethertype": "IPv6"}),
)
protocols = st.sampled_from([None, "any", "0", "tcp", "TCP", "6", 6, "udp", "icmp"])


def rules(direction):
    def one(peer, ports, protocol):
        return rule(low=ports[0], high=ports[1], direction=direction, protocol=protocol, **peer)

    return st.lists(st.builds(one, peers, port_ranges, protocols), min_size=1, max_size=5)


groups = st.builds(lambda into, out, stateful: (into + out, stateful), rules("ingress"), rules("egress"), st.booleans())
acl_entries = st.lists(
    st.tuples(
        st.booleans(), st.sampled_from(["allow", "deny"]), st.sampled_from(["-1", "6", "17"]), port_ranges, prefixes
    ),
    max_size=6,
)


def inside(address, prefix):
    return ipaddress.ip_address(address) in ipaddress.ip_network(prefix, strict=False)


def group_admits(group, direction, port, address):
    members = {"client": ADDRESSES, "server": [SERVER]}
    return any(
        r["direction"] == direction
        and r["ethertype"] == "IPv4"
        and r["protocol"] not in ("udp", "icmp")
        and (r["port_range_min"] or 0) <= port <= (r["port_range_max"] or 65535)
        and inside(address, r["remote_ip_prefix"] or "0.0.0.0/0")
        and ("remote_group_id" not in r or address in members[r["remote_group_id"]])
        for r in group[0]
    )


def groups_connect(client, server, address):
    return (
        group_admits(client, "egress", PORT, SERVER)
        and group_admits(server, "ingress", PORT, address)
        and (server[1] or all(group_admits(server, "egress", port, address) for port in REPLY_PORTS))
        and (client[1] or all(group_admits(client, "ingress", port, SERVER) for port in REPLY_PORTS))
    )


def acl_allows(entries, egress, port, address):
    for is_egress, action, protocol, (low, high), prefix in entries:
        is_port = protocol == "-1" or (protocol == "6" and (low or 0) <= port <= (high or 65535))
        if is_egress == egress and is_port and inside(address, prefix):
            return action == "allow"
    return False


def acls_connect(near, far, address):
    request = acl_allows(near, True, PORT, SERVER) and acl_allows(far, False, PORT, address)
    return request and all(
        acl_allows(far, True, p, address) and acl_allows(near, False, p, SERVER) for p in REPLY_PORTS
    )


def told_as_dropped(findings):
    ranges = [cidr for finding in findings if finding.status.value == "fail" for cidr in finding.evidence["sources"]]
    return [address for address in ADDRESSES if any(inside(address, cidr) for cidr in ranges)]


def neutron_with(client, server):
    cloud = Neutron()
    cloud.subnet("nodes", "10.0.0.0/27", gateway_ip=None)
    cloud.group("client", *client[0], stateful=client[1])
    cloud.group("server", *server[0], stateful=server[1])
    cloud.port("server", SERVER, "server")
    for address in ADDRESSES:
        cloud.port(address, address, "client")
    return cloud


@settings(max_examples=300)
@given(groups, groups)
def test_groups_drop_exactly_the_addresses_that_the_oracle_does(client, server):
    cloud = neutron_with(client, server)
    dropped = [address for address in ADDRESSES if not groups_connect(client, server, address)]
    one_by_one = cloud.findings(*(flow(address, SERVER, PORT) for address in ADDRESSES))
    assert told_as_dropped(one_by_one) == dropped
    assert told_as_dropped([cloud.finding(CLIENTS, SERVER, PORT, machine_groups=["client"])]) == dropped


@settings(max_examples=100)
@given(groups, groups)
def test_printed_rules_satisfy_the_oracle(client, server):
    finding = neutron_with(client, server).finding(CLIENTS, SERVER, PORT, machine_groups=["client"])
    for words in map(shlex.split, finding.evidence.get("commands", ())):
        option = dict(zip(words, words[1:]))
        added = rule(option["--remote-ip"], *map(int, option["--dst-port"].split(":")), direction=words[5].lstrip("-"))
        {"client": client, "server": server}[words[-1]][0].append(added)
    assert all(groups_connect(client, server, address) for address in ADDRESSES)


def vpc_with(near, far):
    def acl(subnet, entries):
        numbered = [
            {
                "RuleNumber": 100 * number,
                "Egress": egress,
                "RuleAction": action,
                "Protocol": protocol,
                "CidrBlock": prefix,
                "PortRange": {"From": low or 0, "To": high or 65535},
            }
            for number, (egress, action, protocol, (low, high), prefix) in enumerate(entries, 1)
        ]
        return {"NetworkAclId": subnet, "Associations": [{"SubnetId": subnet}], "Entries": numbered[::-1]}

    anything = [{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "10.0.0.0/8"}]}]
    local = {"DestinationCidrBlock": "10.0.0.0/27", "GatewayId": "local"}
    server = {"NetworkInterfaceId": "eni", "PrivateIpAddress": SERVER, "SubnetId": "far", "VpcId": "vpc"}
    documents = aws_model.Documents(
        interfaces=[{**server, "Groups": [{"GroupId": "sg"}]}],
        groups=[{"GroupId": "sg", "GroupName": "open", "IpPermissions": anything}],
        subnets=[
            {"SubnetId": n, "VpcId": "vpc", "CidrBlock": c} for n, c in (("near", CLIENTS), ("far", "10.0.0.16/28"))
        ],
        acls=[acl("near", near), acl("far", far)],
        route_tables=[{"VpcId": "vpc", "Associations": [{"Main": True}], "Routes": [local]}],
    )
    return aws_model.build(documents, {})


@settings(max_examples=300)
@given(acl_entries, acl_entries, st.sampled_from([2, 2, 2, 1, 0]))
def test_acls_drop_exactly_the_addresses_that_the_oracle_does(near, far, open_directions):
    last = [(egress, "allow", "-1", (None, None), "0.0.0.0/0") for egress in (True, False)]
    near, far = near + last, far + last[:open_directions]
    findings = judge_flows(vpc_with(near, far), [flow(CLIENTS, SERVER, PORT)])
    assert told_as_dropped(findings) == [address for address in ADDRESSES if not acls_connect(near, far, address)]


@given(st.lists(prefixes, max_size=12))
def test_prefixes_merge_as_the_standard_library_merges_them(texts):
    expected = ipaddress.collapse_addresses(ipaddress.ip_network(text, strict=False) for text in texts)
    assert [cidr.prefix for cidr in merged(map(Cidr.parse, texts))] == [str(network) for network in expected]
