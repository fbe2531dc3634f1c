"""The kinds of object that the checks read, and the RBAC permissions for reading them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Sequence
from urllib.parse import quote

from . import fields
from .shapes import Shape


@dataclass(frozen=True)
class Right:
    """One rule of the generated ClusterRole. Without `names` it covers every object of the kind."""

    kind: Kind
    verb: str
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Read:
    """A request for one object, or for a list if there is no `name`."""

    kind: Kind
    name: str | None = None
    namespace: str | None = None
    labels: str | None = None


@dataclass(frozen=True)
class Kind:
    """A resource of the API. Each object that is read must have `shape`."""

    api: str
    plural: str
    shape: Shape = field(default_factory=lambda: fields.ANY_OBJECT, compare=False, repr=False)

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

    def one(self, name: str, namespace: str | None = None) -> Read:
        return Read(self, name, namespace)

    def every(self, namespace: str | None = None, labels: str | None = None) -> Read:
        return Read(self, None, namespace, labels)

    def to_list(self) -> Right:
        return Right(self, "list")

    def to_get(self, *names: str) -> Right:
        return Right(self, "get", names)


_CONFIG, _MACHINE = "config.openshift.io/v1", "machine.openshift.io/v1beta1"
_MCO, _METAL = "machineconfiguration.openshift.io/v1", "metal3.io/v1alpha1"

NODES = Kind("v1", "nodes", fields.NODE)
PODS = Kind("v1", "pods", fields.POD)
POD_LOGS = Kind("v1", "pods/log")
SECRETS = Kind("v1", "secrets", fields.SECRET)
CONFIG_MAPS = Kind("v1", "configmaps", fields.CONFIG_MAP)
LEASES = Kind("coordination.k8s.io/v1", "leases", fields.LEASE)
DEPLOYMENTS = Kind("apps/v1", "deployments", fields.DEPLOYMENT)
DAEMON_SETS = Kind("apps/v1", "daemonsets", fields.DAEMON_SET)
DEPLOYMENT_CONFIGS = Kind("apps.openshift.io/v1", "deploymentconfigs", fields.DEPLOYMENT_CONFIG)
# For these two kinds, 3.x serves only the second API version.
CSRS = [Kind(f"certificates.k8s.io/{v}", "certificatesigningrequests", fields.CSR) for v in ("v1", "v1beta1")]
API_SERVICES = [Kind(f"apiregistration.k8s.io/{v}", "apiservices", fields.WITH_CONDITIONS) for v in ("v1", "v1beta1")]

CLUSTER_VERSIONS = Kind(_CONFIG, "clusterversions", fields.CLUSTER_VERSION)
OPERATORS = Kind(_CONFIG, "clusteroperators", fields.WITH_CONDITIONS)
INFRASTRUCTURES = Kind(_CONFIG, "infrastructures", fields.INFRASTRUCTURE)
NETWORKS = Kind(_CONFIG, "networks", fields.NETWORK)
PROXIES = Kind(_CONFIG, "proxies", fields.PROXY)
IMAGE_CONFIGS = Kind(_CONFIG, "images", fields.IMAGE_CONFIG)
MIRROR_SETS = [
    Kind(_CONFIG, "imagedigestmirrorsets", fields.MIRROR_SET),
    Kind("operator.openshift.io/v1alpha1", "imagecontentsourcepolicies", fields.MIRROR_SET),
]

POOLS = Kind(_MCO, "machineconfigpools", fields.POOL)
MACHINE_CONFIGS = Kind(_MCO, "machineconfigs", fields.MACHINE_CONFIG)
CONTROLLER_CONFIGS = Kind(_MCO, "controllerconfigs", fields.CONTROLLER_CONFIG)
MACHINE_CONFIGURATIONS = Kind("operator.openshift.io/v1", "machineconfigurations", fields.MACHINE_CONFIGURATION)
ETCDS = Kind("operator.openshift.io/v1", "etcds", fields.ETCD)

MACHINES = Kind(_MACHINE, "machines", fields.MACHINE)
MACHINE_SETS = Kind(_MACHINE, "machinesets", fields.MACHINE_SET)
CONTROL_PLANE_MACHINE_SETS = Kind(
    "machine.openshift.io/v1", "controlplanemachinesets", fields.CONTROL_PLANE_MACHINE_SET
)
MACHINE_HEALTH_CHECKS = Kind(_MACHINE, "machinehealthchecks", fields.MACHINE_HEALTH_CHECK)
MACHINE_AUTOSCALERS = Kind("autoscaling.openshift.io/v1beta1", "machineautoscalers", fields.MACHINE_AUTOSCALER)
BARE_METAL_HOSTS = Kind(_METAL, "baremetalhosts", fields.BARE_METAL_HOST)
PROVISIONINGS = Kind(_METAL, "provisionings")

ARO_CLUSTERS = Kind("aro.openshift.io/v1alpha1", "clusters", fields.ARO_CLUSTER)
