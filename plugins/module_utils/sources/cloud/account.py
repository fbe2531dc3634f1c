"""The cloud account that the checks read, and the table of supported clouds."""

from __future__ import annotations

import shlex
import sys
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, Callable, Collection, Mapping, Sequence

from ...core.findings import bad_input
from ..kube.machines import MachineSet
from . import aws_api, aws_launch, openstack_api, openstack_launch
from .launch import Launch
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
        return PROVIDERS[self.provider].read_network(self, targets, timeout)

    def read_launch(self, machine_set: MachineSet, cluster_id: str, timeout: float) -> Launch:
        """Look up what the MachineSet names, as its provider will."""
        return PROVIDERS[self.provider].read_launch(
            self.for_set(machine_set), machine_set.provider, cluster_id, timeout
        )


@dataclass(frozen=True)
class Provider:
    module: str
    package: str
    """The SDK's name for pip."""
    read_network: Callable[[Account, Collection[Cidr], float], Cloud]
    read_launch: Callable[[Account, Mapping[str, Any], str, float], Launch]


PROVIDERS = {
    "openstack": Provider(
        "openstack",
        "openstacksdk",
        lambda account, targets, timeout: openstack_api.read(targets, account.cloud, account.region, timeout),
        lambda account, spec, _, timeout: openstack_launch.read(spec, account.cloud, account.region, timeout),
    ),
    "aws": Provider(
        "boto3",
        "boto3",
        lambda account, targets, timeout: aws_api.read(targets, account.profile, account.region, timeout),
        lambda account, spec, name, timeout: aws_launch.read(spec, name, account.profile, account.region, timeout),
    ),
}


def how_to_enable(providers: Sequence[str]) -> str:
    """Say how to have one of these clouds read. If its SDK is missing, also say how to install it."""
    setting = f"Set preflight_cloud_provider to {' or '.join(providers)}."
    missing = [PROVIDERS[name].package for name in providers if not find_spec(PROVIDERS[name].module)]
    if not missing:
        return setting
    command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
    return f"{setting} The controller also needs {' or '.join(missing)}. Run: {command}"
