"""The cloud account that the checks read, and what it has for a MachineSet."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Mapping

from ...core.findings import Observed, bad_input, known, observe
from ...core.text import suggestion
from ...runner.contract import Spec
from ...runner.request import Request
from ...sources.cloud import aws_launch, openstack_launch
from ...sources.cloud.launch import Launch
from ...sources.kube import basics
from ...sources.kube.cluster import Cluster
from .machine_sets import MachineSet

PROVIDERS = ("openstack", "aws")
ACCOUNT_OPTIONS: Spec = {
    "provider": {"type": "str", "choices": list(PROVIDERS)},
    "cloud": {"type": "raw"},
    "profile": {"type": "str"},
    "region": {"type": "str"},
}


@dataclass(frozen=True)
class Account:
    provider: str
    cloud: str | Mapping[str, Any] | None = field(repr=False)
    profile: str | None
    region: str | None

    @classmethod
    def of(cls, request: Request) -> Account | None:
        """None without a provider."""
        provider = request.value("provider", "preflight_cloud_provider")
        cloud = request.value("cloud", "preflight_cloud")
        if not provider:
            return None
        if provider not in PROVIDERS:
            raise bad_input(f"{provider} is not a known cloud provider.", suggestion(str(provider), PROVIDERS))
        # Settings pasted as text are not quoted back as a name: they hold the password.
        is_name = isinstance(cloud, str) and not set(cloud) & set("{\n")
        if not (cloud is None or isinstance(cloud, Mapping) or is_name):
            fix = "Give the name of an entry in clouds.yaml, or the entry."
            raise bad_input("cloud is neither a name nor a dictionary.", fix)
        profile, region = (request.value(name, f"preflight_cloud_{name}") for name in ("profile", "region"))
        return cls(provider, cloud or None, profile, region)

    def for_set(self, machine_set: MachineSet) -> Account:
        """The provider launches in the set's region, whichever the controller's settings name."""
        if machine_set.platform.lower() != self.provider:
            problem = f"The cloud provider is {self.provider}, but {machine_set.name} is a set for another platform."
            raise bad_input(problem, "Correct preflight_cloud_provider, or leave it out.")
        return replace(self, region=machine_set.region or self.region)


def launch_of(machine_set: MachineSet, account: Account, cluster: Cluster) -> Launch:
    """Read once, however many checks ask, also if it fails."""

    def read() -> Launch:
        own, spec = account.for_set(machine_set), machine_set.provider
        try:
            if own.provider == "aws":
                cluster_id = basics.infrastructure(cluster).get("infrastructureName", "")
                return aws_launch.read(spec, cluster_id, own.profile, own.region, cluster.timeout)
            return openstack_launch.read(spec, own.cloud, own.region, cluster.timeout)
        except (AttributeError, KeyError, TypeError):
            problem = f"The providerSpec of {machine_set.name}, or the cloud's answer, has a field of the wrong form."
            raise bad_input(problem, "Compare the set with one that the installer made.") from None

    key = (Launch, machine_set.name)
    if key not in cluster.remembered:
        cluster.remembered[key] = observe(read)
    launch: Observed[Launch] = cluster.remembered[key]
    return known(launch)
