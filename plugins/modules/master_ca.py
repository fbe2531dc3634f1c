# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the master_ca check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: master_ca
short_description: Check that a 3.x master has the files that a scale-up signs with and copies
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Checks C(ca.crt), a matching C(ca.key), C(ca.serial.txt), C(bootstrap.kubeconfig), the files that a new master gets,
    and the certificates' dates. The required files depend on the inventory's C(openshift_release), by default 3.11.
  - If the master lacks the CA's serial file and is not the inventory's CA host, the task is skipped and names the CA
    host.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later. It needs C(become). No key leaves the host.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
options:
  config_dir:
    description: The master's configuration folder.
    type: str
    default: /etc/origin/master
  scaleup:
    description:
      - The kind of host to add. From 3.10, a node needs only C(bootstrap.kubeconfig).
      - By default the inventory's scale-up, or C(master).
    type: str
    choices: [master, node]
"""

EXAMPLES = r"""
- name: Check the first master before adding another
  scaleup.preflight.master_ca:
  delegate_to: "{{ groups['masters'][0] }}"
  become: true
  run_once: true
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has the missing C(files), or the C(path) of a damaged one.
  returned: always
  type: list
  elements: dict
"""
