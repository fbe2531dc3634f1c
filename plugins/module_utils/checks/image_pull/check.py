"""Find the sources of each new node's images, and test those sources from its host."""

from __future__ import annotations

import contextlib
import functools
from dataclasses import dataclass
from typing import Iterator, Mapping, Sequence

from ...core.findings import CONTROLLER, Finding, Observed, Stop, explain, for_each, known, observe, split
from ...core.values import to_bool, to_text
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask
from ...sources.kube import basics
from ...sources.kube.cluster import Cluster
from ...sources.kube.kinds import Read
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import boot, probe_host
from ..common.boot import Boot, pointers
from . import declared, judge, openshift3, openshift4
from .codes import CODES
from .judge import Seen
from .openshift4 import NewNode
from .plan import Plan
from .survey import Manifests, Survey, try_sources


@dataclass(frozen=True)
class Inputs:
    hosts: Observed[Sequence[str]]
    """The hosts to probe. For machines, this is the probe host, or a finding that says why there is none."""
    playbook: Playbook
    boot: Boot | None
    """It is None unless machines are added."""
    thorough: bool
    is_asked_for: bool


def inputs(request: Request) -> Inputs:
    is_machine = request.scaleup.does(MACHINE)
    hosts: Observed[Sequence[str]] = request.subjects(request.scaleup.new_nodes)
    if is_machine and not request.task_host:
        hosts = observe(lambda: [probe_host.named(request, "their registries")])
    return Inputs(
        hosts,
        request.playbook,
        Boot.of(request) if is_machine else None,
        request.parsed("thorough", "preflight_thorough", to_bool),
        request.asks_for("image_pull"),
    )


def expected(given: Inputs, cluster: Cluster) -> Iterator[list[Read]]:
    yield declared.FIRST_READS


async def collect(given: Inputs, sources: Sources) -> Mapping[str, Observed[Seen]]:
    if isinstance(given.hosts, Finding):
        return {CONTROLLER: _without_host(given, given.hosts, sources)}
    return await _from_hosts(given, given.hosts, sources)


def _machines(named: Boot, cluster: Cluster) -> NewNode:
    found = split(pointers(named, cluster))[0]
    # A machine first gets the config that its pointer config requests, even if a label later moves it to another pool.
    booted = (one.server.pool for one in found if one.server and one.server.pool)
    own_files = tuple(file for one in found for file in one.pull_settings)
    return NewNode(next(booted, named.pools([])[0]), True, own_files=own_files, boots_node_image=named.node_image)


def _without_host(given: Inputs, reason: Finding, sources: Sources) -> Observed[Seen]:
    """Without a probe host, report the images that the served config forbids. If there are none, return `reason`."""
    with contextlib.suppress(Stop):
        if given.boot and reason.is_not_tested:
            plan = openshift4.plan_for(sources.cluster, _machines(given.boot, sources.cluster), thorough=False)
            barred = [image for image in plan.images if all(source.barred for source in image.sources)]
            if barred:
                return Seen(given.playbook, barred, doubts=plan.doubts, explanations=plan.explain(), remarks=[reason])
    return reason


async def _from_hosts(given: Inputs, hosts: Sequence[str], sources: Sources) -> Mapping[str, Observed[Seen]]:
    @functools.lru_cache(maxsize=None)
    def on_4x(new_node: NewNode) -> Observed[Plan]:
        return observe(lambda: openshift4.plan_for(sources.cluster, new_node, given.thorough))

    def begin(host: str) -> Survey:
        inventory = sources.inventory
        if given.playbook.is_3x:
            plan = openshift3.plan_for(host, given.playbook, inventory, given.thorough)
        elif given.boot:
            plan = known(on_4x(_machines(given.boot, sources.cluster)))
        else:
            pool = to_text(inventory.variable(host, "openshift_node_machineconfigpool"))
            plan = known(on_4x(NewNode(pool, False, inventory.flag(host, "openshift_node_tls_verify"))))
        seen = Seen(
            given.playbook,
            plan.images,
            doubts=plan.doubts,
            remarks=plan.remarks,
            thorough=given.thorough,
            is_asked_for=given.is_asked_for,
        )
        answer = functools.partial(sources.hosts.answer, host)
        return try_sources(plan, seen, answer, manifests, not given.boot, sources.timeout)

    sources.require_live("Whether the new nodes reach their registries")
    manifests = Manifests(sources.timeout)
    begun = for_each(hosts, begin)
    ended: dict[str, Observed[Seen]] = {
        host: one.required(given.is_asked_for) for host, one in begun.items() if isinstance(one, Finding)
    }
    about_itself = probe_host.QUESTIONS if given.boot else ()
    while len(ended) < len(begun):
        questions = {}
        for host in (host for host in begun if host not in ended):
            try:
                questions[host] = next(known(begun[host]))
            except StopIteration as done:
                ended[host] = done.value
            except Exception as error:
                ended[host] = explain(error, host)
        await Ask({host: [*asked, *about_itself] for host, asked in questions.items() if asked})
    if given.boot:
        await Ask(dict.fromkeys(hosts, about_itself))
        return for_each(begun, lambda host: _unless_a_node(host, known(ended[host]), sources))
    return {host: ended[host] for host in begun}


def _unless_a_node(host: str, seen: Seen, sources: Sources) -> Seen:
    probe_host.refuse_node(host, sources)
    return seen


CHECK = Check(
    name="image_pull",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    codes=[*CODES, *probe_host.CODES],
    options={"thorough": {"type": "bool"}, **VERSION_OPTION, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[*basics.READS, *boot.READS, *openshift4.READS],
    inputs=inputs,
    expected=expected,
    collect=collect,
    judge=judge.judge,
)
