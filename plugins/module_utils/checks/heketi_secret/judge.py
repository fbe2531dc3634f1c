"""Decide whether heketi will accept the key that the playbook sends."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from datetime import datetime
from typing import Iterable, Iterator, Sequence

from ...core.findings import ERROR, FAIL, PASS, WARN, Code, Codes, Finding, Observed, if_known, or_else
from ...playbooks.releases import Playbook
from ...sources.kube.objects import Pod

SERVER_KEY, CLI_KEY = "HEKETI_ADMIN_KEY", "HEKETI_CLI_KEY"

_STORE_KEY = "Put the server's key in the secret's field `key`. To print the server's key, run: {print_key}"

CODES = Codes()
OK = CODES.add("ok", PASS, "heketi-{name} accepts {source}.")
WRONG_KEY = CODES.add(
    "wrong_key",
    FAIL,
    "The key sent to heketi-{name} is {source}, which is not the server's key. The scale-up would stop at its last "
    'step with "Invalid JWT token: signature is invalid".',
    "Set {variable} to the server's key. To print it, run: {print_key}",
)
NO_KEY = CODES.add(
    "no_key",
    FAIL,
    "The playbook will call heketi-{name} without a key: {variable} is unset or empty, and {playbook} finds the key "
    'nowhere else. It would stop at its last step with "Invalid JWT token: signature is invalid".',
    "Set {variable} to the server's key. To print it, run: {print_key}",
)
STALE_DEPLOYMENT = CODES.add(
    "stale_deployment_key",
    FAIL,
    "{playbook} takes the key from DeploymentConfig {deployment} and ignores {variable}. That key differs from the "
    "running server's key.",
    "If this is the server's DeploymentConfig, roll heketi out from it. If it is a deploy-heketi DeploymentConfig "
    "left by the installation, save a copy and delete it. To print the server's key, run: {print_key}",
)
DEPLOYMENT_WITHOUT_KEY = CODES.add(
    "deployment_without_key",
    FAIL,
    "{playbook} reads HEKETI_ADMIN_KEY from DeploymentConfig {deployment}, where it has no plain value. The scale-up "
    "would stop at its last step on an undefined variable.",
    "Give it a plain value there, or set {variable} and use openshift-ansible 3.11.147 or later without a "
    "deploy-heketi DeploymentConfig.",
)
KEY_UNKNOWN = CODES.add(
    "key_unknown",
    ERROR,
    "The pod {pod} takes {setting} from a source that is gone or is not a secret, so no key was compared.",
    "Compare {variable} with the server's key yourself. To print it, run: {print_key}",
)
POD_MISSING = CODES.add(
    "pod_missing",
    FAIL,
    "There is no heketi-{name} pod in namespace {namespace}.",
    "If heketi runs in another namespace, set {namespace_variable}. Otherwise run: "
    "oc -n {namespace!q} describe dc {server!q}",
    note="Warns for a registry group that has the same hosts as the storage group: the playbook loads no topology.",
)
POD_NOT_READY = CODES.add(
    "pod_not_ready",
    FAIL,
    "The pod {pod}, in which the playbook runs heketi-cli, is not ready: {reason}.",
    "Repair it. If a newer pod has replaced it, delete the old pod. Run: oc -n {namespace!q} describe pod {pod!q}",
)
_SECRET_NOTE = "Warns in the role, because it breaks volume provisioning but not the scale-up."
SECRET_MISSING = CODES.add(
    "secret_missing", FAIL, "There is no secret {secret} in namespace {namespace}.", _STORE_KEY, _SECRET_NOTE
)
SECRET_EMPTY = CODES.add(
    "secret_empty", FAIL, "The secret {secret} in {namespace} contains no key.", _STORE_KEY, _SECRET_NOTE
)
SECRET_DIFFERS = CODES.add(
    "secret_mismatch",
    FAIL,
    "The secret {secret} in {namespace} contains a key that differs from the server's.",
    _STORE_KEY,
    _SECRET_NOTE,
)
CLOCK_SKEW = CODES.add(
    "clock_skew",
    WARN,
    "heketi at {url} accepted the key but rejected the token's timestamps ({message}). Its clock differs from the "
    "controller's. The playbook fails if it also differs from the first master's.",
    "Synchronise the clocks of the heketi server and the first master.",
)
UNREACHABLE = CODES.add(
    "unreachable",
    ERROR,
    "heketi at {url} is not reachable from here, so its key was not tested: {problem}.",
    "The playbook connects from the first master. On that host, run: curl {hello!q}",
    note="Warns in the role, because the first master may reach what the controller cannot.",
)
UNEXPECTED = CODES.add(
    "unexpected_reply",
    ERROR,
    "{url} answered HTTP {http_status}, which is not how heketi answers a request for its cluster list.",
    "Check {url_variable} and its port.",
)
NO_URL = CODES.add(
    "no_url",
    FAIL,
    "heketi-{name} is external, but {url_variable} is not a bare host name. The playbook adds the scheme and the port.",
    "Set {url_variable} to only the server's name or address.",
)


@dataclass(frozen=True)
class Instance:
    """One heketi, as the inventory or a task describes it."""

    name: str
    namespace: str
    prefix: str = "openshift_storage_glusterfs_"
    external: bool = False
    url: str | None = None
    needs_secret: bool = True
    loads_topology: bool = True

    @property
    def server(self) -> str:
        return f"heketi-{self.name}"

    @property
    def secret(self) -> str:
        return f"{self.server}-admin-secret"

    def about(self, code: Code, **evidence: object) -> Finding:
        print_key = shlex.join(["oc", "-n", self.namespace, "rsh", f"dc/{self.server}", "printenv", SERVER_KEY])
        if self.external:
            print_key = "grep -A2 admin /etc/heketi/heketi.json  # on the heketi server"
        facts = {
            "name": self.name,
            "namespace": self.namespace,
            "server": self.server,
            "secret": self.secret,
            "variable": f"{self.prefix}heketi_admin_key",
            "namespace_variable": f"{self.prefix}namespace",
            "url_variable": f"{self.prefix}heketi_url",
            "print_key": print_key,
        }
        return code.about(self.server, **facts, **evidence)


@dataclass(frozen=True)
class Sent:
    """The source of the key that is sent to heketi."""

    source: str
    deployment: str | None = None
    is_empty: bool = False


@dataclass(frozen=True)
class Native:
    """A heketi in the cluster. `unknown` names a pod environment variable whose value could not be determined."""

    pod: Pod | None
    asks_for_a_key: bool = False
    accepts: bool = True
    unknown: str | None = None


@dataclass(frozen=True)
class External:
    """An external heketi's answer to a signed request.

    `outcome` is accepted, rejected, expired, used before issued, unexpected or unreachable. If it is unreachable,
    `problem` says why.
    """

    outcome: str
    http_status: int | None = None
    problem: str = ""


@dataclass(frozen=True)
class Comparison:
    """The result of comparing one heketi's keys. It contains no key.

    `secret` is absent, empty, different or same. `playbook` is set if the playbook's call is predicted.
    """

    heketi: Instance
    server: Native | External
    sent: Sent | None
    secret: str
    playbook: Playbook | None


@dataclass(frozen=True)
class Seen:
    """All comparisons.

    `strict` is set for a task. A task also fails on problems that do not stop the scale-up, such as a bad admin secret.
    """

    comparisons: Sequence[Observed[Comparison]]
    strict: bool


def judge(host: str, seen: Seen, now: datetime) -> Iterator[Finding]:
    for comparison in seen.comparisons:
        yield from if_known(comparison, lambda one: _instance(one, seen.strict))


def _instance(seen: Comparison, strict: bool) -> Iterable[Finding]:
    server = seen.server
    if isinstance(server, External):
        problems, source = _external(seen, server, strict), seen.sent.source if seen.sent else "any key"
    else:
        problems, source = _native(seen, server, strict), "any key"
        if server.asks_for_a_key:
            source = seen.sent.source if seen.sent else f"the key in {seen.heketi.secret}"
    return or_else(problems, lambda: seen.heketi.about(OK, source=source))


def _native(seen: Comparison, server: Native, strict: bool) -> Iterator[Finding]:
    heketi = seen.heketi
    if not server.pod:
        yield heketi.about(POD_MISSING).only_warning(not heketi.loads_topology)
        return
    if not server.pod.ready:
        yield heketi.about(POD_NOT_READY, pod=server.pod.name, reason=server.pod.trouble)
    if server.unknown:
        yield heketi.about(KEY_UNKNOWN, pod=server.pod.name, setting=server.unknown)
    elif not server.accepts and (seen.playbook or seen.sent):
        yield _rejected(seen)
    yield from _secret(seen, strict)


def _external(seen: Comparison, server: External, strict: bool) -> Iterator[Finding]:
    heketi, url = seen.heketi, seen.heketi.url
    if server.outcome == "unreachable":
        yield heketi.about(UNREACHABLE, url=url, hello=f"{url}/hello", problem=server.problem).only_warning(not strict)
    elif server.outcome == "unexpected":
        yield heketi.about(UNEXPECTED, url=url, http_status=server.http_status)
    elif server.outcome == "rejected":
        # Without a playbook or a key to test, the rejected key came from the secret.
        yield from [_rejected(seen)] if seen.playbook or seen.sent else _secret(seen, strict)
    elif server.outcome != "accepted":
        yield heketi.about(CLOCK_SKEW, url=url, message=server.outcome)
    elif seen.sent:
        yield from _secret(seen, strict)


def _rejected(seen: Comparison) -> Finding:
    heketi, sent, playbook = seen.heketi, seen.sent, str(seen.playbook)
    if not sent or (seen.playbook and sent.is_empty):
        return heketi.about(NO_KEY, playbook=playbook)
    if sent.deployment:
        return heketi.about(STALE_DEPLOYMENT, playbook=playbook, deployment=sent.deployment)
    return heketi.about(WRONG_KEY, source=sent.source)


def _secret(seen: Comparison, strict: bool) -> Iterator[Finding]:
    codes = {"absent": SECRET_MISSING, "empty": SECRET_EMPTY, "different": SECRET_DIFFERS}
    if seen.secret in codes and (seen.secret != "absent" or seen.heketi.needs_secret):
        yield seen.heketi.about(codes[seen.secret]).only_warning(not strict)
