"""Find the version of the openshift-ansible RPM on the controller."""

from __future__ import annotations

import contextlib
import subprocess

from ...module_utils.core.values import DEFAULT_TIMEOUT
from ...module_utils.core.versions import Version, parse_version


def rpm_version() -> Version | None:
    query = ["rpm", "--query", "--queryformat", "%{VERSION}", "openshift-ansible"]
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        return parse_version(subprocess.run(query, capture_output=True, text=True, timeout=DEFAULT_TIMEOUT).stdout)
    return None
