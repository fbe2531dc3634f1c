"""Test the kubeconfig that the 4.x playbook passes to oc. It may differ from the gate's kubeconfig."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from ...core.findings import Finding, Observed, Stop, not_tested, observe
from ...core.pasted import looks_like_content
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.kubeconfig import DEFAULT_PATH
from ...sources.kube.objects import dig
from .judge import Login

_VARIABLE, _OVERRIDE = "openshift_kubeconfig_path", "openshift_node_kubeconfig_path"


@dataclass(frozen=True)
class Wanted:
    variable: str
    path: str | None
    """None if the value is not a path. Such a value may be a kubeconfig's content, so it is never shown."""
    is_task: bool
    is_default: bool = False


def wanted(request: Request) -> Wanted:
    named, is_task = request.playbook_kubeconfig, bool(request.task_host)
    variable = _OVERRIDE if request.setting(_OVERRIDE) else _VARIABLE
    if named and (not isinstance(named, str) or re.search(r"[{\n\0]", named) or looks_like_content(named)):
        return Wanted(variable, None, is_task)
    path = os.path.expanduser(named or DEFAULT_PATH)
    return Wanted(variable, os.path.realpath(path) if variable == _VARIABLE else path, is_task, is_default=not named)


def login(given: Wanted, sources: Sources) -> Observed[Login]:
    variable, path = given.variable, given.path
    if path is None:
        return Login(variable, f"the value of {variable}", problem="That is not a path.")
    if re.search(r"""[\s'"\\]""", path):
        return Login(variable, path, splits=True)
    # Unlike KUBECONFIG, this variable cannot list several files.
    if not os.path.isfile(path):
        return Login(variable, path, problem="There is no such file.", is_default=given.is_default)
    own = observe(lambda: _identity(sources.cluster))
    # A task may have only the playbook's kubeconfig. In the role, an API outage says nothing about that file.
    if isinstance(own, Finding) and not given.is_task:
        why = "the gate cannot read the cluster itself."
        return not_tested("Whether the playbook's kubeconfig logs in", why, own.remedy, "controller")
    is_shared = _is_gate_kubeconfig(path, sources)
    cluster = sources.cluster if is_shared else Cluster({"kubeconfig": [path]}, sources.timeout)
    theirs = own if is_shared else observe(lambda: _identity(cluster))
    if isinstance(theirs, Finding):
        return Login(variable, path, problem=theirs.summary)
    if not isinstance(own, Finding) and theirs != own:
        return Login(variable, path, problem="Its current context points to another cluster.")
    return Login(variable, path, pull_secret_problem=_pull_secret_problem(cluster))


def _pull_secret_problem(cluster: Cluster) -> str | None:
    """Return why this kubeconfig cannot get the pull secret, or None. The reply is discarded and never cached."""
    secret = "openshift-config", "pull-secret"
    try:
        cluster.transport.get(kinds.SECRETS.path(*secret), "get", kinds.SECRETS.describe(*secret))
    except Stop as stop:
        return stop.finding.summary
    return None


def _identity(cluster: Cluster) -> str:
    """Return the cluster's UID from the ClusterVersion, which the playbook also reads."""
    return str(dig(basics.cluster_version(cluster), "metadata", "uid"))


def _is_gate_kubeconfig(path: str, sources: Sources) -> bool:
    try:
        config, context = sources.cluster.kubeconfig, sources.cluster.context
        # The playbook uses the file's current context, whatever preflight_context says.
        return os.path.realpath(config.origin) == os.path.realpath(path) and context in (None, config.current)
    except Stop:
        return False
