"""Every check of the role, in the order of the report."""

from __future__ import annotations

from .api_endpoint import ApiEndpoint
from .base import Check
from .cluster_health import ClusterHealth
from .control_plane import ControlPlane
from .csr_backlog import CsrBacklog
from .etcd_ca import EtcdCa
from .etcd_health import EtcdHealth
from .heketi_secret import HeketiSecret
from .inventory import Inventory
from .master_ca import MasterCa
from .mcs_endpoint import McsEndpoint
from .node_identity import NodeIdentity
from .node_requirements import NodeRequirements
from .security_group import SecurityGroup

CHECKS: list[type[Check]] = [
    Inventory,
    ControlPlane,
    CsrBacklog,
    ClusterHealth,
    HeketiSecret,
    EtcdCa,
    EtcdHealth,
    MasterCa,
    NodeIdentity,
    NodeRequirements,
    ApiEndpoint,
    McsEndpoint,
    SecurityGroup,
]


def full_codes() -> dict[str, list[str]]:
    return {check.name: [f"{check.name}.{code.name}" for code in check.codes()] for check in CHECKS}
