# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the node_identity check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_identity
short_description: Check the name under which a new host will register
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - The name must be valid, must not be localhost, and must not belong to an existing node. On 4.x the inventory name
    must not be part of a node's name. The check warns about files from an earlier join.
  - The role also compares the new hosts with each other. On 3.x it asks the masters to resolve each name.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later. The cluster is read from the controller.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.cluster
"""

EXAMPLES = r"""
- name: Check each new worker's name
  scaleup.preflight.node_identity:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has the C(name).
  returned: always
  type: list
  elements: dict
"""
