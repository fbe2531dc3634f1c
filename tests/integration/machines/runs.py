"""Checks in this process, against a lab cluster."""

import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from ansible_collections.scaleup.preflight.plugins.plugin_utils.adapters.probe_command import ProbeCommand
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


def from_probe_host(checks, site, **variables):
    """The probe runs on the host, without the way there by ssh."""

    def visit(questions, _):
        for name, asked in questions.items():
            command = ProbeCommand(asked, 2 * PATIENT)
            yield Visit(name, command.answers(site.hosts[name].run("sh", "-c", command.text(None)).stdout))

    variables = {"kubeconfig": str(site.kubeconfig), "probe_host": "bastion", "timeout": PATIENT, **variables}
    settings = {f"preflight_{name}": value for name, value in variables.items()}
    return as_role(checks, Inventory({"all": ["bastion", "worker-1"]}, settings), visit)


def problems(told):
    return [verdict for verdict in told.verdicts if not verdict.startswith(("pass", "skip"))]
