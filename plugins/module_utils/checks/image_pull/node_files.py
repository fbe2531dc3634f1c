"""Read the image pull settings in the rendered MachineConfig that a pool serves.

The config is read through the API, because the config server would also return the kubelet's bootstrap token.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Mapping

from ...sources.ignition import data_urls
from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import Object, dig
from ...sources.kube.pools import served_config
from ...sources.registry.policy import POLICY_FILE
from ...sources.registry.proxies import Proxies
from ...sources.registry.registries_conf import MAIN_FILE
from .plan import EVERY_REGISTRY

READS = [kinds.POOLS.to_get(), kinds.MACHINE_CONFIGS.to_get()]

USER_CA_BUNDLE = "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt"
_PULL_SECRET, _PROXY, _CRIO = "/var/lib/kubelet/config.json", "/etc/mco/proxy.env", "/etc/crio/crio.conf"
_ANCHORS = re.compile(r"/etc/pki/ca-trust/source/(anchors/)?[^/]+")
_PER_REGISTRY = re.compile(r"/etc/(containers|docker)/certs\.d/([^/]+)/[^/]+\.(crt|cert|key)")


@dataclass(frozen=True)
class NodeFiles:
    """The files that a new node gets.

    They contain secrets, so never put this object in `Seen`. An empty `name` means that no config could be read.
    """

    name: str = ""
    is_paused: bool = False
    is_newest: bool = True
    files: Mapping[str, Object] = field(default_factory=dict, repr=False)
    """Ignition's entries by path, in their order."""
    units: Mapping[str, str] = field(default_factory=dict, repr=False)
    os_image: str = ""
    extensions_image: str = ""
    """It is empty unless the config asks for an extension or another kernel."""

    @classmethod
    def read(cls, cluster: Cluster, pool_name: str) -> NodeFiles:
        pool = cluster.get(kinds.POOLS, pool_name)
        name = served_config(pool)
        spec = dig(cluster.get(kinds.MACHINE_CONFIGS, name), "spec") if name else None
        if not spec:
            return cls()
        files: dict[str, Object] = {}
        for file in dig(spec, "config", "storage", "files") or ():
            # In spec 2 a path may come twice, and the last one counts.
            files.pop(file["path"], None)
            files[file["path"]] = file
        units = {unit.get("name"): unit.get("contents") or "" for unit in dig(spec, "config", "systemd", "units") or ()}
        has_extensions = spec.get("extensions") or spec.get("kernelType") not in (None, "", "default")
        extensions = spec.get("baseOSExtensionsContainerImage") if has_extensions else ""
        is_paused, newest = bool(dig(pool, "spec", "paused")), dig(pool, "spec", "configuration", "name") or name
        return cls(name, is_paused, name == newest, files, units, spec.get("osImageURL") or "", extensions or "")

    def text(self, path: str) -> str | None:
        """Return None for a file that is absent, or whose content is not in the config."""
        file = self.files.get(path)
        if not file:
            return None
        parts = [file.get("contents") or {}, *(file["append"] if isinstance(file.get("append"), list) else ())]
        try:
            content = (data_urls.decode(dig(one, "source") or "data:,", dig(one, "compression")) for one in parts)
            return b"".join(content).decode(errors="replace")
        except (TypeError, ValueError):
            return None

    @property
    def registries_paths(self) -> list[str]:
        return [path for path in self.files if path.startswith(MAIN_FILE)]

    @property
    def unreadable_paths(self) -> list[str]:
        """The pull settings whose content is not in the config, because Ignition fetches them from elsewhere."""
        paths = [path for path in self.files if _ANCHORS.fullmatch(path) or _PER_REGISTRY.fullmatch(path)]
        paths += [*self.registries_paths, *(path for path in (POLICY_FILE, _PROXY) if path in self.files)]
        return [path for path in paths if self.text(path) is None]

    @property
    def pull_secret(self) -> str | None:
        return self.text(_PULL_SECRET)

    @property
    def proxies(self) -> Proxies | None:
        text = self.text(_PROXY)
        settings = {name: value.strip(" \t\r\"'") for name, value in re.findall(r"(?m)^\s*(\w+)=(.*)", text or "")}
        names = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY")
        return None if text is None else Proxies(*(settings.get(name, "") for name in names))

    @property
    def bundles(self) -> list[tuple[str, str]]:
        """Pairs of a registry (or EVERY_REGISTRY) and a CA bundle."""
        found = [(EVERY_REGISTRY, path) for path in self.files if _ANCHORS.fullmatch(path)]
        found += self._per_registry("crt")
        return [(registry, self.text(path) or "") for registry, path in found]

    @property
    def client_certificates(self) -> list[tuple[str, str]]:
        """Pairs of a registry and a path."""
        return self._per_registry("cert")

    @property
    def unpaired(self) -> dict[str, str]:
        """For each registry, the path of a client certificate that has no key, or of a key that has no certificate."""
        other = {"cert": "key", "key": "cert"}
        halves = ((name, path, suffix) for suffix in other for name, path in self._per_registry(suffix))
        return {name: path for name, path, suffix in halves if path[: -len(suffix)] + other[suffix] not in self.files}

    @property
    def operator_image(self) -> str | None:
        unit = self.units.get("machine-config-daemon-pull.service", "")
        return next(iter(re.findall(r"podman pull [^\n']*'([^'\s]+)'", unit)), None)

    @property
    def pause_image(self) -> str | None:
        settings = "\n".join(self.text(path) or "" for path in sorted(self.files) if path.startswith(_CRIO))
        return next(reversed(re.findall(r'(?m)^\s*pause_image\s*=\s*"([^"]+)"', settings)), None)

    def _per_registry(self, suffix: str) -> list[tuple[str, str]]:
        """Return (registry, path) pairs for the certs.d files with this suffix.

        A registry's directory under /etc/containers hides the one under /etc/docker.
        """
        found = [match for match in map(_PER_REGISTRY.fullmatch, self.files) if match]
        preferred = {match[2] for match in found if match[1] == "containers"}
        counted = (match for match in found if match[1] == "containers" or match[2] not in preferred)
        return [(match[2], match[0]) for match in counted if match[3] == suffix]
