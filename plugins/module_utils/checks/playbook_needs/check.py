"""Inspect the controller, and log in to the existing hosts whose facts the playbook gathers."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from typing import Mapping, Sequence

from ansible.module_utils.ansible_release import __version__ as ansible_version

from ...core.findings import CONTROLLER, Finding, for_each, not_tested
from ...core.text import few
from ...core.versions import Version, parse_version
from ...playbooks.releases import Playbook
from ...playbooks.sanity import gathered_groups
from ...playbooks.scaleup import KINDS_3X, WORKER, Scaleup
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, question
from ...sources.kube import basics
from ...sources.kube.options import CLUSTER_OPTIONS
from . import judge, kubeconfig
from .judge import CODES, Seen

NAME = "playbook_needs"
PYTHONS = question("system.pythons")


@dataclass(frozen=True)
class Inputs:
    playbook: Playbook
    kubeconfig: kubeconfig.Wanted | None
    new_hosts: Sequence[str]
    groups: Mapping[str, str]
    untested: Sequence[Finding]


def inputs(request: Request) -> Inputs:
    playbook, scaleup, own = request.playbook, request.scaleup, request.task_host
    groups, untested = _existing_hosts(scaleup, gathered_groups(scaleup, playbook)), []
    if own:
        others = [host for host in groups if host != own]
        if others and own not in groups:
            why, how = "a task logs in only to its own host.", "Run this task on them, or run the role."
            untested.append(not_tested(f"Whether the playbook can log in to {few(others)}", why, how, "inventory"))
        groups = {host: group for host, group in groups.items() if host == own}
    elif "nodes" in groups.values() and not request.asks_for(NAME):
        # There may be thousands of existing nodes, and the new hosts can join even if some are unreachable.
        why, how = f"{playbook} gathers their facts, but continues if that fails.", f"Add {NAME} to preflight_require."
        untested.append(not_tested("Whether the playbook can log in to the existing nodes", why, how, "inventory"))
        groups = {host: group for host, group in groups.items() if group != "nodes"}
    new_hosts = [host for host in request.subjects(scaleup.new_hosts) if host in scaleup.new_hosts]
    login = None if playbook.is_3x else kubeconfig.wanted(request)
    return Inputs(playbook, login, new_hosts, groups, untested)


def _existing_hosts(scaleup: Scaleup, groups: Sequence[str]) -> dict[str, str]:
    """Map each existing host to the first of these groups that lists it."""
    known = {*scaleup.new_hosts, *scaleup.left_out}
    found: dict[str, str] = {}
    for group in groups:
        found.update({host: group for host in scaleup[group] if host not in known and host not in found})
    return found


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    def python(host: str) -> Version:
        found = sources.hosts.answer(host, PYTHONS)
        is_discovered = str(sources.inventory.variable(host, "ansible_python_interpreter", "auto")).startswith("auto")
        return max(tuple(version) for version in (found["own"], *(found["others"] if is_discovered else ())))

    sources.require_live("Whether the controller and the existing hosts suit the playbook")
    # Ask the two sets of hosts separately, so that each question is batched with other checks' questions.
    for hosts in (given.new_hosts, given.groups):
        await Ask(dict.fromkeys(hosts, (PYTHONS,)))
    seen = Seen(
        given.playbook,
        parse_version(ansible_version) or (),
        missing_programs=[name for name in given.playbook.controller_programs if not shutil.which(name)],
        login=kubeconfig.login(given.kubeconfig, sources) if given.kubeconfig else None,
        groups=given.groups,
        pythons=for_each([*given.new_hosts, *given.groups], python),
        untested=given.untested,
    )
    return {CONTROLLER: seen}


CHECK = Check(
    name=NAME,
    runs_for=(*KINDS_3X, WORKER),
    codes=CODES,
    options={**VERSION_OPTION, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=basics.READS,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
