"""What a new node will pull, from where, and with which proxy, trust and logins."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Callable, Collection, Mapping, Sequence

from ...core.findings import NOT_TESTED, Code, Finding
from ...sources.registry.logins import Login
from ...sources.registry.proxies import Proxies, Proxy
from ...sources.registry.references import Reference
from .codes import NO_ANSWER

EVERY_REGISTRY = ""
# Who pulls: the node's container runtime, or the podman that scaleup.yml runs.
NODE, PLAYBOOK = "node", "playbook"


@dataclass(frozen=True)
class Fault:
    """Why one source would not give a node its image."""

    code: Code
    problem: str
    fix: str
    is_final: bool = False
    """Whether the runtime gives up, and does not try the next source."""
    is_about_tls: bool = False
    """Whether a client certificate could change the outcome."""

    @property
    def is_certain(self) -> bool:
        return self.code not in (NOT_TESTED, NO_ANSWER)


@dataclass(frozen=True)
class Profile:
    """The settings with which one program pulls. It holds secrets, so it is never a part of what was seen."""

    proxies: Proxies
    authorities: Sequence[tuple[str, str]] = ()
    """Pairs of a registry, or EVERY_REGISTRY, and a certificate."""
    logins: Mapping[str, Login] | None = field(default=None, repr=False)
    """None unless manifests are to be asked for."""

    @property
    def trust(self) -> str:
        """The same for profiles that trust the same CAs."""
        return hashlib.sha256(repr(self.authorities).encode()).hexdigest()


@dataclass(frozen=True)
class Source:
    """One place to pull an image from. Unless it is `verified`, any certificate will do, and so will plain HTTP."""

    reference: Reference
    verified: bool
    profile: str = NODE
    proxy: Proxy | None = None
    http_proxy: Proxy | None = None
    trust: str = ""
    barred: Fault | None = None
    """Why the node's own settings rule it out."""

    @classmethod
    def of(cls, reference: Reference, verified: bool, profile: Profile, name: str = NODE) -> Source:
        urls = (profile.proxies.url_for(scheme, reference.host, reference.port) for scheme in ("https", "http"))
        https, http = (Proxy.of(url) if url else None for url in urls)
        return cls(reference, verified, name, https, http, profile.trust)

    @property
    def registry(self) -> str:
        return self.reference.registry

    @property
    def route(self) -> tuple[str, Proxy | None, Proxy | None, str]:
        """Sources with the same route need only one connection."""
        return self.registry, self.proxy, self.http_proxy, self.trust

    @property
    def can_be_tried(self) -> bool:
        """The probe speaks only plain HTTP to a proxy."""
        return not self.barred and (not self.proxy or self.proxy.url.startswith("http://"))


@dataclass(frozen=True)
class Image:
    name: str
    reference: Reference
    sources: Sequence[Source]
    is_needed: bool = True

    @property
    def profile(self) -> str:
        return self.sources[0].profile


@dataclass(frozen=True)
class Caveat:
    """Something that bears on a fault, and what to do about it. Each further field narrows the faults that it fits."""

    why: str
    how: str
    scopes: Collection[str] = ()
    """Registries or repositories, of the image or of its source."""
    codes: Collection[str] = ()
    profile: str = ""
    is_about_tls: bool = False

    def fits(self, image: Image, source: Source, fault: Fault) -> bool:
        # A CA or a client certificate is for the registry that is contacted, and not for the one that it mirrors.
        is_of_source = self.is_about_tls or bool(self.codes)
        names = [source.reference] if is_of_source else [source.reference, image.reference]
        return (
            (not self.scopes or any(name.is_in(self.scopes) for name in names))
            and (not self.codes or fault.code.name in self.codes)
            and self.profile in ("", source.profile)
            and (fault.is_about_tls or not self.is_about_tls)
        )


@dataclass(frozen=True)
class Plan:
    """It holds secrets, so it is never a part of what was seen."""

    images: Sequence[Image]
    profiles: Mapping[str, Profile]
    doubts: Sequence[Caveat] = ()
    """Why a node might have a way to its images that is not known here."""
    explain: Callable[[], Sequence[Caveat]] = tuple
    """Reads what could explain a fault. It is called only if there is one."""
    remarks: Sequence[Finding] = ()
    stored_images_do: bool = False
    """Nothing contacts the registry for an image that the host holds."""
    keeps_own_registries: bool = False
    """Whether scaleup.yml pulls with the host's own registries.conf."""
