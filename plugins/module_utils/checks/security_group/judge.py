"""Find the OpenStack or AWS rule that drops a packet.

Workers with the same cause get the same text, so that the summary can group them.
"""

from __future__ import annotations

import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Iterable, Iterator, Sequence

from ...core.findings import Code, Finding, Observed, known
from ...core.text import counted, few
from ...core.urls import CONFIG_SERVER_PORT
from ...sources.cloud.model import ANY, INGRESS, Cloud, Flow, Site
from ...sources.cloud.ranges import ANYWHERE, Cidr, merged
from ..common.master_templates import for_template, is_template
from . import codes
from .commands import Commands
from .locating import Locator
from .paths import Hop, Path

MOST_PATHS_SHOWN = 5
# A finding's text is cut at 2000 characters, and a command must not be cut in the middle.
MOST_COMMAND_CHARACTERS = 1500


@dataclass(frozen=True)
class _Case:
    """A flow with its verdict, and the paths and hops that led to it."""

    flow: Flow
    code: Code
    paths: Sequence[Path]
    hops: Sequence[Hop] = ()

    @property
    def is_dropped(self) -> bool:
        return any(hop.refusal for hop in self.hops)

    @property
    def grouping_key(self) -> tuple[object, ...]:
        filters = frozenset(hop.detail for hop in self.hops if hop.refusal)
        return self.code, _traffic(self.flow), filters


@dataclass(frozen=True)
class Seen:
    """The flows and the cloud's configuration.

    `gaps` explain why some flows are unknown. If there is no flow, the cloud is not read.
    """

    flows: Sequence[Flow]
    gaps: Sequence[Finding]
    cloud: Observed[Cloud] | None
    network: str | None
    machine_groups: Sequence[str]
    machine_set: str | None = None
    """The MachineSet that `machine_groups` come from."""


