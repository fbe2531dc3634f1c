"""What a pool's rendered MachineConfig adds to a node's trust and to its registries."""

from __future__ import annotations

import base64
import contextlib
import re
import zlib
from typing import Iterator, Mapping, Sequence
from urllib.parse import unquote_to_bytes

from ...sources.kube import kinds
from ...sources.kube.cluster import Cluster
from ...sources.kube.objects import Object, dig
from .plan import EVERY_REGISTRY, Doubt

READS = [kinds.POOLS.to_get(), kinds.MACHINE_CONFIGS.to_get()]

_REGISTRIES = "/etc/containers/registries.conf"
_AUTHORITY = re.compile(r"/etc/pki/ca-trust/source/.*|/etc/(?:containers|docker)/certs\.d/([^/]+)/.*\.crt")
_MOST_BYTES = 4 << 20


def read(cluster: Cluster, pool: str) -> dict[str, str]:
    """By path. Of two with one path, the last counts."""
    rendered = dig(cluster.get(kinds.POOLS, pool), "status", "configuration", "name")
    files = dig(rendered and cluster.get(kinds.MACHINE_CONFIGS, rendered), "spec", "config", "storage", "files") or []
    wanted = (file for file in files if file["path"].startswith(_REGISTRIES) or _AUTHORITY.fullmatch(file["path"]))
    return {file["path"]: _contents(file) for file in wanted}


def bundles(files: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(found[1] or EVERY_REGISTRY, files[path]) for path in files if (found := _AUTHORITY.fullmatch(path))]


def unknown_registries(files: Mapping[str, str], known: Sequence[str]) -> Iterator[Doubt]:
    """Some sites write their mirrors into a file by hand."""
    for path, text in files.items():
        named = re.findall(r"""(?m)^\s*location\s*=\s*["']([^"']+)""", text)
        if any(not name.startswith(tuple(known)) for name in named):
            how = "Declare those mirrors in an ImageDigestMirrorSet or an ImageContentSourcePolicy."
            yield Doubt(f"a MachineConfig names further registries in {path}.", how)


def _contents(file: Object) -> str:
    kind, _, data = str(dig(file, "contents", "source") or "").partition(",")
    with contextlib.suppress(ValueError, zlib.error):
        raw = base64.b64decode(unquote_to_bytes(data)) if kind.endswith(";base64") else unquote_to_bytes(data)
        if dig(file, "contents", "compression") == "gzip":
            raw = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(raw, _MOST_BYTES)
        return raw.decode(errors="replace")
    return ""
