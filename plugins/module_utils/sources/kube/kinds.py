"""The kinds of object that several checks read, and the rights that this takes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence
from urllib.parse import quote


@dataclass(frozen=True)
class Right:
    """One rule of the generated ClusterRole. Without `names` it covers every object of the kind."""

    kind: Kind
    verb: str
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Kind:
    api: str
    plural: str

    @property
    def group(self) -> str:
        return self.api.rpartition("/")[0]

    @property
    def root(self) -> str:
        return f"/apis/{self.api}" if "/" in self.api else f"/api/{self.api}"

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        parts = [*(("namespaces", namespace) if namespace else ()), self.plural, *((name,) if name else ())]
        return "/".join([self.root, *(quote(part, safe="") for part in parts)])

    def describe(self, namespace: str | None = None, name: str | None = None) -> str:
        words = [f"{self.plural}.{self.group}".rstrip("."), name, namespace and f"in namespace {namespace}"]
        return " ".join(word for word in words if word)

    def to_list(self) -> Right:
        return Right(self, "list")

    def to_get(self, *names: str) -> Right:
        return Right(self, "get", names)


NODES = Kind("v1", "nodes")
PODS = Kind("v1", "pods")
SECRETS = Kind("v1", "secrets")
CONFIG_MAPS = Kind("v1", "configmaps")
CLUSTER_VERSIONS = Kind("config.openshift.io/v1", "clusterversions")
INFRASTRUCTURES = Kind("config.openshift.io/v1", "infrastructures")
NETWORKS = Kind("config.openshift.io/v1", "networks")
MACHINE_CONFIGS = Kind("machineconfiguration.openshift.io/v1", "machineconfigs")
POOLS = Kind("machineconfiguration.openshift.io/v1", "machineconfigpools")
