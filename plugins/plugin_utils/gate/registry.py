"""Every check, in the order of the report."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ...module_utils.runner.contract import Check

NAMES = (
    "inventory",
    "playbook_needs",
    "control_plane",
    "csr_backlog",
    "cluster_health",
    "known_issues",
    "machine_set",
    "boot_config",
    "nodes_config",
    "heketi_secret",
    "etcd_ca",
    "etcd_health",
    "master_ca",
    "node_identity",
    "node_requirements",
    "api_endpoint",
    "mcs_endpoint",
    "security_group",
    "image_pull",
    "packages",
    "site_rules",
)
CHECKS: list[Check[Any, Any]] = [
    import_module(f"...module_utils.checks.{name}.check", __package__).CHECK for name in NAMES
]


def full_codes() -> dict[str, list[str]]:
    return {check.name: [f"{check.name}.{code.name}" for code in check.all_codes] for check in CHECKS}
