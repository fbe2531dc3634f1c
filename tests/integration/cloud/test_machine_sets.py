"""What a MachineSet names, looked up in moto and in real Neutron, and handed on to security_group."""

import re

import boto3
import pytest

from tests.integration.machines.runs import problems, role, task
from tests.lab import machines, masters, openshift
from tests.lab.addresses import AWS_REGION
from tests.lab.aws_cloud import Vpc
from tests.lab.machines import CLUSTER_ID, SET, tagged
from tests.lab.openstack_compute import Compute
from tests.lab.operator import command_in, edited_with_oc

BOTH = ["machine_set", "security_group"]


def place_masters(cluster, addresses):
    # These addresses are only compared with rules: a machine run dials no node.
    for name, address in zip(openshift.MASTERS, addresses):
        cluster.patch("Node", name, {"status": {"addresses": [{"type": "InternalIP", "address": address}]}})


def of_cloud(told):
    """These tests keep changing the providerSpec, which draws warnings of its own."""
    found = [f for f in told.findings if not f.code.endswith((".unproven_spec", ".other_architecture"))]
    return [f"{f.status} {f.code.partition('.')[2]} {f.evidence.get('field', '')}".strip() for f in found] or [
        "pass ok"
    ]


@pytest.fixture
def on_aws(kube4, aws, vpc):
    """Makes the set, with these changes. Its subnet has 11 free addresses."""
    subnet = aws.ec2.create_subnet(VpcId=vpc.id, CidrBlock="10.0.4.0/28", AvailabilityZone=f"{AWS_REGION}a")["Subnet"]
    for name, resource in {"workers": subnet["SubnetId"], **vpc.groups}.items():
        aws.ec2.create_tags(Resources=[resource], Tags=[{"Key": "Name", "Value": f"{CLUSTER_ID}-{name}"}])
    boto3.client("iam").create_instance_profile(InstanceProfileName=f"{CLUSTER_ID}-worker-profile")
    # In moto only an image that is made from an instance has an architecture.
    (instance,) = aws.ec2.run_instances(ImageId="ami-0", MinCount=1, MaxCount=1)["Instances"]
    image = {"id": aws.ec2.create_image(InstanceId=instance["InstanceId"], Name="rhcos")["ImageId"]}
    machines.install(kube4, ami=image)
    return lambda **changes: kube4.apply(machines.machine_set(**{"ami": image, **changes}))


def test_each_thing_that_an_aws_set_names_is_looked_up_in_the_sets_region(kube4, aws, vpc, on_aws, monkeypatch):
    def told(count=11, **changes):
        on_aws(**changes)
        return of_cloud(task("machine_set", kube4, name=SET, count=count, provider="aws"))

    elsewhere = aws.ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    foreign = aws.ec2.create_security_group(GroupName="x", Description="x", VpcId=elsewhere)["GroupId"]
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-2")

    assert told() == ["pass ok"]
    assert told(ami={"id": None, "filters": [{"name": "name", "values": ["rhcos"]}]}) == ["fail incomplete_spec"]
    assert told(count=12) == ["fail no_addresses"]
    assert told(subnet=tagged("gone")) == ["fail not_in_cloud subnet"]
    assert told(placement={"availabilityZone": f"{AWS_REGION}b"}) == ["fail not_in_cloud subnet"]
    assert told(subnet={"id": vpc.subnets["workers"]}, placement={"availabilityZone": "anywhere"}) == ["pass ok"]
    assert told(securityGroups=[tagged("node"), tagged("gone")]) == ["warn group_dropped securityGroups"]
    assert told(securityGroups=[tagged("gone")]) == ["fail not_in_cloud securityGroups"]
    assert told(securityGroups=[tagged("node"), {"id": "sg-0123456789"}]) == ["fail not_in_cloud securityGroups"]
    assert told(securityGroups=[{"id": foreign}]) == told(instanceType="m6g.xlarge") == ["fail cloud_conflict"]
    assert told(ami={"id": "ami-0123456789abcdef0"}) == ["fail not_in_cloud ami"]
    assert told(instanceType="m5.xlrage") == ["fail not_in_cloud instanceType"]
    assert told(iamInstanceProfile={"id": "gone"}) == ["fail not_in_cloud iamInstanceProfile"]
    assert told(securityGroups="sg-1") == ["error malformed_object"]


