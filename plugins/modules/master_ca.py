# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the master_ca check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: master_ca
short_description: Check that a 3.x master holds what a scale-up signs with and copies
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Checks C(ca.crt), a matching C(ca.key), C(ca.serial.txt), the files that a new master gets, their dates, and
    C(bootstrap.kubeconfig), as the inventory's C(openshift_release) needs them, or else 3.11.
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
    description: What is to be added. From 3.10, a node needs only C(bootstrap.kubeconfig).
    type: str
    choices: [master, node]
    default: master
"""

EXAMPLES = r"""
- name: Check the first master before adding another
  scaleup.preflight.master_ca:
  delegate_to: "{{ groups['masters'][0] }}"
  become: true
  run_once: true
"""

RETURN = r"""
check:
  description: The name of this check.
  returned: always
  type: str
  sample: master_ca
status:
  description: The status of the worst finding, one of C(skip), C(pass), C(warn), C(error) and C(fail).
  returned: always
  type: str
msg:
  description: The summary of the worst finding.
  returned: always
  type: str
findings:
  description:
    - What was found, the worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy)
      and C(evidence).
    - The evidence has the missing C(files), or the C(path) of a damaged one.
  returned: always
  type: list
  elements: dict
  sample: [{code: master_ca.file_missing, status: fail, subject: master-0}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""
