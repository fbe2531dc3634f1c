"""Work out where each new node's images come from, and try those places from its host."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Mapping, Sequence

from ...core.findings import Finding, Observed, explain, for_each, known, observe
from ...core.values import to_bool, to_text
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import Ask
from ...sources.kube import basics
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import probe_host
from . import judge, openshift3, openshift4
from .codes import CODES
from .judge import Seen
from .plan import Plan
from .survey import Manifests, Survey, try_sources


@dataclass(frozen=True)
class Inputs:
    """For machines, `hosts` has the one that stands in for them."""

    hosts: Sequence[str]
    playbook: Playbook
    is_machine: bool
    machine_pool: str | None
    thorough: bool
    is_asked_for: bool


def inputs(request: Request) -> Inputs:
    is_machine = request.scaleup.does(MACHINE)
    hosts = request.subjects(request.scaleup.new_nodes)
    if is_machine and not request.task_host:
        hosts = [probe_host.named(request, "their registries")]
    return Inputs(
        hosts,
        request.playbook,
        is_machine,
        request.setting("preflight_machine_pool") if is_machine else None,
        request.parsed("thorough", "preflight_thorough", to_bool),
        request.asks_for("image_pull"),
    )


async def collect(given: Inputs, sources: Sources) -> Mapping[str, Observed[Seen]]:
    @functools.lru_cache(maxsize=None)
    def on_4x(pool: str, verifies: bool) -> Observed[Plan]:
        return observe(lambda: openshift4.plan_for(sources.cluster, pool, given.is_machine, verifies, given.thorough))

    def begin(host: str) -> Survey:
        inventory = sources.inventory
        if given.playbook.is_3x:
            plan = openshift3.plan_for(host, given.playbook, inventory, given.thorough)
        else:
            pool = given.machine_pool or inventory.variable(host, "openshift_node_machineconfigpool")
            plan = known(on_4x(to_text(pool), inventory.flag(host, "openshift_node_tls_verify")))
        seen = Seen(
            given.playbook,
            plan.images,
            doubts=plan.doubts,
            trust_doubts=plan.trust_doubts,
            remarks=plan.remarks,
            thorough=given.thorough,
            is_asked_for=given.is_asked_for,
        )
        answer = functools.partial(sources.hosts.answer, host)
        return try_sources(plan, seen, answer, manifests, not given.is_machine, sources.timeout)

    sources.require_live("Whether the new nodes reach their registries")
    manifests = Manifests(sources.timeout)
    begun = for_each(given.hosts, begin)
    ended: dict[str, Observed[Seen]] = {
        host: one.required(given.is_asked_for) for host, one in begun.items() if isinstance(one, Finding)
    }
    about_itself = probe_host.QUESTIONS if given.is_machine else ()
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
    if given.is_machine:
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
    reads=[*basics.READS, *openshift4.READS],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