def test_a_new_master_needs_etcds_ports_to_and_from_the_masters_that_stay(kube4, aws, vpc, on_aws):
    def told():
        return role(BOTH, kube4, replace="master-1", cloud_provider="aws", cloud_target=Vpc.MASTERS[0])

    masters.install(kube4)
    image = kube4.get("MachineSet", SET, machines.NAMESPACE)["spec"]["template"]["spec"]["providerSpec"]["value"]["ami"]
    domain = {"subnet": {"type": "ID", "id": vpc.subnets["masters"]}}
    kube4.apply(masters.control_plane_set(domains={"aws": [domain]}, ami=image))
    # The dead master's instance is gone, so the cloud does not know its address.
    place_masters(kube4, [Vpc.MASTERS[0], "10.0.9.9", Vpc.MASTERS[2]])
    masters.lose(kube4, "master-1")
    kube4.patch("Network", "cluster", {"status": {"networkType": "Calico"}})
    for port in (22623, kube4.port, 10250, 2379):
        vpc.admit("master", port, vpc.groups["master"])

    template, groups = told()

    assert (of_cloud(template), problems(groups)) == (["pass ok"], ["fail blocked"])
    assert groups.evidence["port"] == 2380
    aws.run(command_in(groups.remedy))
    assert problems(told()[1]) == []


def test_a_key_pair_and_a_kms_key_are_looked_up_and_the_rest_is_not_tested(kube4, aws, vpc, on_aws):
    def told(**changes):
        on_aws(**changes)
        return of_cloud(task("machine_set", kube4, name=SET, provider="aws"))

    def encrypted(arn):
        return told(blockDevices=[{"ebs": {"kmsKey": {"arn": arn}}}])

    kms = boto3.client("kms")
    key = kms.create_key()["KeyMetadata"]
    aws.ec2.create_key_pair(KeyName="present")

    assert (told(keyName="present"), told(keyName="gone")) == (["pass ok"], ["fail not_in_cloud keyName"])
    assert encrypted(key["Arn"]) == ["skip not_tested"]
    assert encrypted(key["Arn"][:-12] + "0" * 12)[0] == "fail not_in_cloud kmsKey"
    kms.disable_key(KeyId=key["KeyId"])
    assert encrypted(key["Arn"])[0] == "fail cloud_conflict"
    assert told(capacityReservationId="cr-1") == ["pass ok", "skip not_tested"]


@pytest.mark.applies("machine_set.not_in_cloud", "machine_set.cloud_conflict")
@pytest.mark.parametrize("instance_type", ["m5.xlrage", "m6g.xlarge"])
def test_editing_the_set_as_printed_clears_what_the_cloud_would_refuse(kube4, on_aws, tmp_path, instance_type):
    on_aws(instanceType=instance_type)
    change = {"spec": {"template": {"spec": {"providerSpec": {"value": {"instanceType": "m5.xlarge"}}}}}}

    blocked = task("machine_set", kube4, name=SET, provider="aws")
    edited_with_oc(blocked.remedy, change, kube4.kubeconfig(), tmp_path)

    assert (blocked.blocks, task("machine_set", kube4, name=SET, provider="aws").codes) == (True, ["ok"])


def test_port_22623_is_traced_on_aws_with_no_address_typed(kube4, aws, vpc, on_aws):
    def dropped():
        _, traced = role(BOTH, kube4, machine_set=SET, cloud_provider="aws")
        return [(f.code, f.status) for f in traced.findings if "22623" in f.summary]

    place_masters(kube4, Vpc.MASTERS)
    kube4.patch("Infrastructure", "cluster", {"status": {"infrastructureName": "lab"}})
    vpc.balancer()
    admitted = dropped()
    on_aws(securityGroups=[tagged("other"), tagged("gone")])
    blocked = dropped()
    on_aws(subnet=tagged("gone"))
    of_set, traced = role(BOTH, kube4, machine_set=SET, cloud_provider="aws")

    assert (admitted, blocked) == ([("security_group.admitted", "pass")], [("security_group.blocked", "fail")])
    assert (of_set.blocks, traced.verdicts) == (True, ["error not_tested"])


