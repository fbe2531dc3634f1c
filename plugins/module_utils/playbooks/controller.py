"""Which Ansible versions support each playbook and each host Python."""

from __future__ import annotations

from ..core.versions import Version, dotted
from .releases import Playbook

# The oldest host Python that modules support, keyed by the ansible-core version that raised the minimum.
_HOST_PYTHONS: dict[Version, Version] = {(2, 0): (2, 6), (2, 17): (3, 7), (2, 18): (3, 8), (2, 20): (3, 9)}


def oldest_host_python(ansible: Version) -> Version:
    return _HOST_PYTHONS[max(since for since in _HOST_PYTHONS if since <= ansible)]


def runs_on(ansible: Version, python: Version) -> bool:
    return python >= oldest_host_python(ansible)


def is_too_old(ansible: Version, playbook: Playbook) -> bool:
    return ansible < playbook.ansible[0]


def is_too_new(ansible: Version, playbook: Playbook) -> bool:
    return ansible >= playbook.ansible[1]


def requirement(playbook: Playbook) -> str:
    """Return the pip requirement for an Ansible that the playbook supports."""
    oldest, beyond = playbook.ansible
    return f"{'ansible-core' if oldest >= (2, 11) else 'ansible'}>={dotted(oldest)},<{dotted(beyond)}"
