# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the packages check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: packages
short_description: Check that a new host can install the packages of this release
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Asks the host's dnf or yum about the packages that scaleup.yml installs, without installing them. It needs root and
    may take minutes. A task runs the check even without C(preflight_thorough).
  - The package manager writes to one private folder in C(/var/tmp), even in check mode. The folder is removed
    afterwards.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.playbook
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  release:
    description: The OpenShift release, such as C('4.18'). If it is set, the check does not read a cluster.
    type: raw
  time_limit:
    description: Seconds that the package manager may take. By default C(preflight_packages_timeout), or 300.
    type: float
"""

EXAMPLES = r"""
- name: Check that each new worker can install the packages of the cluster's release
  scaleup.preflight.packages:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
  become: true

- name: Check a host without access to the cluster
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
    - The evidence names the C(manager), the C(repositories) that it read, and any affected C(packages).
  returned: always
  type: list
  elements: dict
"""