def test_for_a_wrong_security_group_the_fix_is_the_group_that_the_rule_admits(kube4, aws, vpc, on_aws, tmp_path):
    def to_config_server():
        (traced,) = role(["security_group"], kube4, machine_set=SET, cloud_provider="aws", cloud_target=Vpc.MASTERS[0])
        return next(finding for finding in traced.findings if "22623" in finding.summary)

    place_masters(kube4, Vpc.MASTERS)
    on_aws(securityGroups=[tagged("other")])
    blocked = to_config_server()
    advised = re.search(r"\((sg-\w+)\)", blocked.remedy)[1]
    change = {"spec": {"template": {"spec": {"providerSpec": {"value": {"securityGroups": [{"id": advised}]}}}}}}
    edited_with_oc(blocked.remedy, change, kube4.kubeconfig(), tmp_path)

    assert (blocked.status, "--cidr" in blocked.remedy, to_config_server().status) == ("fail", False, "pass")


@pytest.fixture
def nova():
    with Compute(f"{CLUSTER_ID}-rhcos") as server:
        yield server


def test_each_thing_that_an_openstack_set_names_is_looked_up(kube4, project, nova):
    def told(count=3, **changes):
        kube4.apply(machines.machine_set("OpenStack", **changes))
        cloud = {**project.cloud, **nova.overrides}
        return of_cloud(task("machine_set", kube4, name=SET, count=count, provider="openstack", cloud=cloud))

    machines.install(kube4, "OpenStack")
    subnet = project.subnet("nodes", "10.0.0.0/24", allocation_pools=[{"start": "10.0.0.10", "end": "10.0.0.14"}])
    project.machines({"in-pool": "10.0.0.10", "outside": "10.0.0.99"}, subnet, project.group("lab-worker"))
    volume = {"sourceUUID": nova.images[0]["name"], "diskSize": 100}

    assert told() == told(networks=[{"uuid": subnet["network_id"]}]) == ["pass ok"]
    assert (told(count=4), told(count=5)) == (["fail over_quota"], ["fail no_addresses", "fail over_quota"])
    assert (told(2, image="", rootVolume=volume), told(image="", rootVolume=volume)) == (
        ["pass ok"],
        ["fail over_quota"],
    )
    gone = {"networks": [{"subnets": [{"filter": {"name": "gone"}}]}], "securityGroups": [{"name": "gone"}]}
    assert told(image="gone", flavor="gone", availabilityZone="gone", **gone) == [
        f"fail not_in_cloud {field}" for field in ("subnets", "securityGroups", "image", "flavor", "availabilityZone")
    ]
    project.subnet("nodes", "10.0.1.0/24")
    assert told(networks=[{"filter": {"name": "nodes"}}])[0] == "fail ambiguous_in_cloud networks"
    nova.forbidden = "limits"
    only_one = {"networks": [{"uuid": subnet["network_id"]}]}
    assert told(count=4, **only_one) == ["skip not_tested"]
    nova.images.append({**nova.images[0], "id": "image-2"})
    assert told(**only_one)[0] == "fail ambiguous_in_cloud image"


def test_port_22623_is_traced_on_openstack_to_the_address_in_the_pointer_config(kube4, incident, nova):
    def traced(address):
        source = f"https://{address}:22623/config/worker"
        kube4.apply(machines.user_data("worker-user-data", machines.pointer(kube4, source=source)))
        cloud = {**incident.cloud, **nova.overrides}
        return problems(role(["security_group"], kube4, machine_set=SET, cloud_provider="openstack", cloud=cloud)[0])

    machines.install(kube4, "OpenStack")
    place_masters(kube4, ["10.0.0.10", "10.0.0.11", "10.0.0.12"])

    assert (traced(incident.vip), traced(incident.api_floating_ip)) == ([], ["fail blocked_after_nat"])
