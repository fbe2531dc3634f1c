"""The first step of the gate: read the role's variables and the inventory."""

from __future__ import annotations

import difflib
import functools
import shutil
import subprocess
import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Collection, Iterable, Mapping, Sequence

import yaml

from ..module_utils.clock import utc_now
from ..module_utils.findings import Finding, bad_input, explain
from ..module_utils.inventory import Plan, require_whole
from ..module_utils.versions import Version, parse_version
from .checks.registry import full_codes
from .policy import GATE, Policy, parse_policy
from .variables import Variables

PLAYBOOK_VERSION = "preflight_openshift_ansible_version"


@dataclass
class Setup:
    plan: Plan
    policy: Policy = field(default_factory=Policy)
    playbook: Version | None = None
    report_dir: str | None = None
    misspelt: Mapping[str, str] = field(default_factory=dict)
    # With a bad setting no check runs, but the report is still written.
    failure: Finding | None = None
    started: datetime = field(default_factory=utc_now)
    stopwatch: float = field(default_factory=time.monotonic)


def read_setup(groups: Mapping[str, Sequence[str]], variables: Variables, within_limit: Collection[str]) -> Setup:
    setup = Setup(Plan.of(groups))

    def setting(name: str) -> object:
        return variables.setting(name, setup.plan.witnesses)

    try:
        setup.report_dir = str(setting("preflight_report_dir") or "") or None
        names = ("only", "skip", "waive", "strict", "timeout")
        setup.policy = parse_policy(codes=full_codes(), **{name: setting(f"preflight_{name}") for name in names})
        plan = Plan.of(groups, setting("preflight_scaleup"))
        require_whole(groups)
        _require_agreement(variables, plan.new_hosts)
        setup.plan = replace(plan, left_out=frozenset(host for host in plan.new_hosts if host not in within_limit))
        setup.misspelt = _misspelt(variables.names(plan.witnesses))
        setup.playbook = _named_version(setting(PLAYBOOK_VERSION)) or _installed_version(plan, setup.policy.timeout)
    except Exception as error:
        setup.failure = explain(error, GATE)
    return setup


@functools.lru_cache(maxsize=None)
def _role_variables() -> list[str]:
    specs = Path(__file__).resolve().parents[2] / "roles/preflight/meta/argument_specs.yml"
    return list(yaml.safe_load(specs.read_text())["argument_specs"]["main"]["options"])


def _require_agreement(variables: Variables, hosts: Sequence[str]) -> None:
    """One host's preflight_skip must not switch a check off for the others."""
    for name in _role_variables():
        other = next((host for host in hosts if not variables.written_alike(name, hosts[0], host)), None)
        if other:
            raise bad_input(
                f"{name} holds for the whole run, but differs between {hosts[0]} and {other}.",
                "Set it for all new hosts alike. To excuse one host, use a waiver with `host`.",
            )


def _misspelt(names: Iterable[str]) -> dict[str, str]:
    """A site may have preflight_ variables of its own, so only near misses count."""
    known = {name.partition("_")[2]: name for name in _role_variables()}
    strays = [name for name in names if name.lower().startswith("preflight_") and name not in known.values()]
    nearest = {
        name: difflib.get_close_matches(name.lower().partition("_")[2], known, 1, 0.8) for name in sorted(strays)
    }
    return {name: known[near[0]] for name, near in nearest.items() if near}


def _named_version(named: object) -> Version | None:
    version = parse_version(named)
    if named and not version:
        raise bad_input(f"{PLAYBOOK_VERSION} is {named}.", "Write it like '3.11.146' or '4.12'.")
    if isinstance(named, float) and version in ((4, 1), (4, 2)):
        raise bad_input(f"{PLAYBOOK_VERSION} is the number {named}, which may mean {named}0.", "Put it in quotes.")
    return version


def _installed_version(plan: Plan, timeout: float) -> Version | None:
    if not shutil.which("rpm"):
        return None
    try:
        query = ["rpm", "--query", "--queryformat", "%{VERSION}", "openshift-ansible"]
        version = parse_version(subprocess.run(query, capture_output=True, text=True, timeout=timeout).stdout)
    except (OSError, subprocess.TimeoutExpired):
        return None
    # A package of the other generation is not the one that will run.
    return version if version and (version < (4,)) == plan.is_3x else None
