"""Which scale-up is this, and do the groups allow it?"""

from __future__ import annotations

import difflib
from datetime import datetime
from typing import Iterable, Iterator

from ...core.findings import FAIL, PASS, WARN, Codes, Finding, or_else
from ...playbooks.scaleup import ADDS, ETCD, MASTER, NODE, WORKER, Scaleup

_IN_ORDER = (
    "Add it as a master first (new_masters and new_nodes only), move it to masters and nodes, and then add it to etcd "
    "in a second run, from new_etcd."
)

CODES = Codes()
OK = CODES.add("ok", PASS, "The groups allow this run: {scaleup}, with {count} new in the inventory.")
NOTHING_TO_ADD = CODES.add(
    "nothing_to_add",
    FAIL,
    "There is nothing to add: no host is in {groups}.{hint}",
    "Put the new hosts there and pass the inventory with -i. For RHCOS machines set preflight_scaleup=machine, and for "
    "an etcd migration preflight_scaleup=etcd_migrate.",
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
OLD_AND_NEW = CODES.add(
    "old_and_new",
    FAIL,
    "This host is in both {old} and {new}, so the playbook takes it for one that is already set up.",
    "Keep it in {new} alone until the scale-up is done. Child groups count too. Run: ansible-inventory --graph {old}",
)
MASTER_IN_ETCD = CODES.add(
    "new_master_in_etcd",
    FAIL,
    "This new master is also in etcd, directly or through a child group. The playbook would wait for its master-etcd "
    "pod, which the master scale-up never installs.",
    f"Take it out of etcd. {_IN_ORDER}",
)
MASTER_IN_NEW_ETCD = CODES.add(
    "new_master_in_new_etcd",
    FAIL,
    "This host is in both new_masters and new_etcd, and one inventory cannot serve both runs.",
    f"Take it out of new_etcd for now. {_IN_ORDER}",
)
NODE_IN_NEW_ETCD = CODES.add(
    "new_node_in_new_etcd",
    FAIL,
    "This host is in both new_nodes and new_etcd. The etcd playbook would neither prepare it nor gather its facts.",
    "Finish the node scale-up and move the host to nodes first, or take it out of new_nodes.",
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
    "For 3.x use new_nodes, and for 4.x new_workers alone.",
    note="Warns when preflight_scaleup names the run, or no 3.x group has a new host.",
)
TWO_RUNS = CODES.add(
    "two_runs",
    WARN,
    "The groups describe two scale-ups, {scaleup}, which are separate playbooks. Both were checked.",
    "Set preflight_scaleup to check only the one that you will run next.",
)


def judge(host: str, scaleup: Scaleup, now: datetime) -> Iterable[Finding]:
    def healthy() -> Finding:
        hosts = [host for kind in scaleup.kinds if kind in ADDS for host in scaleup[ADDS[kind]]]
        return OK.about("inventory", scaleup=scaleup.name, count=len(hosts), hosts=hosts)

    return or_else(_problems(scaleup), healthy)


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


def _mixed(scaleup: Scaleup) -> Iterator[Finding]:
    # People keep `masters` and `etcd` in 4.x inventories for playbooks of their own.
    groups = [group for group in ("new_masters", "new_nodes", "new_etcd", "nodes") if scaleup[group]]
    if groups and scaleup["new_workers"]:
        yield MIXED.about("inventory", groups=groups).only_warning(scaleup.chosen or groups == ["nodes"])


def _overlaps(scaleup: Scaleup) -> Iterator[Finding]:
    def in_both(one: str, other: str) -> list[str]:
        others = set(scaleup[other])
        return [host for host in scaleup[one] if host in others]

    for old, kinds in (("masters", [MASTER]), ("nodes", [MASTER, NODE]), ("etcd", [ETCD]), ("workers", [WORKER])):
        if scaleup.does(*kinds):
            yield from (OLD_AND_NEW.about(host, old=old, new=f"new_{old}") for host in in_both(f"new_{old}", old))
    if scaleup.does(MASTER):
        yield from map(MASTER_IN_ETCD.about, in_both("new_masters", "etcd"))
        yield from (MASTER_NOT_NODE.about(host) for host in scaleup["new_masters"] if host not in scaleup["new_nodes"])
    if scaleup.does(MASTER, ETCD):
        yield from map(MASTER_IN_NEW_ETCD.about, in_both("new_masters", "new_etcd"))
    if scaleup.does(ETCD):
        nodes = in_both("new_nodes", "new_etcd")
        yield from (NODE_IN_NEW_ETCD.about(host) for host in nodes if host not in scaleup["new_masters"])
