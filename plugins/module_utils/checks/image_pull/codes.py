"""What image_pull can say."""

from __future__ import annotations

from ...core.findings import ERROR, FAIL, PASS, Codes

BY_HAND = "Pull the image on the host by hand."

_WARNS = "Warns for an image that the node does without: a machine's release image, and one that a 3.x host holds."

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
    "Check that the repository exists, since some registries refuse what they lack. {fix}",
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
BAD_PULL_SECRET = CODES.add(
    "bad_pull_secret",
    FAIL,
    "The secret pull-secret in openshift-config {problem}.",
    "Restore it from a file. Run: oc -n openshift-config create secret generic pull-secret "
    "--type=kubernetes.io/dockerconfigjson --from-file=.dockerconfigjson=FILE --dry-run=client -o yaml | oc apply -f -",
)
