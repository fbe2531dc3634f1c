"""Choose the heketi instances to check, and decide whether to predict the playbook's call to them."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any, Mapping, Sequence

from ...core.findings import CONTROLLER, Observed, Stop, bad_input
from ...core.urls import checked_url
from ...core.values import to_bool
from ...playbooks.gluster import Gluster, growing
from ...playbooks.releases import Playbook
from ...playbooks.scaleup import MASTER, NODE
from ...runner.contract import TIMEOUT_OPTION, VERSION_OPTION, Check
from ...runner.request import Request
from ...runner.sources import Sources
from ...sources.kube import basics, kinds
from ...sources.kube.options import CLUSTER_OPTIONS
from . import judge
from .judge import CODES, Comparison, Instance, Seen
from .keys import Key, compare_as_playbook, compare_one

_NAMES = ("storage", "registry")


@dataclass(frozen=True)
class Inputs:
    """The heketi instances to check.

    If `name` is set, only that instance is reported. The other is read only because the playbook may reuse its key.
    """

    instances: Sequence[tuple[Instance, Key | None]]
    name: str | None
    playbook: Playbook | None
    strict: bool


def unneeded(request: Request) -> str | None:
    if not request.playbook.has_gluster_step:
        return "Before 3.10.30 a scale-up has no gluster step."
    grows = growing(request.inventory, request.scaleup, request.playbook)
    return None if grows else "No new node is in glusterfs or glusterfs_registry."


def inputs(request: Request) -> Inputs:
    options, scaleup, name = request.options, request.scaleup, request.options.get("name")
    for option in ("name", "namespace"):
        if options.get(option) is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", options[option]):
            raise bad_input(f"{option} is '{options[option]}'.", "Use lower-case letters, digits and hyphens.")
    # With an external server's URL and a key, the check does not need the cluster.
    needs_no_cluster = options.get("url") and options.get("admin_key") is not None
    playbook = request.playbook if not needs_no_cluster and (scaleup.is_3x or request.named_version) else None
    grow = growing(request.inventory, scaleup, playbook) if playbook else []
    if grow and not any(options.get(option) is not None for option in ("name", "namespace", "url", "admin_key")):
        return Inputs([_instance(gluster, {}) for gluster in grow], None, playbook, bool(request.task_host))
    registry = Gluster(request.inventory, scaleup, is_registry=True)
    is_registry = name in (registry.name, "registry") if name else bool(grow and grow[0].is_registry)
    selected = Gluster(request.inventory, scaleup, is_registry)
    before = [_instance(gluster, {}) for gluster in grow if is_registry and not gluster.is_registry]
    heketi, key = _instance(selected, options)
    is_predicted = playbook and playbook.has_gluster_step and (selected in grow or request.named_version)
    return Inputs(
        [*before, (replace(heketi, needs_secret=True), key)], heketi.name, playbook if is_predicted else None, True
    )


def _instance(gluster: Gluster, options: Mapping[str, Any]) -> tuple[Instance, Key | None]:
    url = options.get("url") and checked_url(options["url"], "url").rstrip("/")
    external = bool(url) or not to_bool(gluster.own("heketi_is_native", gluster.native))
    heketi = Instance(
        name=options.get("name") or gluster.name,
        namespace=options.get("namespace") or str(gluster.own("namespace", "default") if url else gluster.namespace),
        prefix=gluster.prefix,
        external=external,
        url=url or (_url(gluster) if external else None),
        needs_secret=to_bool(gluster.own("storageclass", not gluster.is_registry)),
        loads_topology=not (
            gluster.is_registry and gluster.new_hosts and gluster.hosts == gluster.scaleup["glusterfs"]
        ),
    )
    if options.get("admin_key") is not None:
        return heketi, Key("the task's admin_key", options["admin_key"])
    key = gluster.own("heketi_admin_key")
    return heketi, None if key is None else Key(f"the inventory's {gluster.prefix}heketi_admin_key", str(key))


def _url(gluster: Gluster) -> str | None:
    address, port = str(gluster.inherited("heketi_url", "")), str(gluster.inherited("heketi_port", 8080))
    if not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise bad_input(
            f"The port of heketi-{gluster.name} is {port}.", f"Set {gluster.prefix}heketi_port to a TCP port."
        )
    return f"http://{address}:{port}" if re.fullmatch(r"[\w.-]+|\[[0-9a-fA-F:]+\]", address) else None


async def collect(given: Inputs, sources: Sources) -> dict[str, Seen]:
    seen: list[Observed[Comparison]] = []
    try:
        if not given.playbook:
            seen += compare_one(*given.instances[-1], sources)
        for heketi, one in compare_as_playbook(given.instances, given.playbook, sources) if given.playbook else ():
            seen += [one] if given.name in (None, heketi.name) else []
    except Stop as stop:
        seen.append(stop.finding)
    return {CONTROLLER: Seen(seen, given.strict)}


CHECK = Check(
    name="heketi_secret",
    runs_for=(NODE, MASTER),
    codes=CODES,
    options={
        "name": {"type": "str"},
        "namespace": {"type": "str"},
        "admin_key": {"type": "str", "no_log": True},
        "url": {"type": "str"},
        **VERSION_OPTION,
        **CLUSTER_OPTIONS,
        **TIMEOUT_OPTION,
    },
    reads=[
        *basics.READS,
        kinds.PODS.to_list(),
        kinds.SECRETS.to_get(*(f"heketi-{name}-admin-secret" for name in _NAMES)),
        kinds.DEPLOYMENT_CONFIGS.to_get(*(f"{stage}heketi-{name}" for stage in ("", "deploy-") for name in _NAMES)),
    ],
    unneeded=unneeded,
    inputs=inputs,
    collect=collect,
    judge=judge.judge,
    is_module=True,
)