def judge(host: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    yield from seen.gaps
    if seen.cloud:
        yield from judge_flows(known(seen.cloud), seen.flows, seen.network, seen.machine_groups, seen.machine_set)


def judge_flows(
    cloud: Cloud,
    flows: Sequence[Flow],
    network: str | None = None,
    machine_groups: Sequence[str] = (),
    machine_set: str | None = None,
) -> Iterator[Finding]:
    locator = Locator(cloud, flows, network, machine_groups)
    cases_by_key: dict[object, list[_Case]] = defaultdict(list)
    config_servers: dict[Site, None] = {}
    for flow in flows:
        paths = locator.paths(flow)
        case = _evaluate(flow, paths)
        cases_by_key[case.grouping_key].append(case)
        if (flow.protocol, flow.port) == ("tcp", CONFIG_SERVER_PORT):
            config_servers.update((site, None) for path in paths for site in path.visited)

    commands = Commands(cloud)
    for cases in cases_by_key.values():
        group_fix = _other_group(cases, cloud, machine_set) if machine_set else None
        for found in _findings(cases, commands, group_fix):
            yield for_template(found, machine_set) if machine_set and is_template(machine_set) else found
    for name, cause in dict.fromkeys(opening for site in config_servers for opening in _open_to_everyone(site)):
        yield codes.OPEN_TO_EVERYONE.about(name, port=CONFIG_SERVER_PORT, cause=cause)


def _evaluate(flow: Flow, paths: Sequence[Path]) -> _Case:
    # A filter that is known to drop the packet decides the result, even if other hops are uncertain.
    dropped = [path for path in paths if path.drops]
    if dropped:
        return _Case(flow, _kind_of_block(flow, paths, dropped), dropped, [path.drops[0] for path in dropped])

    doubts = [hop.doubt for path in paths for hop in path.hops if hop.doubt]
    if doubts:
        code = max(doubts, key=lambda doubt: doubt.status.rank)
        doubted = [path for path in paths if any(hop.doubt is code for hop in path.hops)]
        return _Case(flow, code, doubted, [hop for path in doubted for hop in path.hops if hop.doubt is code])
    return _Case(flow, codes.DROPPED_ELSEWHERE if flow.reached is False else codes.ADMITTED, paths)


def _kind_of_block(flow: Flow, paths: Sequence[Path], dropped: Sequence[Path]) -> Code:
    is_total = all(any(not refusal.partial for refusal in path.refusals) for path in paths)
    if flow.reached:
        # If some paths are open, the probe may have taken one of them. That does not contradict the rules.
        return codes.DISAGREES if is_total else codes.PARTLY_BLOCKED
    first = dropped[0]
    if first.drops[0].kind == "balancer" and first.refusals[0].by is None:
        return codes.BLOCKED_NO_BACKEND
    if any(refusal.packet.peer.address == path.translated for path in dropped for refusal in path.refusals):
        return codes.BLOCKED_AFTER_NAT
    return codes.BLOCKED if is_total else codes.PARTLY_BLOCKED


def _other_group(cases: Sequence[_Case], cloud: Cloud, machine_set: str) -> str | None:
    """Return a remedy that adds the MachineSet to a group that the masters' rule admits, or None.

    That is narrower than opening the port to the whole subnet.
    """
    refusals = [refusal for case in cases for path in case.paths for refusal in path.refusals]
    # After NAT, a packet no longer matches a security group.
    are_from_machines = all(
        case.flow.source == case.flow.subject and not any(path.translated for path in case.paths) for case in cases
    )
    if not (refusals and are_from_machines and all(one.packet.direction == INGRESS for one in refusals)):
        return None
    groups = [group for group in cloud.groups if all(group.id in one.admitted_groups for one in refusals)]
    if not groups:
        return None
    names = " or ".join(f"{group.name} ({group.id})" for group in groups[:3])
    return (
        f"The rule admits the members of {names}. Add that group to the MachineSet's securityGroups. "
        f"Run: oc edit machinesets.machine.openshift.io -n openshift-machine-api {shlex.quote(machine_set)}"
    )


def _findings(cases: Sequence[_Case], commands: Commands, group_fix: str | None) -> Iterator[Finding]:
    code = cases[0].code
    by_subject: dict[str, list[_Case]] = defaultdict(list)
    for case in cases:
        by_subject[case.flow.subject].append(case)

    if code is codes.ADMITTED and len(by_subject) > MOST_PATHS_SHOWN:
        subjects = list(by_subject)
        yield code.about(few(subjects), **_own(cases[0]), **_shared(cases), count=len(subjects), subjects=subjects)
        return
    common = {**_shared(cases), **(_repair(cases, commands) if cases[0].is_dropped else {})}
    common.update({"fix": group_fix, "commands": []} if group_fix else {})
    for subject, (case, *_) in by_subject.items():
        harmless = all(one.flow.reached or one.flow.is_spare for one in by_subject[subject])
        yield code.about(subject, **_own(case), **common).only_warning(harmless)


def _own(case: _Case) -> dict[str, Any]:
    flow = case.flow
    ends = {"source": flow.source, "target": flow.target}
    return {**ends, "protocol": flow.protocol, "port": flow.port, "path": case.paths[0].evidence()}


def _shared(cases: Sequence[_Case]) -> dict[str, Any]:
    paths = [path for case in cases for path in case.paths]
    evidence = {
        "traffic": _traffic(cases[0].flow),
        "sources": _ends((case.flow.source, path.source) for case in cases for path in case.paths),
        "targets": _ends((case.flow.target, path.target) for case in cases for path in case.paths),
    }
    causes = list(dict.fromkeys(hop.detail for case in cases for hop in case.hops))
    more = f"; and {len(causes) - 3} more" if len(causes) > 3 else ""
    shared: dict[str, Any] = {**evidence, "cause": "; ".join(causes[:3]) + more} if causes else evidence
    if translated := [path for path in paths if path.translated]:
        shared["arrives_from"] = _distinct(path.translated for path in translated)
        shared["internal_address"] = _distinct(path.visited[0].address for path in translated)
    return shared


def _repair(cases: Sequence[_Case], commands: Commands) -> dict[str, Any]:
    needed = commands.admitting(refusal for case in cases for path in case.paths for refusal in path.refusals)
    blocked_at = _distinct(hop.name for case in cases for hop in case.hops)
    return {"blocked_at": blocked_at, "commands": needed, "fix": _fix(needed)}


def _fix(needed: Sequence[str]) -> str:
    shown: list[str] = []
    for command in needed:
        if len(" && ".join([*shown, command])) > MOST_COMMAND_CHARACTERS:
            break
        shown.append(command)
    if not shown:
        return (
            "Change that filter to admit the traffic: attach a security group, or make room for an ACL entry that "
            "allows it."
        )
    left = len(needed) - len(shown)
    more = f" (then check again for {counted(left, 'more rule')})" if left else ""
    return f"To admit it{more}, run: {' && '.join(shown)}"


def _open_to_everyone(site: Site) -> Iterator[tuple[str, str]]:
    for group in site.groups or ():
        for rule in group.rules or ():
            opens = rule.direction == INGRESS and rule.protocol in (ANY, "tcp") and CONFIG_SERVER_PORT in rule.ports
            if opens and ANYWHERE[site.address.version] in merged(rule.peers or ()):
                yield group.name, f"group {group.name} admits it from {ANYWHERE[site.address.version]}"
    if site.public and site.groups is None and not site.opaque:
        listener = (site.listeners or {}).get(("tcp", CONFIG_SERVER_PORT))
        # If the load balancer preserves the client's address, the members' own security groups still filter it.
        if site.listeners is None or (listener and not listener.allowed and not listener.keeps_client):
            yield site.name, f"nothing filters it at the public address {site.public}"


def _traffic(flow: Flow) -> str:
    purpose = f" ({flow.purpose})" if flow.purpose else ""
    return f"{flow.protocol.upper()} {flow.port}{purpose}"


def _ends(parts: Iterable[tuple[str, Cidr]]) -> list[str]:
    """Merge the address ranges of each endpoint. Different endpoints stay separate, as the user gave them."""
    by_end: dict[str, set[Cidr]] = defaultdict(set)
    for end, part in parts:
        by_end[end].add(part)
    return _distinct(cidr for cidrs in by_end.values() for cidr in merged(cidrs))


def _distinct(items: Iterable[object]) -> list[str]:
    return [str(item) for item in dict.fromkeys(items)]
