# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the image_pull check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: image_pull
short_description: Check that a new host can pull the images that a node needs
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Connects to the registries from the host, with the cluster's proxy and trust bundle. It tries the cluster's
    mirrors in order. One working source is enough to pass. No credentials are sent to the host.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.playbook
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  thorough:
    description:
      - Also request each manifest from the controller. This uses the pull secret or, on 3.x, the inventory's logins.
      - By default C(preflight_thorough), or false.
    type: bool
"""

EXAMPLES = r"""
- name: Test the registries from each new worker
  scaleup.preflight.image_pull:
    kubeconfig: ~/clusters/prod/auth/kubeconfig

- name: Also check that the mirror has this release
  scaleup.preflight.image_pull:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
    thorough: true
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "The worst status found: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The findings, worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and
      C(evidence).
    - The evidence names the C(images) and their C(sources).
  returned: always
  type: list
  elements: dict
"""
