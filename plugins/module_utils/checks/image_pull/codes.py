"""The findings of image_pull."""

from __future__ import annotations

from ...core.backups import saving
from ...core.findings import ERROR, FAIL, PASS, Codes

BY_HAND = "Pull the image on the host by hand."
MANIFESTS_QUESTION = "Whether the registries accept the login and have the images"
SAVE_PULL_SECRET = saving("secret -n openshift-config pull-secret --ignore-not-found", "pull-secret")

_WARNS = (
    "Only warns if the node does not need to pull the image: the release image on a machine that boots no node "
    "image, or an image that a 3.x host already has."
)

CODES = Codes()
OK = CODES.add("ok", PASS, "This host reaches {registries} for {images}.{manifests}")
UNREACHABLE = CODES.add(
    "unreachable",
    FAIL,
    "This host cannot reach {registry} for {images}: {problem}.{others}",
    "{fix}",
    note=_WARNS,
)
UNTRUSTED = CODES.add(
    "untrusted",
    FAIL,
    "The container runtime would not trust {registry} for {images}: {problem}.{others}",
    "{fix}",
    note=_WARNS,
)
REFUSED = CODES.add(
    "refused",
    FAIL,
    "{registry} refuses {images}: {problem}.{others}",
    "Check that the repository exists, because some registries refuse access to a missing one. {fix}",
    note=_WARNS,
)
NOT_MIRRORED = CODES.add(
    "not_mirrored",
    FAIL,
    "{registry} lacks {images}: {problem}.{others}",
    "{fix}",
    note=_WARNS,
)
NO_ANSWER = CODES.add(
    "no_answer",
    ERROR,
    "It is not known whether {registry} serves {images}: {problem}.{others}",
    "{fix}",
)
BLOCKED = CODES.add(
    "blocked",
    FAIL,
    "A new node may not pull {images} from {registry}: {problem}.{others}",
    "{fix}",
    note=_WARNS,
)
BAD_CONFIG = CODES.add(
    "bad_config",
    FAIL,
    "A new node cannot pull {images}: {problem}.{others}",
    "{fix}",
    note=_WARNS,
)
BAD_PULL_SECRET = CODES.add(
    "bad_pull_secret",
    FAIL,
    "The secret pull-secret in openshift-config {problem}.",
    f"Save a copy of the current secret, and restore it from a file. Run: {SAVE_PULL_SECRET} && oc -n "
    "openshift-config create secret generic pull-secret --type=kubernetes.io/dockerconfigjson "
    "--from-file=.dockerconfigjson=FILE --dry-run=client -o yaml | oc apply -f -",
    note="Only warns for machines if their pool still serves an earlier pull secret.",
)
