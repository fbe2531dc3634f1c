"""The data sources of a run. All checks share one cluster client and one set of answers from hosts."""

from __future__ import annotations

import contextlib
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Iterator, Mapping

from ..core.clock import utc_now
from ..core.findings import Observed, Stop, bad_input, known, observe
from ..core.pasted import looks_like_content
from ..core.values import to_text
from ..core.versions import Version
from ..playbooks.scaleup import MACHINE, NODE
from ..sources.hosts.files import require_access
from ..sources.hosts.questions import IDENTITY, Ask, Hosts, Question, Visit, question
from ..sources.kube import basics, service_account
from ..sources.kube.cluster import Cluster
from ..sources.kube.errors import KUBECONFIG_INVALID, needs_live_cluster
from ..sources.kube.kubeconfig import Kubeconfig
from ..sources.kube.options import names_a_cluster, with_environment
from .request import Request

if TYPE_CHECKING:
    from ..sources.cloud.account import Account
    from ..sources.cloud.launch import Launch
    from ..sources.kube.machines import MachineSet

CAPTURE_VARIABLE, CONTEXT_VARIABLE = "preflight_must_gather", "preflight_context"
ADMIN, BOOTSTRAP = (question("files.read_secret", f"/etc/origin/master/{n}.kubeconfig") for n in ("admin", "bootstrap"))


def inventory_kubeconfig(request: Request) -> object:
    """Return the kubeconfig that the inventory names, or None if the options choose the cluster."""
    if names_a_cluster(request.options):
        return None
    return request.setting("preflight_kubeconfig") or request.playbook_kubeconfig


def inventory_context(request: Request) -> str | None:
    """Return preflight_context, unless the options choose the cluster or the context."""
    if names_a_cluster(request.options) or request.options.get("context"):
        return None
    value = request.setting(CONTEXT_VARIABLE)
    if isinstance(value, (bool, list, dict)):
        fix = "Give one name. To check several, set preflight_contexts and run the playbook scaleup.preflight.fleet."
        raise bad_input(f"{CONTEXT_VARIABLE} is not one name.", fix)
    return to_text(value).strip() or None


def capture_path(request: Request) -> str | None:
    """Return the must-gather's path. A task's options already have the inventory's, unless they name a cluster."""
    value = request.options.get("must_gather") if request.task_host else request.value("must_gather", CAPTURE_VARIABLE)
    if value is not None and (not isinstance(value, str) or looks_like_content(value) or "\0" in value):
        raise bad_input(f"{CAPTURE_VARIABLE} is not one path.", "Give the path of one folder or archive.")
    return value or None


def require_live(request: Request, what: str) -> None:
    """Raise `not_tested` for `what` if the run is on a must-gather.

    Call this before you use, or advise using, any source other than the cluster and the hosts.
    """
    if capture_path(request):
        raise needs_live_cluster(what)


def _unvisited(questions: Mapping[str, object], secret: bool) -> Iterator[Visit]:
    return (Visit(host, failure=needs_live_cluster("What needs a login to a host", host).finding) for host in questions)


class Sources:
    def __init__(self, request: Request, hosts: Hosts) -> None:
        self._capture = observe(lambda: capture_path(request))
        self.is_capture = self._capture is not None
        self._request, self.inventory = request, request.inventory
        self.hosts = Hosts(_unvisited) if self.is_capture else hosts
        self._first_master = request.scaleup.first_master if not request.task_host else None
        self._launches: dict[str, Observed[Launch]] = {}
        hosts.groups_of = request.scaleup.existing_in

    @cached_property
    def timeout(self) -> float:
        return self._request.timeout

    @cached_property
    def cluster(self) -> Cluster:
        request, capture = self._request, known(self._capture)
        if capture:
            # Imported late, since most runs need no archive formats.
            from ..sources.kube.capture.replay import CapturedCluster

            return CapturedCluster(capture, self.timeout)
        named, is_3x = inventory_kubeconfig(request), request.scaleup.is_3x
        chosen = {"context": context} if (context := inventory_context(request)) else {}
        # The role ignores K8S_AUTH_* here, because those variables could belong to another cluster.
        if named:
            return Cluster({**request.options, "kubeconfig": named, **chosen}, self.timeout, try_other_names=is_3x)
        if self._first_master:
            return Cluster(chosen, self.timeout, lambda: self._fetched(ADMIN, BOOTSTRAP), try_other_names=True)
        options = with_environment(request.options)
        if chosen:
            return Cluster({**request.options, "kubeconfig": options.get("kubeconfig"), **chosen}, self.timeout)
        # A pod that runs scaleup.yml, such as AWX's, is seldom in the cluster that is being scaled up.
        is_in_pod = request.scaleup.does(MACHINE) and service_account.is_only_login(options)
        return Cluster(options, self.timeout, service_account.kubeconfig if is_in_pod else None)

    @property
    def now(self) -> datetime:
        """Return the current time, or for a must-gather the time when it was made."""
        with contextlib.suppress(Exception):
            return self.cluster.transport.now if self.is_capture else utc_now()
        return utc_now()

    def without_hosts(self, request: Request) -> Sources:
        """Return sources for another request, which share this cluster and log in to no host."""
        other = Sources(request, Hosts(_unvisited))
        other.cluster, other.is_capture, other.timeout = self.cluster, self.is_capture, self.timeout
        return other

    def require_live(self, what: str) -> None:
        require_live(self._request, what)

    def release(self) -> Version | None:
        """Return the cluster's release, or None if it cannot be read."""
        with contextlib.suppress(Exception):
            return basics.release(self.cluster)
        return None

    def launch(self, machine_set: MachineSet, account: Account) -> Launch:
        """Return the cloud resources of a MachineSet. The cloud is asked only once, even if that fails."""

        def read() -> Launch:
            cluster_id = basics.infrastructure(self.cluster).get("infrastructureName") or ""
            return account.read_launch(machine_set, cluster_id, self.release() or (), self.timeout)

        if machine_set.name not in self._launches:
            self._launches[machine_set.name] = observe(read)
        return known(self._launches[machine_set.name])

    def bootstrap_kubeconfig(self) -> Kubeconfig | None:
        return self._fetched(BOOTSTRAP) if self._first_master else None

    def _fetched(self, wanted: Question, *besides: Question) -> Kubeconfig:
        """Read the first master's kubeconfig over ssh. Its content stays in this process."""
        scaleup, host = self._request.scaleup, str(self._first_master)
        # With no_log, Ansible also hides why ssh failed, so the login is first tried with a harmless question. The
        # hosts that are needed later are tried now too, so that several dead hosts cost one timeout.
        later = [*scaleup.existing_masters, *(scaleup.etcd_members if scaleup.kinds != (NODE,) else ())]
        self.hosts.send([Ask(dict.fromkeys([host, *later], (IDENTITY,)))])
        self.hosts.send([Ask({host: [wanted, *besides]})], secret=True)
        file = self.hosts.file(host, wanted)
        origin = f"{file.path} on {host}"
        require_access(host, file)
        if file.problem():
            raise Stop(KUBECONFIG_INVALID.about(host, path=origin, problem=f"it is {file.problem()}."))
        return Kubeconfig.parse(file.text.encode(), origin, remote=True)
