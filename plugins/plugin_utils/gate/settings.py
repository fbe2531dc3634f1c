"""Read the role's variables."""

from __future__ import annotations

import difflib
import functools
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Collection, Sequence

from ...module_utils.core.documents import parse_document
from ...module_utils.core.findings import Finding, bad_input, explain
from ...module_utils.core.text import few
from ...module_utils.core.values import to_version
from ...module_utils.playbooks.scaleup import Scaleup, require_whole
from ...module_utils.runner.request import VERSION_VARIABLE, scaleup_of
from ...module_utils.runner.sources import CONTEXT_VARIABLE
from ..adapters.action import Action
from ..adapters.process import cut_extra_variable
from ..adapters.variables import AnsibleInventory
from .one_cluster import CLUSTER_VARIABLES, focus_on_one_cluster
from .policy import GATE, Policy, parse_policy
from .registry import full_codes

WATCH_VARIABLES = (
    "preflight_nodes",
    "preflight_wait",
    "preflight_interval",
    "preflight_since",
    "preflight_overdue_after",
)
FLEET_VARIABLES = ("preflight_contexts",)

_KUBECONFIG = "openshift_kubeconfig_path"
# The role's tasks register these.
_REGISTERED = ("preflight_result", "preflight_first_host")


@dataclass
class Settings:
    scaleup: Scaleup
    policy: Policy = field(default_factory=Policy)
    report_dir: str | None = None
    notes: Sequence[str] = ()
    # With a bad setting no check runs, but the report is still written.
    failure: Finding | None = None


def read_settings(action: Action) -> Settings:
    inventory = action.inventory
    settings = Settings(Scaleup.of(inventory.groups))

    def setting(name: str) -> object:
        return inventory.setting(name, settings.scaleup.setting_hosts)

    try:
        settings.report_dir = report_dir(setting("preflight_report_dir"))
        settings.scaleup = read_scaleup(action)
        # The host that names the cluster may name the folder too.
        settings.report_dir = report_dir(setting("preflight_report_dir"))
        names = ("only", "skip", "waive", "strict", "timeout", "require")
        settings.policy = parse_policy(codes=full_codes(), **{name: setting(f"preflight_{name}") for name in names})
        settings.notes = unknown_variable_notes(inventory, settings.scaleup)
        if setting("preflight_contexts") and not action.is_for_fleet:
            raise bad_input(
                "preflight_contexts names a fleet, but this run checks one cluster.",
                "Run the playbook scaleup.preflight.fleet, or name one context in preflight_context.",
            )
        to_version(setting(VERSION_VARIABLE), VERSION_VARIABLE)
    except Exception as error:
        settings.failure = explain(error, GATE)
    return settings


def read_scaleup(action: Action) -> Scaleup:
    """Return the scale-up within --limit. Raises Stop if input is missing, or if it names two clusters."""
    inventory, within_limit = action.inventory, action.hosts_within_limit()
    require_whole_values()
    require_whole(inventory.groups)
    new_hosts = scaleup_of(inventory).new_hosts
    in_limit = set(within_limit)
    new_in_limit = [host for host in new_hosts if host in in_limit]
    if new_hosts:
        inventory.first_hosts = new_in_limit[:1]
        focus_on_one_cluster(inventory, new_in_limit)
        _require_agreement(inventory, new_in_limit)
    else:
        named = focus_on_one_cluster(inventory, action.task_vars["ansible_play_hosts_all"], within_limit)
        _require_agreement(inventory, named)
    # The host that names the cluster may also say which scale-up this is.
    scaleup = scaleup_of(inventory)
    return replace(scaleup, left_out=frozenset(scaleup.new_hosts) - in_limit)


def require_whole_values() -> None:
    """Raise Stop if Ansible has cut the value of a variable that was given with -e."""
    if cut := cut_extra_variable():
        raise bad_input(
            f"The value of {cut} has a space, and Ansible drops what comes after it.",
            f"""Write a list without spaces. Otherwise use JSON: -e '{{"{cut}": "VALUE"}}'""",
        )


def report_dir(value: object) -> str | None:
    if value and (not isinstance(value, (str, int)) or str(value).lower() in ("true", "yes", "false", "no")):
        raise bad_input(f"preflight_report_dir is {value}, which is no folder.", "Give the path of a folder.")
    return str(value) if value else None


@functools.lru_cache(maxsize=None)
def _role_variables() -> list[str]:
    specs = Path(__file__).resolve().parents[3] / "roles/preflight/meta/argument_specs.yml"
    return list(parse_document(specs.read_bytes())["argument_specs"]["gate"]["options"])


def _require_agreement(inventory: AnsibleInventory, hosts: Sequence[str]) -> None:
    """Raise Stop if the hosts' settings differ. One host's preflight_skip must not skip a check for the others."""
    for name in (name for name in _role_variables() if name not in (*CLUSTER_VARIABLES, CONTEXT_VARIABLE)):
        other = next((host for host in hosts if not inventory.written_alike(name, hosts[0], host)), None)
        if other:
            raise bad_input(
                f"{name} applies to the whole run, but differs between {hosts[0]} and {other}.",
                "Give these hosts the same value, or run once for each with --limit. To excuse one host, use a waiver "
                "with `host`.",
            )


def unknown_variable_notes(inventory: AnsibleInventory, scaleup: Scaleup) -> list[str]:
    unknown = _unknown(inventory.names(scaleup.setting_hosts))
    notes = [f"The variable {name} has no effect. Did you mean {meant}?" for name, meant in unknown.items() if meant]
    if others := [name for name, meant in unknown.items() if not meant]:
        notes.append(
            f"The gate has no such variable, and ignores it: {few(others, 20)}. docs/role.md lists the variables."
        )
    return notes


def _unknown(names: Collection[str]) -> dict[str, str | None]:
    """Return the variables that have no effect, each with the one that was probably meant."""
    known = {name.partition("_")[2]: name for name in (*_role_variables(), *WATCH_VARIABLES, *FLEET_VARIABLES)}
    found: dict[str, str | None] = {}
    for name in sorted(set(names) - {*known.values(), *_REGISTERED}):
        if name.lower().startswith("preflight_"):
            nearest = difflib.get_close_matches(name.lower().partition("_")[2], known, 1, 0.8)
            found[name] = known[nearest[0]] if nearest else None
        elif name in ("openshift_kubeconfig", "kubeconfig_path") and _KUBECONFIG not in names:
            found[name] = _KUBECONFIG
    return found
