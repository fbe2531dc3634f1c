"""Why a host could not be probed."""

from __future__ import annotations

from dataclasses import replace
from typing import Sequence

from ...core.findings import ERROR, Codes, Finding

CODES = Codes()
UNREACHABLE = CODES.add(
    "host_unreachable",
    ERROR,
    "Ansible cannot log in to this host: {problem}.",
    "Check ansible_host, ansible_user and the ssh key. If logins are only slow, raise preflight_timeout.",
)
BECOME_FAILED = CODES.add(
    "become_failed",
    ERROR,
    "Ansible cannot become root on this host: {problem}.",
    "Give the password with --ask-become-pass or ansible_become_password, or let this user use sudo.",
)
NO_PYTHON = CODES.add(
    "no_python",
    ERROR,
    "This host has no Python at {tried}.",
    "Install Python 2.7 or 3.6+ on it, or correct ansible_python_interpreter.",
)
PROBE_FAILED = CODES.add(
    "probe_failed",
    ERROR,
    "This host gave no answer: {problem}.",
    "Check that Ansible can run a command on it. Run: ansible HOST -m raw -a true",
)
NOT_VISITED = CODES.add(
    "not_probed",
    ERROR,
    "Ansible failed before it could probe this host.{cause}",
    "Correct the host's connection variables. To see Ansible's own error, run: ansible {host!q} -m raw -a true",
)
DENIED = CODES.add(
    "permission_denied",
    ERROR,
    "Permission to read {path} was denied, so nothing is known about it.",
    "Use become: set ansible_become=true, or pass --become. The scale-up needs root too.",
)
TOO_LARGE = CODES.add(
    "file_too_large",
    ERROR,
    "{path} is {size}, which is far more than expected, so it was not read.",
    "Look at what was written to it, and restore it from a backup.",
)


def with_removal_advice(failure: Finding, groups: Sequence[str]) -> Finding:
    """Extend the remedy for an unreachable host. `groups` are the inventory groups that list it as an existing host."""
    if failure.name != UNREACHABLE.name or not groups:
        return failure
    listed = ", ".join(f"[{group}]" for group in groups)
    return replace(failure, remedy=f"{failure.remedy} If the host is gone for good, take it out of {listed}.")
