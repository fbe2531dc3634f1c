"""Read OpenShift 4's etcd signers, and the CAs that the members trust. The keys do not leave this file."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from functools import partial
from typing import Sequence

from ...core.certificates import Certificate, parse_bundle, public_key_of
from ...core.findings import Observed, Stop, not_tested, observe
from ...playbooks.etcd_operator import ALL_BUNDLES, BUNDLES, METRIC_SIGNER, NAMESPACE, SIGNER, EtcdOperator
from ...sources.kube import basics, etcd
from ...sources.kube.cluster import Cluster
from ...sources.kube.etcd import EtcdStatus
from ...sources.kube.kinds import CONFIG_MAPS, INFRASTRUCTURES, SECRETS
from ...sources.kube.objects import Object, dig
from ...sources.kube.transport import Forbidden

READS = [*basics.READS, INFRASTRUCTURES.to_get("cluster"), etcd.STATUS_READ, CONFIG_MAPS.to_get(ALL_BUNDLES, *BUNDLES)]
OPTIONAL_READS = [SECRETS.to_get(SIGNER, METRIC_SIGNER)]

_ROLLOUT_ANNOTATION = "openshift.io/ceo-bundle-rollout-revision"
_BUNDLE_KEYS = {SIGNER: "server-ca-bundle.crt", METRIC_SIGNER: "metrics-ca-bundle.crt"}


@dataclass(frozen=True)
class KeyPair:
    certificate: Certificate | None
    has_key: bool
    public_key: Observed[bytes | None]
    """The public half of tls.key. It is None if that is no usable key."""


@dataclass(frozen=True)
class Bundle:
    name: str
    certificates: Sequence[Certificate]


@dataclass(frozen=True)
class Signer:
    name: str
    pair: Observed[KeyPair | None]
    """None if the secret does not exist."""
    trusted: Observed[Bundle]


@dataclass(frozen=True)
class Seen:
    operator: EtcdOperator
    signers: Sequence[Signer]
    status: Observed[EtcdStatus | None]
    rotated_at: int | None
    """The revision that the nodes had when the bundles last changed."""


def read_signers(cluster: Cluster, operator: EtcdOperator) -> Seen:
    def all_bundles() -> Object | None:
        return cluster.get(CONFIG_MAPS, ALL_BUNDLES, NAMESPACE) if operator.rotates_signers else None

    def trusted(signer: str) -> Bundle:
        # From 4.17 the pods mount a copy, which the operator updates only between roll-outs.
        if text := dig(all_bundles(), "data", _BUNDLE_KEYS[signer]):
            return Bundle(ALL_BUNDLES, parse_bundle(text))
        name = operator.bundle_of(signer)
        return Bundle(name, parse_bundle(dig(cluster.get(CONFIG_MAPS, name, NAMESPACE), "data", "ca-bundle.crt") or ""))

    signers = [
        Signer(name, observe(partial(_key_pair, cluster, name, operator)), observe(partial(trusted, name)))
        for name in (SIGNER, METRIC_SIGNER)
    ]
    noted = dig(observe(all_bundles), "metadata", "annotations", _ROLLOUT_ANNOTATION) or ""
    rotated_at = int(noted) if re.fullmatch("[0-9]{1,9}", noted) else None
    return Seen(operator, signers, observe(lambda: etcd.read_status(cluster)), rotated_at)


def _key_pair(cluster: Cluster, name: str, operator: EtcdOperator) -> KeyPair | None:
    namespace = operator.signer_namespace
    try:
        secret = cluster.get(SECRETS, name, namespace)
    except Forbidden:
        why = f"the kubeconfig's user may not get the secrets {SIGNER} and {METRIC_SIGNER} in {namespace}."
        how = (
            f"Use an administrator's kubeconfig, or bind the collection's docs/clusterrole-optional.yml in {namespace}."
        )
        raise Stop(not_tested("Whether etcd's signers exist and can sign", why, how)) from None
    if not secret:
        return None
    data = secret.get("data") or {}
    certificates = parse_bundle(base64.b64decode(data.get("tls.crt") or "").decode(errors="replace"))
    public_key = observe(lambda: public_key_of(base64.b64decode(data.get("tls.key") or "")))
    return KeyPair(next(iter(certificates), None), "tls.key" in data, public_key)
