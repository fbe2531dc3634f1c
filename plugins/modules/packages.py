# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the packages check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: packages
short_description: Check that a new host can install the packages of this release
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Asks the host's own dnf or yum for the packages that scaleup.yml installs, and installs none. It needs root, and
    may take minutes. A task does so with or without C(preflight_thorough).
  - The package manager's files go to one private folder in C(/var/tmp), which is removed, also in check mode.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.playbook
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  release:
    description: The OpenShift release, such as C('4.18'). With it no cluster is read.
    type: raw
  time_limit:
    description: Seconds that the package manager may take. By default C(preflight_packages_timeout), or 300.
    type: float
"""

EXAMPLES = r"""
- name: Ask each new worker's dnf for the cluster's release
  scaleup.preflight.packages:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
  become: true

- name: Try a host before its cluster is at hand
  scaleup.preflight.packages:
    release: "4.18"
    time_limit: 600
  become: true
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence names the C(manager), the C(repositories) that it read, and any C(packages) at fault.
  returned: always
  type: list
  elements: dict
"""
