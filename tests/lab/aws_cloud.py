"""moto, an imitation of AWS, on loopback; and a cluster's VPC in it."""

import shlex
import sys
import urllib.request
from pathlib import Path

import boto3

from tests.lab import processes
from tests.lab.addresses import AWS_REGION, LOOPBACK
from tests.lab.openstack_cloud import free_ports, wait_until_listening

SECRET_KEY = "aws-secret-key-7be203"


class Aws:
    """Serves within a `with` block. `environment` points boto3 at it."""

    def __init__(self, directory):
        self._log = Path(directory, "moto.log")

    def __enter__(self):
        (port,) = free_ports(1)
        self.url = f"http://{LOOPBACK}:{port}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "lab",
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_DEFAULT_REGION": AWS_REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        settings = {**self.environment, "MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
        self._process = processes.spawn(
            sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", port, log=self._log, env=settings
        )
        wait_until_listening("moto", port, self._process, self._log)
        session = boto3.Session("lab", SECRET_KEY, region_name=AWS_REGION)
        self.ec2, self.elb = (session.client(name, endpoint_url=self.url) for name in ("ec2", "elbv2"))
        return self

    def __exit__(self, *_):
        processes.kill(self._process)

    def reset(self):
        urllib.request.urlopen(f"{self.url}/moto-api/reset", data=b"", timeout=30).close()

    def run(self, command):
        """Do what an `aws ec2` command of a remedy asks for."""
        program, service, action, *words = shlex.split(command)
        assert (program, service) == ("aws", "ec2")
        option = dict(zip(words, words[1:]))
        if action == "create-network-acl-entry":
            self.ec2.create_network_acl_entry(
                NetworkAclId=option["--network-acl-id"],
                Egress="--egress" in words,
                RuleNumber=int(option["--rule-number"]),
                RuleAction=option["--rule-action"],
                Protocol=option["--protocol"],
                PortRange={
                    key: int(port) for key, port in (end.split("=") for end in option["--port-range"].split(","))
                },
                CidrBlock=option["--cidr-block"],
            )
        else:
            rule = permission(int(option["--port"]), option["--cidr"], option["--protocol"])
            getattr(self.ec2, action.replace("-", "_"))(GroupId=option["--group-id"], IpPermissions=[rule])


class Vpc:
    """Three masters admit 22623 from the groups `node` and `lb`, and the balancer admits it from `node`."""

    MASTERS = ("10.0.1.10", "10.0.1.11", "10.0.1.12")
    WORKER = "10.0.2.21"
    BALANCER = "10.0.3.5"

    def __init__(self, aws):
        self.ec2, self.elb = aws.ec2, aws.elb
        self.id = self.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnets = {
            name: self.ec2.create_subnet(VpcId=self.id, CidrBlock=f"10.0.{number}.0/24")["Subnet"]["SubnetId"]
            for number, name in enumerate(("masters", "workers", "front"), 1)
        }
        self.groups = {
            name: self.ec2.create_security_group(GroupName=name, Description=name, VpcId=self.id)["GroupId"]
            for name in ("master", "node", "lb", "other")
        }
        self.admit("master", 22623, self.groups["node"], self.groups["lb"])
        self.admit("lb", 22623, self.groups["node"])
        self.masters = [self.interface(f"master-{n}", "masters", a, "master") for n, a in enumerate(self.MASTERS)]
        self.worker = self.interface("worker-0", "workers", self.WORKER, "node")

    def admit(self, group, port, *peers):
        rules = [permission(port, peer) for peer in peers]
        self.ec2.authorize_security_group_ingress(GroupId=self.groups[group], IpPermissions=rules)

    def interface(self, name, subnet, address, group, description=""):
        return self.ec2.create_network_interface(
            SubnetId=self.subnets[subnet],
            PrivateIpAddress=address,
            Groups=[self.groups[group]],
            Description=description,
            TagSpecifications=[{"ResourceType": "network-interface", "Tags": [{"Key": "Name", "Value": name}]}],
        )["NetworkInterface"]["NetworkInterfaceId"]

    def public_address(self, interface):
        address = self.ec2.allocate_address(Domain="vpc")
        self.ec2.associate_address(AllocationId=address["AllocationId"], NetworkInterfaceId=interface)
        return address["PublicIp"]

    def route(self, subnet, destination, **target):
        table = self.ec2.create_route_table(VpcId=self.id)["RouteTable"]["RouteTableId"]
        self.ec2.associate_route_table(RouteTableId=table, SubnetId=self.subnets[subnet])
        self.ec2.create_route(RouteTableId=table, DestinationCidrBlock=destination, **target)

    def deny(self, number, direction, low, high, peer):
        """An entry ahead of the one that allows everything, in the ACL that all the subnets share."""
        (acl,) = self.ec2.describe_network_acls(Filters=[{"Name": "vpc-id", "Values": [self.id]}])["NetworkAcls"]
        self.ec2.create_network_acl_entry(
            NetworkAclId=acl["NetworkAclId"],
            RuleNumber=number,
            Egress=direction == "egress",
            RuleAction="deny",
            Protocol="6",
            PortRange={"From": low, "To": high},
            CidrBlock=peer,
        )

    def balancer(self, keeps_client=False, has_group=True, targets=MASTERS):
        target_type = "instance" if targets[0].startswith("i-") else "ip"
        (balancer,) = self.elb.create_load_balancer(
            Name="lab-int",
            Type="network",
            Scheme="internal",
            Subnets=[self.subnets["front"]],
            SecurityGroups=[self.groups["lb"]] if has_group else [],
        )["LoadBalancers"]
        (group,) = self.elb.create_target_group(
            Name="lab-mcs", Protocol="TCP", Port=22623, VpcId=self.id, TargetType=target_type
        )["TargetGroups"]
        pool = {"TargetGroupArn": group["TargetGroupArn"]}
        self.elb.register_targets(**pool, Targets=[{"Id": target, "Port": 22623} for target in targets])
        keeps = {"Key": "preserve_client_ip.enabled", "Value": str(keeps_client).lower()}
        self.elb.modify_target_group_attributes(**pool, Attributes=[keeps])
        forward = [{"Type": "forward", **pool}]
        self.elb.create_listener(
            LoadBalancerArn=balancer["LoadBalancerArn"], Protocol="TCP", Port=22623, DefaultActions=forward
        )
        # moto gives a balancer no interface.
        self.interface("", "front", self.BALANCER, "lb", description="ELB net/lab-int/50dc6c495c0c9188")


def permission(port, peer, protocol="tcp"):
    key, field = {"sg-": ("UserIdGroupPairs", "GroupId"), "pl-": ("PrefixListIds", "PrefixListId")}.get(
        peer[:3], ("IpRanges", "CidrIp")
    )
    return {"IpProtocol": protocol, "FromPort": port, "ToPort": port, key: [{field: peer}]}
