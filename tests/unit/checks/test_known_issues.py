"""known_issues on plain data, and the maintainers' comparison with the update graph's data."""

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.checks.known_issues.table import ISSUES, NEWEST
from tests.known_issues.graph_data import problems_with
from tests.lab import machines, openshift, plain_cluster
from tests.lab.machines import NAMESPACE, SET
from tests.unit.checks.runs import problems, role, task
from tests.unit.test_independence import gate


def running(version, platform=None, installed=None, aro=False, **provider):
    cluster = plain_cluster.healthy(None)
    cluster.apply(openshift.cluster_version(version), *[openshift.operator("aro")] * aro)
    if platform:
        machines.install(cluster, platform, **provider)
    if installed:
        machines.installed_as(cluster, installed)
    return cluster


def affected(cluster, **variables):
    has_set = "MachineSet" in cluster.kinds and not variables
    (told,) = role(
        ["known_issues"], cluster, **(variables or ({"machine_set": SET} if has_set else {"scaleup": "machine"}))
    )
    return [f"{found.status} {found.subject}" for found in told.findings if found.status != "pass"]


OLD_AMI = {"ami": {"id": "ami-of-the-installation"}}


@pytest.mark.parametrize(
    ("version", "situation", "look_alike", "verdicts"),
    [
        ("4.18.23", {}, {"platform": "AWS"}, ["warn NMStateServiceFailure"]),
        (
            "4.18.10",
            {"platform": "Azure", "zone": None},
            {"platform": "Azure"},
            ["warn NonZonalAzureMachineSetScaling"],
        ),
        ("4.15.8", {"platform": "AWS"}, {"platform": "GCP"}, ["warn AWSCustomDomainNodesNotReady"]),
        ("4.11.51", {"platform": "BareMetal"}, {}, ["fail BrokenBaremetalProvisioning"]),
        ("4.10.38", {"platform": "OpenStack"}, {"platform": "VSphere"}, ["fail OpenStackNodeCreationFails"]),
        (
            "4.13.5",
            {"platform": "Azure", "acceleratedNetworking": True},
            {"platform": "Azure"},
            ["warn AcceleratedNetworkingRace"],
        ),
        (
            "4.14.1",
            {"platform": "Azure", "installed": "4.8.2"},
            {"platform": "Azure", "installed": "4.10.0"},
            ["warn AzureDefaultVMType"],
        ),
        (
            "4.13.46",
            {"platform": "Azure", "installed": "4.12.53"},
            {"platform": "Azure", "installed": "4.12.54"},
            ["warn AzureSystemDLooping"],
        ),
        ("4.19.7", {"platform": "Azure", "aro": True}, {"platform": "Azure"}, ["warn AROMissingInternalLBSAN"]),
        (
            "4.16.2",
            {"platform": "AWS", "installed": "4.2.9", **OLD_AMI},
            {"platform": "AWS", "installed": "4.2.9"},
            ["warn OldBootImagesMissingOSReleaseRHELVersion"],
        ),
        (
            "4.20.20",
            {"platform": "VSphere", "installed": "4.13.4"},
            {"platform": "VSphere", "installed": "4.15.0"},
            ["warn OCPBUGS-86768"],
        ),
    ],
)
def test_a_defect_applies_only_under_its_conditions(version, situation, look_alike, verdicts):
    assert (affected(running(version, **situation)), affected(running(version, **look_alike))) == (verdicts, [])


def test_the_finding_has_the_reference_and_the_release_with_the_fix():
    told = task("known_issues", running("4.18.23"))

    assert (told.summary.endswith("browse/CORENET-6419"), "upgrade to 4.18.25 or later" in told.remedy) == (True, True)
    assert [affected(running(f"4.18.{patch}")) != [] for patch in (21, 22, 24, 25)] == [False, True, True, False]


def test_a_defect_of_rhel_workers_or_of_hosted_clusters_concerns_only_those():
    standalone, hosted = running("4.16.40"), running("4.16.4")
    hosted.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    assert affected(standalone, groups={"new_workers": ["a"]}) == ["warn RHELFailedRebootMissingService"]
    assert affected(hosted) == ["warn HyperShiftNodePoolSkewBinaryDownload"]
    assert affected(standalone) == affected(running("4.16.4")) == []


