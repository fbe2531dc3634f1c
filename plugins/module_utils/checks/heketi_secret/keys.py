"""Work out which key is sent to a heketi, and compare it with the server's. No key leaves this file."""

from __future__ import annotations

import base64
import hashlib
import time
import warnings
from dataclasses import dataclass, field, replace
from typing import Iterator, Sequence

from ...core.findings import Observed
from ...core.libraries import require
from ...playbooks.releases import Playbook
from ...runner.sources import Sources
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster, Listing
from ...sources.kube.objects import Object, Pod, dig
from ...sources.kube.transport import Forbidden
from ...sources.web import RequestFailed, Session
from .judge import CLI_KEY, DEPLOYMENT_WITHOUT_KEY, NO_URL, SERVER_KEY, Comparison, External, Instance, Native, Sent


@dataclass(frozen=True)
class Key:
    source: str
    value: str = field(repr=False)
    deployment: str | None = None

    @property
    def description(self) -> Sent:
        return Sent(self.source, self.deployment, not self.value)


def compare_as_playbook(
    instances: Sequence[tuple[Instance, Key | None]], playbook: Playbook, sources: Sources
) -> Iterator[tuple[Instance, Observed[Comparison]]]:
    """Yield a comparison for each heketi in the playbook's order, using the key that the playbook will send."""
    cluster, left_over = sources.cluster, None
    for heketi, own_key in instances:
        deployment = playbook.heketi_deployment(heketi.name)
        config = deployment and cluster.get(kinds.DEPLOYMENT_CONFIGS, deployment, heketi.namespace)
        # A fact set to `omit` keeps its value, so the registry inherits the key that storage used before it.
        sent = own_key or left_over
        if config:
            value = dig(_entry(dig(config, "spec", "template", "spec"), SERVER_KEY), "value")
            if not value:
                yield heketi, heketi.about(DEPLOYMENT_WITHOUT_KEY, playbook=str(playbook), deployment=deployment)
                continue
            sent = Key(f"the key of DeploymentConfig {deployment}", value, deployment)
        stored = None
        try:
            stored = _secret_value(cluster, heketi.namespace, heketi.secret, "key")
        except Forbidden as refusal:
            # The oldest playbooks read the secret after their own call, but reuse its key for the next heketi.
            yield heketi, refusal.finding.only_warning(bool(deployment) or heketi is instances[-1][0])
            heketi = replace(heketi, needs_secret=False)
        yield from ((heketi, seen) for seen in _compare(heketi, sent, stored, playbook, sources))
        kept = stored if not deployment and stored is not None else sent and sent.value
        left_over = Key(f"the key left over from {heketi.server}", kept) if kept else None


def compare_one(heketi: Instance, key: Key | None, sources: Sources) -> Iterator[Observed[Comparison]]:
    """Compare one heketi's key with its admin secret and with `key`. An external heketi with `key` needs no cluster."""
    if heketi.external and key:
        return _compare(replace(heketi, needs_secret=False), key, None, None, sources)
    return _compare(heketi, key, _secret_value(sources.cluster, heketi.namespace, heketi.secret, "key"), None, sources)


