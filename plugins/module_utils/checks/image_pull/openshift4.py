"""On 4.x the cluster says where images come from."""

from __future__ import annotations

import base64
import contextlib
from typing import Callable, Iterator, Mapping, TypeVar

from ...core.certificates import pem_blocks
from ...core.findings import Finding, Stop, not_tested
from ...core.values import to_text
from ...sources.kube import basics, kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.kinds import CONTROLLER_CONFIGS, IMAGE_CONFIGS, MIRROR_SETS, PROXIES, Kind
from ...sources.kube.objects import Object, dig
from ...sources.kube.transport import Forbidden
from ...sources.registry.logins import Login, parse_auths
from ...sources.registry.proxies import Proxies
from ...sources.registry.references import MirrorRule, Reference, places
from . import node_files
from .codes import BAD_PULL_SECRET, BY_HAND
from .plan import EVERY_REGISTRY, Doubt, Image, Plan, Source

T = TypeVar("T")

READS = [
    CONTROLLER_CONFIGS.to_get("machine-config-controller"),
    PROXIES.to_get("cluster"),
    IMAGE_CONFIGS.to_get("cluster"),
    *(kind.to_list() for kind in MIRROR_SETS),
    kinds.CONFIG_MAPS.to_get("user-ca-bundle"),
    *node_files.READS,
]

RELEASE, OPERATOR, PAUSE = "the release image", "the machine-config operator's image", "the pause image"
_NAMESPACE = "openshift-config"


