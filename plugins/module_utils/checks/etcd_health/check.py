"""Have each member ask its etcd about all the members."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from ...core.findings import CONTROLLER, Stop, for_each
from ...core.urls import checked_url
from ...core.values import to_list
from ...playbooks.scaleup import ETCD, ETCD_MIGRATE, MASTER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.errors import DENIED
from ...sources.hosts.files import absolute
from ...sources.hosts.questions import IDENTITY, Ask, Question, question
from . import judge
from .judge import CODES, Asked, Listed, Member, Seen, Silence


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
    def view(host: str) -> Sequence[Member] | Silence:
        etcd, identity = (sources.hosts.answer(host, one) for one in (given.surveys[host], IDENTITY))
        if host in listed:
            names = [*listed[host].names, etcd["name"], identity["hostname"], *identity["addresses"]]
            listed[host] = Listed(host, [name for name in names if name and name not in ("127.0.0.1", "::1")])
        if etcd.get("denied"):
            raise Stop(DENIED.about(host, path=given.surveys[host].first_argument))
        if "members" in etcd:
            asked = Asked(host, etcd["url"], given.surveys[host].first_argument)
            return [Member(asked, **entry) for entry in etcd["members"]]
        return Silence(host, etcd["url"], etcd["problem"])

    await Ask({host: [survey, IDENTITY] for host, survey in given.surveys.items()})
    listed = dict(given.listed)
    views = list(for_each(given.surveys, view).values())
    return {CONTROLLER: Seen(views, list(listed.values()), given.adding, given.migrating, given.joining)}


CHECK = Check(
    name="etcd_health",
    runs_for=(MASTER, ETCD, ETCD_MIGRATE),
    codes=CODES,
    options={
        "conf_dir": {"type": "str"},
        "url": {"type": "str"},
        "members": {"type": "list", "elements": "str"},
        "adding": {"type": "bool"},
        **TIMEOUT_OPTION,
    },
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
