"""Poll the cluster. The first poll lists everything. Later ones fetch only what concerns the nodes that are joining."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Collection

from ...core.findings import Finding, Stop, bad_input
from ...core.text import suggestion
from ...core.versions import dotted
from ...playbooks.releases import Playbook
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.csrs import KUBELET_SIGNERS, Csr, State
from ...sources.kube.errors import NotCollected
from ...sources.kube.machines import NAMESPACE, SET_LABEL, Machine, MachineSet
from ...sources.kube.mirror import Mirror
from ...sources.kube.objects import Node
from ...sources.kube.transport import Forbidden
from .expected import SINCE_FOR_A_WATCH, SINCE_FOR_ONE_POLL, Inputs
from .master_poller import MasterPoller
from .snapshot import Setting, Snapshot

# The controller's clock and the cluster's may differ by this much.
_CLOCK_SLACK = timedelta(minutes=5)


@dataclass(frozen=True)
class ObjectsToPoll:
    """The names of the objects to fetch again."""

    nodes: Collection[str] = field(default_factory=set)
    machines: Collection[str] = field(default_factory=set)
    csrs: Collection[str] = field(default_factory=set)


class Poller:
    def __init__(self, given: Inputs, cluster: Cluster) -> None:
        self._given, self._cluster = given, cluster
        self._nodes = Mirror(cluster, kinds.NODES, Node.of)
        self._sets = Mirror(cluster, kinds.MACHINE_SETS, MachineSet.of, NAMESPACE)
        self._machines: Mirror[Machine] | None = Mirror(cluster, kinds.MACHINES, Machine.of, NAMESPACE)
        self._csr_versions = [Mirror(cluster, kind, partial(Csr.of, in_full=True)) for kind in kinds.CSRS]
        self._csrs = self._csr_versions[0]
        self._had_node_at_first: set[str] | None = None
        self._known_nodes: set[str] = set()
        self._gaps: list[Finding] = []
        self._masters = MasterPoller(cluster) if given.change else None

    def with_masters(self, seen: Snapshot) -> Snapshot:
        """Add the etcd members to this snapshot, and to every later one."""
        self._masters = self._masters or MasterPoller(self._cluster)
        return replace(seen, masters=self._masters.read(seen))

    def everything(self) -> Snapshot:
        self._cluster.forget()
        setting = self._setting
        if self._given.growth:
            self._sets.load()
        self._load_machines()
        # Read the Nodes first, so that a node's CSRs are at least as recent as its Node object.
        self._nodes.load()
        self._load_csrs()
        return self._snapshot(setting)

    def changes(self, to_poll: ObjectsToPoll) -> Snapshot:
        self._cluster.forget()
        if self._given.growth:
            self._sets.fetch([self._given.growth.name])
        if self._machines:
            self._update_machines(self._machines, to_poll.machines)
        # A client CSR always comes before a Node, and has the name that the kubelet chose.
        announced = {csr.node for csr in self._csrs.items.values() if self._announces_a_node(csr)}
        masters = [name for name, node in self._nodes.items.items() if self._masters and node.runs_etcd]
        self._nodes.fetch({*to_poll.nodes, *announced, *masters})
        if self._nodes.has_unseen_changes():
            self._nodes.load()
        self._update_csrs(to_poll.csrs)
        return self._snapshot(self._setting)

    def _announces_a_node(self, csr: Csr) -> bool:
        is_recent = csr.created > self._setting.began - timedelta(hours=1)
        return csr.kind == "client" and csr.state is State.ISSUED and is_recent and csr.node not in self._nodes.items

    @cached_property
    def _setting(self) -> Setting:
        cluster, given = self._cluster, self._given.since
        waits = bool(self._given.wait_s) and not cluster.is_must_gather
        since = (SINCE_FOR_A_WATCH if waits else SINCE_FOR_ONE_POLL) if given is None else given
        release = basics.release(cluster)
        if release and not Playbook.of(release).bootstraps:
            problem = f"A node of OpenShift {dotted(release)} files no CSRs, so its join cannot be followed."
            raise bad_input(problem, "Use this on 3.10 and later. Run: oc get nodes")
        is_hosted, is_bare_metal = basics.is_hosted(cluster), basics.platform(cluster) == "BareMetal"
        now = cluster.transport.now
        if isinstance(since, datetime) and since > now + _CLOCK_SLACK:
            problem = f"since is {since:%Y-%m-%d %H:%M} UTC, but by the cluster's clock it is {now:%Y-%m-%d %H:%M} UTC."
            raise bad_input(problem, "Give an earlier time. A time without a zone is taken as UTC.")
        moment = since if isinstance(since, datetime) else now - since
        playbook = Playbook.of(release) if release else None
        change = self._given.change
        setting = Setting(
            playbook, is_hosted, is_bare_metal, cluster.is_must_gather, now, moment, given is not None, waits, change
        )
        if change and not setting.has_etcd_members:
            raise bad_input(
                "Only an OpenShift 4 cluster that is not hosted can add a control-plane node.",
                "Leave preflight_scaleup and preflight_replace out, and name the nodes to follow.",
            )
        return setting

    def _load_machines(self) -> None:
        try:
            if self._machines:
                self._machines.load()
        except (Forbidden, NotCollected) as refusal:
            # Named nodes can be followed without their Machines. A must-gather has none if the cluster has none.
            is_needed = self._given.growth or (self._given.change and isinstance(refusal, Forbidden))
            if is_needed or self._had_node_at_first is not None:
                raise
            self._machines = None

    def _update_machines(self, machines: Mirror[Machine], names: Collection[str]) -> None:
        growth = self._given.growth
        # If a named node's Machine appears later under another name, it is found when a stage becomes overdue.
        masters = [name for name, machine in machines.items.items() if self._masters and machine.runs_etcd]
        machines.fetch({*names, *masters, *(host.subject for host in self._given.hosts)})
        if self._masters and machines.has_unseen_changes() is not False:
            machines.load()
        if not growth or machines.has_unseen_changes() is False:
            return
        if self._labels_its_machines(growth.name):
            machines.reload(lambda machine: machine.owner == growth.name, labels=f"{SET_LABEL}={growth.name}")
        else:
            machines.load()

    def _labels_its_machines(self, name: str) -> bool:
        return name in self._sets.items and self._sets.items[name].machine_labels.get(SET_LABEL) == name

    def _load_csrs(self) -> None:
        try:
            for csrs in self._csr_versions:
                csrs.load()
                if csrs.exists:
                    self._csrs = csrs
                    return
        except NotCollected as gap:
            # A must-gather has no file of CSRs if the cluster had none, as when no new machine has got that far.
            self._gaps = [gap.finding]
            return
        raise self._cluster.transport.bad_reply("it serves no certificatesigningrequests")

    def _update_csrs(self, names: Collection[str]) -> None:
        csrs = self._csrs
        if csrs.has_unseen_changes() is False:
            csrs.fetch(names)
        elif csrs is self._csr_versions[0]:
            csrs.reload(lambda csr: csr.is_of_kubelet, fields=[f"spec.signerName={name}" for name in KUBELET_SIGNERS])
        else:
            # v1beta1 cannot select by signer.
            csrs.load()

    def _snapshot(self, setting: Setting) -> Snapshot:
        machines = list(self._machines.items.values()) if self._machines else None
        if self._had_node_at_first is None:
            self._had_node_at_first = {machine.name for machine in machines or () if machine.node}
        self._known_nodes.update(self._nodes.items)
        mirrors = (self._nodes, self._csrs, self._machines)
        seen = Snapshot(
            setting,
            self._cluster.transport.now,
            dict(self._nodes.items),
            machines,
            self._machine_set(),
            list(self._csrs.items.values()),
            had_node_at_first=self._had_node_at_first,
            deleted_nodes=self._known_nodes - set(self._nodes.items),
            complaints=[*self._gaps, *(found for mirror in mirrors if mirror for found in mirror.complaints)],
        )
        return self.with_masters(seen) if self._masters else seen

    def _machine_set(self) -> MachineSet | None:
        growth, sets = self._given.growth, self._sets
        if not growth or growth.name in sets.items:
            return sets.items[growth.name] if growth else None
        for complaint in sets.complaints:
            if growth.name in (*complaint.evidence.get("names", ()), *complaint.evidence.get("missing", ())):
                raise Stop(complaint)
        fix = suggestion(growth.name, sets.items) if sets.items else "This cluster has none: name the nodes instead."
        raise bad_input(f"There is no MachineSet {growth.name}.", fix)
