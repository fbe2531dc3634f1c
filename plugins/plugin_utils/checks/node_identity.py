"""The node_identity check's part in a run."""

from __future__ import annotations

import contextlib
from functools import cached_property
from typing import ClassVar, Iterable, Iterator, Sequence

from ...module_utils.findings import Finding, Stop, or_else
from ...module_utils.inventory import MASTER, NODE, WORKER
from ...module_utils.judges import node_identity
from ...module_utils.judges.node_identity import Identity, MasterView
from ...module_utils.kube.cluster import Listing
from ...module_utils.kube.options import CLUSTER_OPTIONS
from ...module_utils.objects import Node
from ...module_utils.readers import basics
from ..questions import Question, ask
from ..run import Sources
from .base import IDENTITY, NewNodeCheck, Options

_PROXY_FILES = (
    "/etc/origin/master/master.env",
    *(f"/etc/sysconfig/{product}-master-api" for product in ("atomic-openshift", "origin")),
)
_PROXY_SETTINGS = [ask("files.read_settings", path, ["HTTPS_PROXY", "NO_PROXY"]) for path in _PROXY_FILES]


class NodeIdentity(NewNodeCheck):
    name = "node_identity"
    runs_for = (NODE, MASTER, WORKER)
    judges = (node_identity,)
    options: ClassVar[Options] = CLUSTER_OPTIONS

    def survey(self, sources: Sources) -> Listing[list[Node]]:
        return basics.nodes(sources.cluster)

    def hosts(self) -> Sequence[str]:
        return [*self.plan.new_nodes, *self._masters]

    def questions(self, host: str) -> list[Question]:
        if host in self._masters:
            return [*_PROXY_SETTINGS, *map(self._resolving, self._hosts_by_name)]
        return [IDENTITY, *self._leftovers()]

    def judge(self, host: str) -> Iterable[Finding]:
        identity, release = self._identity(host), self.run.release

        def problems() -> Iterator[Finding]:
            files = [self.file(host, question) for question in self._leftovers()]
            leftovers = [file.path for file in files if file.state in ("file", "folder")]
            own = list(node_identity.own_name(identity, self._hosts_by_name[identity.name], leftovers))
            yield from own
            if not any(finding.status.blocks for finding in own):
                yield from self._from_masters(identity)
            yield from self.seen.complaints()
            yield from node_identity.among_nodes(identity, self._nodes, release)

        return or_else(problems(), lambda: node_identity.OK.about(host, name=identity.name))

    def _from_masters(self, identity: Identity) -> Iterator[Finding]:
        views = []
        for master in self._masters:
            try:
                resolved = self.answer(master, self._resolving(identity.name))["addresses"]
                proxied = [
                    found for found in (self.answer(master, q) for q in _PROXY_SETTINGS) if found.get("HTTPS_PROXY")
                ]
                views.append(MasterView(master, resolved, proxied[0].get("NO_PROXY", "") if proxied else None))
            except Stop as stop:
                yield stop.finding
        yield from node_identity.from_masters(identity, views, self.run.release)

    def _identity(self, host: str) -> Identity:
        answer = self.answer(host, IDENTITY)
        override = self.variables.of(host, "openshift_kubelet_name_override") if self.plan.is_3x else None
        # ansible_host may be a floating address, which is on none of the host's interfaces.
        addresses = [a for a in answer["addresses"] if a != "::1" and not a.startswith("127.")]
        return Identity(host, str(override or answer["hostname"]).lower(), addresses + self.variables.aliases(host))

    @cached_property
    def _hosts_by_name(self) -> dict[str, list[str]]:
        hosts: dict[str, list[str]] = {}
        for host in self.plan.new_nodes:
            # A host that could not be asked says so in its own result.
            with contextlib.suppress(Stop):
                hosts.setdefault(self._identity(host).name, []).append(host)
        return {name: found for name, found in hosts.items() if found}

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.name: node for node in self.seen.value}

    @cached_property
    def _masters(self) -> list[str]:
        new = set(self.plan.all_new_nodes)
        return [host for host in self.plan["masters"] if host not in new] if self.plan.is_3x else []

    def _resolving(self, name: str) -> Question:
        return ask("network.resolve", name, self.run.timeout)

    def _leftovers(self) -> list[Question]:
        paths = node_identity.LEFTOVERS_3 if self.run.release < (4,) else node_identity.LEFTOVERS_4
        return [ask("files.inspect", path) for path in paths]
