"""Certificate signing requests (CSRs)."""

from __future__ import annotations

import base64
import warnings
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from typing import Any, Callable, TypeVar

from ...core.clock import from_timestamp
from ...core.libraries import require
from .cluster import Cluster, Listing
from .kinds import CSRS
from .objects import Object, dig, time_in
from .shapes import WrongField

T = TypeVar("T")

NODE_PREFIX = "system:node:"
KUBELET_SIGNERS = ("kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving")
_NO_SIGNER = (None, "", "kubernetes.io/legacy-unknown")

# X.509 limits a common name to 64 characters. A node with a long name has more, and Kubernetes does not mind.
warnings.filterwarnings("ignore", "Attribute's length must be")


class State(Enum):
    PENDING = "pending"
    APPROVED = "approved"
    ISSUED = "issued"
    DENIED = "denied"
    FAILED = "failed"


@dataclass(frozen=True)
class Subject:
    """What the PEM inside a CSR asks for."""

    common_name: str = ""
    groups: tuple[str, ...] = ()
    alternative_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Csr:
    name: str
    state: State
    kind: str
    """`client` or `serving` for a kubelet's CSR. Otherwise `multus` or `other`."""
    subject: Subject
    requestor: str
    created: datetime
    approved: datetime | None
    usages: frozenset[str]
    refusal: str
    """Why it was denied, or why signing failed."""

    @classmethod
    def of(cls, item: Object, in_full: bool = False) -> Csr:
        """Read a CSR. Parsing its PEM is most of the work, so by default only what a count needs is read.

        That is the common name of an unapproved CSR. With `in_full`, a kubelet's CSR gets its whole subject.
        """
        spec, created = item["spec"], from_timestamp(item["metadata"]["creationTimestamp"])
        listed = dig(item, "status", "conditions") or []
        conditions = {one["type"]: one for one in listed if one.get("status", "True") == "True"}
        approved = (time_in(conditions, "Approved", "lastUpdateTime") or created) if "Approved" in conditions else None
        signer, requestor, usages = spec.get("signerName"), spec.get("username") or "", spec.get("usages") or ()
        # The bootstrapper creates a node's first CSR, so only the PEM names the node. Other signers' CSRs are not
        # parsed.
        is_of_node = signer in KUBELET_SIGNERS or requestor.startswith(NODE_PREFIX)
        is_parsed = signer in _NO_SIGNER or (is_of_node and (in_full or not approved))
        subject = _subject(spec["request"], in_full) if is_parsed else Subject()
        if signer in KUBELET_SIGNERS or (signer in _NO_SIGNER and subject.common_name.startswith(NODE_PREFIX)):
            kind = "serving" if "server auth" in usages else "client"
        else:
            kind = "multus" if subject.common_name.startswith("system:multus:") else "other"
        refusal = conditions.get("Denied") or conditions.get("Failed") or {}
        return cls(
            name=item["metadata"]["name"],
            state=_state(conditions, is_issued=bool(dig(item, "status", "certificate"))),
            kind=kind,
            subject=subject,
            requestor=requestor,
            created=created,
            approved=approved,
            usages=frozenset(usages),
            refusal=(refusal.get("message") or refusal.get("reason") or "no reason given")[:200].rstrip("."),
        )

    @property
    def node(self) -> str:
        """Return the name of the node that the CSR is for. For any other CSR, return the common name."""
        name = self.subject.common_name
        return name[len(NODE_PREFIX) :] if name.startswith(NODE_PREFIX) else name

    @property
    def is_of_kubelet(self) -> bool:
        return self.kind in ("client", "serving")

    @property
    def is_serving(self) -> bool:
        return self.kind == "serving"

    @property
    def is_from_bootstrapper(self) -> bool:
        return self.requestor.endswith(":node-bootstrapper")

    @property
    def is_from_the_node(self) -> bool:
        return self.requestor == self.subject.common_name


def _state(conditions: Object, is_issued: bool) -> State:
    if "Denied" in conditions:
        return State.DENIED
    if "Failed" in conditions:
        return State.FAILED
    if "Approved" in conditions:
        return State.ISSUED if is_issued else State.APPROVED
    return State.PENDING


def _subject(encoded: str, in_full: bool) -> Subject:
    x509 = require("cryptography.x509", "cryptography")

    def attributes(oid: Any) -> tuple[str, ...]:
        return tuple(str(part.value) for part in parsed.subject.get_attributes_for_oid(oid))

    try:
        parsed = x509.load_pem_x509_csr(base64.b64decode(encoded))
        common_name = ",".join(attributes(x509.NameOID.COMMON_NAME))
        if not in_full:
            return Subject(common_name)
        lists = [one.value for one in parsed.extensions if isinstance(one.value, x509.SubjectAlternativeName)]
        names = tuple(str(name.value) for listed in lists for name in listed)
        return Subject(common_name, attributes(x509.NameOID.ORGANIZATION_NAME), names)
    except Exception:  # The errors of cryptography share no base class.
        raise WrongField("is not a CSR in PEM and base64", "spec.request") from None


def fold_csrs(cluster: Cluster, start: Callable[[], T], add: Callable[[T, Object], None]) -> Listing[T]:
    """Add every CSR to one value, in whichever API version the cluster serves."""
    listings = (cluster.fold(kind, start, add) for kind in CSRS)
    found = next((listing for listing in listings if listing.exists), None)
    if found is None:
        raise cluster.transport.bad_reply("it serves no certificatesigningrequests")
    return found
