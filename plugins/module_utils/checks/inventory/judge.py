"""Decide whether the inventory's groups and variables allow the scale-up."""

from __future__ import annotations

import difflib
from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, Observed, if_known, or_else
from ...playbooks.releases import Playbook
from ...playbooks.sanity import Rule
from ...playbooks.scaleup import ADDS, ETCD, MASTER, NODE, WORKER, Scaleup
from . import variables
from .variables import Variables

_IN_ORDER = (
    "First add it as a master (in new_masters and new_nodes only). Then move it to masters and nodes, list it in "
    "new_etcd, and run the etcd scale-up."
)

CODES = Codes()
OK = CODES.add("ok", PASS, "The groups allow this run: {scaleup}, with {count} new in the inventory.")
NOTHING_TO_ADD = CODES.add(
    "nothing_to_add",
    FAIL,
    "There is nothing to add: no host is in {groups}.{hint}",
    "Put the new hosts in that group and pass the inventory with -i. For RHCOS machines, set preflight_machine_set, "
    "preflight_nodes_config, preflight_ignition_file or just preflight_scaleup=machine. For an etcd migration, set "
    "preflight_scaleup=etcd_migrate.",
)
ALL_LEFT_OUT = CODES.add(
    "all_left_out",
    FAIL,
    "--limit leaves out every new host, so none would be checked or added: {hosts}.",
    "Widen --limit to include them.",
)
NOT_IN_OSEV3 = CODES.add(
    "not_in_osev3",
    WARN,
    "This new host is not in OSEv3, so it gets none of the variables in [OSEv3:vars].",
    "List its group under [OSEv3:children].",
)
NO_MASTERS = CODES.add(
    "no_masters",
    FAIL,
    "The group masters is empty, and a 3.x playbook runs most of its steps on the first master.",
    "Use the cluster's whole inventory, with its masters in [masters].",
)
NO_ETCD = CODES.add(
    "no_etcd",
    FAIL,
    "The group etcd is empty, so there is no cluster for new_etcd to join.",
    "List the existing members in [etcd].",
)
EMBEDDED_ETCD = CODES.add(
    "embedded_etcd",
    FAIL,
    "The group etcd is empty, and {playbook} refuses a cluster with embedded etcd.",
    "List the members in [etcd]. If etcd still runs inside the master, migrate it out first.",
)
SEVERAL_NFS_HOSTS = CODES.add(
    "several_nfs_hosts",
    FAIL,
    "The playbook refuses more than one host in the group nfs: {hosts}.",
    "Keep one of them in [nfs].",
)
ETCD_RUN_NOT_ALONE = CODES.add(
    "etcd_run_not_alone",
    FAIL,
    "While {groups} has hosts, the etcd playbook gathers no facts on {hosts}. It then fails on the missing facts.",
    "Run that scale-up first, with preflight_scaleup={first} for the gate. Then move its hosts out of {groups}, and "
    "add the etcd members.",
)
ETCD_RUN_SKIPS_HOST = CODES.add(
    "etcd_run_skips_host",
    FAIL,
    "This host is in {one} but not in {other}. The etcd playbook gathers facts only on hosts that are in both "
    "groups or in neither, so it would fail on this host's missing facts.",
    "{fix}",
)
OLD_AND_NEW = CODES.add(
    "old_and_new",
    FAIL,
    "This host is in both {old} and {new}{effect}.",
    "List it only in {new} until the scale-up is done. Child groups count too. To see them, use ansible-inventory "
    "with your -i and --graph {old}",
    note="Warns unless the host is the first master or etcd member, or is an existing master in new_nodes.",
)
MASTER_IN_ETCD = CODES.add(
    "new_master_in_etcd",
    FAIL,
    "This new master is also in etcd, directly or through a child group. The playbook would wait for its master-etcd "
    "pod, which the master scale-up never installs.",
    f"Remove it from etcd. {_IN_ORDER}",
)
MASTER_IN_NEW_ETCD = CODES.add(
    "new_master_in_new_etcd",
    FAIL,
    "This host is in both new_masters and new_etcd. The two scale-ups cannot use the same inventory.",
    f"Remove it from new_etcd for now. {_IN_ORDER}",
)
NODE_IN_NEW_ETCD = CODES.add(
    "new_node_in_new_etcd",
    FAIL,
    "This host is in both new_nodes and new_etcd. The etcd playbook would neither prepare it nor gather its facts.",
    "Finish the node scale-up and move the host to nodes first, or remove it from new_nodes.",
)
MASTER_NOT_NODE = CODES.add(
    "new_master_not_in_new_nodes",
    FAIL,
    "This new master is not in new_nodes, which the master scale-up requires.",
    "List it in new_nodes too.",
)
MASTERS_IN_NODE_RUN = CODES.add(
    "new_masters_in_node_run",
    FAIL,
    "The node scale-up refuses to run while new_masters has hosts: {hosts}.",
    "Run openshift-master/scaleup.yml instead, or empty new_masters.",
)
MIXED = CODES.add(
    "mixed_versions",
    FAIL,
    "The inventory mixes new_workers, which only 4.x reads, with the 3.x groups {groups}.",
    "For 3.x, use new_nodes. For 4.x, use only new_workers.",
    note="Warns when preflight_scaleup is set, or if no 3.x group has a new host.",
)
TWO_RUNS = CODES.add(
    "two_runs",
    WARN,
    "The groups describe two scale-ups, {scaleup}, which are separate playbooks. Both were checked.",
    "Set preflight_scaleup to check only the one that you will run next.",
)


