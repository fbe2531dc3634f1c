"""Which images each release's nodes pull, and what their container runtimes accept."""

from __future__ import annotations

from .releases import Playbook

ENTERPRISE = "openshift-enterprise"


def default_oreg_url(playbook: Playbook, deployment_type: str) -> str | None:
    """Return the default oreg_url from roles/openshift_facts/defaults/main.yml."""
    is_last = playbook.version >= (3, 11)
    stem = {
        ENTERPRISE: f"{'registry.redhat.io' if is_last else 'registry.access.redhat.com'}/openshift3/ose",
        "origin": f"{'quay.io' if is_last else 'docker.io'}/openshift/origin",
    }.get(deployment_type)
    return stem and stem + "-${component}:${version}"


def accepts_common_name(playbook: Playbook) -> bool:
    """Whether the runtime matches the host against the common name if a certificate has no alternative names."""
    return playbook.release < (4, 10)
