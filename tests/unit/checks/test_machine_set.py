"""machine_set on plain data."""

import sys

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud.account import Account
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud.launch import Allowance, Launch, Lookup
from tests.lab import machines, manifests
from tests.lab.machines import NAMESPACE, SET
from tests.lab.manifests import manifest
from tests.lab.operator import command_in
from tests.unit.checks.runs import problems, role, task

HOUR = 3600
NO_IMAGE = "error launching instance: The image id '[ami-0a1b]' does not exist"


def told(cluster, **options):
    return task("machine_set", cluster, **{"name": SET, **options})


def failed(name="new", owner=None, age=HOUR, **status):
    status = {"errorReason": "InvalidConfiguration", "errorMessage": NO_IMAGE, **status}
    return machines.machine(name, owner or machines.machine_set(), "Failed", age, **status)


@pytest.mark.parametrize("platform", machines.PROVIDERS)
def test_a_healthy_set_passes_on_every_platform_also_an_unknown_one(cluster, platform):
    machines.install(cluster, platform)

    of_set, of_config, health = role(["machine_set", "boot_config", "cluster_health"], cluster, machine_set=SET)

    assert of_set.codes == (["ok"] if platform == "BareMetal" else ["ok", "not_tested"])
    assert (of_config.codes, health.codes) == (["skipped" if platform == "Unheard" else "ok"], ["ok"])


def test_a_misspelt_set_is_named_with_the_nearest(cluster):
    of_set, of_config, health = role(
        ["machine_set", "boot_config", "cluster_health"], cluster, machine_set="lab-wroker-a"
    )

    assert (of_set.verdicts, of_set.remedy) == (["fail set_missing"], f"Did you mean {SET}?")
    assert problems(of_config) == problems(health) == ["fail set_missing"]
    assert told(cluster, name=f"machineset.machine.openshift.io/{SET}").status == "pass"
    assert told(cluster, name="a, b").codes == told(cluster, count=0).codes == ["bad_input"]


def test_without_a_set_a_person_must_approve_but_a_named_one_blocks(cluster):
    cluster.delete("MachineSet", SET, NAMESPACE)

    assert "a person must approve both" in told(cluster, name=None).only.summary
    assert told(cluster).verdicts == ["fail set_missing"]


@pytest.mark.parametrize(
    ("kind", "name", "changes", "code"),
    [
        ("MachineSet", SET, {"status": {"authoritativeAPI": "ClusterAPI"}}, "paused"),
        ("MachineSet", SET, {"status": {"conditions": manifests.conditions(Paused=True)}}, "paused"),
        (
            "MachineSet",
            SET,
            {"status": {"authoritativeAPI": "MachineAPI", "conditions": manifests.conditions(Paused=False)}},
            None,
        ),
        ("MachineSet", SET, {"spec": {"selector": {"matchLabels": {"zone": "b"}}}}, "selector_mismatch"),
        ("Deployment", "machine-api-controllers", {"status": {"availableReplicas": 0}}, "controllers_down"),
        ("Secret", "worker-user-data", {"data": {"userData": None}}, "secret_missing"),
        ("Secret", "cloud-credentials", {"data": None}, "secret_missing"),
        ("Secret", "cloud-credentials", {"data": {"credentials": None, "aws_access_key_id": "YQ=="}}, "secret_missing"),
        ("MachineSet", SET, {"spec": {"template": {"spec": {"providerSpec": {"value": None}}}}}, "incomplete_spec"),
    ],
)
def test_what_stops_a_named_set_only_warns_when_none_is_named(cluster, kind, name, changes, code):
    cluster.patch(kind, name, changes, NAMESPACE)

    assert problems(told(cluster)) == ([f"fail {code}"] if code else [])
    assert problems(told(cluster, name=None)) == ([f"warn {code}"] if code else [])


