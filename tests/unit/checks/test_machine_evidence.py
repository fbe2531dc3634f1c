"""What machine_set concludes from the cluster's Machines, and from the objects around a MachineSet."""

import pytest

from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.terminal import summary
from tests.lab import machines, manifests, openshift, plain_cluster
from tests.lab.machines import CLUSTER_ID, NAMESPACE, SET, tagged
from tests.lab.manifests import DAY, manifest
from tests.lab.wire import ago, merged
from tests.unit.checks.runs import faults, problems, role, task
from tests.unit.test_independence import gate

HOUR = 3600
APPROVER = "openshift-cluster-machine-approver"
LOGIN = (
    "Failed to check if machine exists: unable to login to vCenter: ServerFaultCode: incorrect user name or password."
)
TRUST = (
    'Post "https://vc.lab.test/sdk": tls: failed to verify certificate: x509: certificate signed by unknown authority'
)
OUTAGE = 'unable to login to vCenter: Post "https://vc.lab.test/sdk": dial tcp 10.0.0.9:443: i/o timeout'
NO_SPACE = "Insufficient disk space on datastore 'fast-01'."


def told(cluster, **options):
    return task("machine_set", cluster, **{"name": SET, **options})


def own(cluster, name, phase, age, **status):
    return machines.machine(name, cluster.get("MachineSet", SET, NAMESPACE), phase, age, **status)


@pytest.fixture
def vsphere():
    return plain_cluster.healthy("VSphere")


def unknown(message, age):
    return [{"type": "InstanceExists", "status": "Unknown", "message": message, "lastTransitionTime": ago(age)}]


@pytest.mark.parametrize(
    ("message", "age", "affected", "status"),
    [
        (LOGIN, 60, 1, "fail"),
        (TRUST, 60, 1, "fail"),
        ("AuthFailure: AWS was not able to validate the provided access credentials", 60, 1, "fail"),
        (OUTAGE, 60, 3, "warn"),
        ("unable to login to vCenter: dial tcp 10.0.0.9:443: connect: network is unreachable", 60, 3, "warn"),
        (OUTAGE, 1000, 2, "warn"),
        (OUTAGE, 1000, 3, "fail"),
    ],
)
def test_running_machines_show_that_the_provider_cannot_reach_its_platform(vsphere, message, age, affected, status):
    for number in range(3):
        conditions = unknown(message, age) if number < affected else None
        vsphere.apply(own(vsphere, f"m{number}", "Running", DAY, nodeRef={"name": f"n{number}"}, conditions=conditions))

    result = told(vsphere)

    assert (problems(result), result.summary.endswith(message)) == ([f"{status} provider_unreachable"], True)


def test_a_failed_machine_or_one_of_another_vcenter_says_nothing_about_the_login(vsphere):
    elsewhere = machines.machine_set("VSphere", "other", workspace={"server": "vc.other.test"})
    vsphere.apply(
        own(vsphere, "draining", "Deleting", 90 * DAY, conditions=unknown(LOGIN, DAY)),
        own(vsphere, "booting", "Provisioned", 20, conditions=unknown("requeue in: 20s", 10)),
        machines.machine("far", elsewhere, "Running", conditions=unknown(LOGIN, HOUR)),
        machines.machine(
            "dead", machines.machine_set("VSphere", "other"), "Failed", 90 * DAY, conditions=unknown(LOGIN, DAY)
        ),
    )

    assert problems(told(vsphere)) == []


def refusal(message, reason="MachineCreationSucceeded", status="False"):
    return {"conditions": [{"type": "MachineCreation", "status": status, "reason": reason, "message": message}]}


@pytest.mark.parametrize(
    ("provider_status", "age", "verdicts"),
    [
        (refusal(NO_SPACE), 60, ["fail machine_stuck"]),
        (refusal(NO_SPACE, "MachineCreationFailed", "True"), 60, ["fail machine_stuck"]),
        (refusal("InsufficientInstanceCapacity: not enough capacity"), 60, ["warn machine_stuck"]),
        (refusal("InsufficientInstanceCapacity: not enough capacity"), 1000, ["fail machine_stuck"]),
        (refusal(NO_SPACE), 20 * DAY, ["warn machine_stuck"]),
        (refusal("Timed out waiting for vpxa"), 1000, ["fail machine_stuck"]),
        (refusal("vm new is still in provisioning state Creating, reconcile"), 20, []),
        (refusal("Machine successfully created", status="True"), 60, []),
        (refusal("Waiting on 1 IP address claims to be bound", "WaitingForIPAddress"), 60, []),
    ],
)
def test_a_creation_that_the_platform_refuses_blocks_with_its_message(vsphere, provider_status, age, verdicts):
    vsphere.apply(own(vsphere, "new", "Provisioning", age, providerStatus=provider_status))

    result = told(vsphere)

    assert problems(result) == verdicts
    assert result.summary.endswith(provider_status["conditions"][0]["message"]) == bool(verdicts)


