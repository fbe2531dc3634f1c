"""Which kubeconfig a run uses."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Callable, Sequence

from ..module_utils.findings import Stop
from ..module_utils.hostfiles import File, require_access
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.errors import KUBECONFIG_INVALID
from ..module_utils.kube.kubeconfig import Kubeconfig
from ..module_utils.kube.options import with_environment
from .questions import Question, ask
from .run import Run, Sources
from .visit import Visit

ADMIN, BOOTSTRAP = (
    ask("files.read_secret", f"/etc/origin/master/{name}.kubeconfig") for name in ("admin", "bootstrap")
)


def playbook_kubeconfig(run: Run) -> Any:
    """The file that a 4.x inventory names for scaleup.yml."""
    return run.setting("openshift_node_kubeconfig_path") or run.setting("openshift_kubeconfig_path")


class Access:
    """On 3.x the first master's files are fetched at most once, in secret, and stay in this process."""

    def __init__(self, run: Run, visit_first_master: Callable[[Sequence[Question]], Visit]) -> None:
        self._run, self._visit_first_master = run, visit_first_master

    def sources(self) -> Sources:
        run = self._run
        if self._named or run.plan.first_master:
            # K8S_AUTH_* could lead to another cluster than the one that the scale-up will change.
            load = (lambda: Kubeconfig.load(self._named)) if self._named else (lambda: self._fetched(ADMIN))
            cluster = Cluster({}, run.timeout, load, try_other_names=run.plan.is_3x)
        else:
            cluster = Cluster(with_environment({}), run.timeout)
        return Sources(cluster, (lambda: self._fetched(BOOTSTRAP)) if run.plan.first_master else None)

    @cached_property
    def _named(self) -> Any:
        return self._run.setting("preflight_kubeconfig") or playbook_kubeconfig(self._run)

    @cached_property
    def _visit(self) -> Visit:
        return self._visit_first_master([BOOTSTRAP] if self._named else [ADMIN, BOOTSTRAP])

    def _fetched(self, question: Question) -> Kubeconfig:
        file = File.of(question.first_argument, self._visit.answer(question))
        origin = f"{file.path} on {self._visit.host}"
        require_access(self._visit.host, file)
        if file.problem():
            raise Stop(KUBECONFIG_INVALID.about(self._visit.host, path=origin, problem=f"it is {file.problem()}."))
        return Kubeconfig.parse(file.text.encode(), origin, remote=True)