class _Reader:
    """Treats a forbidden read as empty, and records that it was not tested."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.doubts: list[Doubt] = []

    def attempt(self, read: Callable[[], T], how: str | None = None) -> T | None:
        try:
            return read()
        except Forbidden as refusal:
            why = refusal.finding.summary
            self.doubts.append(Doubt(why[0].lower() + why[1:], how or refusal.finding.remedy))
        return None

    def part(self, kind: Kind, name: str, part: str) -> Object:
        return dig(self.attempt(lambda: self.cluster.get(kind, name)), part) or {}

    def config_map(self, name: str, how: str | None = None) -> Mapping[str, str]:
        return dig(self.attempt(lambda: self.cluster.get(kinds.CONFIG_MAPS, name, _NAMESPACE), how), "data") or {}


def plan_for(cluster: Cluster, pool: str, is_machine: bool, playbook_verifies: bool, thorough: bool) -> Plan:
    reader = _Reader(cluster)
    controller = reader.part(CONTROLLER_CONFIGS, "machine-config-controller", "spec")
    unnamed = next(iter(reader.doubts), Doubt("the cluster does not give its full name.", BY_HAND))
    named = _named_images(cluster, controller)
    left_out = " and ".join(name for name, image in named.items() if not image)
    remarks = [not_tested(f"Whether new nodes can pull {left_out}", unnamed.why, unnamed.how)] if left_out else []

    proxy, config = reader.part(PROXIES, "cluster", "status"), reader.part(IMAGE_CONFIGS, "cluster", "spec")
    proxies = Proxies(to_text(proxy.get("httpsProxy")), to_text(proxy.get("httpProxy")), to_text(proxy.get("noProxy")))
    insecure, blocked = (dig(config, "registrySources", f"{kind}Registries") or [] for kind in ("insecure", "blocked"))
    rules = reader.attempt(lambda: list(_mirror_rules(cluster))) or []
    files = reader.attempt(lambda: node_files.read(cluster, pool)) or {}
    bundles = [*_bundles(reader, controller, config), *node_files.bundles(files)]
    scopes = [*insecure, *blocked, *(scope for rule in rules for scope in (rule.source, *rule.mirrors))]
    doubts = [*reader.doubts, *node_files.unknown_registries(files, scopes)]
    if any(image and not image.is_pinned for image in named.values()):
        doubts.append(Doubt("an image is named by a tag, and mirrors for tags are not read.", BY_HAND))

    def image_of(name: str, image: Reference) -> Image:
        # The playbook pulls all but pause itself, by default without verifying TLS. CRI-O always verifies.
        verifies = name == PAUSE or is_machine or playbook_verifies
        sources = [Source.of(at, verifies and not at.is_in(insecure), proxies) for at in places(image, rules, blocked)]
        # A machine boots without the release image.
        return Image(name, sources, is_needed=not (is_machine and name == RELEASE))

    logins = _pull_secret(cluster) if thorough else None
    return Plan(
        [image_of(name, image) for name, image in named.items() if image],
        proxies,
        list(dict.fromkeys((registry, pem) for registry, text in bundles for pem in pem_blocks(text) if pem.isascii())),
        None if isinstance(logins, Finding) else logins,
        doubts,
        remarks=[*remarks, logins] if isinstance(logins, Finding) else remarks,
    )


def _named_images(cluster: Cluster, controller: Object) -> dict[str, Reference | None]:
    parts = controller.get("images") or {}
    named = {
        RELEASE: dig(basics.cluster_version(cluster), "status", "desired", "image"),
        OPERATOR: parts.get("machineConfigOperator"),
        PAUSE: parts.get("infraImageKey"),
    }
    # Early releases name only pause, which lies in the same repository as the operator.
    if named[PAUSE] and not named[OPERATOR]:
        del named[OPERATOR]
    return {name: Reference.parse(text) for name, text in named.items()}


def _mirror_rules(cluster: Cluster) -> Iterator[MirrorRule]:
    def rules_in(item: Object) -> list[MirrorRule]:
        return [
            MirrorRule(
                str(entry["source"]),
                [str(mirror) for mirror in entry.get("mirrors") or []],
                entry.get("mirrorSourcePolicy") == "NeverContactSource",
            )
            for entry in dig(item, "spec", "imageDigestMirrors") or dig(item, "spec", "repositoryDigestMirrors") or []
        ]

    for kind in MIRROR_SETS:
        listing = cluster.list(kind, rules_in)
        if listing.malformed:
            raise Stop(listing.complaints()[0])
        yield from (rule for rules in listing.value for rule in rules)


def _bundles(reader: _Reader, controller: Object, config: Object) -> list[tuple[str, str]]:
    """Each with the registry that it is for."""
    own = {entry["file"]: _decoded(entry["data"]) for entry in controller.get("imageRegistryBundleUserData") or []}
    name = dig(config, "additionalTrustedCA", "name")
    # A ControllerConfig that holds a copy spares the right to read a ConfigMap of any name.
    if name and not own:
        own.update(reader.config_map(name, f"Let that user get the ConfigMap {name} in {_NAMESPACE}."))
    return [
        (EVERY_REGISTRY, reader.config_map("user-ca-bundle").get("ca-bundle.crt", "")),
        (EVERY_REGISTRY, _decoded(controller.get("additionalTrustBundle"))),
        # A ConfigMap's key cannot hold the colon before a port.
        *((key.replace("..", ":"), text) for key, text in own.items()),
    ]


def _decoded(text: object) -> str:
    with contextlib.suppress(ValueError):
        return base64.b64decode(str(text or "")).decode(errors="replace")
    return ""


def _pull_secret(cluster: Cluster) -> Mapping[str, Login] | Finding:
    try:
        secret = cluster.get(kinds.SECRETS, "pull-secret", _NAMESPACE)
    except Forbidden:
        what = "Whether the registries accept the login and hold the images"
        how = f"Let that user get the secret pull-secret in {_NAMESPACE}, which the ClusterRole leaves out."
        return not_tested(what, "the kubeconfig's user may not read the pull secret.", how)
    logins = parse_auths(_decoded(dig(secret, "data", ".dockerconfigjson")))
    if logins is None:
        problem = "holds no readable .dockerconfigjson" if secret else "does not exist"
        return BAD_PULL_SECRET.about("cluster", problem=problem)
    return logins
