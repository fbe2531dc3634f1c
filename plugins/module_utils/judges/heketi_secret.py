"""Will heketi accept the admin key that the playbook sends?

The judge compares keys, and its findings say only where a key came from.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import Collection, Iterable, Iterator

from ..findings import ERROR, FAIL, PASS, WARN, Code, Finding, or_else
from ..objects import Pod
from ..versions import Version

FIRST_WITH_GLUSTER_STEP = (3, 10, 30)
SERVER_KEY, CLI_KEY = "HEKETI_ADMIN_KEY", "HEKETI_CLI_KEY"

_STORE_KEY = "Put the server's key in the secret's field `key`. To print the server's key, run: {print_key}"

OK = Code("ok", PASS, "heketi-{name} accepts {source}.")
WRONG_KEY = Code(
    "wrong_key",
    FAIL,
    "The key sent to heketi-{name} is {source}, which is not the server's. The scale-up would stop at its last step "
    'with "Invalid JWT token: signature is invalid".',
    "Set {variable} to the server's key. To print it, run: {print_key}",
)
NO_KEY = Code(
    "no_key",
    FAIL,
    "The playbook will call heketi-{name} without a key: {variable} is unset or empty, and {playbook} finds the key "
    'nowhere else. It would stop at its last step with "Invalid JWT token: signature is invalid".',
    "Set {variable} to the server's key. To print it, run: {print_key}",
)
STALE_DEPLOYMENT = Code(
    "stale_deployment_key",
    FAIL,
    "{playbook} takes the key from DeploymentConfig {deployment}, whatever {variable} says, and that key is not the "
    "running server's.",
    "Roll heketi out from its DeploymentConfig, or delete a deploy-heketi one that the installation left. "
    "To print the server's key, run: {print_key}",
)
DEPLOYMENT_WITHOUT_KEY = Code(
    "deployment_without_key",
    FAIL,
    "{playbook} reads HEKETI_ADMIN_KEY from DeploymentConfig {deployment}, where it has no plain value. The scale-up "
    "would stop at its last step on an undefined variable.",
    "Give it a plain value there, or set {variable} and use openshift-ansible 3.11.147 or later without a "
    "deploy-heketi DeploymentConfig.",
)
KEY_UNKNOWN = Code(
    "key_unknown",
    ERROR,
    "The pod {pod} takes {setting} from a source that is gone or is not a secret, so no key was compared.",
    "Compare {variable} with the server's key yourself. To print it, run: {print_key}",
)
POD_MISSING = Code(
    "pod_missing",
    FAIL,
    "There is no heketi-{name} pod in namespace {namespace}.",
    "If heketi runs in another namespace, set {namespace_variable}. Otherwise run: "
    "oc -n {namespace!q} describe dc {server!q}",
    note="Warns for a registry group that has the same hosts as the storage group: the playbook loads no topology.",
)
POD_NOT_READY = Code(
    "pod_not_ready",
    FAIL,
    "The pod {pod}, in which the playbook runs heketi-cli, is not ready: {reason}.",
    "Repair it, or delete it if a newer pod has replaced it. Run: oc -n {namespace!q} describe pod {pod!q}",
)
_SECRET_NOTE = "Warns in the role: it breaks the provisioning of volumes, not the scale-up."
SECRET_MISSING = Code(
    "secret_missing", FAIL, "There is no secret {secret} in namespace {namespace}.", _STORE_KEY, _SECRET_NOTE
)
SECRET_EMPTY = Code("secret_empty", FAIL, "The secret {secret} in {namespace} holds no key.", _STORE_KEY, _SECRET_NOTE)
SECRET_DIFFERS = Code(
    "secret_mismatch",
    FAIL,
    "The secret {secret} in {namespace} holds another key than the server's.",
    _STORE_KEY,
    _SECRET_NOTE,
)
CLOCK_SKEW = Code(
    "clock_skew",
    WARN,
    "heketi at {url} took the key but not the token's times ({message}): its clock and the controller's differ. "
    "The playbook fails if the first master's differs too.",
    "Synchronise the clocks of the heketi server and the first master.",
)
UNREACHABLE = Code(
    "unreachable",
    ERROR,
    "heketi at {url} is not reachable from here, so its key was not tested: {problem}.",
    "The playbook asks from the first master. On it, run: curl {hello!q}",
    note="Warns in the role, because the first master may reach what the controller cannot.",
)
UNEXPECTED = Code(
    "unexpected_reply",
    ERROR,
    "{url} answered HTTP {http_status}, which is not heketi's answer to a list of clusters.",
    "Check {url_variable} and its port.",
)
NO_URL = Code(
    "no_url",
    FAIL,
    "heketi-{name} is external, but {url_variable} is not a bare host name. The playbook adds the scheme and the port.",
    "Set {url_variable} to the server's name or address alone.",
)


@dataclass(frozen=True)
class Key:
    source: str
    value: str = field(repr=False)
    deployment: str | None = None


@dataclass(frozen=True)
class Instance:
    """One heketi, as the inventory or a task describes it."""

    name: str
    namespace: str
    prefix: str = "openshift_storage_glusterfs_"
    key: Key | None = None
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
class Native:
    """A heketi pod and the keys around it. None is absent, which differs from empty.

    `unknown` names the pod's variables whose values could not be found out.
    """

    pod: Pod | None
    server_key: str = field(default="", repr=False)
    cli_key: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    unknown: Collection[str] = ()


@dataclass(frozen=True)
class Answer:
    """What an external heketi said to a signed request. Without a status, `text` says why it said nothing."""

    status: int | None
    text: str


def deployment_read_by(playbook: Version, name: str) -> str | None:
    """The DeploymentConfig whose key this version of the playbook prefers to the inventory's."""
    if playbook >= (3, 11, 147):
        # The installation deletes this one, so the newest playbooks are back to the inventory's key.
        return f"deploy-heketi-{name}"
    return f"heketi-{name}" if playbook >= (3, 11, 74) else None


