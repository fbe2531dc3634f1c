"""Versions of OpenShift and openshift-ansible, as comparable tuples."""

from __future__ import annotations

import re
from typing import Tuple

Version = Tuple[int, ...]

NEWEST_PATCH = 9999


def parse_version(value: object) -> Version | None:
    """Return the leading numbers of `v3.11.74-1`, `4.18.0-ec.3` or `3.9`, or None if there are fewer than two."""
    match = re.match(r"\s*v?([0-9]{1,9}(?:\.[0-9]{1,9})+)(?![0-9])", str(value))
    if not match:
        return None
    version = tuple(int(part) for part in match.group(1).split("."))
    # An inventory's unquoted 3.10 arrives as the number 3.1. No playbook that scales up is as old as 3.1.
    return (3, 10) if version == (3, 1) else version


def with_patch(version: Version) -> Version:
    """Return the version with a patch number. A release without one counts as its newest patch."""
    return version if len(version) > 2 else (*version, NEWEST_PATCH)


def dotted(version: Version) -> str:
    if version[-1] == NEWEST_PATCH:
        return f"{dotted(version[:-1])} (newest)"
    return ".".join(map(str, version))