@dataclass(frozen=True)
class Seen:
    scaleup: Scaleup
    on_3x: Observed[Variables] | None = None


def judge(host: str, seen: Seen, now: datetime) -> Iterable[Finding]:
    scaleup = seen.scaleup

    def problems() -> Iterator[Finding]:
        yield from _problems(scaleup)
        if seen.on_3x:
            yield from if_known(seen.on_3x, lambda given: _by_release(scaleup, given))

    def healthy() -> Finding:
        hosts = [host for kind in scaleup.kinds if kind in ADDS for host in scaleup[ADDS[kind]]]
        return OK.about("inventory", scaleup=scaleup.name, count=len(hosts), hosts=hosts)

    return or_else(problems(), healthy)


def _problems(scaleup: Scaleup) -> Iterator[Finding]:
    empty = [ADDS[kind] for kind in scaleup.kinds or ADDS if kind in ADDS and not scaleup[ADDS[kind]]]
    if empty:
        near = [name for name in scaleup.other_groups if difflib.get_close_matches(name.lower(), empty, cutoff=0.85)]
        yield NOTHING_TO_ADD.about("inventory", groups=empty, hint=f" Is {near[0]} a misspelling?" if near else "")
    elif scaleup.left_out and not scaleup.new_hosts:
        yield ALL_LEFT_OUT.about("inventory", hosts=sorted(scaleup.left_out))
    if scaleup.is_3x and scaleup["OSEv3"]:
        yield from (NOT_IN_OSEV3.about(host) for host in scaleup.new_hosts if host not in scaleup["OSEv3"])
    if scaleup.is_3x and not scaleup["masters"]:
        yield NO_MASTERS.about("inventory")
    if scaleup.does(ETCD) and not scaleup["etcd"]:
        yield NO_ETCD.about("inventory")
    if scaleup.does(NODE) and scaleup["new_masters"]:
        yield MASTERS_IN_NODE_RUN.about("inventory", hosts=scaleup["new_masters"])
    yield from _mixed(scaleup)
    yield from _overlaps(scaleup)
    if len(scaleup.kinds) > 1:
        yield TWO_RUNS.about("inventory", scaleup=scaleup.name)


