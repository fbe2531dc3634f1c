"""The security_group check's part in a run: the flows that a join needs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from ...module_utils.cloud import codes
from ...module_utils.cloud.check import Flow, check_flows, resolve
from ...module_utils.findings import ERROR, Code, Finding, Stop, bad_input
from ...module_utils.inventory import MACHINE, MASTER, NODE, WORKER, to_list
from ...module_utils.judges.mcs_endpoint import DEFAULT_PORT
from ...module_utils.judges.node_identity import KUBELET_PORT
from ...module_utils.judges.reachability import port_of
from ...module_utils.readers import basics
from ..questions import Question
from ..run import Sources
from .api_endpoint import ApiEndpoint
from .base import CONTROLLER, Check
from .mcs_endpoint import API_PORT, McsEndpoint

NO_PATH = Code(
    "no_address",
    ERROR,
    "This host has no address or no route for {name}, so there is no packet to follow.",
    "Repair that first: mcs_endpoint and api_endpoint say how.",
)
NO_MASTERS = Code(
    "no_masters",
    ERROR,
    "No node is a master with an internal address, so the kubelet's port and the overlay's could not be judged.",
    "Check the masters' role labels and addresses. Run: oc get nodes --output=wide",
)

OVERLAY_PORTS = {"OVNKubernetes": 6081, "OpenShiftSDN": 4789}
_OTHER_NETWORKS_3 = ("flannel", "calico", "contiv", "kuryr", "nsx", "nuage")
# What a probe's outcome says about the cloud's filters. A refusal may come from either end's own firewall.
_REACHED = {"timeout": False, "answered": True, "tls": True, "stalled": True, "closed": True}


@dataclass(frozen=True)
class Peers:
    masters: Sequence[str]
    overlay_port: int | None
    internal_api: str | None = None
    hosted: bool = False


class SecurityGroup(Check):
    name = "security_group"
    runs_for = (NODE, MASTER, WORKER, MACHINE)
    judges = (codes,)
    reads_cluster = True
    visits_hosts = True

    @classmethod
    def own_codes(cls) -> list[Code]:
        return [*super().own_codes(), NO_PATH, NO_MASTERS]

    def skip_reason(self) -> str | None:
        if not self.run.setting("preflight_cloud_provider"):
            return "preflight_cloud_provider is not set."
        return super().skip_reason() or (None if self.plan.does(MACHINE) or self.hosts() else "There is no new host.")

    def survey(self, sources: Sources) -> Peers:
        for probe in self._probes.values():
            if probe.name not in self.run.survey.durations:
                probe.take_survey(sources)
        cluster = sources.cluster
        # Before 3.9 no label marks a master.
        names = [name for host in self.plan["masters"] if self.plan.is_3x for name in self.variables.aliases(host)]
        nodes = [node for node in basics.nodes(cluster).value if node.is_master or any(map(node.goes_by, names))]
        masters = [address for node in nodes for address in node.addresses]
        if self.plan.is_3x:
            return Peers(masters, self._overlay_port_3())
        overlay_port = OVERLAY_PORTS.get(basics.network(cluster).get("networkType", ""))
        internal_api = basics.infrastructure(cluster).get("apiServerInternalURI")
        return Peers(masters, overlay_port, internal_api, basics.is_hosted(cluster))

    def hosts(self) -> Sequence[str]:
        return self.plan.new_nodes

    def questions(self, host: str) -> list[Question]:
        return [question for probe in self._probes.values() for question in probe.questions_for(host)]

    def reports_on(self) -> Sequence[str]:
        return [CONTROLLER]

    def judge(self, host: str) -> Iterable[Finding]:
        unknown: list[Finding] = []
        flows = list(self._of_machines() if self.plan.does(MACHINE) else self._of_hosts(unknown))
        # A host that was not reached fails both probes in the same way.
        yield from {(finding.subject, finding.summary): finding for finding in unknown}.values()
        if not self.seen.masters and not self.seen.hosted:
            yield NO_MASTERS.about("cluster")
        if flows:
            setting = self.run.setting
            yield from check_flows(
                str(setting("preflight_cloud_provider")),
                flows,
                cloud=setting("preflight_cloud"),
                profile=setting("preflight_cloud_profile"),
                region=setting("preflight_cloud_region"),
                network=setting("preflight_cloud_network"),
                machine_groups=to_list(setting("preflight_machine_groups")),
                timeout=self.run.timeout,
            )

    def _overlay_port_3(self) -> int | None:
        flag, master = self.variables.flag, self.plan.first_master
        other = any(flag(master, f"openshift_use_{name}") for name in _OTHER_NETWORKS_3)
        if other or not flag(master, "openshift_use_openshift_sdn", True):
            return None
        return self.run.number("openshift_sdn_vxlan_port") or OVERLAY_PORTS["OpenShiftSDN"]

    @cached_property
    def _probes(self) -> dict[str, McsEndpoint | ApiEndpoint]:
        """Their questions are asked once, whether or not they run themselves."""
        return {"config server": McsEndpoint(self.run), "API": ApiEndpoint(self.run)}

    def _of_hosts(self, unknown: list[Finding]) -> Iterator[Flow]:
        """On the addresses that each host resolved and used."""
        peers = self.seen
        probes = {purpose: probe for purpose, probe in self._probes.items() if not probe.skip_reason()}
        for host in self.hosts():
            sources = set()
            for purpose, probe in probes.items():
                try:
                    tried = probe.tried(host)
                except Stop as stop:
                    unknown.append(stop.finding)
                    continue
                # Through a proxy it is the proxy that connects.
                routed = [attempt for attempt in tried.attempts if attempt.source and not tried.proxy]
                if not routed and not tried.proxy:
                    unknown.append(NO_PATH.about(host, name=tried.name))
                for attempt in routed:
                    sources.add(str(attempt.source))
                    reached = _REACHED.get(attempt.outcome)
                    yield Flow(str(attempt.source), attempt.address, "tcp", tried.port, host, purpose, reached)
            for source in sorted(sources):
                yield from _with_masters(source, host, peers)

    def _of_machines(self) -> Iterator[Flow]:
        peers, addresses = self.seen, self.run.machine_addresses
        target = self.run.setting("preflight_cloud_target") or urlsplit(peers.internal_api or "").hostname
        if not addresses:
            raise bad_input(
                "The new machines' addresses are not known.",
                "Set preflight_machine_addresses to them, or to their subnet.",
            )
        if not target:
            raise bad_input(
                "The cluster does not show its internal API name.",
                "Set preflight_cloud_target to the address of api-int.",
            )
        targets = resolve(str(target), self.run.timeout)
        api_port = port_of(peers.internal_api) if peers.internal_api else API_PORT
        for address in addresses:
            for server in _same_family(address, targets) or targets:
                if not peers.hosted:
                    yield Flow(address, server, "tcp", DEFAULT_PORT, address, "config server")
                yield Flow(address, server, "tcp", api_port, address, "API")
            yield from _with_masters(address, address, peers)


def _with_masters(address: str, subject: str, peers: Peers) -> Iterator[Flow]:
    """Nothing listens on these yet, so no probe can test them."""
    for master in _same_family(address, peers.masters):
        yield Flow(master, address, "tcp", KUBELET_PORT, subject, "kubelet")
        if peers.overlay_port:
            yield Flow(master, address, "udp", peers.overlay_port, subject, "overlay")
            yield Flow(address, master, "udp", peers.overlay_port, subject, "overlay")


def _same_family(address: str, others: Sequence[str]) -> list[str]:
    return [other for other in others if (":" in other) == (":" in address)]