def judge_native(heketi: Instance, seen: Native, sent: Key | None, playbook: str | None) -> Iterable[Finding]:
    """`playbook` names the playbook whose call is predicted. Ad hoc there is none."""
    # heketi-cli takes an empty --secret for none.
    falls_back = bool(playbook) and not (sent and sent.value)
    if falls_back:
        sent = Key(f"the pod's own {CLI_KEY}", seen.cli_key) if seen.cli_key else None

    def problems() -> Iterator[Finding]:
        if not seen.pod:
            yield heketi.about(POD_MISSING).only_warning(not heketi.loads_topology)
            return
        if not seen.pod.ready:
            yield heketi.about(POD_NOT_READY, pod=seen.pod.name, reason=seen.pod.trouble)
        # Without HEKETI_ADMIN_KEY the server asks for no key.
        if SERVER_KEY in seen.unknown:
            yield heketi.about(KEY_UNKNOWN, pod=seen.pod.name, setting=SERVER_KEY)
        elif seen.server_key and falls_back and CLI_KEY in seen.unknown:
            yield heketi.about(KEY_UNKNOWN, pod=seen.pod.name, setting=CLI_KEY)
        elif seen.server_key and (playbook or sent) and (not sent or sent.value != seen.server_key):
            yield _rejected(heketi, sent, playbook)
        for finding in _secret(heketi, seen.secret_key, not seen.server_key or seen.secret_key == seen.server_key):
            yield finding.only_warning(bool(playbook))

    source = sent.source if sent else f"the key in {heketi.secret}"
    return or_else(problems(), lambda: heketi.about(OK, source=source if seen.server_key else "any key"))


def judge_external(
    heketi: Instance, answer: Answer, sent: Key | None, playbook: str | None, secret_key: str | None
) -> Iterable[Finding]:
    def problems() -> Iterator[Finding]:
        if answer.status is None:
            unreachable = heketi.about(UNREACHABLE, url=heketi.url, hello=f"{heketi.url}/hello", problem=answer.text)
            yield unreachable.only_warning(bool(playbook))
        elif answer.status == 401 and "signature is invalid" in answer.text:
            # Ad hoc and without admin_key, it was the secret that was tried.
            yield from (
                [_rejected(heketi, sent, playbook)] if playbook or heketi.key else _secret(heketi, secret_key, False)
            )
        elif answer.status == 401 and ("used before issued" in answer.text or "is expired" in answer.text):
            message = "expired" if "is expired" in answer.text else "used before issued"
            yield heketi.about(CLOCK_SKEW, url=heketi.url, message=message)
        elif answer.status != 200 or '"clusters"' not in answer.text:
            yield heketi.about(UNEXPECTED, url=heketi.url, http_status=answer.status)
        elif sent:
            for finding in _secret(heketi, secret_key, secret_key == sent.value):
                yield finding.only_warning(bool(playbook))

    return or_else(problems(), lambda: heketi.about(OK, source=sent.source if sent else "any key"))


def _rejected(heketi: Instance, sent: Key | None, playbook: str | None) -> Finding:
    if not sent or (playbook and not sent.value):
        return heketi.about(NO_KEY, playbook=playbook)
    if sent.deployment:
        return heketi.about(STALE_DEPLOYMENT, playbook=playbook, deployment=sent.deployment)
    return heketi.about(WRONG_KEY, source=sent.source)


def _secret(heketi: Instance, key: str | None, matches: bool) -> Iterator[Finding]:
    if key is None:
        if heketi.needs_secret:
            yield heketi.about(SECRET_MISSING)
    elif not key:
        yield heketi.about(SECRET_EMPTY)
    elif not matches:
        yield heketi.about(SECRET_DIFFERS)
