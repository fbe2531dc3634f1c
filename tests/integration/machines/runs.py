"""Checks in this process, against a lab cluster."""

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab.in_process import as_role, as_task
from tests.lab.tools import REPO

RELEASED_RULES, RULES = (
    yaml.safe_load((REPO / path).read_text())["rules"]
    for path in ("tests/integration/kube/released_clusterrole.yml", "docs/clusterrole.yml")
)
# Long enough for a machine that is busy with other tests.
PATIENT = 30


def task(check, cluster, rules=None, **options):
    kubeconfig = cluster.config("admin" if rules is None else "preflight", rules)
    return as_task(check, {"kubeconfig": kubeconfig, "timeout": PATIENT, **options})


def role(checks, cluster, rules=None, **variables):
    """One Told for each check. The variables are named without their prefix."""
    variables = {"kubeconfig": cluster.config("admin" if rules is None else "preflight", rules), **variables}
    settings = {f"preflight_{name}": value for name, value in {"timeout": PATIENT, **variables}.items()}
    return as_role(checks, Inventory({}, settings))


def problems(told):
    return [verdict for verdict in told.verdicts if not verdict.startswith(("pass", "skip"))]
