"""Test one host's image sources in order, and stop where a container runtime would stop."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Any, Callable, Generator, Iterator, Mapping, Sequence

from ...core.clock import utc_now
from ...sources.hosts.questions import Question, question
from ...sources.registry.logins import Login, login_for
from ...sources.registry.manifests import Manifest, Outcome, RegistryClient
from ...sources.registry.policy import POLICY_FILE, Policy
from ...sources.registry.proxies import Proxies
from ...sources.registry.references import Reference
from ...sources.registry.registries_conf import MAIN_FILE, BadConfig
from .codes import BLOCKED, BY_HAND, UNREACHABLE
from .faults import PING_STATUSES, Attempt, RegistryPing
from .judge import Seen
from .plan import EVERY_REGISTRY, PLAYBOOK, Caveat, Fault, Image, Plan, Profile, Source

# A survey yields questions for its host, and is resumed when the answers are available.
Survey = Generator[Sequence[Question], None, Seen]

# CAs are sent on the probe's command line, which is limited to 128 KiB and is shared with other checks.
MOST_AUTHORITY_BYTES = 32 * 1024

_PLAIN_HTTP = Manifest(Outcome.WITHHELD, "no login goes over plain HTTP")
_OWN_SETTINGS = question("registries.own_settings")


class Manifests:
    """Fetches manifests from the controller and caches them, because the results are the same for all hosts."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._clients: dict[tuple[str, Proxies, str], RegistryClient] = {}
        self._known: dict[tuple[object, Reference, Login | None], Manifest] = {}

    def of(self, image: Reference, profile: Profile) -> Manifest:
        login, way = login_for(image, profile.logins or {}), (image.registry, profile.proxies, profile.trust)
        if way not in self._clients:
            trusted = (pem for registry, pem in profile.authorities if registry in (EVERY_REGISTRY, image.registry))
            self._clients[way] = RegistryClient(trusted, profile.proxies, self._timeout)
        if (way, image, login) not in self._known:
            self._known[way, image, login] = self._clients[way].manifest(image, login)
        return self._known[way, image, login]


def try_sources(
    plan: Plan, seen: Seen, answer: Callable[[Question], Any], manifests: Manifests, own_trust: bool, timeout: float
) -> Survey:
    """Test the sources of a plan, and return the updated `seen`.

    One trip to the host tests the first source of every image. The other sources are contacted only if the first one
    fails.
    """
    pings: dict[Any, RegistryPing] = {}
    found: dict[Source, Manifest] = {}
    seen = replace(seen, pings=pings, manifests=found)
    everywhere = [source for image in plan.images for source in image.sources]
    stored = question("registries.stored", [str(source.reference) for source in everywhere])
    about_host = [_OWN_SETTINGS, *([stored] if plan.uses_stored_images else [])] if own_trust else []
    for part in (slice(1), slice(1, None)):
        lacking = [image for image in plan.images if not seen.working(image, utc_now())]
        untried = {s.route: s for image in lacking for s in image.sources[part] if s.can_be_tried}
        for profile in {profile.trust: profile for profile in plan.profiles.values()}.values():
            waiting = [one for route, one in untried.items() if route not in pings and one.trust == profile.trust]
            for authorities in _batches(profile.authorities):
                if waiting:
                    targets = [_target(source, everywhere) for source in waiting]
                    asked = question("registries.greet", targets, authorities, own_trust, timeout)
                    yield [asked, *about_host]
                    pings.update({source.route: _ping(said) for source, said in zip(waiting, answer(asked))})
                waiting = [source for source in waiting if pings[source.route].https.trusted is False]
        for image in (image for image in plan.images if plan.profiles[image.profile].logins is not None):
            while (working := seen.working(image, utc_now())) and working not in found:
                has_tls = pings[working.route].https.status in PING_STATUSES
                found[working] = (
                    manifests.of(working.reference, plan.profiles[image.profile]) if has_tls else _PLAIN_HTTP
                )
    if pings and own_trust:
        seen = _on_this_host(seen, plan, answer(_OWN_SETTINGS), answer(stored) if plan.uses_stored_images else [])
    is_lacking = not all(seen.working(image, utc_now()) for image in seen.images)
    return replace(seen, explanations=plan.explain()) if is_lacking else seen


def _ping(answer: Mapping[str, Any]) -> RegistryPing:
    return RegistryPing(*(Attempt(**answer.get(scheme, {})) for scheme in ("https", "http")))


def _target(source: Source, everywhere: Sequence[Source]) -> dict[str, Any]:
    proxies = {"https": source.proxy and source.proxy.url}
    takes_http = any(not other.verified for other in everywhere if other.route == source.route)
    if takes_http and (not source.http_proxy or source.http_proxy.url.startswith("http://")):
        proxies["http"] = source.http_proxy and source.http_proxy.url
    return {"registry": source.registry, "server": source.reference.server, "proxies": proxies}


def _batches(authorities: Sequence[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    """Split the CAs into batches that fit on the command line.

    Each certificate is a trust anchor by itself, so the batches can be tried one after another.
    """
    portions: list[list[tuple[str, str]]] = [[]]
    for entry in authorities:
        if sum(len(pem) for _, pem in (*portions[-1], entry)) > MOST_AUTHORITY_BYTES:
            portions.append([])
        portions[-1] += [entry] if len(entry[1]) <= MOST_AUTHORITY_BYTES else []
    return portions


def _on_this_host(seen: Seen, plan: Plan, settings: Mapping[str, Any], held: Sequence[str]) -> Seen:
    """Apply a RHEL host's own state: its stored images, its policy, and its own mirrors, proxy and certificates."""
    policy = Policy()
    with contextlib.suppress(BadConfig):
        policy = Policy.parse(settings["policy"])

    def adapted(image: Image) -> Image:
        if image.profile == PLAYBOOK and policy.rejects(image.reference):
            fix = f"Allow {image.reference.name} in {POLICY_FILE} on this host."
            fault = Fault(BLOCKED, f"this host's own {POLICY_FILE} rejects {image.reference.name}", fix)
            return replace(image, sources=[Source(image.reference, False, PLAYBOOK, barred=fault)])
        return replace(image, is_needed=False) if str(image.sources[0].reference) in held else image

    return replace(
        seen, images=list(map(adapted, plan.images)), doubts=[*seen.doubts, *_host_settings_doubts(settings, plan)]
    )


def _host_settings_doubts(settings: Mapping[str, Any], plan: Plan) -> Iterator[Caveat]:
    def doubt(path: str) -> Caveat:
        return Caveat(f"this host has settings of its own in {path}.", BY_HAND)

    for path, scopes in settings["mirror"].items():
        if scopes and (path != MAIN_FILE or plan.keeps_own_registries):
            yield replace(doubt(path), scopes=scopes, profile=PLAYBOOK if path == MAIN_FILE else "")
    for path in settings["client_certificate"]:
        yield replace(doubt(path), scopes=[path.split("/")[-2]], is_about_tls=True)
    # If the cluster has a proxy, the playbook replaces the host's own proxy with it.
    if not any(profile.proxies.https or profile.proxies.http for profile in plan.profiles.values()):
        yield from (replace(doubt(path), codes=[UNREACHABLE.name]) for path in settings["proxy"])
