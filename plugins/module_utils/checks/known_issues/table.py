"""The releases on which new nodes are known to fail.

The versions come from openshift/cincinnati-graph-data, and each `name` is the name of a risk there.
`make known-issues` checks them against a checkout. See docs/checks/known_issues.md.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import Mapping, NamedTuple, Sequence

from ...core.versions import NEWEST_PATCH, Version

AS_OF = date(2026, 8, 21)
# The newest patch of each 4.x release on that day. The table says nothing about any other release.
NEWEST = {10: 67, 11: 59, 12: 96, 13: 70, 14: 71, 15: 67, 16: 68, 17: 56, 18: 53, 19: 43, 20: 34, 21: 29, 22: 10}

_JIRA, _SOLUTION = "https://issues.redhat.com/browse/", "https://access.redhat.com/solutions/"
_BLOCKED_EGRESS = "the cluster is disconnected, or its own default route blocks ARO's registry and Quay"


class Patches(NamedTuple):
    first: int
    last: int
    fixed: int | None = None


@dataclass(frozen=True)
class Issue:
    name: str
    effect: str
    reference: str
    releases: Mapping[int, Patches]
    """The affected patch releases, keyed by the minor version of 4.x."""
    platforms: Sequence[str] = ()
    """Empty for every platform."""
    needs: Sequence[str] = ()
    """The names of further conditions, each a field of `Situation`."""
    images: tuple[Version, Version] | None = None
    """The first and the last release whose boot image is affected."""
    only_if: str = ""
    """A condition that the cluster does not show."""
    is_certain: bool = False
    """Whether every new node fails where the conditions are met."""
    in_graph_data: bool = True


ISSUES = (
    Issue(
        "NMStateServiceFailure",
        "The NMState service can fail on a new node, which then does not join.",
        f"{_JIRA}CORENET-6419",
        {16: Patches(46, 49, 50), 17: Patches(38, 40, 41), 18: Patches(22, 24, 25), 19: Patches(8, 13, 14)},
        ["BareMetal", "None"],
    ),
    Issue(
        "NonZonalAzureMachineSetScaling",
        "In an Azure region without zones, a MachineSet gets no new machines.",
        f"{_JIRA}OCPCLOUD-2975",
        {15: Patches(48, 51, 52), 16: Patches(38, 41, 42), 17: Patches(17, 31, 32), 18: Patches(1, 15, 16)},
        ["Azure"],
        ["uses_machine_api", "has_no_zone"],
        only_if="the MachineSet was created on an earlier release",
    ),
    Issue(
        "RHELFailedRebootMissingService",
        "A RHEL worker lacks a service that it needs to reboot into a new config.",
        f"{_JIRA}MCO-1702",
        {16: Patches(38, 41, 42), 17: Patches(22, 32, 33), 18: Patches(6, 16, 17)},
        needs=["is_rhel"],
    ),
    Issue(
        "AWSCustomDomainNodesNotReady",
        "A node does not stay Ready.",
        f"{_JIRA}MCO-1031",
        {14: Patches(0, 15, 16), 15: Patches(0, 8, 9)},
        ["AWS"],
        only_if="the VPC gives its instances a custom domain name",
    ),
    Issue(
        "BrokenBaremetalProvisioning",
        "No BareMetalHost gets provisioned.",
        f"{_JIRA}METAL-739",
        {11: Patches(51, 52, 53)},
        ["BareMetal"],
        ["uses_machine_api"],
        is_certain=True,
    ),
    Issue(
        "OpenStackNodeCreationFails",
        "No node can be added on OpenStack.",
        f"{_JIRA}OCPBUGS-2628",
        {10: Patches(38, 38)},
        ["OpenStack"],
        ["uses_machine_api"],
        is_certain=True,
    ),
    Issue(
        "HyperShiftNodePoolSkewBinaryDownload",
        "A NodePool gets no new nodes.",
        f"{_JIRA}HOSTEDCP-1941",
        {15: Patches(23, 30, 31), 16: Patches(4, 10, 11)},
        needs=["is_hosted"],
        only_if="the NodePool runs a 4.14 before 4.14.34, or a 4.15 before 4.15.23",
    ),
    Issue(
        "AcceleratedNetworkingRace",
        "With accelerated networking, a new worker sometimes does not join.",
        f"{_JIRA}OPNET-479",
        {13: Patches(0, 39, 40)},
        ["Azure"],
        ["is_accelerated"],
    ),
    Issue(
        "AzureDefaultVMType",
        "New machines are not added to the load balancers.",
        f"{_JIRA}OCPCLOUD-2409",
        {14: Patches(0, 9, 10)},
        ["Azure"],
        ["is_aro_or_from_before_4_9"],
    ),
    Issue(
        "AzureSystemDLooping",
        "systemd finds a loop among its units, and never starts CRI-O or the kubelet.",
        f"{_JIRA}MCO-1257",
        {13: Patches(46, 46, 48)},
        ["Azure"],
        ["is_from_before_4_12_54"],
    ),
    Issue(
        "AROSystemDLooping",
        "systemd finds a loop among its units, and never starts CRI-O or the kubelet.",
        f"{_SOLUTION}7082093",
        {13: Patches(46, 46, 48)},
        ["Azure"],
        ["is_aro", "is_from_before_4_13"],
    ),
    Issue(
        "AROBrokenDNSMasq",
        "dnsmasq does not work on a new worker, which then does not join.",
        f"{_JIRA}MCO-958",
        {13: Patches(25, 29, 30), 14: Patches(2, 9, 10)},
        ["Azure"],
        ["is_aro"],
        is_certain=True,
    ),
    Issue(
        "ARODNSWrongBootSequence",
        "No node can be added or replaced.",
        f"{_SOLUTION}7074686",
        {13: Patches(25, 50), 14: Patches(0, 37)},
        ["Azure"],
        ["is_aro"],
        only_if=_BLOCKED_EGRESS,
    ),
    Issue(
        "AROMissingInternalLBSAN",
        "The config server's certificate lacks the internal load balancer's address, so Ignition refuses it.",
        f"{_SOLUTION}7128495",
        {19: Patches(0, 7, 8)},
        ["Azure"],
        ["is_aro"],
    ),
    Issue(
        "ARO420UDRWorkerNodesFail",
        "No node can be added or replaced.",
        f"{_SOLUTION}7133826",
        {20: Patches(0, 13, 14)},
        ["Azure"],
        ["is_aro"],
        only_if=_BLOCKED_EGRESS,
    ),
    Issue(
        "AWSOldBootImagesLackAfterburn",
        "The boot image has no Afterburn, so its machines never become nodes.",
        f"{_JIRA}MCO-519",
        {11: Patches(0, 32, 33)},
        ["AWS"],
        images=((4, 1), (4, 1)),
    ),
    Issue(
        "OldBootImagesPodmanMissingAuthFlag",
        "The boot image's podman lacks an option that the first update of the OS uses.",
        f"{_JIRA}MCO-540",
        {12: Patches(0, 8, 9)},
        images=((4, 1), (4, 1)),
    ),
    Issue(
        "OldBootImagesMissingOSReleaseRHELVersion",
        "The boot image does not state its RHEL version, so its machines never become nodes.",
        f"{_JIRA}MCO-1212",
        {16: Patches(0, 2, 3)},
        images=((4, 1), (4, 2)),
    ),
    Issue(
        "OldBootImagesComposeFSvsGrubProbe",
        "The boot image's boot loader cannot handle this release's OS, so a new node may fail on its first update.",
        f"{_JIRA}COS-3357",
        {19: Patches(0, 4, 5)},
        images=((4, 1), (4, 2)),
    ),
    # The report names no range of releases. Starting at 4.19 is a guess.
    Issue(
        "OCPBUGS-86768",
        "The boot image's rpm-ostree can fail on the first update of the OS, so the machine does not join.",
        "https://github.com/openshift/machine-config-operator/pull/6435",
        {minor: Patches(0, NEWEST_PATCH) for minor in NEWEST if minor >= 19},
        images=((4, 13), (4, 14)),
        only_if="this release is among those affected, which the report does not list",
        in_graph_data=False,
    ),
)
