"""Look at the cluster until every expected node has joined, one has failed for good, or the time is up."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Callable, Mapping, Sequence

from ...core.findings import CONTROLLER, Finding, Observed, Stop, bad_input, for_each, observe, split
from ...core.values import to_count, to_list, to_text, to_timeout
from ...core.versions import dotted
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.questions import IDENTITY, Ask
from ...sources.kube import basics, errors, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.options import CLUSTER_OPTIONS
from . import judge
from .codes import CODES
from .joiners import Growth
from .judge import Seen
from .snapshot import look
from .stages import standings

LONGEST_WAIT_S = 86400
# Longer than an API server's roll-out keeps a load balancer's clients out.
LONGEST_OUTAGE_S = 180.0

_PASSING_TROUBLE = [
    code.name for code in (errors.UNREACHABLE, errors.TIMEOUT, errors.THROTTLED, errors.SERVER_ERROR, errors.BAD_REPLY)
]
_NAME_VARIABLES = ("openshift_kubelet_name_override", "openshift_hostname")

# Is told of each look: what was seen, or why nothing was.
Listener = Callable[[Observed[Seen]], None]


@dataclass(frozen=True)
class Inputs:
    """`hosts` has the names that each expected node may go by. Those in `logins` can be asked for their own."""

    hosts: Mapping[str, Sequence[str]]
    logins: Sequence[str]
    growth: Growth | None
    wait_s: int
    interval_s: float


def inputs(request: Request) -> Inputs:
    options = request.options
    named = [name for words in to_list(options.get("nodes"), "nodes") for name in words.split()]
    machine_set = (
        None if named and not options.get("machine_set") else request.value("machine_set", "preflight_machine_set")
    )
    # Also as `oc get -o name` prints them.
    named, machine_set = [name.rpartition("/")[2] for name in named], to_text(machine_set).strip().rpartition("/")[2]
    new = [] if named or machine_set else request.scaleup.new_nodes
    if not (named or machine_set or new):
        raise bad_input(
            "There is no node to follow.",
            "Give an inventory with new hosts, or name the nodes or a MachineSet: preflight_nodes or "
            "preflight_machine_set for the playbook, and nodes or machine_set for a task.",
        )
    wait = to_count(options.get("wait"), "wait") or 0
    if wait > LONGEST_WAIT_S:
        raise bad_input(f"wait is {wait}.", f"Give a number of seconds up to {LONGEST_WAIT_S}.")
    hosts = {**{name: [name.lower()] for name in named}, **{host: _spellings(host, request) for host in new}}
    interval = to_timeout(options.get("interval"), "interval")
    count = request.parsed("count", "preflight_machine_count", partial(to_count, least=1))
    return Inputs(hosts, request.others(new), Growth(machine_set, count) if machine_set else None, wait, interval)


def _spellings(host: str, request: Request) -> list[str]:
    # An override is often a template over facts, which the host's own name then stands in for.
    overrides, _ = split(for_each(_NAME_VARIABLES, lambda name: request.inventory.variable(host, name)).values())
    return [str(name).lower() for name in (*overrides, *request.inventory.aliases(host)) if name]


async def collect(given: Inputs, sources: Sources, listener: Listener = lambda _: None) -> dict[str, Observed[Seen]]:
    # A host may be rebooting, and then its names in the inventory have to do.
    await Ask(dict.fromkeys(given.logins, (IDENTITY,)))
    hosts = dict(given.hosts)
    for host in given.logins:
        with contextlib.suppress(Stop):
            hosts[host] = [*hosts[host], str(sources.hosts.answer(host, IDENTITY)["hostname"]).lower()]
    given = replace(given, hosts=hosts, wait_s=0 if sources.is_capture else given.wait_s)
    return {CONTROLLER: _follow(_Lookout(given, sources.cluster), given, listener)}


def _follow(lookout: _Lookout, given: Inputs, listener: Listener) -> Observed[Seen]:
    deadline, last_answer = time.monotonic() + given.wait_s, time.monotonic()
    while True:
        seen, last, moment = observe(lookout.look), lookout.last, time.monotonic()
        listener(seen)
        if isinstance(seen, Finding):
            # While an API server starts, it may also refuse a login that it took before.
            may_pass = seen.name in _PASSING_TROUBLE or (last and seen.name.startswith("api_"))
            if not may_pass or moment >= min(deadline, last_answer + LONGEST_OUTAGE_S):
                return replace(last, complaints=[seen]) if last else seen
        elif seen.is_over or moment >= deadline:
            return seen
        else:
            last_answer = moment
        time.sleep(min(given.interval_s, deadline - moment))


class _Lookout:
    def __init__(self, given: Inputs, cluster: Cluster) -> None:
        self._given, self._cluster = given, cluster
        self._setting: tuple[Playbook | None, bool] | None = None
        self.last: Seen | None = None

    def look(self) -> Seen:
        given, cluster = self._given, self._cluster
        cluster.forget()
        self._setting = self._setting or (self._playbook(), basics.is_hosted(cluster))
        snapshot = look(cluster, *self._setting, given.growth.name if given.growth else None)
        found = standings(given.hosts, given.growth, snapshot)
        # An object that cannot be read never makes a node count as joined.
        complaints = [complaint.only_warning() for complaint in snapshot.complaints]
        self.last = Seen(snapshot.now, found, complaints=complaints).after(self.last)
        return self.last

    def _playbook(self) -> Playbook | None:
        release = basics.release(self._cluster)
        if release and not Playbook.of(release).bootstraps:
            problem = f"A node of OpenShift {dotted(release)} files no requests, so its join cannot be followed."
            raise bad_input(problem, "Use this on 3.10 and later. Run: oc get nodes")
        return Playbook.of(release) if release else None


CHECK = Check(
    name="join_status",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    codes=CODES,
    options={
        "nodes": {"type": "list", "elements": "str"},
        "machine_set": {"type": "str"},
        "count": {"type": "int"},
        "wait": {"type": "int", "default": 0},
        "interval": {"type": "float", "default": 5},
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.INFRASTRUCTURES.to_get("cluster"),
        *(kind.to_list() for kind in (kinds.CSRS[0], kinds.MACHINES, kinds.MACHINE_SETS)),
    ],
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