def _compare(
    heketi: Instance, sent: Key | None, stored: str | None, playbook: Playbook | None, sources: Sources
) -> Iterator[Observed[Comparison]]:
    server: Native | External
    if heketi.external and not heketi.url:
        yield heketi.about(NO_URL)
        return
    if heketi.external:
        tried = sent or (Key(f"the key in {heketi.secret}", stored) if stored and not playbook else None)
        server = _ask(heketi, tried, sources.timeout)
        sent = tried if server.outcome == "accepted" else sent
        same = server.outcome == "accepted" and bool(tried and tried.value == stored)
    else:
        cluster = sources.cluster
        pods = _pods(cluster, heketi.namespace, heketi.server)
        if playbook and not pods.value and not pods.malformed:
            # The playbook falls back to the installation's temporary heketi.
            pods = _pods(cluster, heketi.namespace, f"deploy-{heketi.server}")
        yield from pods.complaints()
        # The playbook takes the first pod that is listed, ready or not.
        pod, spec = next(iter(pods.value), (None, {}))
        own, cli_key = (_variable(cluster, heketi.namespace, spec, name) for name in (SERVER_KEY, CLI_KEY))
        unknown = SERVER_KEY if own is None else None
        # heketi-cli treats an empty --secret as unset.
        if playbook and not (sent and sent.value):
            sent = Key(f"the pod's own {CLI_KEY}", cli_key) if cli_key else None
            unknown = unknown or (CLI_KEY if own and cli_key is None else None)
        # Without HEKETI_ADMIN_KEY the server asks for no key.
        server = Native(pod, bool(own), not own or bool(sent and sent.value == own), unknown)
        same = not own or stored == own
    secret = "absent" if stored is None else "empty" if not stored else "same" if same else "different"
    yield Comparison(heketi, server, sent.description if sent else None, secret, playbook)


def _pods(cluster: Cluster, namespace: str, server: str) -> Listing[list[tuple[Pod, Object]]]:
    return cluster.list(kinds.PODS, lambda item: (Pod.of(item), item["spec"]), namespace, f"glusterfs={server}-pod")


def _container(pod_spec: Object | None) -> Object:
    container: Object = (dig(pod_spec, "containers") or [{}])[0]
    return container


def _entry(pod_spec: Object | None, name: str) -> Object | None:
    return next((entry for entry in _container(pod_spec).get("env") or [] if entry["name"] == name), None)


def _variable(cluster: Cluster, namespace: str, pod_spec: Object, name: str) -> str | None:
    """Return a pod's environment variable: empty if it is not set, or None if its value cannot be determined."""
    entry = _entry(pod_spec, name)
    if entry is None:
        return None if _container(pod_spec).get("envFrom") else ""
    if not entry.get("valueFrom"):
        return str(entry.get("value") or "")
    reference = dig(entry, "valueFrom", "secretKeyRef")
    return (_secret_value(cluster, namespace, reference["name"], reference["key"]) or None) if reference else None


def _secret_value(cluster: Cluster, namespace: str, name: str, field: str) -> str | None:
    secret = cluster.get(kinds.SECRETS, name, namespace)
    if secret is None:
        return None
    return base64.b64decode(dig(secret, "data", field) or "").decode(errors="surrogateescape")


def _ask(heketi: Instance, key: Key | None, timeout: float) -> External:
    """Send the same request as the playbook's `heketi-cli cluster list`, and classify the reply."""
    now = int(time.time())
    # heketi before v8 allows no leeway, so the token is dated a little early. heketi-cli gives it five minutes.
    claims = {"iss": "admin", "iat": now - 30, "exp": now + 300, "qsh": hashlib.sha256(b"GET&/clusters").hexdigest()}
    # PyJWT refuses an empty key. HMAC pads keys with zero bytes, so one zero byte gives the same signature.
    secret = (key.value.encode(errors="surrogateescape") if key else b"") or b"\0"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyJWT warns about short keys, but the user chose the key
        token = require("jwt", "PyJWT").encode(claims, secret, algorithm="HS256")
    try:
        reply = Session(timeout).get(f"{heketi.url}/clusters", {"Authorization": f"bearer {token}"})
    except RequestFailed as failure:
        return External("unreachable", problem=str(failure))
    text = reply.body[:1000].decode(errors="replace")
    outcomes = {
        (200, '"clusters"'): "accepted",
        (401, "signature is invalid"): "rejected",
        (401, "is expired"): "expired",
        (401, "used before issued"): "used before issued",
    }
    found = (outcome for (status, words), outcome in outcomes.items() if status == reply.status and words in text)
    return External(next(found, "unexpected"), reply.status)
