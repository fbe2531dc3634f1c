"""Read a cluster's certificate signing requests."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from typing import Iterator, Sequence

from ...core.findings import CONTROLLER, Stop, for_each, split
from ...core.values import to_count
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask
from ...sources.kube import basics, kinds
from ...sources.kube.csrs import Csr, fold_csrs
from ...sources.kube.errors import NotCollected
from ...sources.kube.kinds import CSRS, MACHINES, NODES, Read
from ...sources.kube.machines import NAMESPACE, all_machines
from ...sources.kube.objects import Object
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common.backlog import KUBELET_RETRY, Backlog
from . import judge
from .judge import CODES, Seen


@dataclass(frozen=True)
class Inputs:
    max_pending: int | None
    new_names: Sequence[str]
    new_hosts: Sequence[str]
    new_machines: int


def unneeded(request: Request) -> str | None:
    return None if request.playbook.bootstraps else "Up to 3.9 the first master signs the nodes' certificates itself."


def inputs(request: Request) -> Inputs:
    scaleup, names = request.scaleup, request.options.get("new_hosts")
    machines = to_count(request.options.get("new_machines"), "new_machines")
    return Inputs(
        max_pending=request.parsed("max_pending", "preflight_max_pending", to_count),
        new_names=scaleup.new_nodes if names is None else names,
        new_hosts=request.others(scaleup.new_nodes),
        new_machines=request.machine_count if machines is None and scaleup.does(MACHINE) else machines or 0,
    )


def expected(*_: object) -> Iterator[list[Read]]:
    yield [CSRS[0].every(), NODES.every(), MACHINES.every(NAMESPACE)]


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    def add(backlog: Backlog, item: Object) -> None:
        backlog.add(Csr.of(item), cluster.transport.now)

    cluster = sources.cluster
    requests = fold_csrs(cluster, Backlog, add)
    nodes = machines = 0
    if given.max_pending is None or given.new_machines:
        nodes = len(basics.nodes(cluster).value)
        machines = nodes
        # A must-gather has no file of Machines if the cluster has none. Machines can only raise the limit.
        with contextlib.suppress(NotCollected):
            machines = len(all_machines(cluster).value) + len(all_machines(cluster).malformed)
    release = basics.release(cluster) if given.new_machines else None
    # A CSR has the host's own name, which may differ from the inventory's. If the host cannot be asked, the
    # inventory's name is used.
    asked = given.new_hosts if requests.value.pending_by_node else ()
    await Ask(dict.fromkeys(asked, (IDENTITY,)))
    own_names, _ = split(for_each(asked, lambda host: sources.hosts.answer(host, IDENTITY)["hostname"]).values())
    seen = Seen(requests.value, nodes, machines, cluster.transport.slowest_s, release, requests.complaints())
    if requests.value.oldest_pending > KUBELET_RETRY:
        # Without the nodes, no pending CSR counts as superseded.
        with contextlib.suppress(Stop):
            seen = replace(seen, ready_nodes=frozenset(node.name for node in basics.nodes(cluster).value if node.ready))
    names = [*given.new_names, *own_names]
    return {CONTROLLER: replace(seen, max_pending=given.max_pending, new_names=names, new_machines=given.new_machines)}


CHECK = Check(
    name="csr_backlog",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    codes=CODES,
    options={
        "max_pending": {"type": "int"},
        "new_hosts": {"type": "list", "elements": "str"},
        "new_machines": {"type": "int"},
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[*basics.READS, kinds.CSRS[0].to_list(), kinds.MACHINES.to_list()],
    unneeded=unneeded,
    inputs=inputs,
    expected=expected,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
