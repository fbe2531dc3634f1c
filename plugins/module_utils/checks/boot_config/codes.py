"""The findings of boot_config."""

from __future__ import annotations

from ...core.findings import FAIL, PASS, WARN, Codes
from ..common.boot import EXTRACT, MANAGED
from ..common.pointer_config import PLAIN_PORT
from ..common.server_ca import USER_DATA_STALE

AFRESH = f"Start from the cluster's own, which this saves as userData, and add your changes. Run: {EXTRACT} --to=."

CODES = Codes()
OK = CODES.add("ok", PASS, "{title} has spec {spec} and leads to {url}{trusting}.{support}")
NOT_IGNITION = CODES.add(
    "not_ignition",
    FAIL,
    "{title} is no Ignition config: {problem}.",
    f"It must be plain JSON in UTF-8, not Butane or base64. {AFRESH}",
    note="Also for a file, user or unit that Ignition refuses. Warns for one that only a newer Ignition refuses.",
)
REFUSED = NOT_IGNITION.reworded(
    "Ignition refuses {title}, so the machine would stop in its emergency shell: {problem}.",
    "{edit}",
)
UNIT_CONFLICT = NOT_IGNITION.reworded(
    "In {title}, a unit and {places} write the same path. Ignition 2.15 and later refuse that.", "{edit}", WARN
)
UNKNOWN_KEYS = CODES.add(
    "ignored_key", WARN, "Ignition ignores these keys in {title}, with all that is under them: {keys}.", "{edit}"
)
NO_SOURCE = CODES.add("no_source", FAIL, "{title} fetches no config, so the machine would not join{why}.", AFRESH)
FULL_CONFIG = CODES.add(
    "full_config",
    WARN,
    "{title} is a saved copy of the whole config, not a pointer to it. It holds the cluster's credentials, and goes "
    "stale with the pool's next change.",
    AFRESH,
)
WRONG_ADDRESS = CODES.add(
    "wrong_address",
    FAIL,
    "{title} leads to {address}, but this cluster's config server is {expected}.",
    f"If that address is meant, preflight_probe_host must reach the config server there. {AFRESH}",
    note="Only if nothing supports the address. Warns if the last join through it is over 30 days old, and where a "
    "relay of yours may lead there: by plain HTTP, or on a port that OpenShift does not use.",
)
ONCE_RIGHT = WRONG_ADDRESS.reworded(
    "{title} leads to {address}, and not to {expected}. That worked before: {support}.",
    "To test that address, set preflight_probe_host.",
    WARN,
)
WRONG_PATH = CODES.add("wrong_path", FAIL, "{title} asks the config server for a path other than /config/POOL.", AFRESH)
POOL_MISSING = CODES.add(
    "pool_missing",
    FAIL,
    "{title} asks for the pool {pool}, which does not exist.",
    "Create the pool, or ask for another. Run: oc get machineconfigpool",
)
OTHER_POOL = CODES.add(
    "other_pool",
    WARN,
    "{title} boots into the pool {pool}, and the machines are meant for {wanted}.",
    "Ask for /config/{wanted} in it, or label the nodes once they have joined. If {pool} is meant, set "
    "preflight_machine_pool to it.",
    note="Fails for the pools master and arbiter, whose configs start a control plane. It also fails if a new "
    "master would boot into another pool.",
)
NOT_FOR_A_MASTER = OTHER_POOL.reworded(
    "{title} boots into the pool {pool}, so the new node would not join the pool {wanted}.",
    f"Leave that config as it is, and boot the one in the secret {MANAGED} instead. Name that secret in the new "
    "Machine's providerSpec. A node image always boots a worker. For a host that you boot yourself, run: "
    f"{EXTRACT} --to=.",
    FAIL,
)
FILE_STALE = CODES.add(
    "file_untrusting",
    FAIL,
    "{title} does not trust the config server's present CA, so Ignition would retry for ever. It names no CA, or is "
    "from before a rotation or from an earlier cluster of this name.",
    AFRESH,
    note=USER_DATA_STALE.note,
)
SPEC = CODES.add(
    "spec_unreadable",
    FAIL,
    "{title} has spec {spec}, which Ignition on the boot image of {image} ({basis}) cannot read.",
    "{fix} If the image is of another release, set preflight_boot_image_version.",
    note="Warns when the image's release is only inferred, and for an experimental spec that may still be read.",
)
TOO_NEW = SPEC.reworded(
    "{title} has spec {spec}, which no boot image up to {release} reads.", "Set ignition.version to {newest}."
)
EXPERIMENTAL = TOO_NEW.reworded("{title} has an experimental spec, which Ignition refuses once {spec} is released.")
NO_MANAGED = CODES.add(
    "no_managed_secret",
    WARN,
    f"The secret {MANAGED} does not exist, so a node image would fetch its config by plain HTTP on port {PLAIN_PORT}.",
    "The machine-config operator should keep it. Run: oc describe clusteroperator machine-config",
)
OLD_IMAGE = CODES.add(
    "old_boot_image",
    WARN,
    "The boot image is that of {image} ({basis}), on a cluster of {release}. One older than {oldest} can fail on its "
    "first boot.",
    "Boot this release's image. For its address, run: oc extract -n openshift-machine-config-operator "
    "configmap/coreos-bootimages --keys=stream --to=-",
)
