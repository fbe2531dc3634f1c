"""Check that a MachineSet's secrets exist and have the keys that its provider reads. Their values are never kept."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Collection, Iterator, Sequence

from ...core.findings import Finding, Observed, observe
from ...sources.kube.cluster import Cluster
from ...sources.kube.machines import MachineSet, SecretName
from ...sources.kube.masks import is_masked
from ...sources.kube.objects import dig
from ..common import boot
from ..common.machine_sets import SECRET_MISSING, read_secret

# With Workload Identity there is no azure_resourcegroup, and the provider reads it from the Infrastructure.
_AZURE = tuple(f"azure_{key}" for key in ("subscription_id", "client_id", "tenant_id", "region"))
# The secret must have all the keys in one of its platform's lists.
_CHOICES: dict[str, Sequence[Sequence[str]]] = {
    "AWS": [["credentials"], ["aws_access_key_id", "aws_secret_access_key"]],
    "Azure": [[*_AZURE, "azure_client_secret"], [*_AZURE, "azure_federated_token_file"]],
    "GCP": [["service_account.json"]],
    "OpenStack": [["clouds.yaml"]],
}
_KEY_MISSING = SECRET_MISSING.reworded(
    SECRET_MISSING.summary,
    "Add that key, or correct the MachineSet. For the keys that it has, run: oc describe secret -n "
    "{namespace!q} {secret!q}",
)


@dataclass(frozen=True)
class Secret:
    name: SecretName
    purpose: str
    problem: str


def read_secrets(machine_set: MachineSet, cluster: Cluster, is_named: bool) -> Iterator[Observed[Secret]]:
    def user_data(name: SecretName) -> Secret:
        item = read_secret(cluster, name, boot.USER_DATA_QUESTION, required=is_named)
        return Secret(name, "user data", boot.user_data_problem(item))

    def credentials(name: SecretName) -> Secret:
        # The ClusterRole does not grant these secrets, because anyone who reads them can act in the cloud.
        item = read_secret(cluster, name, "Whether the provider's credentials exist", required=False)
        problem = _lacking(machine_set, set(dig(item, "data") or ())) if item else "does not exist"
        return Secret(name, "cloud credentials", problem)

    if machine_set.user_data:
        yield observe(partial(user_data, machine_set.user_data))
    if machine_set.credentials:
        yield observe(partial(credentials, machine_set.credentials))


def _lacking(machine_set: MachineSet, keys: Collection[str]) -> str:
    choices = _CHOICES.get(machine_set.platform, [[]])
    server = dig(machine_set.provider, "workspace", "server") if machine_set.platform == "VSphere" else None
    if server and not is_masked(server, *keys):
        choices = [[f"{server}.username", f"{server}.password"]]
    missing = min(([key for key in choice if key not in keys] for choice in choices), key=len)
    return "is empty" if not keys else f"has no key {', nor '.join(missing)}" if missing else ""


def judge_secret(owner: str, secret: Secret) -> Iterator[Finding]:
    if secret.problem:
        place = {"secret": secret.name.name, "namespace": secret.name.namespace}
        code = _KEY_MISSING if secret.problem.startswith("has no key") else SECRET_MISSING
        yield code.about(owner, purpose=secret.purpose, owner=owner, problem=secret.problem, **place)
