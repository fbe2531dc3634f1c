"""The steps of the gate, one for each task of the role: plan, survey the cluster, visit the hosts, decide."""

from __future__ import annotations

import contextlib
import functools
import time
from pathlib import Path
from typing import Any, Callable, Sequence

import yaml
from ansible import constants, context
from ansible.release import __version__ as ansible_version

from ..module_utils.findings import Result, Stop, bad_input, explain
from ..module_utils.readers import basics
from ..module_utils.versions import dotted
from .access import Access
from .action import Action
from .checks.base import CONTROLLER, IDENTITY, Check, skipped
from .checks.inventory import Inventory
from .checks.registry import CHECKS
from .ledger import Ledger, digest
from .notes import notes
from .policy import GATE
from .questions import Question
from .report.files import write_reports
from .report.model import Json, build_report
from .run import Run, Survey
from .setup import Setup, read_setup
from .visit import Visit


def ledger_of(run_id: str) -> Ledger:
    return Ledger(constants.DEFAULT_LOCAL_TMP, run_id)


def unvisited(run_id: str) -> list[str]:
    """New hosts first: what the others are asked depends on their answers."""
    ledger = ledger_of(run_id)
    _, hosts = ledger.get("survey") or (None, [])
    return [host for host in hosts if not ledger.has(f"visit {host}")]


def plan(action: Action, previous_run: str) -> dict[str, Any]:
    """All hosts of a play agree on the run's id without talking to each other. Including the role again starts anew."""
    run_id = digest(action.play_id() + previous_run)
    setup = ledger_of(run_id).once(
        "plan", lambda: read_setup(action.task_vars["groups"], action.variables, action.hosts_within_limit())
    )
    return {
        "id": run_id,
        "scaleup": setup.plan.name,
        "new_hosts": setup.plan.new_hosts,
        "kubeconfig_host": setup.plan.first_master or CONTROLLER,
        # As in scaleup.yml's plays, and not the `local` that a play on localhost would pass on to delegated tasks.
        "connection": context.CLIARGS.get("connection") or constants.DEFAULT_TRANSPORT,
    }


class Gate:
    def __init__(self, action: Action, run_id: str) -> None:
        self._action = action
        self._ledger = ledger = ledger_of(run_id)
        self._setup: Setup = ledger.get("plan")
        survey, _ = ledger.get("survey") or (None, [])
        self._surveyed = survey is not None
        self._run = Run(
            self._setup.plan,
            action.variables,
            self._setup.policy.timeout,
            visit_to=functools.lru_cache(maxsize=None)(lambda host: ledger.get(f"visit {host}")),
            survey=survey or Survey(),
            installed_playbook=self._setup.playbook,
        )

    def survey(self) -> None:
        self._ledger.once("survey", self._survey)

    def visit(self) -> None:
        action = self._action

        def work() -> Visit:
            questions = [question for check in self._checks() for question in check.questions_for(action.host)]
            return action.visit(questions, self._run.timeout)

        if self._surveyed:
            self._ledger.once(f"visit {action.host}", work)

    def decide(self, announce: Callable[[Json, list[str]], None]) -> tuple[Json, list[str]]:
        """The report and the files written. `announce` gets them once, however many hosts come to this step."""

        def work() -> tuple[Json, list[str]]:
            results = self._results()
            report, written = self._report(results), []
            try:
                written = write_reports(report, self._setup.report_dir) if self._setup.report_dir else []
            except Exception as error:
                report = self._report([*results, Result(GATE, [explain(error, GATE)])])
            announce(report, written)
            return report, written

        return self._ledger.once("verdict", work)

    def _checks(self) -> list[Check]:
        setup = self._setup
        return [] if setup.failure else [kind(self._run) for kind in CHECKS if not setup.policy.left_out(kind.name)]

    def _needs_more_than_the_inventory(self) -> bool:
        return any(self._run.plan.does(*check.runs_for) for check in self._checks() if not isinstance(check, Inventory))

    def _survey(self) -> tuple[Survey, list[str]]:
        run, checks = self._run, self._checks()
        self._action.adopt_environment()
        try:
            sources = Access(run, self._visit_first_master).sources()
        except Stop as stop:
            run.survey.failures.update({check.name: stop.finding for check in checks if check.reads_cluster})
        else:
            if self._needs_more_than_the_inventory():
                # Without it the inventory's release stands in, and each check that needs the cluster says why not.
                with contextlib.suppress(Exception):
                    run.survey.release = basics.release(sources.cluster)
            for check in checks:
                check.take_survey(sources)
        wanted = dict.fromkeys(host for check in checks for host in check.hosts_to_visit())
        new = set(run.plan.new_hosts)
        return run.survey, sorted(wanted, key=lambda host: host not in new)

    def _visit_first_master(self, questions: Sequence[Question]) -> Visit:
        # In a secret visit Ansible also censors why ssh failed, so the login is tried with a harmless question first.
        visit = self._action.visit([IDENTITY], self._run.timeout)
        if not visit.failure:
            visit = self._action.visit(questions, self._run.timeout, secret=True)
        if visit.failure:
            # One wait for a dead master is enough.
            self._ledger.once(f"visit {visit.host}", lambda: visit)
        return visit

    def _results(self) -> list[Result]:
        if self._setup.failure:
            return [Result(GATE, [self._setup.failure])]
        if not self._surveyed:
            stop = bad_input(
                "Ansible failed before it could read the cluster.",
                "See the error that it printed above. On 3.x, check the first master's connection variables.",
            )
            return [Result(GATE, [stop.finding])]
        self._action.adopt_environment()
        results = []
        for kind in CHECKS:
            reason = self._setup.policy.left_out(kind.name)
            results += [skipped(kind.name, reason)] if reason else kind(self._run).results()
        return results

    def _report(self, results: Sequence[Result]) -> Json:
        setup, release = self._setup, self._run.survey.release
        versions = {"collection": _own_version(), "ansible": ansible_version}
        versions.update({"openshift": dotted(release)} if release else {})
        versions.update({"openshift_ansible": dotted(setup.playbook)} if setup.playbook else {})
        return build_report(
            results,
            setup.policy,
            scaleup=setup.plan.name,
            started=setup.started,
            duration_s=time.monotonic() - setup.stopwatch,
            versions=versions,
            notes=list(notes(self._run, setup.misspelt, self._needs_more_than_the_inventory())),
            hosts=set(self._action.task_vars["groups"]["all"]),
        )


def _own_version() -> str:
    """A built collection has the first file, and a clone the second."""
    root = Path(__file__).resolve().parents[2]
    with contextlib.suppress(OSError):
        return str(yaml.safe_load((root / "MANIFEST.json").read_text())["collection_info"]["version"])
    with contextlib.suppress(OSError):
        return str(yaml.safe_load((root / "galaxy.yml").read_text())["version"])
    return "unknown"
