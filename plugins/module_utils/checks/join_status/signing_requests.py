"""A kubelet's certificate request, and whether it is what that node would file."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from typing import Collection

from ...core.hostnames import as_address, same_host
from ...core.libraries import require
from ...sources.kube.objects import Object, dig
from ..csr_backlog.backlog import Csr

_NODE = "system:node:"
_BOOTSTRAPPER_4 = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
# A new 3.x master bootstraps with the administrator's kubeconfig.
_BOOTSTRAPPERS_3 = ("system:serviceaccount:openshift-infra:node-bootstrapper", "system:admin")
_ANY_USAGE = {"digital signature", "key encipherment"}


@dataclass(frozen=True)
class SigningRequest:
    csr: Csr
    common_name: str
    groups: tuple[str, ...]
    alternative_names: tuple[str, ...]
    usages: frozenset[str]
    verdict: str
    """Why it was denied, or why signing failed."""

    @classmethod
    def of(cls, csr: Csr, item: Object) -> SigningRequest:
        x509 = require("cryptography.x509", "cryptography")
        parsed = x509.load_pem_x509_csr(base64.b64decode(item["spec"]["request"]))
        names, groups = (
            tuple(str(part.value) for part in parsed.subject.get_attributes_for_oid(oid))
            for oid in (x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME)
        )
        lists = [one.value for one in parsed.extensions if isinstance(one.value, x509.SubjectAlternativeName)]
        ending = [c for c in dig(item, "status", "conditions") or [] if c["type"] in ("Denied", "Failed")]
        verdict = next((c.get("message") or c.get("reason") for c in ending), None) or "no reason given"
        return cls(
            csr,
            common_name=",".join(names),
            groups=groups,
            alternative_names=tuple(str(name.value) for listed in lists for name in listed),
            usages=frozenset(item["spec"].get("usages") or ()),
            verdict=str(verdict)[:200].rstrip("."),
        )

    @property
    def node(self) -> str:
        return self.common_name[len(_NODE) :] if self.common_name.startswith(_NODE) else ""

    @property
    def is_serving(self) -> bool:
        return self.csr.kind == "serving"

    @property
    def is_from_the_node(self) -> bool:
        return self.csr.requestor == self.common_name

    def misfit(self, addresses: Collection[str], is_3x: bool) -> str | None:
        """Why nobody should be told to approve it. `addresses` are the node's names and addresses, if any are known."""
        if not re.fullmatch(r"\w[\w.-]*", self.csr.name, re.ASCII):
            return "no kubelet names a request like that"
        bootstrappers = () if self.is_serving else _BOOTSTRAPPERS_3 if is_3x else (_BOOTSTRAPPER_4,)
        if not self.is_from_the_node and self.csr.requestor not in bootstrappers:
            return f"it should come from {'the node itself' if self.is_serving else 'the node bootstrapper'}"
        if self.groups != ("system:nodes",):
            return f"it asks for the groups {', '.join(self.groups) or 'of nobody'}, not for system:nodes alone"
        if self.usages - _ANY_USAGE != {"server auth" if self.is_serving else "client auth"}:
            return f"it asks for the usages {', '.join(sorted(self.usages))}"
        foreign = [name for name in self.alternative_names if not (self.is_serving and self._owns(name, addresses))]
        return f"it also asks for {', '.join(foreign[:5])}, which this node does not have" if foreign else None

    def _owns(self, name: str, addresses: Collection[str]) -> bool:
        address = as_address(name)
        if address:
            # On 3.x a kubelet may ask before it has registered.
            return not addresses or address in map(as_address, addresses)
        is_shortened = same_host(name, self.node) and len(name) <= len(self.node)
        return is_shortened or name.lower() in addresses or (not addresses and same_host(name, self.node))
