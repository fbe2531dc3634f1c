"""Look at a heketi, in the cluster or outside it, and hand what was seen to the judge. No key leaves this call."""

from __future__ import annotations

import base64
import hashlib
import time
import warnings
from dataclasses import replace
from typing import Iterator, Sequence

from ..findings import Finding
from ..judges import heketi_secret as judge
from ..judges.heketi_secret import CLI_KEY, SERVER_KEY, Answer, Instance, Key, Native
from ..kube.cluster import Cluster, Listing
from ..kube.transport import Forbidden, Kind
from ..libraries import require
from ..objects import Object, Pod, dig
from ..versions import Version, dotted
from ..web import RequestFailed, Session
from .basics import PODS, SECRETS

DEPLOYMENT_CONFIGS = Kind("apps.openshift.io/v1", "deploymentconfigs")


def check_for_playbook(cluster: Cluster, instances: Sequence[Instance], version: Version) -> Iterator[Finding]:
    """Judge each heketi in the playbook's order, with the key that it will send."""
    playbook = f"openshift-ansible {dotted(version)}"
    left_over = None
    for heketi in instances:
        deployment = judge.deployment_read_by(version, heketi.name)
        config = deployment and cluster.get(DEPLOYMENT_CONFIGS, deployment, heketi.namespace)
        # A fact set to `omit` keeps its value, so the registry inherits the key that storage used before it.
        sent = heketi.key or left_over
        if config:
            value = dig(_entry(dig(config, "spec", "template", "spec"), SERVER_KEY), "value")
            if not value:
                yield heketi.about(judge.DEPLOYMENT_WITHOUT_KEY, playbook=playbook, deployment=deployment)
                continue
            sent = Key(f"the key of DeploymentConfig {deployment}", value, deployment)
        stored = None
        try:
            stored = _secret_value(cluster, heketi.namespace, heketi.secret, "key")
        except Forbidden as refusal:
            # The oldest playbooks read the secret too late for their own call, but it becomes the key left over.
            yield refusal.finding.only_warning(bool(deployment) or heketi is instances[-1])
            heketi = replace(heketi, needs_secret=False)
        yield from _check(cluster, heketi, sent, playbook, stored)
        kept = stored if not deployment and stored is not None else sent and sent.value
        left_over = Key(f"the key left over from {heketi.server}", kept) if kept else None


def check_alone(cluster: Cluster, heketi: Instance) -> Iterator[Finding]:
    """Judge one heketi by its admin secret, and by the key that the task gave."""
    if heketi.external and heketi.key:
        # An outside server and a key in hand need no cluster.
        yield from judge.judge_external(heketi, _ask(heketi, heketi.key, cluster.timeout), heketi.key, None, None)
        return
    stored = _secret_value(cluster, heketi.namespace, heketi.secret, "key")
    sent = Key(f"the key in {heketi.secret}", stored) if heketi.external and stored else heketi.key
    yield from _check(cluster, heketi, sent, None, stored)


def _check(
    cluster: Cluster, heketi: Instance, sent: Key | None, playbook: str | None, secret_key: str | None
) -> Iterator[Finding]:
    if heketi.external and not heketi.url:
        yield heketi.about(judge.NO_URL)
    elif heketi.external:
        yield from judge.judge_external(heketi, _ask(heketi, sent, cluster.timeout), sent, playbook, secret_key)
    else:
        pods = _pods(cluster, heketi.namespace, heketi.server)
        if playbook and not pods.value and not pods.malformed:
            # The playbook makes do with the installation's temporary heketi.
            pods = _pods(cluster, heketi.namespace, f"deploy-{heketi.server}")
        yield from pods.complaints()
        seen = Native(None)
        # The playbook takes the first pod that is listed, ready or not.
        for pod, spec in pods.value[:1]:
            keys = {name: _variable(cluster, heketi.namespace, spec, name) for name in (SERVER_KEY, CLI_KEY)}
            unknown = [name for name, value in keys.items() if value is None]
            seen = Native(pod, keys[SERVER_KEY] or "", keys[CLI_KEY], secret_key, unknown)
        yield from judge.judge_native(heketi, seen, sent, playbook)


def _pods(cluster: Cluster, namespace: str, server: str) -> Listing[list[tuple[Pod, Object]]]:
    return cluster.list(PODS, lambda item: (Pod.of(item), item["spec"]), namespace, f"glusterfs={server}-pod")


def _container(pod_spec: Object | None) -> Object:
    container: Object = (dig(pod_spec, "containers") or [{}])[0]
    return container


def _entry(pod_spec: Object | None, name: str) -> Object | None:
    return next((entry for entry in _container(pod_spec).get("env") or [] if entry["name"] == name), None)


def _variable(cluster: Cluster, namespace: str, pod_spec: Object, name: str) -> str | None:
    """Empty when it is not set, and None when that cannot be told."""
    entry = _entry(pod_spec, name)
    if entry is None:
        return None if _container(pod_spec).get("envFrom") else ""
    if not entry.get("valueFrom"):
        return str(entry.get("value") or "")
    reference = dig(entry, "valueFrom", "secretKeyRef")
    return (_secret_value(cluster, namespace, reference["name"], reference["key"]) or None) if reference else None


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