def test_a_refusal_is_outweighed_by_a_later_join_and_one_of_another_spec_warns_if_it_names_the_same_thing(vsphere):
    machines.install(vsphere, "VSphere", workspace={"datastore": "fast-01"})
    bigger = machines.machine_set("VSphere", "bigger", numCPUs=16, workspace={"datastore": "fast-01"})
    vsphere.apply(machines.machine("big", bigger, "Provisioning", 600, providerStatus=refusal(NO_SPACE)))
    shared = told(vsphere)
    vsphere.apply(own(vsphere, "new", "Provisioning", 600, providerStatus=refusal(NO_SPACE)))
    vsphere.apply(own(vsphere, "later", "Running", 120, nodeRef={"name": "worker-1"}))

    assert (problems(shared), shared.evidence["shared"], problems(told(vsphere))) == (
        ["warn old_failure"],
        "fast-01",
        [],
    )


@pytest.mark.parametrize(
    ("count", "age", "changes", "verdict"),
    [
        (3, 300, {}, "fail machine_failed"),
        (1, 300, {}, "warn old_failure"),
        (3, 3 * DAY, {}, "warn old_failure"),
        (3, 300, {"nodeRef": {"name": "gone"}}, "warn old_failure"),
    ],
)
def test_instances_that_keep_vanishing_before_they_join_block(cluster, count, age, changes, verdict):
    missing = [{"type": "InstanceExists", "status": "False", "reason": "InstanceMissing"}]
    cluster.apply(*(own(cluster, f"m{n}", "Failed", age, conditions=missing, **changes) for n in range(count)))

    assert problems(told(cluster)) == [verdict]


@pytest.mark.parametrize(
    ("message", "days", "status"),
    [
        ("error launching instance: Max spot instance count exceeded", 200, "warn"),
        ("error launching instance: Max spot instance count exceeded", 0.1, "fail"),
        ("template not found, specify valid value", 200, "fail"),
        ("vm 'high-capacity-rhcos' not found", 2, "fail"),
        ("the platform said no", 10, "fail"),
        ("the platform said no", 200, "warn"),
    ],
)
def test_a_failure_is_weighed_by_its_cause_and_its_age(cluster, message, days, status):
    cluster.delete("Machine", "worker-0", NAMESPACE)
    cluster.apply(own(cluster, "old", "Failed", int(days * DAY), errorMessage=message))

    assert (told(cluster).status, told(cluster).summary.endswith(message)) == (status, True)


def test_the_last_machines_block_if_all_are_stuck(cluster):
    cluster.apply(*(own(cluster, name, "Provisioned", 3 * HOUR) for name in "abc"))
    all_stuck = told(cluster)
    cluster.apply(own(cluster, "c", "Running", 3 * HOUR + 2, nodeRef={"name": "worker-1"}))
    one_joined = told(cluster)
    cluster.apply(own(cluster, "c", "Provisioned", 3 * HOUR), machines.machine_set(instanceType="m5.2xlarge"))

    assert [problems(one) for one in (all_stuck, one_joined, told(cluster))] == [
        ["fail machine_stuck"],
        *[["warn machine_stuck"]] * 2,
    ]


@pytest.mark.parametrize(
    ("platform", "written", "stored"),
    [
        ("AWS", {"userDataSecret": None, "instanceType": None}, {"instanceType": "m5.large"}),
        (
            "Azure",
            {"location": None, "resourceGroup": None, "subnet": None},
            {"vnet": f"{CLUSTER_ID}-vnet", "networkResourceGroup": "rg"},
        ),
        (
            "GCP",
            {},
            {
                "tags": [f"{CLUSTER_ID}-worker"],
                "disks": [{**machines.PROVIDERS["GCP"]["disks"][0], "type": "pd-standard"}],
            },
        ),
    ],
)
def test_defaults_that_the_webhook_or_the_provider_wrote_are_no_change(platform, written, stored):
    def with_failed(**changes):
        cluster.apply(
            machines.machine("new", machines.machine_set(platform, **changes), "Failed", HOUR, errorMessage="no")
        )
        return problems(told(cluster))

    cluster = plain_cluster.healthy(platform)
    cluster.delete("Machine", "worker-0", NAMESPACE)
    cluster.apply(machines.machine_set(platform, **written))

    assert with_failed(**stored) == ["fail machine_failed"]
    assert with_failed(**{**stored, "tags": ["removed-since"], "instanceType": "m9.none"}) == ["warn old_failure"]