def _by_release(scaleup: Scaleup, given: Variables) -> Iterator[Finding]:
    playbook = given.playbook
    if len(scaleup["nfs"]) > 1 and Rule.ONE_NFS_HOST.holds_in(playbook):
        yield SEVERAL_NFS_HOSTS.about("inventory", hosts=scaleup["nfs"])
    if playbook.refuses_embedded_etcd and not (scaleup["etcd"] or given.allows_embedded_etcd or scaleup.does(ETCD)):
        yield EMBEDDED_ETCD.about("inventory", playbook=str(playbook))
    if scaleup.does(ETCD):
        yield from _without_facts(scaleup, playbook)
        yield from variables.for_stand_alone_etcd(scaleup, given)
    yield from variables.problems(scaleup, given)


def _without_facts(scaleup: Scaleup, playbook: Playbook) -> Iterator[Finding]:
    # The etcd playbook sets up only two kinds of host: those that are both master and node, and those that are neither.
    masters, nodes = {*scaleup["masters"], *scaleup["new_masters"]}, set(scaleup.nodes_to_configure)
    needed = dict.fromkeys([*scaleup.masters_to_configure, *scaleup["etcd"], *scaleup["new_etcd"]])
    skipped = [host for host in needed if (host in masters) != (host in nodes)]
    filled = [group for group in ("new_masters", "new_nodes") if scaleup[group]]
    if not skipped or not Rule.ETCD_PLAY_SORTS_HOSTS.holds_in(playbook):
        return
    if not filled:
        for host in skipped:
            if host in masters:
                yield ETCD_RUN_SKIPS_HOST.about(host, one="masters", other="nodes", fix="List it in nodes too.")
            else:
                fix = "Remove it from nodes for this run, or put etcd on a master or on a host of its own."
                yield ETCD_RUN_SKIPS_HOST.about(host, one="nodes", other="masters", fix=fix)
    # A host that is in two new_* groups gets a different finding.
    elif not any(host in scaleup[group] for host in scaleup["new_etcd"] for group in filled):
        first = MASTER if scaleup["new_masters"] else NODE
        yield ETCD_RUN_NOT_ALONE.about("inventory", groups=filled, hosts=skipped, first=first.value)


def _mixed(scaleup: Scaleup) -> Iterator[Finding]:
    # Users keep `masters` and `etcd` in 4.x inventories for their own playbooks.
    groups = [group for group in ("new_masters", "new_nodes", "new_etcd", "nodes") if scaleup[group]]
    if groups and scaleup["new_workers"]:
        yield MIXED.about("inventory", groups=groups).only_warning(scaleup.chosen or groups == ["nodes"])


def _overlaps(scaleup: Scaleup) -> Iterator[Finding]:
    def in_both(one: str, other: str) -> list[str]:
        others = set(scaleup[other])
        return [host for host in scaleup[one] if host in others]

    for old, kinds in (("masters", [MASTER]), ("nodes", [MASTER, NODE]), ("etcd", [ETCD]), ("workers", [WORKER])):
        if scaleup.does(*kinds):
            yield from (_old_and_new(scaleup, host, old) for host in in_both(f"new_{old}", old))
    if scaleup.does(MASTER):
        yield from map(MASTER_IN_ETCD.about, in_both("new_masters", "etcd"))
        yield from (MASTER_NOT_NODE.about(host) for host in scaleup["new_masters"] if host not in scaleup["new_nodes"])
    if scaleup.does(MASTER, ETCD):
        yield from map(MASTER_IN_NEW_ETCD.about, in_both("new_masters", "new_etcd"))
    if scaleup.does(ETCD):
        nodes = in_both("new_nodes", "new_etcd")
        yield from (NODE_IN_NEW_ETCD.about(host) for host in nodes if host not in scaleup["new_masters"])


def _old_and_new(scaleup: Scaleup, host: str, old: str) -> Finding:
    damage = None
    if old in ("etcd", "masters") and host == scaleup[old][0]:
        damage = ", so the playbook assumes that it is already set up"
    elif old == "nodes" and host in scaleup["masters"] and host not in scaleup["new_masters"]:
        damage = ", so the playbook would set this master up again as a new node"
    effect = damage or ". The playbook treats it as new, and sets it up from the start"
    return OLD_AND_NEW.about(host, old=old, new=f"new_{old}", effect=effect).only_warning(not damage)
