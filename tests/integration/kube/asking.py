"""Runs the API checks in this process, as their modules do, which is much quicker than through Ansible."""

from ansible_collections.scaleup.preflight.plugins.module_utils.findings import Result
from ansible_collections.scaleup.preflight.plugins.module_utils.judges import control_plane as control_plane_judge
from ansible_collections.scaleup.preflight.plugins.module_utils.judges import csr_backlog as csr_backlog_judge
from ansible_collections.scaleup.preflight.plugins.module_utils.readers import cluster_health as cluster_health_reader
from ansible_collections.scaleup.preflight.plugins.module_utils.readers import control_plane as control_plane_reader
from ansible_collections.scaleup.preflight.plugins.module_utils.readers import csr_backlog as csr_backlog_reader
from ansible_collections.scaleup.preflight.plugins.modules import cluster_health, control_plane, csr_backlog

MODULES = {"csr_backlog": csr_backlog, "control_plane": control_plane, "cluster_health": cluster_health}
# Long enough that a busy machine never passes for a dead server.
PATIENT = 30


class Told:
    def __init__(self, result):
        self.status, self.findings = result.status.value, result.findings
        self.codes = [finding.name for finding in self.findings]
        self.said = [(finding.name, finding.status.value, finding.subject) for finding in self.findings]
        self.summary, self.remedy, self.evidence = (
            getattr(self.findings[0], part) for part in ("summary", "remedy", "evidence")
        )
        self.text = str(result.to_dict())

    def __repr__(self):
        return self.text


def ask(check, kubeconfig, **params):
    module = MODULES[check]
    defaults = {name: option.get("default") for name, option in module.OPTIONS.items()}
    params = {**defaults, "timeout": PATIENT, "kubeconfig": kubeconfig, **params}
    return Told(Result.of(check, lambda: module.check(params)))


def ask_all(cluster):
    """The three checks on one client, as in the role."""
    judges = {
        "csr_backlog": lambda: csr_backlog_judge.judge(csr_backlog_reader.observe(cluster)),
        "control_plane": lambda: control_plane_judge.judge(control_plane_reader.observe(cluster)),
        "cluster_health": lambda: cluster_health_reader.check(cluster, cluster_health_reader.Join()),
    }
    return [Told(Result.of(name, judge)) for name, judge in judges.items()]
