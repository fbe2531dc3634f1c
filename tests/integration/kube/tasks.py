"""The API checks in this process, which is much quicker than through Ansible."""

from tests.lab.in_process import as_task

# Long enough that a busy machine never passes for a dead server.
PATIENT = 30


def ask(check, kubeconfig, **options):
    return as_task(check, {"timeout": PATIENT, "kubeconfig": kubeconfig, **options})


def ask_all(cluster):
    """The three checks on one client, as in the role."""
    return [as_task(check, {}, cluster=cluster) for check in ("csr_backlog", "control_plane", "cluster_health")]
