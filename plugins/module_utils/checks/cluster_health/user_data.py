"""Read the config server's CA, and the CAs that new machines will trust."""

from __future__ import annotations

from typing import Sequence

from ...core.certificates import Certificate, parse_bundle
from ...core.findings import Observed, split
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import dig
from ..common import boot
from ..common.pointer_config import Pointer
from .openshift4 import Trust

READS = [kinds.CONFIG_MAPS.to_get("machine-config-server-ca", "root-ca"), *boot.READS]


def rotated_bundle(cluster: Cluster) -> str:
    rotated = cluster.get(kinds.CONFIG_MAPS, "machine-config-server-ca", "openshift-machine-config-operator")
    return str(dig(rotated, "data", "ca-bundle.crt") or "")


def read_bundle(cluster: Cluster) -> list[Certificate]:
    def first() -> str:
        return str(dig(cluster.get(kinds.CONFIG_MAPS, "root-ca", "kube-system"), "data", "ca.crt") or "")

    return parse_bundle(rotated_bundle(cluster) or first())


def read_trust(
    cluster: Cluster, pointers: Sequence[Observed[Pointer]], is_named: bool, boot_config_runs: bool
) -> Trust:
    """Of what was named, boot_config judges a file, and tells why a secret is absent or shows no CA."""
    found, gaps = split(pointers)
    user_data = {one.name: one.authorities for one in found if one.authorities is not None and not one.is_file}
    return Trust(
        read_bundle(cluster),
        user_data,
        gaps=[] if is_named and boot_config_runs else gaps,
        expects_user_data=not is_named and not gaps,
        was_rotated=bool(rotated_bundle(cluster)),
    )
