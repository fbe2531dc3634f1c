"""The errors for a cluster that cannot be read. Every check that uses the API server can report these."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from ...core.findings import ERROR, Codes, Finding, Stop, not_tested

# This evidence key marks a finding about something that a must-gather cannot show.
LACKS_IN_CAPTURE = "capture"

_CHECK_PATH = (
    "Correct it, or name another: in the role with openshift_kubeconfig_path (4.x) or preflight_kubeconfig, and ad hoc "
    "with kubeconfig."
)

CODES = Codes()
KUBECONFIG_MISSING = CODES.add("kubeconfig_missing", ERROR, "There is no kubeconfig at {path}.", _CHECK_PATH)
KUBECONFIG_INVALID = CODES.add(
    "kubeconfig_invalid", ERROR, "The kubeconfig {path} cannot be used: {problem}", _CHECK_PATH
)
NO_SUCH_CONTEXT = KUBECONFIG_INVALID.reworded(
    KUBECONFIG_INVALID.summary,
    "Name one of its contexts in preflight_context or preflight_contexts, or in a task's option context. "
    "Or name another file in preflight_kubeconfig.",
)
EXEC_PLUGIN_FAILED = CODES.add(
    "exec_plugin_failed",
    ERROR,
    "The kubeconfig's credential plugin {command} {problem}.",
    "Run the plugin by hand to see why, or use a kubeconfig with a token or a client certificate.",
)
CERTIFICATE_EXPIRED = CODES.add(
    "client_certificate_expired",
    ERROR,
    "The kubeconfig's client certificate ({name}) expired on {expired}.",
    "Get a new kubeconfig, or log in again with oc login.",
)
UNAUTHORIZED = CODES.add(
    "api_unauthorized",
    ERROR,
    "{server} rejected {credential}.",
    "Log in again with oc login, or use another kubeconfig.",
)
FORBIDDEN = CODES.add(
    "api_forbidden",
    ERROR,
    "The kubeconfig's user may not {verb} {resource}.",
    "Bind the ClusterRole in the collection's docs/clusterrole.yml to that user, or use an administrator's kubeconfig.",
)
UNTRUSTED = CODES.add(
    "api_untrusted",
    ERROR,
    "The kubeconfig's CA does not verify the certificate of {server}: {problem}.",
    "Use this cluster's own kubeconfig, or correct its certificate-authority.",
)
UNREACHABLE = CODES.add(
    "api_unreachable",
    ERROR,
    "The controller cannot reach {server}: {problem}.",
    "Start the API server, or set preflight_kubeconfig to a kubeconfig whose address works from the controller.",
)
TIMEOUT = CODES.add(
    "api_timeout",
    ERROR,
    "{server} did not answer in {timeout:g} s, so nothing is known about the cluster. "
    "The scale-up needs the API to approve the new nodes.",
    "Check the API servers and etcd on the masters. If the cluster is only slow, raise preflight_timeout.",
)
THROTTLED = CODES.add(
    "api_throttled",
    ERROR,
    "{server} is overloaded: it answers 429 Too Many Requests, and would not serve one within {timeout:g} s.",
    "Find the client that floods the API, or try again when the load has fallen.",
)
SERVER_ERROR = CODES.add(
    "api_error",
    ERROR,
    "{server} answered HTTP {http_status} for {resource}: {message}",
    "Check the API servers and etcd on the masters.",
)
BAD_REPLY = CODES.add(
    "api_bad_reply",
    ERROR,
    "{server} gave no usable answer: {problem}.",
    "Check the API servers, and any proxy or load balancer between the controller and them.",
)
MALFORMED = CODES.add(
    "malformed_object",
    ERROR,
    "Could not read {count} of the cluster's {resource}: {names}.{problem}",
    "Look at them with oc get -o yaml, and correct the field. Save a copy before you delete one.",
)
CAPTURE_UNREADABLE = CODES.add(
    "capture_unreadable",
    ERROR,
    "The must-gather {path} cannot be read: {problem}.",
    "Give the folder that oc adm must-gather or oc adm inspect wrote, or a whole .tar, .tar.gz or .tar.xz of it.",
)


# The errors after which nothing more can be read. The other three can concern a single kind of object.
UNREAD_NAMES = frozenset(code.name for code in CODES if code not in (FORBIDDEN, SERVER_ERROR, MALFORMED))


def malformed(subject: str, resource: str, names: Sequence[str], problem: str) -> Finding:
    """Return the finding for objects that cannot be read. `problem` describes the first one, if it is known."""
    told = f" In {names[0]}, {problem}." if problem else ""
    return MALFORMED.about(subject, count=len(names), resource=resource, names=list(names), problem=told)


class NotCollected(Stop):
    """The must-gather does not have this data. The finding is `not_tested`."""


def not_collected(what: str, why: str, how: str = "Run against the live cluster.", subject: str = "cluster") -> Stop:
    finding = not_tested(what, why, how, subject)
    return NotCollected(replace(finding, evidence={**finding.evidence, LACKS_IN_CAPTURE: True}))


def needs_live_cluster(what: str, subject: str = "cluster") -> Stop:
    return not_collected(what, "a must-gather is checked without any host or network.", subject=subject)
