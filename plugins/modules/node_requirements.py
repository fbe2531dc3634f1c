# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the node_requirements check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_requirements
short_description: Check that a new host meets the cluster's requirements
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Compares the host's operating system, architecture, FIPS mode and MTU with the cluster. It also checks memory, disk,
    NetworkManager and SELinux. If the host only misses a recommendation, the check warns.
  - Honours C(memory_availability), C(disk_availability) and C(*) in the variable C(openshift_disable_check).
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later. The cluster is read from the controller.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.cluster
options:
  release:
    description:
      - Check the host for this OpenShift release, such as C(4.18), without reading a cluster. Put it in quotes.
      - Architecture, FIPS mode and MTU are then not compared.
    type: raw
  role:
    description: The role whose recommended memory and disk apply. By default the inventory's, or C(node).
    type: str
    choices: [node, master, etcd]
"""

EXAMPLES = r"""
- name: Compare each new worker with the cluster
  scaleup.preflight.node_requirements:
    kubeconfig: ~/clusters/prod/auth/kubeconfig

- name: Check a machine image before there is a cluster
  scaleup.preflight.node_requirements:
    release: "4.18"
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has the host's value and the required value.
  returned: always
  type: list
  elements: dict
"""
