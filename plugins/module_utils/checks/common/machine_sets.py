"""Find a MachineSet and its secrets, or say why they cannot be found."""

from __future__ import annotations

from ...core.findings import FAIL, Codes, Stop, not_tested
from ...core.text import suggestion
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.errors import malformed
from ...sources.kube.machines import NAMESPACE, MachineSet, SecretName, all_sets
from ...sources.kube.objects import Object
from ...sources.kube.transport import Forbidden
from .hosted import in_management_cluster
from .master_templates import is_template, template_named

CODES = Codes()
SET_MISSING = CODES.add("set_missing", FAIL, f"There is no MachineSet {{name}} in {NAMESPACE}{{why}}.", "{hint}")
SECRET_MISSING = CODES.add(
    "secret_missing",
    FAIL,
    "The secret {secret} in {namespace}, which contains the {purpose} of {owner}, {problem}. A new machine would wait "
    "for it for ever.",
    "Restore it, or name one that exists in the MachineSet's providerSpec. Run: oc get secrets -n {namespace!q}",
)


def named_set(cluster: Cluster, name: str) -> MachineSet:
    """Return a MachineSet, or the template of a master's Machine."""
    if template := is_template(name) and template_named(cluster, name):
        return template
    listing = all_sets(cluster)
    by_name = {one.name: one for one in listing.value}
    if name in by_name:
        return by_name[name]
    if name in listing.malformed:
        raise Stop(malformed(name, listing.resource, [name], listing.problems[name]))
    for gap in listing.gaps:
        if name in gap.evidence["missing"]:
            raise Stop(gap)
    if by_name:
        raise Stop(SET_MISSING.about(name, name=name, why="", hint=suggestion(name, by_name)))
    if basics.is_hosted(cluster):
        hint = in_management_cluster().remedy
        raise Stop(SET_MISSING.about(name, name=name, why=": a hosted cluster has NodePools instead", hint=hint))
    why = ", nor any other" if listing.exists else ": this cluster has no machine API"
    hint = (
        "Check the kubeconfig. For hosts that you boot yourself, set preflight_ignition_file or preflight_nodes_config."
    )
    raise Stop(SET_MISSING.about(name, name=name, why=why, hint=hint))


def read_secret(cluster: Cluster, secret: SecretName, what: str, required: bool) -> Object | None:
    """Get a secret. A forbidden one is `not_tested`, with its own remedy: the ClusterRole grants secrets by name."""
    try:
        return cluster.get(kinds.SECRETS, secret.name, secret.namespace)
    except Forbidden:
        why = f"the kubeconfig's user may not get the secret {secret.name} in {secret.namespace}."
        how = "Use an administrator's kubeconfig, or add that name to the secrets in your copy of the ClusterRole."
        raise Stop(not_tested(what, why, how, secret.name).required(required)) from None
