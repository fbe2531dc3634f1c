"""The findings of boot_config."""

from __future__ import annotations

from ...core.findings import FAIL, PASS, WARN, Codes
from ..common.boot import EXTRACT, MANAGED
from ..common.pointer_config import PLAIN_PORT
from ..common.server_ca import USER_DATA_STALE

START_FROM_CLUSTER = (
    f"Start from the cluster's own config and add your changes. This command saves it as userData. Run: {EXTRACT} "
    "--to=."
)

CODES = Codes()
OK = CODES.add("ok", PASS, "{title} has spec {spec} and leads to {url}{trusting}.{support}")
NOT_IGNITION = CODES.add(
    "not_ignition",
    FAIL,
    "{title} is not an Ignition config: {problem}.",
    f"It must be plain JSON in UTF-8, not Butane or base64. {START_FROM_CLUSTER}",
    note="Also reported for a file, user or unit that Ignition refuses. Only warns if just a newer Ignition refuses "
    "it.",
)
REFUSED = NOT_IGNITION.reworded(
    "Ignition refuses {title}, so the machine would stop in its emergency shell: {problem}.",
    "{edit}",
)
UNIT_CONFLICT = NOT_IGNITION.reworded(
    "In {title}, a unit and {places} write the same path. Ignition 2.15 and later refuse that.", "{edit}", WARN
)
UNKNOWN_KEYS = CODES.add(
    "ignored_key", WARN, "Ignition ignores these keys in {title}, and everything under them: {keys}.", "{edit}"
)
NO_SOURCE = CODES.add(
    "no_source", FAIL, "{title} fetches no config, so the machine would not join{why}.", START_FROM_CLUSTER
)
FULL_CONFIG = CODES.add(
    "full_config",
    WARN,
    "{title} is a saved copy of the whole config, not a pointer to it. It contains the cluster's credentials, and "
    "becomes stale when the pool next changes.",
    START_FROM_CLUSTER,
)
WRONG_ADDRESS = CODES.add(
    "wrong_address",
    FAIL,
    "{title} leads to {address}, but this cluster's config server is {expected}.",
    "If that address is intended, set preflight_probe_host to a host that reaches the config server there. "
    + START_FROM_CLUSTER,
    note="Reported only if there is no evidence for the address. Only warns if the last join through it is over 30 "
    "days old. Also only warns if the address may be your own relay: it uses plain HTTP, or a port that "
    "OpenShift does not use.",
)
WORKED_BEFORE = WRONG_ADDRESS.reworded(
    "{title} leads to {address}, and not to {expected}. That worked before: {support}.",
    "To test that address, set preflight_probe_host.",
    WARN,
)
WRONG_PATH = CODES.add(
    "wrong_path", FAIL, "{title} asks the config server for a path other than /config/POOL.", START_FROM_CLUSTER
)
POOL_MISSING = CODES.add(
    "pool_missing",
    FAIL,
    "{title} asks for the pool {pool}, which does not exist.",
    "Create the pool, or request another pool in the config. Run: oc get machineconfigpool",
)
OTHER_POOL = CODES.add(
    "other_pool",
    WARN,
    "{title} boots into the pool {pool}, and the machines are meant for {wanted}.",
    "Request /config/{wanted} in the config, or label the nodes after they have joined. If {pool} is intended, set "
    "preflight_machine_pool to it.",
    note="Fails for the pools master and arbiter, whose configs start a control plane. It also fails if a new "
    "master would boot into another pool.",
)
NOT_FOR_A_MASTER = OTHER_POOL.reworded(
    "{title} boots into the pool {pool}, so the new node would not join the pool {wanted}.",
    f"Do not edit that config. Boot the one in the secret {MANAGED} instead: name that secret in the new Machine's "
    f"providerSpec. A node image always boots a worker. For a host that you boot yourself, run: {EXTRACT} --to=.",
    FAIL,
)
FILE_STALE = CODES.add(
    "file_untrusting",
    FAIL,
    "{title} does not trust the config server's current CA, so Ignition would retry for ever. The file names no CA, "
    "predates a CA rotation, or comes from an earlier cluster with the same name.",
    START_FROM_CLUSTER,
    note=USER_DATA_STALE.note,
)
SPEC = CODES.add(
    "spec_unreadable",
    FAIL,
    "{title} has spec {spec}, which Ignition on the boot image of {image} ({basis}) cannot read.",
    "{fix} If the image is of another release, set preflight_boot_image_version.",
    note="Only warns if the image's release is inferred, or if an experimental spec may still be readable.",
)
TOO_NEW = SPEC.reworded(
    "{title} has spec {spec}, which no boot image up to {release} reads.", "Set ignition.version to {newest}."
)
EXPERIMENTAL = TOO_NEW.reworded("{title} has an experimental spec, which Ignition refuses once {spec} is released.")
NO_MANAGED = CODES.add(
    "no_managed_secret",
    WARN,
    f"The secret {MANAGED} does not exist, so a node image would fetch its config by plain HTTP on port {PLAIN_PORT}.",
    "The machine-config operator should maintain this secret. Run: oc describe clusteroperator machine-config",
)
OLD_IMAGE = CODES.add(
    "old_boot_image",
    WARN,
    "The boot image is from {image} ({basis}), and the cluster runs {release}. An image older than {oldest} can fail "
    "on its first boot.",
    "Boot this release's image. For its address, run: oc extract -n openshift-machine-config-operator "
    "configmap/coreos-bootimages --keys=stream --to=-",
)
