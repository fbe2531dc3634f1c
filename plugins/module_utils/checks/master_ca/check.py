"""Decide which files a scale-up needs from which master, and read them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Mapping, Sequence

from ...core.findings import Observed, Stop, bad_input, for_each
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import ETCD, MASTER, NODE
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.files import File, absolute
from ...sources.hosts.questions import Ask, Question, question
from ..common import stale_certificates
from ..common.stale_certificates import find_recipients, kept_on, kept_questions
from . import judge
from .judge import BOOTSTRAP, CA_HOST_NOT_FIRST, CODES, SERIAL, SIGNING, Seen, certificate_of


@dataclass(frozen=True)
class Inputs:
    playbook: Playbook
    folder: str
    ca_host: str
    needed: Mapping[str, Sequence[str]]
    other_masters: Sequence[str] = ()
    supplied: Sequence[str] = ()
    new_hosts: Sequence[str] = ()
    kept_path: str = ""


def unneeded(request: Request) -> str | None:
    if not request.scaleup.first_master:
        return "The group masters is empty."
    if request.scaleup.does(MASTER, NODE) or request.playbook.refuses_a_chain_as_ca:
        return None
    return "This etcd playbook reads none of the first master's files."


def inputs(request: Request) -> Inputs:
    scaleup, playbook, inventory, options = request.scaleup, request.playbook, request.inventory, request.options
    first = (scaleup["masters"] or request.subjects([]))[0]
    folder = absolute(options.get("config_dir") or "/etc/origin/master", "config_dir")
    if not request.task_host and not scaleup.does(MASTER, NODE):
        return Inputs(playbook, folder, first, needed={first: []})
    adds_masters = options["scaleup"] == "master" if options.get("scaleup") else not scaleup.does(NODE)
    signing = [*SIGNING, *playbook.master_files] if adds_masters else [] if playbook.bootstraps else SIGNING
    named = _named_ca_host(request)
    if adds_masters and named and named != first:
        raise Stop(CA_HOST_NOT_FIRST.about(named, named=named, first=first))
    needed = {request.task_host or first: [*signing, *([BOOTSTRAP] if playbook.bootstraps else [])]}
    # If the inventory supplies a CA, the master scale-up installs it.
    inventory_has_ca = any(
        inventory.variable(host, "openshift_master_ca_certificate") for host in scaleup["new_masters"]
    )
    new_hosts = scaleup.within_limit(scaleup["new_masters"]) if adds_masters else scaleup.new_nodes
    kept = "master-{}/master.server.crt" if adds_masters else "node-{}/server.crt"
    return Inputs(
        playbook,
        folder,
        ca_host=first,
        needed=needed,
        other_masters=request.others(scaleup.existing_masters if signing else []),
        supplied=SIGNING if inventory_has_ca and adds_masters else (),
        new_hosts=request.others(new_hosts if signing else []),
        kept_path=f"/etc/origin/generated-configs/{kept}",
    )


def _named_ca_host(request: Request) -> str | None:
    new_masters = request.scaleup["new_masters"] if request.playbook.honours_openshift_ca_host else ()
    named = request.inventory.variable(new_masters[0], "openshift_ca_host") if new_masters else None
    if named and not request.inventory.knows(named):
        raise bad_input(f"openshift_ca_host is {named}, which is not in the inventory.", "Name a master.")
    return str(named) if named else None


async def collect(given: Inputs, sources: Sources) -> dict[str, Observed[Seen]]:
    def files(host: str, names: Sequence[str]) -> dict[str, File]:
        return {name: sources.hosts.file(host, _question(given.folder, name)) for name in names}

    def can_sign(host: str) -> bool:
        return not any(file.problem() or file.matches is False for file in files(host, SIGNING).values())

    def seen_on(host: str) -> Seen:
        # Ignore a master that cannot be reached. It is only needed to suggest another CA host.
        holders = [
            other for other, can in for_each(given.other_masters, can_sign).items() if can is True and other != host
        ]
        kept = kept_on(host, recipients, given.kept_path, sources.hosts) if host == given.ca_host else []
        counted = (files(host, ["ca.crt"])["ca.crt"], str(given.playbook)) if counts else None
        return Seen(
            given.folder, files(host, given.needed[host]), holders, given.supplied, kept, given.ca_host, counted
        )

    counts = given.playbook.refuses_a_chain_as_ca
    recipients = await find_recipients(given.new_hosts, given.playbook, sources)
    questions = {
        host: [
            *(_question(given.folder, name) for name in given.needed.get(host, ())),
            *(_question(given.folder, name) for name in SIGNING if host in given.other_masters),
            *([_question(given.folder, "ca.crt")] if counts and host in given.needed else ()),
            *(kept_questions(recipients, given.kept_path) if host == given.ca_host else ()),
        ]
        for host in (*given.needed, *given.other_masters)
    }
    await Ask(questions)
    return for_each(given.needed, seen_on)


def _question(folder: str, name: str) -> Question:
    path, certificate = f"{folder}/{name}", certificate_of(name)
    if certificate:
        return question("files.check_key", path, f"{folder}/{certificate}")
    if name == SERIAL:
        return question("files.read_text", path)
    return question("files.read_certificates" if name.endswith(".crt") else "files.inspect_filled", path)


CHECK = Check(
    name="master_ca",
    runs_for=(MASTER, NODE, ETCD),
    codes=[*CODES, *stale_certificates.CODES],
    options={
        "config_dir": {"type": "str", "default": "/etc/origin/master"},
        "scaleup": {"type": "str", "choices": ["master", "node"]},
        **TIMEOUT_OPTION,
    },
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
)
