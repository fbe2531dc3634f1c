"""Judge whether the new nodes' MachineConfigPool has a rendered config of the cluster's release."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Iterator, Mapping

from ...core.findings import FAIL, WARN, Codes, Finding, Observed
from ...core.versions import Version, dotted, parse_version
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster, if_allowed
from ...sources.kube.objects import Object, dig, holds, reason
from ...sources.kube.pools import served_config, settled_config
from .openshift4 import UPGRADING

_RELEASE = "machineconfiguration.openshift.io/release-image-version"
_DESCRIBE = "Run: oc describe machineconfigpool {pool!q}"

CODES = Codes()
MISSING = CODES.add(
    "pool_missing",
    FAIL,
    "There is no MachineConfigPool {pool}, so there is no Ignition config for it.",
    "Correct openshift_node_machineconfigpool. For machines, correct their pointer config or preflight_machine_pool. "
    "Run: oc get machineconfigpool",
)
NOT_RENDERED = CODES.add(
    "pool_not_rendered",
    FAIL,
    "The pool {pool} has no valid rendered config: {reason}",
    f"Save a copy of the faulty MachineConfig, and then correct or delete it. {_DESCRIBE}",
    note="Also reported if the rendered config was deleted. Only warns if the last good config is still served.",
)
UNSETTLED = CODES.add(
    "pool_unsettled",
    WARN,
    "The pool {pool} is {states}, so a new node may get a config that is about to change.",
    f"If you can, wait until the pool is stable. {_DESCRIBE}",
)
SERVES_LAST_GOOD = NOT_RENDERED.reworded(
    "The pool {pool} cannot render a new config, so a new node gets its last good one: {reason}", status=WARN
)
DELETED = NOT_RENDERED.reworded(
    "The pool {pool} names the rendered config {config}, which does not exist. Waiting will not bring it back.",
    f"Restore it from /etc/machine-config-daemon/currentconfig on a node of the pool, with oc create -f. {_DESCRIBE}",
)
BEHIND = UPGRADING.reworded(
    "The pool {pool} {state} the config of {config_release}, and the cluster runs {version}. A new node would get that "
    "older configuration. An RHCOS machine can then fail on its first boot, and a RHEL worker gets newer "
    "packages with it.",
    "Let the pool finish the upgrade. {fix}",
)


@dataclass(frozen=True)
class Pool:
    """A MachineConfigPool.

    `configs` maps each of its rendered configs that exists to its release, or to '' if the config shows none.
    """

    item: Object
    configs: Observed[Mapping[str, str]]


def read_pool(cluster: Cluster, name: str) -> Pool | None:
    def configs() -> dict[str, str]:
        found = {
            config: cluster.get(kinds.MACHINE_CONFIGS, config)
            for config in {settled_config(item), served_config(item)}
            if config
        }
        return {config: str(dig(it, "metadata", "annotations", _RELEASE) or "") for config, it in found.items() if it}

    item = cluster.get(kinds.POOLS, name) or {}
    return Pool(item, if_allowed(f"Whether the rendered config of the pool {name} exists", configs)) if item else None


def judge_pool(name: str, release: Version, machines: bool, pool: Pool | None) -> Iterator[Finding]:
    # A pool without machines is normal on compact and single-node clusters.
    if pool is None:
        yield MISSING.about(name, pool=name)
        return
    item, configs, cannot_render = pool.item, pool.configs, holds(pool.item, "RenderDegraded")
    why = reason(item, "RenderDegraded") if cannot_render else "none has been rendered yet."
    if not settled_config(item):
        yield NOT_RENDERED.about(name, pool=name, reason=why)
        return
    if isinstance(configs, Finding):
        yield configs
    elif gone := [config for config in (served_config(item), settled_config(item)) if config not in configs]:
        yield DELETED.about(name, pool=name, config=gone[0])
        return
    elif (its := parse_version(configs[served_config(item)])) and its[:2] < release[:2]:
        yield _behind(name, item, dotted(its), release).only_warning(machines)
        return
    if cannot_render:
        yield (NOT_RENDERED if isinstance(configs, Finding) else SERVES_LAST_GOOD).about(name, pool=name, reason=why)
    states = {
        "paused": dig(item, "spec", "paused"),
        "updating": holds(item, "Updating"),
        "degraded on a node": holds(item, "NodeDegraded"),
    }
    if any(states.values()):
        yield UNSETTLED.about(name, pool=name, states=[state for state, true in states.items() if true])


def _behind(name: str, item: Object, its_release: str, release: Version) -> Finding:
    paused = dig(item, "spec", "paused")
    resume = """patch machineconfigpool {} --type=merge --patch '{{"spec":{{"paused":false}}}}'"""
    fix = "Run: oc " + (resume if paused else "get machineconfigpool {}").format(shlex.quote(name))
    state = "is paused on" if paused else "still serves"
    return BEHIND.about(name, pool=name, state=state, config_release=its_release, version=dotted(release), fix=fix)
