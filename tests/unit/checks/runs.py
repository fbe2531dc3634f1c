"""Run checks on a cluster of plain data."""

import json

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from tests.lab.in_process import as_role, as_task


def task(check, cluster, **options):
    return as_task(check, options, cluster=cluster.client())


def role(checks, cluster, visitor=lambda *_: (), groups=None, **variables):
    """Return one Told for each check. The variables are named without their prefix."""
    settings = {f"preflight_{name}": value for name, value in variables.items()}
    return as_role(checks, Inventory(groups or {}, settings), visitor, cluster.client())


def answering(answers):
    """A visitor whose hosts answer each of the probe's functions with `answers[function](*arguments)`."""

    def visit(questions, _):
        for host, asked in questions.items():
            yield Visit(host, {one: {"value": answers[one.function](*json.loads(one.arguments))} for one in asked})

    return visit


def problems(told):
    return [verdict for verdict in told.verdicts if not verdict.startswith(("pass", "skip"))]


def faults(results):
    return [f"{f.status} {f.code}" for told in results for f in told.findings if f.status not in ("pass", "skip")]
