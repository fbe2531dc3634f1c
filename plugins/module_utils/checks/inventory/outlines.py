"""Reduce a variable that may contain a secret to the facts that the playbook's sanity checks look at."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Mapping, Sequence

from ...playbooks import sanity


@dataclass(frozen=True)
class Outline:
    """The shape of a variable's value. It contains no part of the value itself."""

    is_empty: bool
    is_broken_json: bool
    lengths: Sequence[int] | None
    """The length of each item. It is None if the value is not a list."""
    htpasswd_file_key: str | None
    """The key, such as `filename`, in which an htpasswd identity provider names its file."""

    @classmethod
    def of(cls, value: Any) -> Outline:
        is_list = isinstance(value, list)
        items = value if is_list else []
        providers = [item for item in items if isinstance(item, Mapping) and item.get("kind") == sanity.HTPASSWD]
        return cls(
            is_empty=not value,
            is_broken_json=isinstance(value, str) and not _is_json(value),
            lengths=[len(item) if isinstance(item, str) else 0 for item in items] if is_list else None,
            htpasswd_file_key=next((key for one in providers for key in sanity.HTPASSWD_FILE_KEYS if key in one), None),
        )


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


@dataclass(frozen=True)
class OwnCa:
    """The value of openshift_master_ca_certificate, which names files on the controller."""

    certfile: str | None
    """The certificate's path. It is None unless the value has both certfile and keyfile."""
    certificates: int | None = None
    """The number of certificates in the file, or None if the file was not read."""

    @classmethod
    def of(cls, value: Any) -> OwnCa:
        if not (isinstance(value, Mapping) and {"certfile", "keyfile"} <= set(value)):
            return cls(None)
        path = os.path.expanduser(str(value["certfile"]))
        if "\n" in path:
            return cls("(the text of a file)")
        try:
            # The playbook looks for a relative path in its own folders.
            is_readable = os.path.isabs(path) and os.path.isfile(path)
            return cls(path, Path(path).read_bytes().count(b"BEGIN CERTIFICATE") if is_readable else None)
        except OSError:
            return cls(path)