def test_a_pass_says_when_a_machine_like_it_last_joined(cluster):
    cluster.apply(
        own(cluster, "latest", "Running", 3 * DAY, nodeRef={"name": "n"}),
        merged(openshift.node4("n"), {"metadata": {"creationTimestamp": ago(3 * DAY)}}),
    )
    proven = told(cluster)
    cluster.apply(machines.machine_set(instanceType="m5.2xlarge"))

    assert proven.summary.endswith("last joined 3 days ago, before the last upgrade: latest.")
    assert (told(cluster).status, "No Machine has joined with this providerSpec yet" in told(cluster).summary) == (
        "pass",
        True,
    )


ZONE_B = {"availabilityZone": "eu-west-1b"}


@pytest.mark.parametrize(
    ("platform", "changes", "fields"),
    [
        ("AWS", {"instanceType": "m5.8xlarge", "blockDevices": [{"ebs": {"volumeSize": 500}}]}, []),
        ("AWS", {"placement": ZONE_B, "subnet": tagged("b"), "labels": {"team": "a"}}, []),
        (
            "AWS",
            {"securityGroups": [tagged("lb"), tagged("node")], "userDataSecret": {"name": "worker-user-data-managed"}},
            [],
        ),
        ("AWS", {"subnet": tagged("public")}, ["subnet"]),
        ("AWS", {"ami": {"id": "ami-other"}, "securityGroups": [tagged("node")]}, ["ami", "securityGroups"]),
        (
            "AWS",
            {"iamInstanceProfile": None, "blockDevices": [{"ebs": {"kmsKey": {"arn": "a"}}}]},
            ["iamInstanceProfile", "blockDevices.ebs.kmsKey"],
        ),
        ("Azure", {"vmSize": "Standard_D16s_v3", "zone": "2"}, []),
        ("Azure", {"image": {"resourceID": "/resourceGroups/other/images/old"}}, ["image"]),
        ("Azure", {"vnet": "other", "managedIdentity": "other"}, ["vnet", "managedIdentity"]),
        ("GCP", {"machineType": "n2-standard-16", "zone": "europe-west1-c"}, []),
        ("GCP", {"tags": ["other"], "serviceAccounts": [{"email": "a@b"}]}, ["tags", "serviceAccounts"]),
        ("VSphere", {"numCPUs": 16, "memoryMiB": 65536, "diskGiB": 100}, []),
        ("VSphere", {"template": "other", "diskGiB": None}, ["template", "diskGiB"]),
        ("VSphere", {"workspace": {"datacenter": "typo"}}, ["workspace.datacenter"]),
        ("OpenStack", {"flavor": "m1.huge"}, []),
        ("OpenStack", {"availabilityZone": "az2", "networks": None}, ["networks"]),
        ("OpenStack", {"networks": [{"uuid": "other"}]}, ["networks"]),
    ],
)
def test_a_new_spec_warns_only_of_the_fields_that_decide_a_join(platform, changes, fields):
    cluster = plain_cluster.healthy(platform)
    cluster.apply(machines.machine_set(platform, "copy", **changes))

    result = told(cluster, name="copy")

    assert (problems(result), result.evidence.get("fields", [])) == (["warn unproven_spec"] * bool(fields), fields)


def test_the_releases_own_image_needs_no_proof(cluster):
    machines.install(cluster, ami={"id": "ami-of-the-installation"})
    cluster.apply(machines.machine_set())

    assert problems(told(cluster)) == []


def test_a_new_zone_with_another_zones_subnet_warns_and_so_does_a_zone_where_none_has_one(cluster):
    machines.install(cluster, subnet=tagged("private-eu-west-1a"))
    cluster.apply(machines.machine_set(subnet=tagged("private-eu-west-1a"), placement=ZONE_B))
    on_aws = told(cluster)
    machines.install(cluster, "Azure", zone=None)
    cluster.apply(machines.machine_set("Azure"))

    assert (on_aws.evidence["fields"], told(cluster).evidence["fields"]) == (["subnet"], ["zone"])