def test_a_certain_failure_only_warns_if_it_may_not_apply_or_a_node_has_joined_since():
    cluster = running("4.11.51", "BareMetal")
    unnamed, by_hand = affected(cluster, scaleup="machine"), affected(cluster, ignition_file="worker.ign")
    own = cluster.get("MachineSet", SET, NAMESPACE)
    cluster.apply(machines.machine("new", own, "Running", 3600, nodeRef={"name": "worker-1"}))

    assert (unnamed, by_hand, affected(cluster)) == (["warn BrokenBaremetalProvisioning"], [], unnamed)


def test_a_boot_image_is_cleared_by_a_join_or_by_the_users_word():
    cluster = running("4.20.20", "VSphere", "4.13.4")
    stated = affected(cluster, machine_set=SET, boot_image_version="4.20")
    of_node_image = affected(cluster, nodes_config="nodes-config.yaml")
    own = cluster.get("MachineSet", SET, NAMESPACE)
    cluster.apply(machines.machine("new", own, "Running", 3600, nodeRef={"name": "worker-1"}))

    assert stated == of_node_image == affected(cluster) == []


@pytest.mark.parametrize(
    "version",
    [f"4.{max(NEWEST) + 1}.0", f"4.18.{NEWEST[18] + 1}", "5.0.1", "4.9.59", "4.19.0-rc.1", "4.18.0-okd-scos.8"],
)
def test_a_release_that_the_table_does_not_cover_is_not_tested_and_never_blocks(version):
    cluster = running(version)

    report = gate(cluster, ["known_issues", "csr_backlog"], require=["known_issues"], scaleup="machine")

    assert (task("known_issues", cluster).codes, report["verdict"]) == (["not_tested"], "pass")


def test_without_the_permission_for_machine_sets_it_still_warns():
    cluster = running("4.18.10", "Azure")
    cluster.forbidden.add("machinesets")

    told = task("known_issues", cluster)

    assert (problems(told), "only if the machines come from a MachineSet" in told.summary) == (["warn affected"], True)


@pytest.fixture
def checkout(tmp_path):
    """A checkout that agrees with the table."""
    versions = [f"4.{minor}.{patch}" for minor, newest in NEWEST.items() for patch in range(newest + 1)]
    (tmp_path / "internal-channels").mkdir()
    (tmp_path / "internal-channels/fast.yaml").write_text(yaml.safe_dump({"versions": versions}))
    (tmp_path / "blocked-edges").mkdir()
    for issue in (issue for issue in ISSUES if issue.in_graph_data):
        for minor, (first, last, fixed) in issue.releases.items():
            for patch in range(first, last + 1):
                fix = f"fixedIn: 4.{minor}.{fixed}" if fixed and patch == last else ""
                add_risk(tmp_path, issue.name, f"4.{minor}.{patch}", f"url: {issue.reference}\n{fix}")
    return tmp_path


def add_risk(checkout, name, version, rest="url: https://example.test/1"):
    (checkout / f"blocked-edges/{version}-{name}.yaml").write_text(f"to: {version}\nname: {name}\n{rest}")


def test_the_maintainers_command_finds_what_has_changed_in_the_graph_data(checkout):
    agreed = problems_with(checkout)
    add_risk(checkout, "NMStateServiceFailure", "4.18.25", f"url: {ISSUES[0].reference}\nfixedIn: 4.18.26")
    add_risk(checkout, "NewNodesExplode", "4.22.1")
    add_risk(checkout, "DuplicateRelease", "4.11.23")
    (checkout / "blocked-edges/4.10.38-OpenStackNodeCreationFails.yaml").unlink()
    channel = checkout / "internal-channels/fast.yaml"
    channel.write_text(f"{channel.read_text()}- 4.22.99\n")

    assert (agreed, problems_with(checkout)) == (
        [],
        [
            "NMStateServiceFailure: the table lacks 4.18.25.",
            "NMStateServiceFailure: the fixes are 4.16.50, 4.17.41, 4.18.25, 4.18.26, 4.19.14, but the table "
            "has 4.16.50, 4.17.41, 4.18.25, 4.19.14.",
            "OpenStackNodeCreationFails: the graph data has no such risk.",
            f"The newest 4.22 is 4.22.99, but the table has {NEWEST[22]}.",
            "Not sorted yet: NewNodesExplode, up to 4.22.1. See https://example.test/1",
        ],
    )
