"""Read the image settings in the cluster's objects. The machine config operator renders a pool's config from them."""

from __future__ import annotations

import base64
import contextlib
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Callable, Iterator, Mapping, TypeVar

from ...core.findings import Finding, Stop, not_tested
from ...core.values import to_text
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.kinds import CONTROLLER_CONFIGS, IMAGE_CONFIGS, MIRROR_SETS, PROXIES, Kind
from ...sources.kube.objects import Object, dig
from ...sources.kube.transport import Forbidden
from ...sources.registry.logins import Login, parse_auths
from ...sources.registry.policy import ACCEPT, REJECT, Policy
from ...sources.registry.proxies import Proxies
from ...sources.registry.references import Reference
from ...sources.registry.registries_conf import Entry, Mirror, Registries
from .codes import BAD_PULL_SECRET, MANIFESTS_QUESTION

T = TypeVar("T")

READS = [
    CONTROLLER_CONFIGS.to_get("machine-config-controller"),
    PROXIES.to_get("cluster"),
    IMAGE_CONFIGS.to_get("cluster"),
    *(kind.to_list() for kind in MIRROR_SETS),
    kinds.CONFIG_MAPS.to_get("user-ca-bundle"),
]

_NAMESPACE = "openshift-config"
FIRST_READS = [
    CONTROLLER_CONFIGS.one("machine-config-controller"),
    PROXIES.one("cluster"),
    IMAGE_CONFIGS.one("cluster"),
    *(kind.every() for kind in MIRROR_SETS),
    kinds.CONFIG_MAPS.one("user-ca-bundle", _NAMESPACE),
]


class Declared:
    """The cluster's image settings, each read on first use.

    A forbidden read is treated as empty, and is recorded in `refusals`.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.refusals: list[Finding] = []

    def attempt(self, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except Forbidden as refusal:
            self.refusals.append(refusal.finding)
        return None

    @cached_property
    def release_image(self) -> Reference | None:
        return Reference.parse(dig(basics.cluster_version(self._cluster), "status", "desired", "image"))

    @cached_property
    def controller(self) -> Object:
        return self._part(CONTROLLER_CONFIGS, "machine-config-controller", "spec")

    @cached_property
    def proxies(self) -> Proxies:
        proxy = self._part(PROXIES, "cluster", "status")
        https, http, exempt = (to_text(proxy.get(name)) for name in ("httpsProxy", "httpProxy", "noProxy"))
        return Proxies(https, http, exempt)

    @cached_property
    def trust_bundle(self) -> str:
        """The ConfigMap user-ca-bundle, which scaleup.yml copies to a worker."""
        return self._config_map("user-ca-bundle").get("ca-bundle.crt", "")

    @property
    def node_bundles(self) -> str:
        return f"{self.trust_bundle}\n{_decoded(self.controller.get('additionalTrustBundle'))}"

    @cached_property
    def late_trust(self) -> list[str]:
        """The registries in additionalTrustedCA. A node gets those CAs only after it has joined."""
        keys = [entry["file"] for entry in self.controller.get("imageRegistryBundleUserData") or ()]
        name = dig(self._image_config, "additionalTrustedCA", "name")
        # Prefer the ControllerConfig's copy, which needs no permission to read arbitrary ConfigMaps.
        keys = keys or (list(self._config_map(name)) if name else [])
        # A ConfigMap key cannot contain a colon, so ".." separates the port.
        return [key.replace("..", ":") for key in keys]

    @cached_property
    def registries(self) -> Registries:
        mirrors: dict[str, list[str]] = defaultdict(list)
        blocked, insecure = list(self._scopes("blocked")), self._scopes("insecure")
        never_contacted = set()
        for rule in self.attempt(lambda: list(self._mirror_rules())) or ():
            mirrors[rule["source"]] += rule.get("mirrors") or ()
            never_contacted |= {rule["source"]} if rule.get("mirrorSourcePolicy") == "NeverContactSource" else set()
        mirrors = {source: found for source, found in mirrors.items() if found}
        # The operator refuses to block the release's own repository, unless that has a mirror.
        release = self.release_image
        if release and not release.is_in(mirrors):
            blocked = [scope for scope in blocked if not release.is_in([scope])]
        entries = {}
        for scope in {*mirrors, *blocked, *insecure}:
            outer = max((source for source in mirrors if _is_within(scope, [source])), key=len, default="")
            rest = "" if outer.startswith("*.") else scope[len(outer) :]
            entry = Entry("", _is_within(scope, insecure), _is_within(scope, blocked) or outer in never_contacted)
            own = [Mirror(one + rest, _is_within(one, insecure), "digest-only") for one in mirrors.get(outer, ())]
            entries[scope] = replace(entry, mirrors=own)
        return Registries(entries)

    @cached_property
    def policy(self) -> Policy:
        """The policy from allowedRegistries. `registries` handles the blocked registries."""
        allowed = self._scopes("allowed")
        return Policy([REJECT], dict.fromkeys(allowed, (ACCEPT,))) if allowed else Policy()

    @cached_property
    def logins(self) -> Mapping[str, Login] | Finding:
        try:
            secret = self._cluster.get(kinds.SECRETS, "pull-secret", _NAMESPACE)
        except Forbidden:
            how = (
                f"Give that user permission to get the secret pull-secret in {_NAMESPACE}. The ClusterRole does not "
                "grant it."
            )
            return not_tested(MANIFESTS_QUESTION, "the kubeconfig's user may not read the pull secret.", how)
        logins = parse_auths(_decoded(dig(secret, "data", ".dockerconfigjson")))
        if logins is None:
            problem = "has no readable .dockerconfigjson" if secret else "does not exist"
            return BAD_PULL_SECRET.about("cluster", problem=problem)
        return logins

    @cached_property
    def _image_config(self) -> Object:
        return self._part(IMAGE_CONFIGS, "cluster", "spec")

    def _scopes(self, kind: str) -> list[str]:
        return list(dig(self._image_config, "registrySources", f"{kind}Registries") or ())

    def _part(self, kind: Kind, name: str, part: str) -> Object:
        return dig(self.attempt(lambda: self._cluster.get(kind, name)), part) or {}

    def _config_map(self, name: str) -> Mapping[str, str]:
        return dig(self.attempt(lambda: self._cluster.get(kinds.CONFIG_MAPS, name, _NAMESPACE)), "data") or {}

    def _mirror_rules(self) -> Iterator[Object]:
        for kind in MIRROR_SETS:
            listing = self._cluster.list(kind, lambda item: item.get("spec") or {})
            if listing.malformed:
                raise Stop(listing.complaints()[0])
            for spec in listing.value:
                yield from spec.get("imageDigestMirrors") or spec.get("repositoryDigestMirrors") or ()


def _is_within(scope: str, outer: list[str]) -> bool:
    registry, _, repository = scope.partition("/")
    return Reference(registry, repository, "/").is_in(outer)


def _decoded(text: object) -> str:
    with contextlib.suppress(ValueError):
        return base64.b64decode(str(text or "")).decode(errors="replace")
    return ""
