"""Ask each new host's package manager whether it can install the playbook's packages."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Mapping, Sequence

from ...core.findings import Finding, Observed, Stop, bad_input, for_each, known, not_tested, skip
from ...core.values import to_bool, to_timeout, to_version
from ...playbooks.packages import Installation, installation, installs_packages, package_manager
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask, Question, question
from ...sources.kube import basics
from ...sources.kube.options import CLUSTER_OPTIONS
from . import judge
from .judge import CODES, QUERY_FAILED, TIMED_OUT, Package, Repository, Seen

DEFAULT_TIME_LIMIT = 300
# Extra time to find the package manager's Python and to remove the temporary folder.
_QUERY_OVERHEAD_S = 30


@dataclass(frozen=True)
class Inputs:
    hosts: Sequence[str]
    playbook: Playbook
    needs_release: bool
    time_limit: float


@dataclass(frozen=True)
class Query:
    manager: str
    wanted: Installation
    question: Question


def inputs(request: Request) -> Inputs:
    if not (request.task_host or to_bool(request.setting("preflight_thorough"), "preflight_thorough")):
        why = "asking their package managers may take minutes."
        raise Stop(not_tested("Whether new hosts can install their packages", why, "Set preflight_thorough=true."))
    named = to_version(request.options.get("release"), "release")
    playbook = request.playbook_on(named) if named else request.playbook
    if not installs_packages(playbook):
        raise skip("Nodes of this release are not installed from packages.")
    limit = request.parsed(
        "time_limit",
        "preflight_packages_timeout",
        lambda value, name: to_timeout(DEFAULT_TIME_LIMIT if value in (None, "") else value, name),
    )
    return Inputs(request.subjects(request.scaleup.new_nodes), playbook, not (named or playbook.is_3x), limit)


async def collect(given: Inputs, sources: Sources) -> Mapping[str, Observed[Seen]]:
    sources.require_live("Whether the new hosts can install their packages")
    # With a wrongly guessed release, the check would reject correct repositories.
    if given.needs_release and not basics.release(sources.cluster):
        raise bad_input("The cluster shows no OpenShift release.", "Set the option release, such as '4.18'.")
    # Send the slow package query in a separate round trip, so that it does not delay other checks.
    system = question("system.make_up", sources.timeout)
    await Ask(dict.fromkeys(given.hosts, (system,)))
    queries = for_each(given.hosts, lambda host: _query(host, sources.hosts.answer(host, system), given, sources))
    await Ask({host: [query.question] for host, query in queries.items() if not isinstance(query, Finding)})
    return for_each(given.hosts, lambda host: _seen(host, known(queries[host]), given, sources))


def _query(host: str, system: Mapping[str, Any], given: Inputs, sources: Sources) -> Query:
    if given.playbook.is_3x and not given.playbook.bootstraps and sources.inventory.flag(host, "containerized"):
        raise skip("A containerized node is not installed from packages.")
    major = str(system["os"].get("VERSION_ID") or "").partition(".")[0]
    manager = package_manager(major)
    if not system["is_root"]:
        fix = "Use become: set ansible_become=true, or pass --become. The scale-up needs root too."
        raise Stop(QUERY_FAILED.about(host, manager=manager, problem="only root can use its entitlements", fix=fix))
    wanted = installation(given.playbook, sources.inventory, host, major, system["machine"])
    if not wanted:
        raise bad_input("The packages' names are not known.", "Set openshift_deployment_type.")
    sent = {name: getattr(wanted, name) for name in ("specs", "upgrades", "may_erase", "disabled_module")}
    asked = question("packages.survey", manager, {**sent, "lifts_excludes": wanted.lifts_excludes}, given.time_limit)
    notice = f"waiting up to {given.time_limit:g} s for {manager} to read its repositories"
    return Query(manager, wanted, asked.slow(given.time_limit + _QUERY_OVERHEAD_S, notice))


def _seen(host: str, query: Query, given: Inputs, sources: Sources) -> Seen:
    report, manager = sources.hosts.answer(host, query.question), query.manager
    if report["state"] == "atomic":
        raise skip("An Atomic Host is not installed from packages.")
    if report["state"] == "overdue":
        doing = report.get("doing", "starting")
        raise Stop(TIMED_OUT.about(host, manager=manager, doing=doing, time_limit=given.time_limit))
    if report["state"] != "done":
        problem = report.get("problem", "no Python on this host has its library")
        fix = f"To see the cause, run on the host: {manager} makecache"
        raise Stop(QUERY_FAILED.about(host, manager=manager, problem=problem, fix=fix))
    repositories = [Repository(**repository) for repository in report["repositories"]]
    packages = [Package(**package) for package in report["packages"]]
    return Seen(manager, query.wanted, repositories, packages, report["crio"], report["conflict"])


CHECK = Check(
    name="packages",
    runs_for=(NODE, MASTER, WORKER),
    codes=CODES,
    options={
        "release": {"type": "raw"},
        "time_limit": {"type": "float"},
        **VERSION_OPTION,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=basics.READS,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
