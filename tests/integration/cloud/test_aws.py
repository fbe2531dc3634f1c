"""The check against moto."""

import botocore.client
import botocore.exceptions
import pytest

from tests.integration.cloud.tasks import PATIENT, check, names
from tests.lab.aws_cloud import SECRET_KEY, Vpc, permission

MASTER, WORKER, STRANGER = Vpc.MASTERS[0], Vpc.WORKER, "10.0.2.22"


def ask(source, target, **options):
    (finding,) = check("aws", [source], target, **options)
    return finding


def apply_remedy(aws, finding):
    for command in finding.remedy.partition("run: ")[2].split(" && "):
        aws.run(command)


def test_machine_outside_the_node_group_is_blocked_until_the_printed_rule_is_added(aws, vpc):
    vpc.interface("hand-built", "workers", STRANGER, "other")
    assert ask(WORKER, MASTER).name == "admitted"
    finding = ask(STRANGER, MASTER)
    assert finding.name == "blocked"
    assert "members of node" in finding.summary
    assert finding.evidence["commands"] == [
        f"aws ec2 authorize-security-group-ingress --group-id {vpc.groups['master']} --protocol tcp --port 22623 "
        "--cidr 10.0.2.22/32 --region eu-west-1"
    ]
    apply_remedy(aws, finding)
    assert ask(STRANGER, MASTER).name == "admitted"


def test_egress_of_the_source_counts(aws, vpc):
    everything = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
    aws.ec2.revoke_security_group_egress(GroupId=vpc.groups["node"], IpPermissions=[everything])
    finding = ask(WORKER, MASTER)
    assert "dropped at worker-0: no egress rule of group node" in finding.summary
    apply_remedy(aws, finding)
    assert ask(WORKER, MASTER).name == "admitted"


def test_prefix_list_is_expanded(aws, vpc):
    entries = [{"Cidr": "10.0.2.0/25"}]
    made = aws.ec2.create_managed_prefix_list(PrefixListName="low", AddressFamily="IPv4", MaxEntries=1, Entries=entries)
    rule = permission(6443, made["PrefixList"]["PrefixListId"])
    aws.ec2.authorize_security_group_ingress(GroupId=vpc.groups["master"], IpPermissions=[rule])
    finding = ask("10.0.2.0/24", MASTER, port=6443)
    assert (finding.name, finding.evidence["sources"]) == ("partly_blocked", ["10.0.2.128/25"])


def test_prefix_list_that_is_refused_matters_only_for_its_own_port(vpc, monkeypatch):
    vpc.admit("master", 6443, "pl-0123456789abcdef0")
    call = botocore.client.BaseClient._make_api_call

    def refusing(client, operation, arguments):
        if operation == "GetManagedPrefixListEntries":
            raise botocore.exceptions.ClientError({"Error": {"Code": "UnauthorizedOperation"}}, operation)
        return call(client, operation, arguments)

    monkeypatch.setattr(botocore.client.BaseClient, "_make_api_call", refusing)
    assert [ask(WORKER, MASTER, port=port).name for port in (22623, 6443)] == ["admitted", "unreadable_rules"]


@pytest.mark.parametrize(
    ("entry", "name", "cause"),
    [
        (("ingress", 22623, 22623, "10.0.2.0/24"), "blocked", "denies it"),
        (("egress", 22000, 23000, "10.0.1.0/24"), "blocked", "denies it"),
        (("egress", 1024, 65535, "10.0.2.0/24"), "blocked", "denies the replies to ports 32768-60999"),
        (("ingress", 50000, 65535, "10.0.1.0/24"), "partly_blocked", "denies the replies to ports 50000-60999"),
    ],
)
def test_network_acl_is_judged_in_all_four_directions_but_not_inside_a_subnet(aws, vpc, entry, name, cause):
    vpc.deny(50, *entry)
    finding = ask(WORKER, MASTER)
    assert finding.name == name
    assert f"{entry[0]} entry 50 of network ACL" in finding.summary
    assert cause in finding.summary
    assert ask("10.0.1.99/32", MASTER, machine_groups=["node"]).name == "admitted"
    apply_remedy(aws, finding)
    assert ask(WORKER, MASTER).name == "admitted"


def test_balancers_own_group_stops_a_machine_that_the_masters_would_admit(vpc):
    vpc.balancer()
    vpc.admit("master", 22623, "10.0.0.0/16")
    vpc.interface("hand-built", "workers", STRANGER, "other")
    assert ask(STRANGER, vpc.BALANCER).evidence["blocked_at"] == ["lab-int"]
    kinds = [hop["kind"] for hop in ask(WORKER, vpc.BALANCER).evidence["path"]]
    assert kinds == [
        "source",
        "egress",
        "acl",
        "acl",
        "ingress",
        "balancer",
        "egress",
        "acl",
        "acl",
        "ingress",
        "target",
    ]


@pytest.mark.parametrize(("keeps_client", "name"), [(False, "admitted"), (True, "blocked")])
def test_masters_see_the_client_or_the_balancer(vpc, keeps_client, name):
    vpc.balancer(keeps_client, has_group=False)
    vpc.admit("master", 22623, "10.0.3.0/24")
    vpc.interface("hand-built", "workers", STRANGER, "other")
    assert ask(STRANGER, vpc.BALANCER).name == name


def test_rule_for_the_balancers_group_admits_clients_whose_address_is_kept(vpc):
    vpc.balancer(keeps_client=True)
    vpc.admit("lb", 22623, "10.0.0.0/16")
    vpc.interface("hand-built", "workers", STRANGER, "other")
    assert ask(STRANGER, vpc.BALANCER).name == "admitted"
    assert ask(MASTER, vpc.BALANCER).name == "unknown_path"


