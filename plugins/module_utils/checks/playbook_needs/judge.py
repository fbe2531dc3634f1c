"""Decide whether scaleup.yml has the programs, the kubeconfig and the existing hosts that it needs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Mapping, Sequence

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, or_else
from ...core.text import counted
from ...core.versions import Version, dotted
from ...playbooks import controller
from ...playbooks.releases import Playbook
from ...sources.hosts.errors import BECOME_FAILED, NO_PYTHON, UNREACHABLE

_OTHER_ANSIBLE = "Run the scale-up with another Ansible. In a new virtual environment, run: pip install {requirement!q}"

CODES = Codes()
OK = CODES.add("ok", PASS, "{playbook} has what it needs: {needs}.")
NO_LOGIN = CODES.add(
    "no_login",
    FAIL,
    "The playbook gathers the facts of every host in [{group}], and fails if it cannot log in to this one. {cause}",
    "{fix}",
)
PROGRAM_MISSING = CODES.add(
    "program_missing",
    WARN,
    "There is no {program} on this controller's PATH, and the playbook runs it on the controller.",
    "Install {program} on the machine that will run the scale-up, and put it on PATH.",
)
ANSIBLE_TOO_OLD = CODES.add(
    "ansible_too_old", WARN, "{playbook} refuses to start on this Ansible, {ansible}.", _OTHER_ANSIBLE
)
ANSIBLE_TOO_NEW = CODES.add(
    "ansible_too_new", WARN, "This Ansible, {ansible}, is newer than any that {playbook} supports.", _OTHER_ANSIBLE
)
PYTHON_TOO_OLD = CODES.add(
    "python_too_old",
    WARN,
    "This Ansible, {ansible}, cannot run modules on this host's Python {python}, so the playbook could not gather "
    "facts.",
    _OTHER_ANSIBLE,
)
KUBECONFIG_UNUSABLE = CODES.add(
    "kubeconfig_unusable",
    WARN,
    "The playbook's first oc command would fail with its kubeconfig, {path}. {cause}",
    "Set {variable} to the path of one file that logs in to this cluster as an administrator.",
    note="Also reported if that kubeconfig logs in, but has no permission to read the pull secret.",
)
_NO_PULL_SECRET = KUBECONFIG_UNUSABLE.reworded(
    "The playbook could not read the pull secret with its kubeconfig, {path}. {cause}"
)
KUBECONFIG_PATH_SPLITS = CODES.add(
    "kubeconfig_path_splits",
    WARN,
    "The playbook does not quote the path {path} in its oc commands, so a space or a quote in the path breaks them.",
    "Copy the kubeconfig to a path without spaces or quotes, and set {variable} to that path. A symbolic link does "
    "not help, because the playbook resolves it.",
)


@dataclass(frozen=True)
class Login:
    """The kubeconfig that the playbook uses, and any reason why oc could not use it."""

    variable: str
    path: str
    splits: bool = False
    problem: str | None = None
    is_default: bool = False
    pull_secret_problem: str | None = None


@dataclass(frozen=True)
class Seen:
    playbook: Playbook
    ansible: Version
    missing_programs: Sequence[str]
    login: Observed[Login] | None
    groups: Mapping[str, str]
    """For each existing host that was tried, the group that makes the playbook gather its facts."""
    pythons: Mapping[str, Observed[Version]]
    untested: Sequence[Finding]


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    def problems() -> Iterator[Finding]:
        yield from seen.untested
        yield from _logins(seen)
        yield from _ansible(seen)
        yield from (PROGRAM_MISSING.about("controller", program=program) for program in seen.missing_programs)
        yield from _kubeconfig(seen.login)

    def healthy() -> Finding:
        needs = [f"Ansible {dotted(seen.ansible)}", *seen.playbook.controller_programs]
        needs += ["a kubeconfig that logs in"] if isinstance(seen.login, Login) else []
        needs += [f"a login to {counted(len(seen.groups), 'existing host')}"] if seen.groups else []
        return OK.about("controller", playbook=str(seen.playbook), needs=needs, hosts=list(seen.groups))

    return or_else(problems(), healthy)


def _logins(seen: Seen) -> Iterator[Finding]:
    for host, failure in seen.pythons.items():
        if not isinstance(failure, Finding):
            continue
        if host in seen.groups and failure.name in (UNREACHABLE.name, BECOME_FAILED.name, NO_PYTHON.name):
            evidence = {"cause": failure.summary, "fix": failure.remedy, "error": failure.name}
            yield NO_LOGIN.about(host, group=seen.groups[host], **evidence)
        else:
            yield failure


def _ansible(seen: Seen) -> Iterator[Finding]:
    playbook = seen.playbook
    evidence = {
        "playbook": str(playbook),
        "ansible": dotted(seen.ansible),
        "requirement": controller.requirement(playbook),
    }
    pythons = {host: python for host, python in seen.pythons.items() if not isinstance(python, Finding)}
    too_old = {host: python for host, python in pythons.items() if not controller.runs_on(seen.ansible, python)}
    yield from (PYTHON_TOO_OLD.about(host, python=dotted(python), **evidence) for host, python in too_old.items())
    if controller.is_too_old(seen.ansible, playbook):
        yield ANSIBLE_TOO_OLD.about("controller", **evidence)
    elif controller.is_too_new(seen.ansible, playbook) and not too_old:
        yield ANSIBLE_TOO_NEW.about("controller", **evidence)


def _kubeconfig(login: Observed[Login] | None) -> Iterator[Finding]:
    if isinstance(login, Finding):
        yield login
    elif login and login.splits:
        yield KUBECONFIG_PATH_SPLITS.about("controller", path=login.path, variable=login.variable)
    elif login and login.problem:
        evidence = {"path": login.path, "cause": login.problem, "variable": login.variable}
        yield KUBECONFIG_UNUSABLE.about("controller", is_default=login.is_default, **evidence)
    elif login and login.pull_secret_problem:
        evidence = {"path": login.path, "cause": login.pull_secret_problem, "variable": login.variable}
        yield _NO_PULL_SECRET.about("controller", is_default=False, **evidence)
