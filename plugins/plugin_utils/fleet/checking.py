"""Run the gate on each cluster of a fleet, in a process of its own."""

from __future__ import annotations

import contextlib
import os
from functools import partial
from typing import Any, Sequence

from ...module_utils.core.clock import utc_now
from ...module_utils.core.findings import CONTROLLER, CRASHED, Result, Stop
from ...module_utils.core.libraries import require
from ...module_utils.playbooks.scaleup import MACHINE
from ...module_utils.runner.sources import CONTEXT_VARIABLE
from ...module_utils.sources.kube.kubeconfig import Kubeconfig
from ..adapters.action import Action
from ..adapters.forking import Lost, side_by_side
from ..gate.decision import decide, versions
from ..gate.one_cluster import named_kubeconfig
from ..gate.policy import GATE, Policy
from ..report import templating
from ..report.files import write_reports
from ..report.model import Json, build_report
from ..report.scope import Scope
from .machine_sets import run_for_each
from .members import GROUP, Member

# Each wait within a run has its own limit. This one is for what Ansible runs, such as a look-up in a variable.
MOST_SECONDS = 1800


def check_all(action: Action, members: Sequence[Member], folder: str | None) -> list[Json]:
    """Return each cluster's report. Separate processes keep one cluster's credentials and failures from another."""
    _load_once(action, folder)
    folders = [folder and os.path.join(folder, member.folder) for member in members]
    is_alone = len(members) == 1 and _is_whole_fleet(action)
    jobs = [partial(_check, action, *pair, is_alone) for pair in zip(members, folders)]
    reports = side_by_side(jobs, MOST_SECONDS)
    return [_of_lost(one, own) if isinstance(one, Lost) else one for one, own in zip(reports, folders)]


def _is_whole_fleet(action: Action) -> bool:
    """Whether the inventory has no other cluster. --limit hides the others, and so does a slice of an AWX job."""
    return len(action.inventory.groups.get(GROUP, ())) == 1 and not action.inventory.defines(CONTROLLER, "awx_job_id")


def _load_once(action: Action, folder: str | None) -> None:
    """Load what every cluster needs before the processes are forked, so that they share it."""
    action.prepare_to_fork()
    versions()
    with contextlib.suppress(Stop):
        require("urllib3", "urllib3")
    if folder:
        templating.load()


def _check(action: Action, member: Member, folder: str | None, is_alone: bool) -> Json:
    settings: dict[str, Any] = {"preflight_report_dir": folder}
    own = action.narrowed_to(member.host)
    # The gate reports a variable that cannot be read.
    with contextlib.suppress(Stop):
        if own.inventory.setting("preflight_scaleup", ()) in (None, "", "auto"):
            settings["preflight_scaleup"] = MACHINE.value
    with contextlib.suppress(Stop):
        if member.is_context or _goes_by_its_name(own, member, is_alone):
            settings[CONTEXT_VARIABLE] = member.name
    own.inventory = own.inventory.with_settings(**settings)
    return decide(own, run_for_each)[0]


def _goes_by_its_name(action: Action, member: Member, is_alone: bool) -> bool:
    """Whether a host stands for the kubeconfig context of the same name.

    Otherwise it uses the current context, but only where that cannot be another cluster of the fleet.
    """
    inventory = action.inventory
    if inventory.setting(CONTEXT_VARIABLE, ()) or inventory.setting("preflight_must_gather", ()):
        return False
    named = named_kubeconfig(inventory)
    with contextlib.suppress(Stop):
        config = Kubeconfig.load(named or os.environ.get("K8S_AUTH_KUBECONFIG"))
        servers = {str(cluster.get("server")) for cluster in config.clusters.values()}
        if member.name in config.contexts or len(servers) > 1:
            return True
    return not (named or is_alone)


def _of_lost(lost: Lost, folder: str | None) -> Json:
    """Return the report of a cluster whose process gave none. It replaces that cluster's earlier report."""
    finding = CRASHED.about(GATE, error=lost.reason, place="the process for this cluster")
    report = build_report([Result(GATE, [finding])], Policy(), Scope(MACHINE.value), utc_now(), 0, ())
    with contextlib.suppress(Stop):
        if folder:
            write_reports(report, folder)
    return report
