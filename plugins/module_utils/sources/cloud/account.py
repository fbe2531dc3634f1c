"""The cloud account that the checks read, and the table of supported clouds."""

from __future__ import annotations

import shlex
import sys
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, Callable, Collection, Mapping, Sequence

from ...core.findings import bad_input
from ...core.versions import Version
from ..kube.machines import MachineSet
from . import aws_api, aws_launch, openstack_api, openstack_launch, vsphere_launch
from .launch import Launch, Target
from .model import Cloud
from .ranges import Cidr


@dataclass(frozen=True)
class Account:
    provider: str
    cloud: str | Mapping[str, Any] | None = field(repr=False)
    profile: str | None
    region: str | None

    def for_set(self, machine_set: MachineSet) -> Account:
        """Return the account in the MachineSet's region, which is where the provider launches."""
        if machine_set.platform.lower() != self.provider:
            problem = f"The cloud provider is {self.provider}, but {machine_set.name} is for another platform."
            raise bad_input(problem, "Correct preflight_cloud_provider, or leave it out.")
        return replace(self, region=machine_set.region or self.region)

    def read_network(self, targets: Collection[Cidr], timeout: float) -> Cloud:
        """Read the ports, rules and routes that decide whether packets reach the targets."""
        read = PROVIDERS[self.provider].read_network
        if not read:
            raise bad_input(f"{self.provider} has no security groups.", f"Name one of: {', '.join(WITH_GROUPS)}.")
        return read(self, targets, timeout)

    def read_launch(self, machine_set: MachineSet, cluster_id: str, release: Version, timeout: float) -> Launch:
        """Look up what the MachineSet names, as its provider will."""
        target = Target(machine_set.provider, cluster_id, release)
        return PROVIDERS[self.provider].read_launch(self.for_set(machine_set), target, timeout)


@dataclass(frozen=True)
class Provider:
    title: str
    module: str
    package: str
    """The SDK's name for pip."""
    read_launch: Callable[[Account, Target, float], Launch]
    read_network: Callable[[Account, Collection[Cidr], float], Cloud] | None = None


PROVIDERS = {
    "openstack": Provider(
        "OpenStack",
        "openstack",
        "openstacksdk",
        lambda account, target, timeout: openstack_launch.read(target.spec, account.cloud, account.region, timeout),
        lambda account, targets, timeout: openstack_api.read(targets, account.cloud, account.region, timeout),
    ),
    "aws": Provider(
        "AWS",
        "boto3",
        "boto3",
        lambda account, target, timeout: aws_launch.read(target, account.profile, account.region, timeout),
        lambda account, targets, timeout: aws_api.read(targets, account.profile, account.region, timeout),
    ),
    "vsphere": Provider(
        "vCenter",
        "pyVmomi",
        "pyvmomi",
        lambda account, target, timeout: vsphere_launch.read(target, account.cloud, timeout),
    ),
}
WITH_GROUPS = [name for name, provider in PROVIDERS.items() if provider.read_network]


def how_to_enable(providers: Sequence[str]) -> str:
    """Return how to enable one of these clouds. If its SDK is missing, include the command that installs it."""
    setting = f"Set preflight_cloud_provider to {' or '.join(providers)}."
    missing = [PROVIDERS[name].package for name in providers if not find_spec(PROVIDERS[name].module)]
    if not missing:
        return setting
    command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
    return f"{setting} The controller also needs {' or '.join(missing)}. Run: {command}"