def test_a_dead_approver_blocks_a_machine_set_and_otherwise_warns(cluster):
    cluster.patch("Pod", "machine-approver", {"status": manifests.pod_status(ready=False)}, APPROVER)
    both = ["cluster_health", "machine_set"]

    assert faults(role(both, cluster, machine_set=SET)) == [f"fail {check}.approver_down" for check in both]
    assert faults(role(both, cluster, scaleup="machine")) == [f"warn {check}.approver_down" for check in both]
    assert faults(role(both, cluster, groups={"new_workers": ["a"]})) == ["warn cluster_health.approver_down"]


def test_the_approver_works_without_its_proxy_for_metrics(cluster):
    status = manifests.pod_status(["kube-rbac-proxy"], ready=False)
    status["containerStatuses"] += manifests.pod_status(["machine-approver-controller"])["containerStatuses"]
    cluster.patch("Pod", "machine-approver", {"status": status}, APPROVER)
    with_proxy_down = told(cluster)
    cluster.delete("Pod", "machine-approver", APPROVER)

    assert (problems(with_proxy_down), problems(told(cluster))) == ([], ["fail approver_down"])


@pytest.mark.parametrize(
    ("platform", "key"),
    [("VSphere", "vc.lab.test.password"), ("GCP", "service_account.json"), ("Azure", "azure_tenant_id")],
)
def test_the_credentials_need_the_keys_that_the_provider_reads(platform, key):
    cluster = plain_cluster.healthy(platform)
    cluster.patch("Secret", "cloud-credentials", {"data": {key: None}}, NAMESPACE)

    assert (problems(told(cluster)), f"has no key {key}" in told(cluster).summary) == (["fail secret_missing"], True)


@pytest.mark.parametrize(
    ("platform", "changes"),
    [
        ("AWS", {"userDataSecret": None}),
        ("Azure", {"userDataSecret": {"namespace": "elsewhere"}}),
        ("VSphere", {"credentialsSecret": {"namespace": "elsewhere"}}),
    ],
)
def test_a_secret_is_found_as_the_webhook_and_the_provider_find_it(platform, changes):
    cluster = plain_cluster.healthy(platform)
    cluster.apply(machines.machine_set(platform, **changes))

    assert faults(role(["machine_set", "boot_config"], cluster, machine_set=SET)) == []


def test_no_security_groups_and_an_empty_selector_block(cluster):
    cluster.apply(machines.machine_set(securityGroups=None))
    without_groups = told(cluster)
    cluster.apply(merged(machines.machine_set(), {"spec": {"selector": {"matchLabels": None}}}))

    assert (without_groups.verdicts[0], problems(told(cluster))) == ("fail incomplete_spec", ["fail selector_mismatch"])


def of_release(cluster, architecture):
    cluster.set_condition(
        "ClusterVersion", "version", "ReleaseAccepted", True, message=f'Payload loaded architecture="{architecture}"'
    )


@pytest.mark.parametrize(
    ("platform", "arm", "intel"),
    [
        ("AWS", {"instanceType": "m6g.xlarge"}, {"instanceType": "g4dn.xlarge"}),
        ("AWS", {"instanceType": "c7gn.large"}, {"instanceType": "m7i-flex.large"}),
        ("Azure", {"vmSize": "Standard_D4ps_v5"}, {"vmSize": "Standard_NP10s"}),
        ("GCP", {"machineType": "t2a-standard-4"}, {"machineType": "t2d-standard-4"}),
    ],
)
def test_an_arm_machine_set_needs_a_release_for_it(platform, arm, intel):
    def verdicts(release, changes):
        cluster = plain_cluster.healthy(platform)
        cluster.delete("Machine", "worker-0", NAMESPACE)
        cluster.apply(machines.machine_set(platform, **changes))
        of_release(cluster, release)
        return problems(told(cluster))

    assert [verdicts(release, arm) for release in ("amd64", "", "Multi")] == [
        ["fail other_architecture"],
        ["warn other_architecture"],
        [],
    ]
    assert verdicts("amd64", intel) == []


