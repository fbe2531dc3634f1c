"""Collect etcd's health: from each member on 3.x, and from the etcd operator's status on 4.x."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from ...core.findings import CONTROLLER, Finding, Stop, for_each, observe
from ...core.hostnames import routable
from ...core.urls import checked_url
from ...core.values import to_list
from ...playbooks.scaleup import CONTROL_PLANE, ETCD, ETCD_MIGRATE, MASTER
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, Check, Steps
from ...runner.request import MasterChange, Request
from ...runner.sources import Sources
from ...sources import nodes_file
from ...sources.hosts.errors import DENIED
from ...sources.hosts.files import absolute
from ...sources.hosts.questions import IDENTITY, Ask, Question, question
from ...sources.kube import basics
from ...sources.kube import etcd as operator
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import membership
from ..common.masters import require_known
from . import codes4, judge, openshift4, topologies
from .judge import CODES, Endpoint, Listed, Member, NoMemberList, Seen


@dataclass(frozen=True)
class Inputs:
    surveys: Mapping[str, Question]
    listed: Mapping[str, Listed]
    adding: bool
    migrating: bool
    joining: Sequence[Listed]


def unneeded(request: Request) -> str | None:
    return None if request.scaleup.etcd_members else "The group etcd has no existing member."


def inputs(request: Request) -> Inputs:
    scaleup, options, inventory = request.scaleup, request.options, request.inventory
    url = options.get("url") and checked_url(options["url"], "url")

    def survey(host: str) -> Question:
        name = "conf_dir" if options.get("conf_dir") else "etcd_conf_dir"
        folder = absolute(options.get(name) or inventory.variable(host, name), name)
        return question("etcd.survey", folder, url, request.timeout)

    if options.get("members") is None:
        listed = {host: Listed(host, inventory.aliases(host), asked=False) for host in scaleup["etcd"]}
    else:
        listed = {name: Listed(name, [name]) for name in to_list(options["members"], "members")}
    adding = options.get("adding")
    return Inputs(
        surveys={host: survey(host) for host in request.subjects(scaleup.etcd_members)},
        listed=listed,
        adding=scaleup.does(ETCD) or not scaleup.kinds if adding is None else adding,
        migrating=scaleup.does(ETCD_MIGRATE) and adding is None,
        joining=[Listed(host, inventory.aliases(host)) for host in scaleup["new_etcd"] if scaleup.does(ETCD)],
    )


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    def view(host: str) -> Sequence[Member] | NoMemberList:
        etcd, identity = (sources.hosts.answer(host, one) for one in (given.surveys[host], IDENTITY))
        if host in listed:
            names = [*listed[host].names, etcd["name"], identity["hostname"], *identity["addresses"]]
            listed[host] = Listed(host, [name for name in names if name and name not in ("127.0.0.1", "::1")])
        if etcd.get("denied"):
            raise Stop(DENIED.about(host, path=given.surveys[host].first_argument))
        if "members" in etcd:
            asked = Endpoint(host, etcd["url"], given.surveys[host].first_argument)
            return [Member(asked, **entry) for entry in etcd["members"]]
        return NoMemberList(host, etcd["url"], etcd["problem"])

    await Ask({host: [survey, IDENTITY] for host, survey in given.surveys.items()})
    listed = dict(given.listed)
    views = list(for_each(given.surveys, view).values())
    return {CONTROLLER: Seen(views, list(listed.values()), given.adding, given.migrating, given.joining)}


@dataclass(frozen=True)
class Inputs4:
    change: MasterChange
    count: int
    addresses: Sequence[str]


def inputs_4(request: Request) -> Inputs4:
    path = request.nodes_config
    # If the file is unreadable, this check continues without its addresses.
    hosts = observe(lambda: nodes_file.listed_hosts(path)) if path else []
    listed = [] if isinstance(hosts, Finding) else [address for host in hosts for address in host.addresses]
    addresses = sorted(routable([*request.machine_addresses, *listed]))
    return Inputs4(request.master_change or MasterChange(), request.machine_count, addresses)


async def collect_4(given: Inputs4, sources: Sources) -> dict[str, openshift4.Seen]:
    cluster = sources.cluster
    membership.require_openshift_4(cluster)
    if basics.is_hosted(cluster):
        raise Stop(topologies.hosted())
    plane = membership.read_control_plane(cluster)
    if not plane.doubt:
        require_known(plane, given.change.replaced, basics.nodes(cluster).value)
    platform, pods = basics.platform(cluster), observe(lambda: operator.read_operator_pods(cluster))
    return {CONTROLLER: openshift4.Seen(plane, given.change, given.count, given.addresses, platform, pods)}


CHECK = Check(
    name="etcd_health",
    runs_for=(MASTER, ETCD, ETCD_MIGRATE, CONTROL_PLANE),
    codes=[*CODES, *codes4.CODES],
    options={
        "conf_dir": {"type": "str"},
        "url": {"type": "str"},
        "members": {"type": "list", "elements": "str"},
        "adding": {"type": "bool"},
        **CONTROL_PLANE_OPTIONS,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=membership.READS,
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    on_4x=Steps(inputs_4, collect_4, openshift4.judge),
)
