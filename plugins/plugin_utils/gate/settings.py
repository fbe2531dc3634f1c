"""Read the role's variables."""

from __future__ import annotations

import difflib
import functools
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Collection, Mapping, Sequence

from ...module_utils.core.documents import parse_document
from ...module_utils.core.findings import Finding, bad_input, explain
from ...module_utils.core.values import to_version
from ...module_utils.playbooks.scaleup import Scaleup, require_whole
from ...module_utils.runner.request import VERSION_VARIABLE, scaleup_of
from ..adapters.variables import AnsibleInventory
from .policy import GATE, Policy, parse_policy
from .registry import full_codes

_KUBECONFIG = "openshift_kubeconfig_path"


@dataclass
class Settings:
    scaleup: Scaleup
    policy: Policy = field(default_factory=Policy)
    report_dir: str | None = None
    misspelt: Mapping[str, str] = field(default_factory=dict)
    # With a bad setting no check runs, but the report is still written.
    failure: Finding | None = None


def read_settings(inventory: AnsibleInventory, within_limit: Collection[str]) -> Settings:
    settings = Settings(Scaleup.of(inventory.groups))

    def setting(name: str) -> object:
        return inventory.setting(name, settings.scaleup.setting_hosts)

    try:
        settings.report_dir = _report_dir(setting("preflight_report_dir"))
        names = ("only", "skip", "waive", "strict", "timeout", "require")
        settings.policy = parse_policy(codes=full_codes(), **{name: setting(f"preflight_{name}") for name in names})
        scaleup = scaleup_of(inventory)
        require_whole(inventory.groups)
        _require_agreement(inventory, scaleup.new_hosts)
        left_out = frozenset(host for host in scaleup.new_hosts if host not in within_limit)
        settings.scaleup = replace(scaleup, left_out=left_out)
        settings.misspelt = _misspelt(inventory.names(scaleup.setting_hosts))
        to_version(setting(VERSION_VARIABLE), VERSION_VARIABLE)
    except Exception as error:
        settings.failure = explain(error, GATE)
    return settings


def _report_dir(value: object) -> str | None:
    if value and (not isinstance(value, (str, int)) or str(value).lower() in ("true", "yes", "false", "no")):
        raise bad_input(f"preflight_report_dir is {value}, which is no folder.", "Give the path of a folder.")
    return str(value) if value else None


@functools.lru_cache(maxsize=None)
def _role_variables() -> list[str]:
    specs = Path(__file__).resolve().parents[3] / "roles/preflight/meta/argument_specs.yml"
    return list(parse_document(specs.read_bytes())["argument_specs"]["gate"]["options"])


def _require_agreement(inventory: AnsibleInventory, hosts: Sequence[str]) -> None:
    """One host's preflight_skip must not switch a check off for the others."""
    for name in _role_variables():
        other = next((host for host in hosts if not inventory.written_alike(name, hosts[0], host)), None)
        if other:
            raise bad_input(
                f"{name} holds for the whole run, but differs between {hosts[0]} and {other}.",
                "Set it for all new hosts alike. To excuse one host, use a waiver with `host`.",
            )


def _misspelt(names: Collection[str]) -> dict[str, str]:
    """A site may have preflight_ variables of its own, so only near misses count."""
    known = {name.partition("_")[2]: name for name in _role_variables()}
    strays = [name for name in names if name.lower().startswith("preflight_") and name not in known.values()]
    nearest = {
        name: difflib.get_close_matches(name.lower().partition("_")[2], known, 1, 0.8) for name in sorted(strays)
    }
    unread = {name: _KUBECONFIG for name in ("openshift_kubeconfig", "kubeconfig_path") if name in names}
    return {
        **({} if _KUBECONFIG in names else unread),
        **{name: known[near[0]] for name, near in nearest.items() if near},
    }
