"""The mcs_endpoint check's part in a run: the URL that scaleup.yml will derive for each worker."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import ClassVar, Iterable

from ...module_utils.clock import utc_now
from ...module_utils.findings import Finding, Stop, combined, explain
from ...module_utils.inventory import WORKER
from ...module_utils.judges import mcs_endpoint, reachability
from ...module_utils.judges.reachability import Tried, checked_url, port_of
from ...module_utils.kube.kubeconfig import DEFAULT_PATH, Kubeconfig
from ...module_utils.kube.options import CLUSTER_OPTIONS
from ...module_utils.readers import basics
from ..access import playbook_kubeconfig
from ..questions import Question, ask
from ..run import Sources
from .base import CONTROLLER, NewNodeCheck, Options

API_PORT = 6443
# A load balancer may hide one bad server of three.
TRIES = 3


@dataclass(frozen=True)
class Origin:
    """What the URL is derived from. A `problem` concerns only the hosts whose variables do not name the server."""

    server: str = ""
    problem: Finding | None = None
    internal_api: str | None = None
    hosted: bool = False


class McsEndpoint(NewNodeCheck):
    name = "mcs_endpoint"
    runs_for = (WORKER,)
    judges = (mcs_endpoint, reachability)
    options: ClassVar[Options] = {**CLUSTER_OPTIONS, "url": {"type": "str"}}

    def skip_reason(self) -> str | None:
        if self.run.survey.seen.get(self.name, Origin()).hosted:
            return "A hosted cluster's nodes get their Ignition from the management cluster."
        return super().skip_reason()

    def survey(self, sources: Sources) -> Origin:
        if self.option("url"):
            return Origin()
        internal, hosted = None, False
        # The probe needs no API server, and other checks report a dead one.
        with contextlib.suppress(Stop):
            internal = basics.infrastructure(sources.cluster).get("apiServerInternalURI")
            hosted = basics.is_hosted(sources.cluster)
        try:
            return Origin(*self._first_server(sources), internal, hosted)
        except Stop as stop:
            return Origin("", explain(stop, CONTROLLER), internal, hosted)

    def questions(self, host: str) -> list[Question]:
        how = {"headers": mcs_endpoint.headers(self.run.playbook), "use_proxy": True, "tries": TRIES}
        return [ask("network.head", self._url(host), self.run.timeout, {**how, "side_port": self._api_port()})]

    def tried(self, host: str) -> Tried:
        return Tried.of(self._url(host), self.run.timeout, self.answer(host, *self.questions(host)))

    def judge(self, host: str) -> Iterable[Finding]:
        # Up to 4.3 the playbook rightly asks api itself.
        internal = self.seen.internal_api if self.run.playbook >= (4, 4) else None
        found = mcs_endpoint.judge(host, self.tried(host), self._api_port(), internal, utc_now())
        doubts = [self.seen.problem] if self.seen.problem and not self._named(host) else []
        return combined(doubts, found)

    def _first_server(self, sources: Sources) -> tuple[str, Finding | None]:
        in_use = sources.cluster.kubeconfig
        current = in_use.select(self.option("context"))[0]["server"]
        named = None if self.option("kubeconfig") else playbook_kubeconfig(self.run)
        config = Kubeconfig.load(named) if named else in_use
        first = _first(config)
        if not mcs_endpoint.same_cluster(first, current):
            return first, mcs_endpoint.WRONG_CLUSTER.about(
                "kubeconfig", kubeconfig=config.origin, first=first, current=current
            )
        if not named and self.run.options is None:
            # Without a variable scaleup.yml reads ~/.kube/config, whatever KUBECONFIG says.
            with contextlib.suppress(Stop):
                default = _first(Kubeconfig.load(DEFAULT_PATH))
                if not mcs_endpoint.same_cluster(default, current):
                    where = {"kubeconfig": DEFAULT_PATH, "first": default, "current": current}
                    return first, mcs_endpoint.WRONG_CLUSTER.about("kubeconfig", **where).only_warning()
        return first, None

    def _named(self, host: str) -> str | None:
        """The URL, where an option or the inventory gives it."""
        url = self.option("url") or self.variables.of(host, "openshift_node_bootstrap_endpoint")
        server = None if url else self.variables.of(host, "openshift_node_bootstrap_server")
        return self._on(server, host) if server else url and str(url)

    def _url(self, host: str) -> str:
        url = self._named(host)
        if not url:
            if self.seen.problem and self.seen.problem.status.blocks:
                raise Stop(self.seen.problem)
            port = self.variables.of(host, "openshift_node_bootstrap_port")
            url = self._on(mcs_endpoint.bootstrap_server(host, self.seen.server, self.run.playbook, port), host)
        return checked_url(url, "The config server's address")

    def _on(self, server: str, host: str) -> str:
        return f"{server}/config/{self.variables.of(host, 'openshift_node_machineconfigpool')}"

    def _api_port(self) -> int:
        known = self.seen.internal_api or self.seen.server
        return port_of(known) if known else API_PORT


def _first(config: Kubeconfig) -> str:
    server = next(iter(config.clusters.values()), {}).get("server")
    if not isinstance(server, str):
        raise config.invalid("its first cluster has no server.")
    return server
