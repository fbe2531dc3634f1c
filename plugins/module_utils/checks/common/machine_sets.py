"""A cluster's MachineSets, reduced to what their next Machine depends on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Mapping

from ...core.findings import FAIL, Codes, Stop, not_tested
from ...core.text import suggestion
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster, Listing, shared
from ...sources.kube.errors import MALFORMED
from ...sources.kube.kinds import Kind
from ...sources.kube.objects import Object, dig, holds, reason
from ...sources.kube.transport import Forbidden

NAMESPACE = "openshift-machine-api"
MACHINE_SETS = Kind("machine.openshift.io/v1beta1", "machinesets")

# The platform that each kind of providerSpec belongs to.
PLATFORMS = {
    "AWSMachineProviderConfig": "AWS",
    "AzureMachineProviderSpec": "Azure",
    "BareMetalMachineProviderSpec": "BareMetal",
    "GCPMachineProviderSpec": "GCP",
    "IBMCloudMachineProviderSpec": "IBMCloud",
    "NutanixMachineProviderConfig": "Nutanix",
    "OpenstackProviderSpec": "OpenStack",
    "PowerVSMachineProviderConfig": "PowerVS",
    "VSphereMachineProviderSpec": "VSphere",
}

CODES = Codes()
SET_MISSING = CODES.add("set_missing", FAIL, f"There is no MachineSet {{name}} in {NAMESPACE}{{why}}.", "{hint}")
SECRET_MISSING = CODES.add(
    "secret_missing",
    FAIL,
    "The secret {secret} in {namespace}, which holds the {purpose} of {owner}, {problem}. A new machine would wait for "
    "it for ever.",
    "Restore it, or name one that exists in the set's providerSpec. Run: oc get secrets -n {namespace!q}",
)


@dataclass(frozen=True)
class SecretName:
    name: str
    namespace: str = NAMESPACE


@dataclass(frozen=True)
class MachineSet:
    """`provider` is the providerSpec's value, and `machine_labels` are those that a new Machine gets."""

    name: str
    provider: Object
    platform: str
    labels: Mapping[str, str]
    machine_labels: Mapping[str, str]
    node_labels: Mapping[str, str]
    user_data: SecretName | None
    credentials: SecretName | None
    region: str
    paused: str
    selects_own_machines: bool
    has_owner: bool

    @classmethod
    def of(cls, item: Object) -> MachineSet:
        template = dig(item, "spec", "template")
        provider = dict(dig(template, "spec", "providerSpec", "value") or {})
        machine_labels = dict(dig(template, "metadata", "labels") or {})
        # The installer writes no kind into a bare-metal set.
        platform = PLATFORMS.get(provider.get("kind", ""), "BareMetal" if "hostSelector" in provider else "")
        return cls(
            name=item["metadata"]["name"],
            provider=provider,
            platform=platform,
            labels=dict(item["metadata"].get("labels") or {}),
            machine_labels=machine_labels,
            node_labels=dict(dig(template, "spec", "metadata", "labels") or {}),
            user_data=_secret_name(provider.get("userDataSecret") or provider.get("userData")),
            credentials=_secret_name(provider.get("credentialsSecret") or provider.get("cloudsSecret")),
            region=str(dig(provider, "placement", "region") or provider.get("region") or ""),
            paused=_paused(item),
            selects_own_machines=selects(dig(item, "spec", "selector"), machine_labels),
            has_owner=bool(item["metadata"].get("ownerReferences")),
        )

    @property
    def is_windows(self) -> bool:
        return self.machine_labels.get("machine.openshift.io/os-id") == "Windows"


def _secret_name(reference: Any) -> SecretName | None:
    name = dig(reference, "name")
    return SecretName(str(name), str(reference.get("namespace") or NAMESPACE)) if name else None


def _paused(item: Object) -> str:
    if item["metadata"].get("deletionTimestamp"):
        return "it is being deleted"
    authority = dig(item, "status", "authoritativeAPI")
    if authority in ("ClusterAPI", "Migrating"):
        return f"its authoritativeAPI is {authority}"
    return f"it is paused ({reason(item, 'Paused')})" if holds(item, "Paused") else ""


def selects(selector: Object | None, labels: Mapping[str, str]) -> bool:
    """A label selector of Kubernetes, or a host selector, whose operators are also written as in `oc get -l`."""

    def meets(term: Object) -> bool:
        operator, value = str(term["operator"]).lower(), labels.get(term["key"])
        values = list(term.get("values") or ())
        if operator in ("gt", "lt"):
            sign = 1 if operator == "gt" else -1
            return value is not None and value.isdecimal() and sign * (int(value) - int(values[0])) > 0
        if operator in ("exists", "doesnotexist", "!"):
            return (value is not None) == (operator == "exists")
        return (value in values) != (operator in ("notin", "!="))

    exact = dig(selector, "matchLabels") or {}
    terms = dig(selector, "matchExpressions") or ()
    return all(labels.get(key) == value for key, value in exact.items()) and all(map(meets, terms))


@shared
def all_sets(cluster: Cluster) -> Listing[list[MachineSet]]:
    return cluster.list(MACHINE_SETS, MachineSet.of, NAMESPACE)


def named_set(cluster: Cluster, name: str) -> MachineSet:
    listing = all_sets(cluster)
    by_name = {one.name: one for one in listing.value}
    if name in by_name:
        return by_name[name]
    if name in listing.malformed:
        raise Stop(MALFORMED.about(name, count=1, resource=listing.resource, names=[name]))
    if by_name:
        raise Stop(SET_MISSING.about(name, name=name, why="", hint=suggestion(name, by_name)))
    why = ", nor any other" if listing.exists else ": this cluster has no machine API"
    hint = (
        "Check the kubeconfig. For hosts that you boot yourself, set preflight_ignition_file or preflight_nodes_config."
    )
    raise Stop(SET_MISSING.about(name, name=name, why=why, hint=hint))


def read_secret(cluster: Cluster, secret: SecretName, what: str, required: bool) -> Object | None:
    """The ClusterRole grants secrets by name, so binding it again is no remedy for one that it does not name."""
    try:
        return cluster.get(kinds.SECRETS, secret.name, secret.namespace)
    except Forbidden:
        why = f"the kubeconfig's user may not get the secret {secret.name} in {secret.namespace}."
        how = "Use an administrator's kubeconfig, or add that name to the secrets in your copy of the ClusterRole."
        raise Stop(not_tested(what, why, how, secret.name).required(required)) from None
