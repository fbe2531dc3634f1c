"""Look at a heketi, in the cluster or outside it, and hand what was seen to the judge. No key leaves this call."""

from __future__ import annotations

import base64
import hashlib
import time
import warnings
from typing import Iterator, Sequence

from ..findings import Finding
from ..judges import heketi_secret as judge
from ..judges.heketi_secret import Answer, Instance, Key, Native
from ..kube.cluster import Cluster
from ..kube.transport import Kind
from ..libraries import require
from ..objects import Object, Pod, dig
from ..versions import Version, dotted
from ..web import RequestFailed, Session
from .basics import PODS, SECRETS

DEPLOYMENT_CONFIGS = Kind("apps.openshift.io/v1", "deploymentconfigs")


def check_for_playbook(cluster: Cluster, instances: Sequence[Instance], version: Version) -> Iterator[Finding]:
    """Judge each heketi in the playbook's order, with the key that it will send."""
    playbook = f"openshift-ansible {dotted(version)}"
    sent = None
    for heketi in instances:
        # A fact set to `omit` keeps its value, so the registry inherits the key that storage used before it.
        inherited = sent and Key(f"the key left over from heketi-{instances[0].name}", sent.value)
        sent = _deployment_key(cluster, heketi, version) or heketi.key or inherited
        yield from _check(cluster, heketi, sent, playbook)


def check_alone(cluster: Cluster, heketi: Instance) -> Iterator[Finding]:
    """Judge one heketi by its admin secret, and by the key that the task gave."""
    if heketi.external and heketi.key:
        # An outside server and a key in hand need no cluster.
        yield from judge.judge_external(heketi, _ask(heketi, heketi.key, cluster.timeout), heketi.key, None, None)
        return
    stored = _secret_value(cluster, heketi.namespace, heketi.secret, "key") if heketi.external else None
    yield from _check(cluster, heketi, Key(f"the key in {heketi.secret}", stored) if stored else heketi.key, None)


def _check(cluster: Cluster, heketi: Instance, sent: Key | None, playbook: str | None) -> Iterator[Finding]:
    secret_key = _secret_value(cluster, heketi.namespace, heketi.secret, "key")
    if heketi.external and not heketi.url:
        yield heketi.about(judge.NO_URL)
    elif heketi.external:
        yield from judge.judge_external(heketi, _ask(heketi, sent, cluster.timeout), sent, playbook, secret_key)
    else:
        pods = cluster.list(PODS, lambda item: (Pod.of(item), item), heketi.namespace, f"glusterfs={heketi.server}-pod")
        yield from pods.complaints()
        seen = Native(None)
        # The playbook takes the first pod that is listed, ready or not.
        for pod, item in pods.value[:1]:
            server_key = _variable(cluster, heketi.namespace, item["spec"], "HEKETI_ADMIN_KEY")
            cli_key = _variable(cluster, heketi.namespace, item["spec"], "HEKETI_CLI_KEY")
            seen = Native(pod, server_key or "", cli_key, secret_key)
        yield from judge.judge_native(heketi, seen, sent, playbook)


def _deployment_key(cluster: Cluster, heketi: Instance, version: Version) -> Key | None:
    name = judge.deployment_read_by(version, heketi.name)
    spec = name and dig(cluster.get(DEPLOYMENT_CONFIGS, name, heketi.namespace), "spec", "template", "spec")
    value = _variable(cluster, heketi.namespace, spec, "HEKETI_ADMIN_KEY") if spec else None
    return None if value is None else Key(f"the key of DeploymentConfig {name}", value, name)


def _variable(cluster: Cluster, namespace: str, pod_spec: Object, name: str) -> str | None:
    for entry in pod_spec["containers"][0].get("env") or []:
        if entry["name"] == name:
            reference = dig(entry, "valueFrom", "secretKeyRef")
            if reference:
                return _secret_value(cluster, namespace, reference["name"], reference["key"])
            return str(entry.get("value") or "")
    return None


def _secret_value(cluster: Cluster, namespace: str, name: str, field: str) -> str | None:
    secret = cluster.get(SECRETS, name, namespace)
    if secret is None:
        return None
    return base64.b64decode(dig(secret, "data", field) or "").decode(errors="surrogateescape")


def _ask(heketi: Instance, key: Key | None, timeout: float) -> Answer:
    """The request that the playbook's `heketi-cli cluster list` makes."""
    now = int(time.time())
    # heketi before v8 allows no leeway, so the token is dated a little early. heketi-cli gives it five minutes.
    claims = {"iss": "admin", "iat": now - 30, "exp": now + 300, "qsh": hashlib.sha256(b"GET&/clusters").hexdigest()}
    # HMAC pads a key with zero bytes, so one zero byte signs as the empty key does, which PyJWT refuses.
    secret = (key.value.encode(errors="surrogateescape") if key else b"") or b"\0"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about a short key, which is not ours to choose
        token = require("jwt", "PyJWT").encode(claims, secret, algorithm="HS256")
    try:
        reply = Session(timeout).get(f"{heketi.url}/clusters", {"Authorization": f"bearer {token}"})
    except RequestFailed as failure:
        return Answer(None, str(failure))
    return Answer(reply.status, reply.body[:1000].decode(errors="replace"))