@pytest.mark.parametrize(("release", "verdicts"), [("amd64", ["fail other_architecture"]), ("Multi", [])])
def test_an_arm_node_image_needs_a_release_for_it(tmp_path, release, verdicts):
    cluster = plain_cluster.healthy("VSphere")
    of_release(cluster, release)
    (tmp_path / "nodes-config.yaml").write_text(f"cpuArchitecture: aarch64\n{machines.NODES_CONFIG}")

    assert problems(task("nodes_config", cluster, path=str(tmp_path))) == verdicts


def test_an_autoscaler_or_hive_would_undo_the_change(cluster):
    target = {"kind": "MachineSet", "name": SET}
    cluster.apply(manifest("MachineAutoscaler", "a", NAMESPACE, spec={"maxReplicas": 3, "scaleTargetRef": target}))
    by_object = [problems(told(cluster, count=count)) for count in (2, 3)]
    cluster.forbidden.add("machineautoscalers")
    noted = {"machine.openshift.io/cluster-api-autoscaler-node-group-max-size": "3"}
    cluster.apply(merged(machines.machine_set(), {"metadata": {"annotations": noted}}))
    by_annotation = [problems(told(cluster, count=count)) for count in (2, 3)]
    cluster.apply(merged(machines.machine_set(), {"metadata": {"labels": {"hive.openshift.io/managed": "true"}}}))

    assert by_object == by_annotation == [[], ["warn scaled_back"]]
    assert (problems(told(cluster)), "Hive" in told(cluster).summary) == (["warn scaled_back"], True)


@pytest.mark.parametrize(
    ("timeout", "machine_set", "warns"),
    [
        ("1m", SET, True),
        ("4m30s", SET, True),
        ("1m", "other", False),
        ("0", SET, False),
        ("0s", SET, False),
        (None, SET, False),
    ],
)
def test_a_health_check_that_gives_a_join_no_time_warns(cluster, timeout, machine_set, warns):
    selector = {"matchLabels": {"machine.openshift.io/cluster-api-machineset": machine_set}}
    cluster.apply(
        manifest("MachineHealthCheck", "a", NAMESPACE, spec={"selector": selector, "nodeStartupTimeout": timeout})
    )

    assert problems(told(cluster)) == ["warn startup_timeout_short"] * warns


def test_the_clusters_last_join_shows_how_long_a_health_check_must_wait(cluster):
    node = merged(openshift.node4("slow"), {"metadata": {"creationTimestamp": ago(DAY - 900)}})
    cluster.apply(
        manifest("MachineHealthCheck", "a", NAMESPACE, spec={"selector": {}}),
        node,
        own(cluster, "slow", "Running", DAY, nodeRef={"name": "slow"}),
    )

    assert "after 10 minutes, but the last one took 1" in told(cluster).summary


def test_a_windows_machine_set_needs_its_operator(cluster):
    cluster.apply(machines.machine_set(labels={"machine.openshift.io/os-id": "Windows"}))
    without, name = told(cluster), "windows-machine-config-operator"
    cluster.apply(merged(machines.controllers(name=name), {"metadata": {"namespace": f"openshift-{name}"}}))

    assert (problems(without), problems(told(cluster))) == (["fail windows_operator_down"], [])


@pytest.mark.parametrize(("platform", "verdict"), [("Azure", "pass"), ("GCP", "pass"), ("VSphere", "blocked")])
def test_a_pass_says_that_the_platform_was_not_asked_and_only_a_setting_can_be_required(platform, verdict):
    cluster = plain_cluster.healthy(platform)

    result, required = told(cluster), gate(cluster, ["machine_set"], require=["machine_set"], machine_set=SET)

    assert (result.codes, "was not asked" in result.findings[1].summary) == (["ok", "not_tested"], True)
    assert required["verdict"] == verdict


def test_a_hosted_cluster_lists_what_cannot_be_seen_as_not_tested():
    cluster, unseen = plain_cluster.healthy(None), ["control_plane", "machine_set", "boot_config", "mcs_endpoint"]
    cluster.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})
    cluster.delete("Pod", "machine-approver", APPROVER)

    report = gate(cluster, require=unseen, scaleup="machine")

    assert (report["verdict"], set(unseen) <= set(report["not_tested"])) == ("pass", True)
    assert "NodePools" in told(cluster).summary


