"""The node_identity check's part in a run."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Iterable, Iterator, Sequence

from ...module_utils import hostfiles
from ...module_utils.findings import Finding, Stop, or_else
from ...module_utils.inventory import MASTER, NODE, WORKER
from ...module_utils.judges import node_identity
from ...module_utils.judges.node_identity import Identity, MasterView
from ...module_utils.kube.cluster import Listing
from ...module_utils.kube.options import CLUSTER_OPTIONS
from ...module_utils.objects import Node
from ...module_utils.readers import basics
from ..probe.network import resolve
from ..questions import Question, ask
from ..run import Sources
from .base import IDENTITY, NewNodeCheck, Options

_POD_SETTINGS = ("/etc/origin/master/master.env",)
_UNIT_SETTINGS = tuple(
    f"/etc/sysconfig/{product}-{unit}"
    for unit in ("master-api", "master")
    for product in ("atomic-openshift", "origin")
)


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
            settings = (question for pair in self._settings() for question in pair)
            return [*settings, *map(self._resolving, self._hosts_by_name)]
        return [IDENTITY, *self._leftovers(), *([self.full_name] if self.run.release < (4,) else [])]

    def judge(self, host: str) -> Iterable[Finding]:
        identity = self._identity(host)

        def problems() -> Iterator[Finding]:
            files = [self.file(host, question) for question in self._leftovers()]
            leftovers = [file.path for file in files if file.state in ("file", "folder")]
            own = list(node_identity.own_name(identity, self._hosts_by_name[identity.name], leftovers))
            yield from own
            if self._override_is_refused(host):
                yield node_identity.OVERRIDE.about(host, name=identity.name)
            if not any(finding.status.blocks for finding in own):
                yield from self._from_masters(identity)
            yield from self.seen.complaints()
            yield from node_identity.among_nodes(identity, self._nodes, self.run.playbook, self._established)

        return or_else(problems(), lambda: node_identity.OK.about(host, name=identity.name))

    def _from_masters(self, identity: Identity) -> Iterator[Finding]:
        views = []
        for master in self._masters:
            try:
                views.append(self._view(master, identity.name))
            except Stop as stop:
                yield stop.finding
        if any(view.resolved and not set(view.resolved) & set(identity.addresses) for view in views):
            # Ansible may have logged in by a name that leads to a floating address.
            login = self.variables.aliases(identity.host)[-1]
            floating = resolve(login, self.run.timeout)["addresses"]
            identity = replace(identity, addresses=[*identity.addresses, *floating])
        yield from node_identity.from_masters(identity, views, self.run.release)

    def _view(self, master: str, name: str) -> MasterView:
        resolved = self.answer(master, self._resolving(name))["addresses"]
        for inspecting, reading in self._settings():
            file, found = self.file(master, inspecting), self.answer(master, reading)
            if file.state == "denied":
                raise Stop(hostfiles.DENIED.about(master, path=file.path))
            # Before Go 1.16, HTTP_PROXY also serves https when HTTPS_PROXY is empty.
            if found.get("HTTPS_PROXY") or found.get("HTTP_PROXY"):
                return MasterView(master, resolved, found.get("NO_PROXY", ""), file.path)
        return MasterView(master, resolved)

    def _identity(self, host: str) -> Identity:
        answer = self.answer(host, IDENTITY)
        # ansible_host may be a floating address, which is on none of the host's interfaces.
        addresses = [a for a in answer["addresses"] if a != "::1" and not a.startswith("127.")]
        name = answer["hostname"]
        if self.run.release < (3, 10):
            name = node_identity.name_up_to_3_9(self.answer(host, self.full_name), name, addresses)
        if self.run.release < (4,):
            name = self.named_by_inventory(host) or name
        return Identity(host, str(name).lower(), addresses + self.variables.aliases(host))

    def _override_is_refused(self, host: str) -> bool:
        if (
            not (3, 10, 54) <= self.run.playbook < (4,)
            or self.run.release >= (4,)
            or self.named_by_inventory(host) is None
        ):
            return False
        return bool(self.variables.of(host, "openshift_cloudprovider_kind") != "azure")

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
    def _established(self) -> list[str]:
        new = set(self.plan.all_new_nodes)
        return [host for group in ("masters", "nodes", "workers") for host in self.plan[group] if host not in new]

    @cached_property
    def _masters(self) -> list[str]:
        new = set(self.plan.all_new_nodes)
        return [host for host in self.plan["masters"] if host not in new] if self.plan.is_3x else []

    def _settings(self) -> list[tuple[Question, Question]]:
        """By release, since an upgrade leaves the old files behind."""
        paths = _POD_SETTINGS if self.run.release >= (3, 10) else _UNIT_SETTINGS
        names = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]
        return [(ask("files.inspect", path), ask("files.read_settings", path, names)) for path in paths]

    def _resolving(self, name: str) -> Question:
        return ask("network.resolve", name, self.run.timeout)

    def _leftovers(self) -> list[Question]:
        paths = node_identity.LEFTOVERS_3 if self.run.release < (4,) else node_identity.LEFTOVERS_4
        return [ask("files.inspect", path) for path in paths]
