"""Check that a CSR is what this node's kubelet would create."""

from __future__ import annotations

import re
from typing import Collection

from ...core.hostnames import as_address, is_localhost, is_node_name, same_host
from ...sources.kube.csrs import Csr

_BOOTSTRAPPER_4 = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
# A new 3.x master bootstraps with the administrator's kubeconfig.
_BOOTSTRAPPERS_3 = ("system:serviceaccount:openshift-infra:node-bootstrapper", "system:admin")
_ANY_USAGE = {"digital signature", "key encipherment"}


def objection(csr: Csr, addresses: Collection[str], is_3x: bool) -> str | None:
    """Say why the CSR should not be approved, or return None. `addresses` are the node's known names and addresses."""
    if not re.fullmatch(r"\w[\w.-]*", csr.name, re.ASCII):
        return "no kubelet names a CSR like that"
    bootstrappers = () if csr.is_serving else _BOOTSTRAPPERS_3 if is_3x else (_BOOTSTRAPPER_4,)
    if not csr.is_from_the_node and csr.requestor not in bootstrappers:
        return f"it should come from {'the node itself' if csr.is_serving else 'the node bootstrapper'}"
    if csr.subject.groups != ("system:nodes",):
        return f"it asks for the groups {', '.join(csr.subject.groups) or 'of nobody'}, not for system:nodes alone"
    if csr.usages - _ANY_USAGE != {"server auth" if csr.is_serving else "client auth"}:
        return f"it asks for the usages {', '.join(sorted(csr.usages))}"
    names = csr.subject.alternative_names
    foreign = [name for name in names if not (csr.is_serving and _belongs_to(csr.node, name, addresses))]
    return f"it also asks for {', '.join(foreign[:5])}, which this node does not have" if foreign else None


def name_problem(name: str) -> str | None:
    """Say why no node may have this name, or return None. The gate applies the same rules."""
    if is_localhost(name):
        return f"{name} is only the default name of every host"
    return None if is_node_name(name) else f"{name} is not a valid node name"


def _belongs_to(node: str, name: str, addresses: Collection[str]) -> bool:
    address = as_address(name)
    if address:
        # On 3.x a kubelet may create its serving CSR before it has registered.
        return not addresses or address in map(as_address, addresses)
    is_shortened = same_host(name, node) and len(name) <= len(node)
    return is_shortened or name.lower() in addresses or (not addresses and same_host(name, node))