def test_a_set_without_user_data_would_boot_blank(cluster):
    machines.install(cluster, "OpenStack")
    cluster.apply(machines.machine_set("OpenStack", userDataSecret=None))

    assert problems(told(cluster)) == ["fail no_user_data"]


@pytest.mark.parametrize(
    ("platform", "copy", "verdict"),
    [
        ("AWS", {"platform": "GCP"}, "fail"),
        ("AWS", {"placement": {"region": "us-east-2"}}, "fail"),
        ("AWS", {"labels": {"machine.openshift.io/cluster-api-cluster": "old-9q4zt"}}, "warn"),
        ("OpenStack", {"labels": {"machine.openshift.io/cluster-api-cluster": "old-9q4zt"}}, "warn"),
        ("GCP", {"region": "us-east1"}, "warn"),
        ("GCP", {"zone": "us-east1-b"}, "warn"),
        ("GCP", {"projectID": "other"}, "warn"),
        ("AWS", {"placement": {"availabilityZone": "us-west-2a"}}, "warn"),
        ("Azure", {"resourceGroup": "old-9q4zt-rg"}, "warn"),
        ("VSphere", {"workspace": {"server": "vc.other.test"}}, "warn"),
    ],
)
def test_a_set_copied_from_another_cluster_blocks_where_its_machines_cannot_join(cluster, platform, copy, verdict):
    machines.install(cluster, platform)
    cluster.apply(machines.machine_set(**{"platform": platform, "name": "copy", **copy}))
    cluster.patch(
        "Secret",
        "cloud-credentials",
        {"data": dict.fromkeys(machines.credential_keys("vc.other.test"), "YQ==")},
        NAMESPACE,
    )

    assert problems(told(cluster, name="copy")) == [f"{verdict} other_cluster"]


def test_a_machine_that_failed_on_the_current_spec_blocks_with_the_providers_whole_message(cluster):
    # Go writes these out when it stores the Machine.
    rewritten = machines.machine_set(metadata={"creationTimestamp": ""}, deviceIndex=0)
    message = f"{'failed to create vm: ' * 20}the quota is exhausted"
    cluster.apply(failed(owner=rewritten, errorMessage=message))

    assert (problems(told(cluster)), told(cluster).summary.endswith(message)) == (["fail machine_failed"], True)


@pytest.mark.parametrize(
    ("machine", "why"),
    [
        (failed(owner=machines.machine_set(keyName="removed-since")), "has changed"),
        (failed(owner=machines.machine_set(spotMarketOptions={})), "has changed"),
        (failed(errorMessage="Can't find created instance."), "was deleted"),
        (
            failed(conditions=[{"type": "InstanceExists", "status": "False", "reason": "InstanceMissing"}]),
            "was deleted",
        ),
        (failed(age=90 * manifests.DAY), "has joined"),
    ],
)
def test_a_failure_that_predicts_nothing_does_not_block(cluster, machine, why):
    cluster.apply(machine, failed("of-another-set", machines.machine_set(name="other", keyName="other")))

    result = told(cluster)

    assert (problems(result), why in result.summary) == (["warn old_failure"], True)


@pytest.mark.parametrize(
    ("phase", "cause"), [(None, "credentials"), ("Provisioning", "quota"), ("Provisioned", "22623")]
)
def test_a_stuck_machine_warns_with_its_stages_causes_and_a_booting_one_is_nothing(cluster, phase, cause):
    cluster.apply(machines.machine("booting", machines.machine_set(), phase, age=300))
    booting = told(cluster)
    cluster.apply(machines.machine("late", machines.machine_set(), phase, 2 * HOUR))
    stuck = told(cluster)

    assert (problems(booting), problems(stuck), stuck.evidence["machines"]) == ([], ["warn machine_stuck"], ["late"])
    assert cause in stuck.summary


def managed(mode, **selection):
    manager = {"apiGroup": "machine.openshift.io", "resource": "machinesets", "selection": {"mode": mode, **selection}}
    return {"managedBootImagesStatus": {"machineManagers": [manager]}}


