"""The plan of a new node's pulls: its images, their sources, and the proxy, CAs and logins to use."""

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
    """Why a node could not pull an image from one source."""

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
    """The settings that one program pulls with. They contain secrets, so never put this object in `Seen`."""

    proxies: Proxies
    authorities: Sequence[tuple[str, str]] = ()
    """Pairs of a registry, or EVERY_REGISTRY, and a certificate."""
    logins: Mapping[str, Login] | None = field(default=None, repr=False)
    """The logins by registry. This is None unless manifests will be requested."""

    @property
    def trust(self) -> str:
        """A hash that is equal for profiles that trust the same CAs."""
        return hashlib.sha256(repr(self.authorities).encode()).hexdigest()


@dataclass(frozen=True)
class Source:
    """One place to pull an image from. Unless it is `verified`, any certificate and plain HTTP are accepted."""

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
        """A key for the connection. Sources with the same route need only one ping."""
        return self.registry, self.proxy, self.http_proxy, self.trust

    @property
    def can_be_tried(self) -> bool:
        """Whether the probe can test this source. The probe supports only http:// proxies."""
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
    """A doubt or an explanation for a fault, with its remedy. The optional fields limit which faults it matches."""

    why: str
    how: str
    scopes: Collection[str] = ()
    """Registries or repositories, of the image or of its source."""
    codes: Collection[str] = ()
    profile: str = ""
    is_about_tls: bool = False

    def fits(self, image: Image, source: Source, fault: Fault) -> bool:
        # A CA or a client certificate applies to the registry that is contacted, not to the one that it mirrors.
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
    """The images and settings of one node. They contain secrets, so never put this object in `Seen`."""

    images: Sequence[Image]
    profiles: Mapping[str, Profile]
    doubts: Sequence[Caveat] = ()
    """Reasons why a node might reach its images in a way that the check cannot test."""
    explain: Callable[[], Sequence[Caveat]] = tuple
    """Reads what could explain a fault. It is called only if there is one."""
    remarks: Sequence[Finding] = ()
    uses_stored_images: bool = False
    """Whether an image that is already on the host is used without contacting the registry."""
    keeps_own_registries: bool = False
    """Whether scaleup.yml pulls with the host's own registries.conf."""