def test_a_dead_worker_is_removed_by_its_machine(cluster):
    def waiting():
        return task("cluster_health", cluster, scaleup="machine").only

    cluster.apply(openshift.node4("worker-0", ready=False))
    cluster.set_condition("ClusterOperator", "machine-config", "Degraded", True, reason="MachineConfigDaemonFailed")
    of_machine = waiting()
    drained = [{"type": "Drained", "status": "False", "message": "could not evict the pod db-0"}]
    cluster.patch(
        "Machine",
        "worker-0",
        {"metadata": {"deletionTimestamp": ago(HOUR)}, "status": {"conditions": drained}},
        NAMESPACE,
    )

    assert of_machine.remedy.endswith(f"&& oc delete machines.machine.openshift.io -n {NAMESPACE} worker-0")
    assert waiting().summary.endswith("It says: could not evict the pod db-0")


def test_a_copy_inherits_the_failures_of_the_machine_set_that_it_was_copied_from(cluster):
    cluster.apply(*(own(cluster, name, "Provisioned", 3 * HOUR) for name in "abc"))
    cluster.apply(machines.machine_set(name="same"), machines.machine_set(name="bigger", instanceType="m5.2xlarge"))

    assert [problems(told(cluster, name=name)) for name in ("same", "bigger")] == [
        ["fail machine_stuck"],
        ["warn machine_stuck"],
    ]


@pytest.mark.parametrize(
    ("market", "verdict"), [({}, "fail machine_failed"), ({"marketType": "Spot"}, "warn old_failure")]
)
def test_instances_that_aws_ends_at_launch_block_unless_they_are_spot_instances(cluster, market, verdict):
    machines.install(cluster, **market)
    cluster.apply(
        *(own(cluster, name, "Failed", 300, errorMessage="Instance i-1 is in a terminated state") for name in "ab")
    )

    assert problems(told(cluster)) == [verdict]


def test_a_node_that_the_cloud_controller_never_initialised_is_no_proof(cluster):
    taints = [{"key": "node.cloudprovider.kubernetes.io/uninitialized", "effect": "NoSchedule"}]
    cluster.apply(
        merged(openshift.node4("n"), {"spec": {"taints": taints}}),
        own(cluster, "m", "Running", HOUR, nodeRef={"name": "n"}),
    )

    assert (problems(told(cluster)), "cloud controller" in told(cluster).summary) == (["warn machine_stuck"], True)


def test_an_arm_instance_does_not_suit_the_image_that_has_booted_on_intel(cluster):
    of_release(cluster, "Multi")
    cluster.apply(machines.machine_set(instanceType="m6g.xlarge"))

    assert "ami is an image for amd64 instead of one for arm64" in told(cluster).summary


def test_azures_workload_identity_has_no_resource_group_in_its_secret():
    cluster = plain_cluster.healthy("Azure")
    keys = {"azure_resourcegroup": None, "azure_client_secret": None, "azure_federated_token_file": "YQ=="}
    cluster.patch("Secret", "cloud-credentials", {"data": keys}, NAMESPACE)

    assert problems(told(cluster)) == []


def test_the_summary_says_what_the_pass_rests_on(cluster):
    named, unnamed = (
        summary(gate(cluster, **variables)) for variables in ({"machine_set": SET}, {"scaleup": "machine"})
    )

    assert ("this providerSpec last joined" in named, "The platform was not asked." in unnamed) == (True, True)


@pytest.mark.parametrize(("replicas", "observed", "warns"), [(5, 2, True), (5, 1, False), (1, 2, False)])
def test_machines_that_the_controller_could_not_create_warn(cluster, replicas, observed, warns):
    changes = {
        "metadata": {"generation": 2},
        "spec": {"replicas": replicas},
        "status": {"observedGeneration": observed},
    }
    cluster.apply(merged(machines.machine_set(), changes))

    assert ("warn machines_not_created" in told(cluster).verdicts) is warns


@pytest.mark.parametrize(("release", "blocks"), [("4.8.2", False), ("4.19.0", True)])
def test_an_ami_that_is_named_only_by_filters_blocks_even_after_a_join(cluster, release, blocks):
    machines.install(cluster, ami={"id": None, **tagged("ami-eu-west-1")})
    cluster.apply(openshift.cluster_version(release))

    assert ("fail incomplete_spec" in told(cluster).verdicts) is blocks


def test_a_warning_about_security_groups_does_not_hide_a_missing_ami_id(cluster):
    machines.install(cluster, ami={"id": None, **tagged("ami-eu-west-1")}, securityGroups=[])
    cluster.apply(openshift.cluster_version("4.10.20"))

    assert {"warn incomplete_spec", "fail incomplete_spec"} <= set(told(cluster).verdicts)