def recorded(**version):
    return {"bootImageSkewEnforcementStatus": {"mode": "Manual", "manual": version}}


FIRST_AMI = {"ami": {"id": "ami-of-the-installation"}}


@pytest.mark.parametrize(
    ("platform", "provider", "installed", "status", "warns"),
    [
        ("AWS", FIRST_AMI, "4.8.2", {}, True),
        ("AWS", FIRST_AMI, "4.13.0", {}, False),
        ("AWS", {}, "4.8.2", {}, False),
        ("AWS", FIRST_AMI, "4.8.2", managed("All"), True),
        ("GCP", {}, "4.8.2", {}, False),
        (
            "GCP",
            {"disks": [{"boot": True, "image": "projects/rhcos-cloud/global/images/rhcos-48-84-2021"}]},
            "4.18.1",
            {},
            True,
        ),
        ("BareMetal", {}, "4.8.2", {}, False),
        ("VSphere", {}, "4.8.2", managed("All"), False),
        ("VSphere", {}, "4.8.2", managed("None"), True),
        (
            "VSphere",
            {},
            "4.8.2",
            managed("Partial", partial={"machineResourceSelector": {"matchLabels": {"a": "b"}}}),
            True,
        ),
        ("OpenStack", {}, "4.8.2", recorded(ocpVersion="4.16.0"), False),
        ("OpenStack", {}, "4.8.2", recorded(rhcosVersion="9.2.20230501-0"), False),
        ("OpenStack", {}, "4.18.1", recorded(rhcosVersion="9.0.20220501-0"), True),
    ],
)
def test_only_a_boot_image_below_upstreams_floor_warns(cluster, platform, provider, installed, status, warns):
    machines.install(cluster, platform, **provider)
    machines.installed_as(cluster, installed)
    cluster.apply(manifest("MachineConfiguration", "cluster", status=status))

    assert problems(told(cluster)) == (["warn old_boot_image"] if warns else [])
    assert problems(told(cluster, boot_image_version="4.18")) == []


def test_an_old_cluster_is_not_warned_about_its_own_releases_image(cluster):
    machines.install(cluster, "VSphere")
    machines.installed_as(cluster, "4.10.3")
    cluster.patch("ClusterVersion", "version", {"status": {"desired": {"version": "4.10.67"}}})

    assert problems(told(cluster)) == []


def test_too_few_free_hosts_block_with_the_reason_that_each_is_out(cluster):
    machines.install(cluster, "BareMetal", hostSelector={"matchExpressions": [{"key": "gpu", "operator": "!"}]})
    cluster.apply(
        machines.host("bmc-down", error="timed out"),
        machines.host("gpu-0", labels={"gpu": "a100"}),
        machines.host("new", "inspecting"),
        machines.host("parked", annotations={"baremetalhost.metal3.io/detached": ""}),
    )

    one, two = told(cluster), told(cluster, count=2)
    cluster.apply(machines.machine("waits", machines.machine_set("BareMetal"), "Provisioning", age=HOUR))

    assert (one.codes, two.verdicts) == (["ok"], ["fail too_few_hosts"])
    assert two.evidence["others"] == [
        "bmc-down (power management error: timed out)",
        "gpu-0 (its labels do not match the hostSelector)",
        "new (inspecting)",
        "parked (detached)",
        "1 in use",
    ]
    assert "1 for Machines that are already waiting" in told(cluster).only.summary


