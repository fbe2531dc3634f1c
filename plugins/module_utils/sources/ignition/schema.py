"""Read an Ignition config of spec 3 as Go does: keys in any letter case, and each value with its exact type."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass, field
from typing import Any

from ...core.versions import Version
from ...playbooks.rhcos import spec_has

# A part whose content is not validated.
OTHER = object()

_RESOURCE = {
    **dict.fromkeys(("source", "compression"), str),
    "httpHeaders": [{"name": str, "value": str}],
    "verification": {"hash": str},
}
_OWNER = {"id": int, "name": str}
_NODE = {"path": str, "overwrite": bool, "user": _OWNER, "group": _OWNER}
_ACCOUNT = {"name": str, "passwordHash": str, "system": bool, "shouldExist": bool}
_USER = {
    **_ACCOUNT,
    **dict.fromkeys(("gecos", "homeDir", "primaryGroup", "shell"), str),
    **dict.fromkeys(("noCreateHome", "noLogInit", "noUserGroup"), bool),
    "groups": [str],
    "sshAuthorizedKeys": [str],
    "uid": int,
}
_UNIT = {"name": str, "contents": str, "enabled": bool, "mask": bool, "dropins": [{"name": str, "contents": str}]}
_CONFIG = {
    "ignition": {
        "version": str,
        "config": {"merge": [_RESOURCE], "replace": _RESOURCE},
        "proxy": {"httpProxy": str, "httpsProxy": str, "noProxy": [str]},
        "security": {"tls": {"certificateAuthorities": [_RESOURCE]}},
        "timeouts": {"httpResponseHeaders": int, "httpTotal": int},
    },
    "passwd": {"users": [_USER], "groups": [{**_ACCOUNT, "gid": int}]},
    "storage": {
        "files": [{**_NODE, "mode": int, "contents": _RESOURCE, "append": [_RESOURCE]}],
        "directories": [{**_NODE, "mode": int}],
        "links": [{**_NODE, "target": str, "hard": bool}],
        **dict.fromkeys(("disks", "raid", "filesystems", "luks"), OTHER),
    },
    "systemd": {"units": [_UNIT]},
    "kernelArguments": OTHER,
}
_NAMES = {
    str: "a string",
    int: "a whole number without quotes",
    bool: "true or false without quotes",
    list: "a list",
    dict: "an object",
}


@dataclass
class Reading:
    """The problems found while reading a config. Each entry names a place, never a value."""

    spec: Version
    refusals: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """Keys that Ignition does not know, and drops."""
    unvalidated: list[str] = field(default_factory=list)

    def config(self, document: Any) -> Any:
        """Return the known keys in their usual spelling, without the values that have the wrong type."""
        return self._value(document, _CONFIG, "") or {}

    def _value(self, value: Any, shape: Any, place: str) -> Any:
        kind: Any = shape if isinstance(shape, type) else type(shape)
        if value is None or shape is OTHER:
            self.unvalidated += [place] if value else []
            return None
        if type(value) is not kind or (kind is int and abs(value) >= 2**63):
            hint = ", in decimal: 0644 is 420" if place.endswith(".mode") else ""
            self.refusals.append(f"{place} must be {_NAMES[kind]}{hint}")
            return None
        if kind is list:
            empty = "" if shape[0] is str else {}
            return [self._value(item, shape[0], f"{place}[{n}]") or empty for n, item in enumerate(value)]
        return self._mapping(value, shape, place) if kind is dict else value

    def _mapping(self, value: dict[str, Any], shape: dict[str, Any], place: str) -> dict[str, Any]:
        spelling, kept = {name.lower(): name for name in shape if spec_has(self.spec, name)}, {}
        for key, item in value.items():
            if name := spelling.get(key.lower()):
                kept[name] = self._value(item, shape[name], f"{place}.{name}".lstrip("."))
            elif item and len(self.ignored) < 20:
                # Someone may have pasted a secret where a key belongs.
                shown = key if re.fullmatch(r"[A-Za-z_-]{1,24}", key) else "(an unknown key)"
                near = difflib.get_close_matches(shown.lower(), spelling, n=1, cutoff=0.75)
                self.ignored.append(f"{place}.{shown}".lstrip(".") + (f" (for {spelling[near[0]]})" if near else ""))
        return {name: item for name, item in kept.items() if item is not None}
