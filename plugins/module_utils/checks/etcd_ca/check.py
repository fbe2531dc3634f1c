"""Decide whether a scale-up needs the etcd CA, and read the CA from a 3.x host or from a 4.x cluster's secrets."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from typing import Mapping, Sequence

from ...core.findings import CONTROLLER, Observed, Stop, for_each, split, untestable
from ...core.values import to_bool
from ...playbooks.etcd_operator import EtcdOperator
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import CONTROL_PLANE, ETCD, ETCD_MIGRATE, MASTER, NODE, Scaleup
from ...runner.contract import CONTROL_PLANE_OPTIONS, TIMEOUT_OPTION, VERSION_OPTION, Check, Steps
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.hosts.files import absolute, require_access
from ...sources.hosts.questions import Ask, Hosts, Question, question
from ...sources.kube import basics
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import stale_certificates
from ..common.hosted import in_management_cluster
from ..common.membership import require_openshift_4
from ..common.stale_certificates import find_recipients, kept_on, kept_questions
from . import judge, openshift4, signers, signing
from .judge import CODES, NOT_A_MEMBER, Member, Seen
from .signing import CaFolder, Need

# The playbook's search for the CA host ignores etcd_conf_dir.
_CA_HOST_MARKERS = [question("files.inspect", f"/etc/etcd/{name}") for name in ("ca", "generated_certs")]


@dataclass(frozen=True)
class Folders:
    conf: str
    ca: str
    generated: str

    @property
    def ca_files(self) -> list[Question]:
        """Return the questions about the CA's files, in the order of CaFolder's fields."""
        texts = ("openssl.cnf", "serial", "index.txt", "index.txt.attr")
        return [
            question("files.inspect", self.ca),
            question("files.read_certificates", f"{self.ca}/ca.crt"),
            question("files.check_key", f"{self.ca}/ca.key", f"{self.ca}/ca.crt"),
            *(question("files.read_text", f"{self.ca}/{name}") for name in texts),
            question("files.inspect", f"{self.ca}/certs"),
            question("files.read_text", f"{self.ca}/fragments/openssl.cnf"),
        ]

    @property
    def member_files(self) -> list[Question]:
        return [question("files.read_certificates", f"{self.conf}/{name}.crt") for name in ("ca", "server", "peer")]

    @property
    def archive(self) -> Question:
        return question("files.inspect", f"{self.generated}/etcd_ca.tgz")

    @property
    def kept(self) -> str:
        return f"{self.generated}/etcd-{{}}/peer.crt"


@dataclass(frozen=True)
class Inputs:
    """The input of the 3.x check.

    `named` lists etcd_ca_host for each host that gets a certificate. None means that the playbook chooses.
    """

    playbook: Playbook
    scaleup: Scaleup
    named: Sequence[str | None]
    folders: Mapping[str, Folders]
    members: Sequence[str]
    new_members: Sequence[str]
    need: Need
    task_host: str | None


def unneeded(request: Request) -> str | None:
    if not request.scaleup["etcd"]:
        return "The group etcd is empty, so etcd is embedded and has no CA of its own."
    signs = request.scaleup.kinds != (NODE,) or _clients(request)
    return None if signs else "This node scale-up signs nothing for etcd."


def inputs(request: Request) -> Inputs:
    scaleup, playbook, inventory = request.scaleup, request.playbook, request.inventory
    clients, new_members = _clients(request), scaleup["new_etcd"] if scaleup.does(ETCD) else []
    first = (scaleup["etcd"] or request.subjects([]))[0]

    def ca_host_of(host: str) -> str | None:
        pinned = playbook.pins_first_etcd_member(scaleup.does(ETCD_MIGRATE), for_a_client=host not in new_members)
        named = first if pinned and not inventory.is_extra("etcd_ca_host") else inventory.variable(host, "etcd_ca_host")
        return str(named) if named else None

    named = [ca_host_of(host) for host in [*clients, *new_members] or [first]]
    candidates = request.subjects([*scaleup.etcd_members, *(host for host in named if host and inventory.knows(host))])
    by_etcd_play = scaleup.does(ETCD) and playbook.etcd_play_sets_up_ca
    by_master_play = scaleup.does(MASTER) and playbook.master_play_sets_up_etcd_ca
    return Inputs(
        playbook,
        scaleup,
        named,
        folders={host: _folders(host, request) for host in candidates},
        members=request.subjects(scaleup.etcd_members),
        new_members=request.others(scaleup.within_limit(new_members)),
        need=Need(
            signatures=max(len(clients) + 2 * len(new_members), 1),
            signs_a_name_twice=scaleup.does(ETCD, ETCD_MIGRATE),
            sets_up=by_master_play or (scaleup.does(ETCD) and playbook.etcd_play_may_set_up_ca),
            repairs=by_master_play or (by_etcd_play and not scaleup.does(MASTER) and not clients),
            # A task may be pointed at a copy of the folder.
            members_expected=not request.task_host,
        ),
        task_host=request.task_host,
    )


def _clients(request: Request) -> list[str]:
    scaleup, playbook = request.scaleup, request.playbook

    def uses(node: str, network: str) -> bool:
        value = request.inventory.variable(node, f"openshift_use_{network}")
        return to_bool(value) if playbook.tests_networks_with_bool else bool(value)

    nodes = [node for node in scaleup.new_nodes if any(uses(node, name) for name in playbook.etcd_client_networks)]
    return [*(scaleup["new_masters"] if scaleup.does(MASTER) else ()), *nodes]


def _folders(host: str, request: Request) -> Folders:
    inventory, options = request.inventory, request.options
    given_ca, given_conf = (options.get(name) and absolute(options[name], name) for name in ("ca_dir", "conf_dir"))
    inventory = inventory.with_defaults({"etcd_conf_dir": posixpath.dirname(given_ca)}) if given_ca else inventory
    conf = absolute(inventory.variable(host, "etcd_conf_dir"), "etcd_conf_dir")
    ca = given_ca or absolute(inventory.variable(host, "etcd_ca_dir") or f"{conf}/ca", "etcd_ca_dir")
    return Folders(
        given_conf or conf, ca, inventory.variable(host, "etcd_generated_certs_dir", f"{conf}/generated_certs")
    )


async def collect(given: Inputs, sources: Sources) -> dict[str, Observed[Seen]]:
    hosts, scaleup, folders = sources.hosts, given.scaleup, given.folders
    recipients = await find_recipients(given.new_members, given.playbook, sources)
    await Ask(
        {
            host: [
                *its.ca_files,
                *its.member_files,
                its.archive,
                *_CA_HOST_MARKERS,
                *kept_questions(recipients, its.kept),
            ]
            for host, its in folders.items()
        }
    )

    def ca_on(host: str) -> CaFolder:
        return CaFolder(host, *(hosts.file(host, asked) for asked in folders[host].ca_files))

    def member(host: str) -> Member:
        trusted, *own = (hosts.file(host, asked) for asked in folders[host].member_files)
        require_access(host, trusted, *own)
        return Member(host, trusted, own)

    def seen_on(host: str) -> Seen:
        outside = host not in scaleup["etcd"] and not given.task_host
        if host not in folders or (outside and scaleup.does(ETCD)):
            # If the host is in [etcd] but is not a candidate, it is a new host that a child group put there.
            where = "the cluster yet" if not outside else "[etcd]" if scaleup.does(ETCD) else "the inventory"
            raise Stop(NOT_A_MEMBER.about(host, host=host, where=where))
        others, _ = split(for_each([other for other in given.members if other != host], ca_on).values())
        members = list(for_each(given.members, member).values())
        kept = kept_on(host, recipients, folders[host].kept, hosts)
        unasked = [other for other in scaleup.etcd_members if other not in given.members]
        return Seen(
            ca_on(host), others, members, kept, given.need, ca_hosts, unasked, hosts.file(host, folders[host].archive)
        )

    ca_hosts = list(dict.fromkeys(named or _playbooks_choice(given, hosts) for named in given.named))
    return for_each([given.task_host] if given.task_host else ca_hosts, seen_on)


def _playbooks_choice(given: Inputs, hosts: Hosts) -> str:
    for host in given.members if given.playbook.searches_for_etcd_ca else ():
        if not any(hosts.file(host, asked).absent for asked in _CA_HOST_MARKERS):
            return host
    return (given.scaleup["etcd"] or given.members)[0]


async def collect_4(_: None, sources: Sources) -> dict[str, signers.Seen]:
    cluster = sources.cluster
    require_openshift_4(cluster)
    if basics.is_hosted(cluster):
        raise Stop(in_management_cluster())
    operator = EtcdOperator(basics.release(cluster) or ())
    if not operator.exists:
        why = "OpenShift has an etcd operator only from 4.4."
        raise Stop(untestable("Whether etcd's signers can sign", why, "Follow the documentation of this release."))
    return {CONTROLLER: signers.read_signers(cluster, operator)}


CHECK = Check(
    name="etcd_ca",
    runs_for=(NODE, MASTER, ETCD, ETCD_MIGRATE, CONTROL_PLANE),
    codes=[*CODES, *signing.CODES, *stale_certificates.CODES, *openshift4.CODES],
    options={
        "ca_dir": {"type": "str"},
        "conf_dir": {"type": "str"},
        "scaleup": CONTROL_PLANE_OPTIONS["scaleup"],
        **VERSION_OPTION,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=signers.READS,
    optional_reads=signers.OPTIONAL_READS,
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    on_4x=Steps(lambda _: None, collect_4, openshift4.judge),
)