def test_bare_metal_needs_its_provisioning_object_and_a_selector_that_the_provider_takes(cluster):
    machines.install(
        cluster, "BareMetal", hostSelector={"matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]}
    )
    cluster.delete("Provisioning", "provisioning-configuration")

    assert told(cluster).verdicts == ["fail no_provisioning", "fail bad_host_selector"]


def test_bare_metal_needs_ironic_and_something_to_install(cluster):
    machines.install(cluster, "BareMetal", customDeploy=None, image={"url": "http://a/b.qcow2", "checksum": "1"})
    with_an_image = told(cluster)
    cluster.apply(machines.machine_set("BareMetal", customDeploy=None), machines.controllers(0, "metal3"))

    assert (with_an_image.codes, told(cluster).verdicts[:2]) == (["ok"], ["fail ironic_down", "fail incomplete_spec"])


def test_a_password_in_a_hosts_error_is_masked(cluster):
    machines.install(cluster, "BareMetal")
    cluster.apply(machines.host("spare-0", error="cannot reach redfish://admin:hunter2@bmc-0/redfish/v1"))

    assert "redfish://admin:***@bmc-0" in told(cluster).summary


@pytest.mark.parametrize(
    ("config", "verdicts"),
    [
        ("nodeClientCert: {disabled: true}", ["warn approver_disabled"]),
        ("nodeClientCert: {}", []),
        ("[", []),
        ("a", []),
    ],
)
def test_an_approver_that_is_switched_off_warns(cluster, config, verdicts):
    namespace = "openshift-cluster-machine-approver"
    cluster.apply(manifests.config_map("machine-approver-config", namespace, {"config.yaml": config}))

    assert problems(told(cluster)) == verdicts


def test_a_malformed_set_is_named_and_spoils_no_other(cluster):
    cluster.apply(machines.machine_set(name="broken", userDataSecret="worker-user-data"))

    assert told(cluster, name="broken").verdicts == ["error malformed_object"]
    assert (
        "providerSpec.value.userDataSecret must be a mapping, but is a string" in told(cluster, name="broken").summary
    )
    assert (problems(told(cluster)), problems(told(cluster, name=None))) == ([], ["warn malformed_object"])


@pytest.mark.parametrize(
    ("platform", "module", "package"), [("AWS", "boto3", "boto3"), ("OpenStack", "openstack", "openstacksdk")]
)
def test_the_advice_to_ask_the_cloud_says_what_to_install_only_if_that_is_missing(
    cluster, monkeypatch, platform, module, package
):
    def advice():
        return [one.findings[-1].remedy for one in role(["machine_set", "security_group"], cluster, machine_set=SET)]

    machines.install(cluster, platform)
    installed = advice()
    monkeypatch.setitem(sys.modules, module, None)

    assert installed == [f"Set preflight_cloud_provider to {platform.lower()}."] * 2
    assert [command_in(remedy) for remedy in advice()] == [f"{sys.executable} -m pip install {package}"] * 2


@pytest.mark.parametrize(
    ("launch", "verdicts"),
    [
        ({"lookups": [Lookup("ami", "image-id=a", ["a"])], "addresses": [Allowance("subnet-a", 3)]}, []),
        ({"lookups": [Lookup("ami", "image-id=a", [])]}, ["fail not_in_cloud"]),
        ({"lookups": [Lookup("securityGroups", "tag:Name=a", [], is_dropped=True)]}, ["warn group_dropped"]),
        ({"lookups": [Lookup("image", "rhcos", ["a", "b"], must_be_single=True)]}, ["fail ambiguous_in_cloud"]),
        ({"conflicts": ["the AMI is for arm64"]}, ["fail cloud_conflict"]),
        ({"addresses": [Allowance("subnet-a", 2)]}, ["fail no_addresses"]),
        ({"quotas": [Allowance("cores", 12, 4)]}, []),
        ({"quotas": [Allowance("cores", 11, 4)]}, ["fail over_quota"]),
    ],
)
def test_what_the_cloud_has_must_suffice_for_three_machines(cluster, monkeypatch, launch, verdicts):
    monkeypatch.setattr(Account, "read_launch", lambda *_: Launch("AWS", **launch))

    assert problems(told(cluster, provider="aws", count=3)) == verdicts
