"""What a new node will pull, from where, and with which proxy, trust and logins."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Mapping, Sequence

from ...core.findings import Finding
from ...sources.registry.logins import Login
from ...sources.registry.proxies import Proxies, Proxy
from ...sources.registry.references import Reference

EVERY_REGISTRY = ""


@dataclass(frozen=True)
class Source:
    """One place to pull an image from. Unless it is `verified`, any certificate will do, and so will plain HTTP."""

    reference: Reference
    verified: bool
    proxy: Proxy | None = None
    http_proxy: Proxy | None = None

    @classmethod
    def of(cls, reference: Reference, verified: bool, proxies: Proxies) -> Source:
        urls = (proxies.url_for(scheme, reference.host, reference.port) for scheme in ("https", "http"))
        return cls(reference, verified, *(Proxy.of(url) if url else None for url in urls))

    @property
    def registry(self) -> str:
        return self.reference.registry

    @property
    def can_be_tried(self) -> bool:
        """The probe speaks only plain HTTP to a proxy."""
        return not self.proxy or self.proxy.url.startswith("http://")


@dataclass(frozen=True)
class Image:
    name: str
    sources: Sequence[Source]
    is_needed: bool = True


@dataclass(frozen=True)
class Doubt:
    """Why a node might have a way to its images that is not known here, and how to settle that."""

    why: str
    how: str


@dataclass(frozen=True)
class Plan:
    """It holds secrets, so it is never a part of what was seen."""

    images: Sequence[Image]
    proxies: Proxies
    authorities: Sequence[tuple[str, str]] = ()
    """Pairs of a registry, or EVERY_REGISTRY, and a certificate."""
    logins: Mapping[str, Login] | None = field(default=None, repr=False)
    """None unless manifests are to be asked for."""
    doubts: Sequence[Doubt] = ()
    trust_doubts: Sequence[Doubt] = ()
    """These count only for a registry that is not trusted."""
    remarks: Sequence[Finding] = ()
    stored_images_do: bool = False
    """Nothing contacts the registry for an image that the host holds."""
