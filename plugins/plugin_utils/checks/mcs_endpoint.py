"""The mcs_endpoint check's part in a run: the URL that scaleup.yml will derive for each worker."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from typing import Any, ClassVar, Iterable, Mapping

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

_SERVER, _ENDPOINT = "openshift_node_bootstrap_server", "openshift_node_bootstrap_endpoint"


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
        if self.run.options is not None and self.run.release < (4,):
            return "A 3.x cluster has no machine config server."
        return super().skip_reason()

    def survey(self, sources: Sources) -> Origin:
        if self.option("url"):
            return Origin()
        status: Mapping[str, Any] = {}
        hosted = False
        # The probe needs no API server, and other checks report a dead one.
        with contextlib.suppress(Stop):
            status, hosted = basics.infrastructure(sources.cluster), basics.is_hosted(sources.cluster)
        internal = status.get("apiServerInternalURI")
        try:
            return Origin(*self._first_server(sources, [internal, status.get("apiServerURL")]), internal, hosted)
        except Stop as stop:
            return Origin("", explain(stop, CONTROLLER), internal, hosted)

    def questions(self, host: str) -> list[Question]:
        how = {"headers": mcs_endpoint.headers(self.run.playbook), "use_proxy": True, "tries": TRIES}
        return [ask("network.head", self._url(host), self.run.timeout, {**how, "side_port": self._api_port()})]

    def tried(self, host: str) -> Tried:
        return Tried.of(self._url(host), self.run.timeout, self.answer(host, *self.questions(host)))

    def judge(self, host: str) -> Iterable[Finding]:
        derived = self._is_derived(host)
        # Up to 4.3 the playbook rightly asks api itself.
        internal = self.seen.internal_api if derived and self.run.playbook >= (4, 4) else None
        found = mcs_endpoint.judge(host, self.tried(host), self._api_port(), internal, utc_now())
        return combined([self.seen.problem] if self.seen.problem and derived else [], found)

    def _first_server(self, sources: Sources, own_urls: Iterable[str | None]) -> tuple[str, Finding | None]:
        in_use = sources.cluster.kubeconfig
        current = _without_login(in_use.select(self.option("context"))[0]["server"])
        # The controller may reach the cluster by an address or through a tunnel.
        ours = [current, *filter(None, own_urls)]

        def is_ours(server: str) -> bool:
            return any(mcs_endpoint.same_cluster(server, url) for url in ours)

        named = None if self.option("kubeconfig") else playbook_kubeconfig(self.run)
        config = Kubeconfig.load(named) if named else in_use
        first = _first(config)
        if not is_ours(first):
            return first, mcs_endpoint.WRONG_CLUSTER.about(
                "kubeconfig", kubeconfig=config.origin, first=first, current=current
            )
        if not named and self.run.options is None:
            # Without a variable scaleup.yml reads ~/.kube/config, whatever KUBECONFIG says.
            try:
                default = _first(Kubeconfig.load(DEFAULT_PATH))
            except Stop:
                return first, mcs_endpoint.NO_KUBECONFIG.about("kubeconfig", kubeconfig=DEFAULT_PATH)
            if not is_ours(default):
                where = {"kubeconfig": DEFAULT_PATH, "first": default, "current": current}
                return first, mcs_endpoint.WRONG_CLUSTER.about("kubeconfig", **where).only_warning()
        return first, None

    def _url(self, host: str) -> str:
        url = self.option("url") or self._as_in_the_playbook(host, self.seen.server)
        if self._is_derived(host):
            if self.seen.problem and self.seen.problem.status.blocks:
                raise Stop(self.seen.problem)
            if not mcs_endpoint.has_port(self.seen.server):
                raise Stop(mcs_endpoint.NO_PORT.about(host, server=self.seen.server, derived=url))
        return checked_url(url, "The config server's address")

    def _is_derived(self, host: str) -> bool:
        """Whether the kubeconfig has a say. An override may be a template that builds on it."""
        if self.option("url"):
            return False
        one, other = (self._as_in_the_playbook(host, f"https://{name}.invalid:1") for name in ("one", "other"))
        return one != other

    def _as_in_the_playbook(self, host: str, first_server: str) -> str:
        port = self.variables.of(host, "openshift_node_bootstrap_port")
        defaults = {
            "openshift_node_kubeconfig": {"clusters": [{"cluster": {"server": first_server}}]},
            _SERVER: mcs_endpoint.bootstrap_server(first_server, self.run.playbook, port),
        }
        variables, pool = self.variables.with_defaults(defaults), "openshift_node_machineconfigpool"
        named = variables.of(host, _ENDPOINT)
        return str(named or f"{variables.of(host, _SERVER)}/config/{variables.of(host, pool)}")

    def _api_port(self) -> int:
        with contextlib.suppress(ValueError):
            for url in (self.seen.internal_api, self.seen.server):
                if url:
                    return port_of(url)
        return API_PORT


def _first(config: Kubeconfig) -> str:
    server = next(iter(config.clusters.values()), {}).get("server")
    if not isinstance(server, str):
        raise config.invalid("its first cluster has no server.")
    return _without_login(server)


def _without_login(server: str) -> str:
    return re.sub(r"^(\w+://)?.*@", r"\1", server)