def test_one_master_of_three_behind_the_balancer_is_named(aws, vpc):
    vpc.balancer()
    aws.ec2.modify_network_interface_attribute(NetworkInterfaceId=vpc.masters[1], Groups=[vpc.groups["other"]])
    finding = ask(WORKER, vpc.BALANCER)
    assert (finding.name, finding.evidence["blocked_at"]) == ("partly_blocked", ["master-1"])


def test_public_address_is_reached_from_the_nat_gateway_which_is_in_no_group(aws, vpc):
    address = aws.ec2.allocate_address(Domain="vpc")
    gateway = aws.ec2.create_nat_gateway(SubnetId=vpc.subnets["front"], AllocationId=address["AllocationId"])
    vpc.route("workers", "0.0.0.0/0", NatGatewayId=gateway["NatGateway"]["NatGatewayId"])
    public = vpc.public_address(vpc.masters[0])
    finding = ask(WORKER, public)
    assert (finding.name, finding.evidence["arrives_from"]) == ("blocked_after_nat", [address["PublicIp"]])
    apply_remedy(aws, finding)
    assert ask(WORKER, public).name == "admitted"


def test_internet_gateway_translates_only_a_machine_that_has_a_public_address(aws, vpc):
    gateway = aws.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    vpc.route("workers", "0.0.0.0/0", GatewayId=gateway)
    public = vpc.public_address(vpc.masters[0])
    assert ask(WORKER, public).name == "unknown_path"
    own = vpc.public_address(vpc.worker)
    assert ask(WORKER, public).evidence["arrives_from"] == [own]


def test_instance_behind_the_balancer_is_judged_on_its_first_interface(aws, vpc):
    placed = {"SubnetId": vpc.subnets["masters"], "SecurityGroupIds": [vpc.groups["other"]]}
    instance = aws.ec2.run_instances(ImageId="ami-12345678", MinCount=1, MaxCount=1, **placed)["Instances"][0]
    vpc.balancer(targets=[instance["InstanceId"]])
    finding = ask(WORKER, vpc.BALANCER)
    assert (finding.name, finding.evidence["blocked_at"]) == ("blocked", [instance["InstanceId"]])
    apply_remedy(aws, finding)
    assert ask(WORKER, vpc.BALANCER).name == "admitted"


def test_classic_balancer_is_not_passed(vpc):
    vpc.interface("", "front", "10.0.3.9", "lb", description="ELB lab-classic")
    assert ask(WORKER, "10.0.3.9").name == "unknown_path"


def test_peered_vpc_needs_a_route_in_each_direction(aws, vpc):
    other = aws.ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    aws.ec2.create_subnet(VpcId=other, CidrBlock="10.1.0.0/24")
    peering = aws.ec2.create_vpc_peering_connection(VpcId=vpc.id, PeerVpcId=other)["VpcPeeringConnection"]
    via = {"VpcPeeringConnectionId": peering["VpcPeeringConnectionId"]}
    (table,) = aws.ec2.describe_route_tables(Filters=[{"Name": "vpc-id", "Values": [other]}])["RouteTables"]
    aws.ec2.create_route(RouteTableId=table["RouteTableId"], DestinationCidrBlock="10.0.0.0/16", **via)
    vpc.admit("master", 22623, "10.1.0.0/24")
    assert ask("10.1.0.0/24", MASTER).name == "unknown_path"
    vpc.route("masters", "10.1.0.0/16", **via)
    assert ask("10.1.0.0/24", MASTER).name == "admitted"


def test_route_through_an_appliance_is_not_passed(vpc):
    vpc.route("workers", "10.0.1.0/24", NetworkInterfaceId=vpc.interface("firewall", "front", "10.0.3.9", "other"))
    finding = ask(WORKER, MASTER)
    assert finding.name == "unknown_path"
    assert "the route to 10.0.1.0/24 leads through eni-" in finding.summary


def test_second_cluster_with_the_same_addresses_is_ambiguous_until_the_vpc_is_named(aws, vpc):
    Vpc(aws)
    assert ask(WORKER, MASTER).name == "ambiguous_address"
    assert ask(WORKER, MASTER, network=vpc.id).name == "admitted"


def test_wrong_region_finds_no_address(vpc):
    assert ask(WORKER, MASTER, region="us-east-2").name == "unknown_address"


def test_200_workers_cost_as_many_requests_as_one_and_all_of_them_only_read(vpc, monkeypatch):
    vpc.balancer()
    calls = []
    call = botocore.client.BaseClient._make_api_call
    monkeypatch.setattr(
        botocore.client.BaseClient, "_make_api_call", lambda *args: calls.append(args[1]) or call(*args)
    )

    def requests_for(workers):
        for address in workers:
            vpc.interface(address, "workers", address, "node")
        calls.clear()
        assert names(check("aws", workers, vpc.BALANCER)) == ["admitted"]
        return list(calls)

    one = requests_for([STRANGER])
    assert requests_for([f"10.0.2.{30 + number}" for number in range(200)]) == one
    assert all(name.startswith(("Describe", "Get")) for name in one)


def test_module_passes_in_check_mode_and_shows_no_key(aws, vpc, ansible):
    ansible.env.update(aws.environment)
    args = {"provider": "aws", "sources": [WORKER], "target": MASTER, "timeout": PATIENT}
    result = ansible.module("security_group", args, options=["--check", "-vvvv"])
    assert (result.failed, result.changed, result.status) == (False, False, "pass")
    assert SECRET_KEY not in result.run.output
