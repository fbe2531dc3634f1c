"""Count certificate signing requests."""

from __future__ import annotations

import base64
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum
from typing import Iterator

from ...core.certificates import requested_name
from ...core.clock import from_timestamp
from ...core.versions import Version
from ...playbooks.releases import approvers_that_count
from ...sources.kube.objects import Object, dig

APPROVER_WINDOW = timedelta(hours=1)
SIGNING_GRACE = timedelta(minutes=2)

_NODE = "system:node:"
_KUBELET_SIGNERS = ("kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving")
_NO_SIGNER = (None, "", "kubernetes.io/legacy-unknown")


class State(Enum):
    PENDING = "pending"
    APPROVED = "approved"
    ISSUED = "issued"
    DENIED = "denied"
    FAILED = "failed"


@dataclass(frozen=True)
class Csr:
    name: str
    state: State
    kind: str  # a kubelet's client or serving; else multus or other
    node: str
    requestor: str
    created: datetime
    approved: datetime | None = None

    @property
    def counted_by(self) -> Iterator[Version]:
        kubelet, bootstrapper = self.requestor.startswith(_NODE), self.requestor.endswith(":node-bootstrapper")
        for_a_kubelet = (self.kind == "client" and bootstrapper) or (self.kind == "serving" and kubelet)
        return approvers_that_count(kubelet or bootstrapper, self.kind == "multus", for_a_kubelet)


@dataclass
class Backlog:
    """Running totals, so that memory does not grow with the number of requests."""

    by_state: Counter[str] = field(default_factory=Counter)
    pending_by_kind: Counter[str] = field(default_factory=Counter)
    pending_by_node: Counter[str] = field(default_factory=Counter)
    example_by_node: dict[str, str] = field(default_factory=dict)
    oldest_pending: timedelta = timedelta()
    unsigned: int = 0
    oldest_unsigned: timedelta = timedelta()
    # Unapproved in the last hour, by the first release whose approver counts this way.
    recent: Counter[Version] = field(default_factory=Counter)

    def add(self, csr: Csr, now: datetime) -> None:
        if not csr.approved and now - csr.created < APPROVER_WINDOW:
            self.recent.update(csr.counted_by)
        if csr.kind not in ("client", "serving"):
            return
        self.by_state[csr.state.value] += 1
        if csr.state is State.PENDING:
            self.pending_by_kind[csr.kind] += 1
            self.pending_by_node[csr.node] += 1
            self.example_by_node.setdefault(csr.node, csr.name)
            self.oldest_pending = max(self.oldest_pending, now - csr.created)
        elif csr.state is State.APPROVED and csr.approved and now - csr.approved > SIGNING_GRACE:
            self.unsigned += 1
            self.oldest_unsigned = max(self.oldest_unsigned, now - csr.approved)


def parse_csr(item: Object) -> Csr:
    spec = item["spec"]
    conditions = {c["type"]: c for c in dig(item, "status", "conditions") or [] if c.get("status", "True") == "True"}
    created = item["metadata"]["creationTimestamp"]
    approved = "Approved" in conditions and from_timestamp(conditions["Approved"].get("lastUpdateTime") or created)
    state = _state(conditions, issued=bool(dig(item, "status", "certificate")))
    signer, requestor = spec.get("signerName"), spec.get("username") or ""
    # A first request comes from the bootstrapper, or on 3.x masters from system:admin: only the PEM names the node.
    # Parsing it is most of the work, and another signer's odd request is none of this check's business.
    matters = signer in _NO_SIGNER or (not approved and (signer in _KUBELET_SIGNERS or requestor.startswith(_NODE)))
    name = requested_name(base64.b64decode(spec["request"])) if matters else ""
    if signer in _KUBELET_SIGNERS or (signer in _NO_SIGNER and name.startswith(_NODE)):
        kind = "serving" if "server auth" in (spec.get("usages") or ()) else "client"
    else:
        kind = "multus" if name.startswith("system:multus:") else "other"
    return Csr(
        name=item["metadata"]["name"],
        state=state,
        kind=kind,
        node=name[len(_NODE) :] if name.startswith(_NODE) else name,
        requestor=requestor,
        created=from_timestamp(created),
        approved=approved or None,
    )


def _state(conditions: Object, issued: bool) -> State:
    if "Denied" in conditions:
        return State.DENIED
    if "Failed" in conditions:
        return State.FAILED
    if "Approved" in conditions:
        return State.ISSUED if issued else State.APPROVED
    return State.PENDING
