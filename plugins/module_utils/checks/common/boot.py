"""Find the pointer config that the new machines will boot."""

from __future__ import annotations

import base64
import shlex
from dataclasses import dataclass, replace
from functools import partial
from typing import Sequence

from ...core.backups import saving
from ...core.findings import Finding, Observed, Stop, observe
from ...runner.request import CONTROL_PLANE_POOLS, MasterChange, Request
from ...sources.given_file import read_file
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.kinds import Read
from ...sources.kube.machines import NAMESPACE, SecretName
from ...sources.kube.objects import Object, dig, time_in
from . import master_templates
from .machine_sets import SECRET_MISSING, named_set, read_secret
from .pointer_config import MOST_MIB, Pointer, parse_pointer

MANAGED, MANAGED_SINCE = "worker-user-data-managed", (4, 10)
EXTRACT = f"oc extract -n {NAMESPACE} secret/{MANAGED} --keys=userData"
READS = [
    kinds.MACHINE_SETS.to_list(),
    kinds.SECRETS.to_get("worker-user-data", MANAGED, "master-user-data", "master-user-data-managed"),
    *master_templates.READS,
]

USER_DATA_QUESTION = "Whether the machines' pointer config suits this cluster"


@dataclass(frozen=True)
class Boot:
    """What the new machines boot from.

    `chosen_pool` is the pool that the user asked for. `usual_pool` is the inventory's pool, or worker.
    """

    machine_set: str | None = None
    ignition_file: str | None = None
    node_image: bool = False
    chosen_pool: str | None = None
    usual_pool: str = "worker"
    master_change: MasterChange | None = None

    @classmethod
    def of(cls, request: Request) -> Boot:
        # If a task names a source in its options, the variables that name other sources are ignored.
        options = request.options
        own = options.get("machine_set") or options.get("ignition_file") or options.get("node_image")
        return cls(
            request.machine_set if options.get("machine_set") or not own else None,
            request.ignition_file if options.get("ignition_file") or not own else None,
            bool(options.get("node_image") if own else request.nodes_config),
            request.machine_pool,
            str(request.setting("openshift_node_machineconfigpool") or "worker"),
            request.master_change,
        )

    def with_template(self, cluster: Cluster) -> Boot:
        """For a new master, return a copy that names its Machine's template as the MachineSet, unless a source is
        named.
        """
        if self.is_named or not self.master_change:
            return self
        templates = master_templates.read_provisioning(cluster, self.master_change).templates
        # The failure domains share their user data.
        return replace(self, machine_set=templates[0].name) if templates else self

    @property
    def is_named(self) -> bool:
        return bool(self.machine_set or self.ignition_file or self.node_image)

    def pools(self, pointers: Sequence[Pointer]) -> list[str]:
        """Return the pools that must have a rendered config."""
        booted = [pointer.server.pool for pointer in pointers if pointer.server and self.is_named]
        return list(dict.fromkeys(filter(None, [self.chosen_pool, *booted]))) or [self.usual_pool]


def pointers(boot: Boot, cluster: Cluster) -> list[Observed[Pointer]]:
    """Return the pointer config of each named source. If none is named, return that of the pool's default secret."""
    resolved = observe(partial(boot.with_template, cluster))
    if isinstance(resolved, Finding):
        return [resolved]
    boot = resolved
    readers = [
        *([partial(of_file, boot.ignition_file)] if boot.ignition_file else []),
        *([partial(of_set, cluster, boot.machine_set)] if boot.machine_set else []),
        *([partial(of_node_image, cluster)] if boot.node_image else []),
    ] or [partial(of_pool, cluster, boot.chosen_pool or boot.usual_pool)]
    return [found for found in map(observe, readers) if found is not None]


def first_reads(boot: Boot) -> list[Read]:
    """Return what `pointers` will read first."""
    if boot.machine_set:
        return [kinds.MACHINE_SETS.every(NAMESPACE)]
    return [kinds.SECRETS.one(MANAGED, NAMESPACE)] if boot.node_image else []


def later_reads(boot: Boot, cluster: Cluster) -> list[Read]:
    secret = named_set(cluster, boot.machine_set).user_data if boot.machine_set else None
    return [kinds.SECRETS.one(secret.name, secret.namespace)] if secret else []


def of_file(path: str) -> Pointer | None:
    return parse_pointer(path, read_file(path, MOST_MIB), is_file=True)


def of_set(cluster: Cluster, name: str) -> Pointer | None:
    """Return a MachineSet's pointer config, or None if it has none. Windows user data is not an Ignition config."""
    found = named_set(cluster, name)
    secret = found.user_data
    if not secret or found.is_windows:
        return None
    item = read_secret(cluster, secret, USER_DATA_QUESTION, required=True)
    problem = user_data_problem(item)
    if problem:
        place = {"secret": secret.name, "namespace": secret.namespace}
        raise Stop(SECRET_MISSING.about(name, purpose="user data", owner=name, problem=problem, **place))
    return _in_secret(secret.name, item)


def of_node_image(cluster: Cluster) -> Pointer | None:
    return _in_secret(MANAGED, read_secret(cluster, SecretName(MANAGED), USER_DATA_QUESTION, required=True))


def of_pool(cluster: Cluster, pool: str) -> Pointer | None:
    # MachineSets name the plain secret, and the operator maintains the managed one. A custom pool may boot as a worker.
    owners = [pool] if pool in CONTROL_PLANE_POOLS else [pool, "worker"]
    names = (f"{owner}-user-data{suffix}" for owner in owners for suffix in ("", "-managed"))
    return next(filter(None, (_in_secret(name, cluster.get(kinds.SECRETS, name, NAMESPACE)) for name in names)), None)


def renewal(secret: str, can_replace: bool) -> str:
    """Return the remedy for a secret whose pointer config is wrong.

    `can_replace` says that the managed secret exists, and that its address is known to be right for these machines.
    """
    if secret.endswith("-managed"):
        return (
            "The machine-config operator manages this secret, but has not corrected it. "
            "Run: oc describe clusteroperator machine-config"
        )
    target = f"-n {NAMESPACE} secret/{shlex.quote(secret)}"
    store = f"oc set data {target} --from-file=userData"
    if not can_replace:
        return (
            "Correct only that part, and leave the rest as it is. The command below saves a copy of the secret, and "
            f"writes its config to the file userData. Edit that file, and store it with {store}. "
            f"Run: {saving(target, 'user-data')} && oc extract {target} --keys=userData --to=."
        )
    return (
        "Save a copy, and replace it with the cluster's own, which is for the pool worker. Then add your changes "
        f"again. Run: {saving(target, 'user-data')} && {EXTRACT} --to=- | {store}=/dev/stdin"
    )


def user_data_problem(secret: Object | None) -> str:
    return "does not exist" if not secret else "" if "userData" in (secret.get("data") or {}) else "has no key userData"


def _in_secret(name: str, secret: Object | None) -> Pointer | None:
    encoded = dig(secret, "data", "userData")
    if encoded is None:
        return None
    writes = [entry for entry in dig(secret, "metadata", "managedFields") or () if dig(entry, "fieldsV1", "f:data")]
    changed = max(filter(None, (time_in(entry, "time") for entry in writes)), default=None)
    return replace(parse_pointer(name, base64.b64decode(encoded)), changed=changed)
