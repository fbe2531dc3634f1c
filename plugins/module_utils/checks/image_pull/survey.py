"""Try one host's sources, going no further than a runtime would."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Callable, Generator, Mapping, Sequence

from ...core.clock import utc_now
from ...sources.hosts.questions import Question, question
from ...sources.registry.logins import Login, login_for
from ...sources.registry.manifests import Manifest, Outcome, RegistryClient
from ...sources.registry.proxies import Proxies
from ...sources.registry.references import Reference
from .codes import BY_HAND
from .faults import GREETINGS, Attempt, Greeting
from .judge import Seen
from .plan import EVERY_REGISTRY, Doubt, Plan, Source

# It yields questions for its host, and is resumed once they can be looked up.
Survey = Generator[Sequence[Question], None, Seen]

# Authorities travel on a command line, which holds 128 KiB and has other checks' questions on it.
MOST_AUTHORITY_BYTES = 32 * 1024

_PLAIN_HTTP = Manifest(Outcome.WITHHELD, "no login goes over plain HTTP")
_OWN_SETTINGS = question("registries.own_settings")


class Manifests:
    """The controller's answers, which hold for all hosts."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._clients: dict[tuple[str, Proxies], RegistryClient] = {}
        self._known: dict[tuple[Reference, Login | None], Manifest] = {}

    def of(self, image: Reference, plan: Plan) -> Manifest:
        login, way = login_for(image, plan.logins or {}), (image.registry, plan.proxies)
        if way not in self._clients:
            trusted = (pem for registry, pem in plan.authorities if registry in (EVERY_REGISTRY, image.registry))
            self._clients[way] = RegistryClient(trusted, plan.proxies, self._timeout)
        if (image, login) not in self._known:
            self._known[image, login] = self._clients[way].manifest(image, login)
        return self._known[image, login]


def try_sources(
    plan: Plan, seen: Seen, answer: Callable[[Question], Any], manifests: Manifests, own_trust: bool, timeout: float
) -> Survey:
    """The first source of each image takes one trip. Only where that fails are the others contacted."""
    greetings: dict[str, Greeting] = {}
    found: dict[Reference, Manifest] = {}
    seen = replace(seen, greetings=greetings, manifests=found)
    everywhere = [source for image in plan.images for source in image.sources]
    stored = question("registries.stored", [str(source.reference) for source in everywhere])
    about_host = [_OWN_SETTINGS, *([stored] if plan.stored_images_do else [])] if own_trust else []
    for part in (slice(1), slice(1, None)):
        lacking = [image for image in plan.images if not seen.working(image, utc_now())]
        untried = {s.registry: s for image in lacking for s in image.sources[part] if s.registry not in greetings}
        waiting = [source for source in untried.values() if source.can_be_tried]
        for authorities in _portions(plan.authorities):
            if waiting:
                targets = [_target(source, everywhere) for source in waiting]
                asked = question("registries.greet", targets, authorities, own_trust, timeout)
                yield [asked, *about_host]
                for source, said in zip(waiting, answer(asked)):
                    greetings[source.registry] = Greeting(*(Attempt(**said.get(s, {})) for s in ("https", "http")))
            waiting = [source for source in waiting if greetings[source.registry].https.trusted is False]
        for image in plan.images if plan.logins is not None else ():
            while (working := seen.working(image, utc_now())) and working.reference not in found:
                has_tls = greetings[working.registry].https.status in GREETINGS
                found[working.reference] = manifests.of(working.reference, plan) if has_tls else _PLAIN_HTTP
    if greetings and own_trust:
        held = answer(stored) if plan.stored_images_do else []
        images = [replace(i, is_needed=False) if str(i.sources[0].reference) in held else i for i in plan.images]
        return replace(seen, images=images, doubts=[*seen.doubts, *_own_ways(answer(_OWN_SETTINGS), plan)])
    return seen


def _target(source: Source, everywhere: Sequence[Source]) -> dict[str, Any]:
    proxies = {"https": source.proxy and source.proxy.url}
    takes_http = any(not other.verified for other in everywhere if other.registry == source.registry)
    if takes_http and (not source.http_proxy or source.http_proxy.url.startswith("http://")):
        proxies["http"] = source.http_proxy and source.http_proxy.url
    return {"registry": source.registry, "server": source.reference.server, "proxies": proxies}


def _portions(authorities: Sequence[tuple[str, str]]) -> list[list[tuple[str, str]]]:
    """Each certificate is an anchor by itself, so a large bundle can be tried piece by piece."""
    portions: list[list[tuple[str, str]]] = [[]]
    for entry in authorities:
        if sum(len(pem) for _, pem in (*portions[-1], entry)) > MOST_AUTHORITY_BYTES:
            portions.append([])
        portions[-1] += [entry] if len(entry[1]) <= MOST_AUTHORITY_BYTES else []
    return portions


def _own_ways(settings: Mapping[str, Sequence[str]], plan: Plan) -> list[Doubt]:
    # The playbook replaces a host's own proxy, if it has one to put there.
    kinds = ["mirror", "client_certificate", *([] if plan.proxies.https else ["proxy"])]
    return [Doubt(f"this host has settings of its own in {path}.", BY_HAND) for k in kinds for path in settings[k]]
