# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the etcd_ca check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_ca
short_description: Check that a host's etcd CA can sign certificates that the members trust
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Verifies all that C(openssl ca) needs, without signing, and that this CA signed the host's own member
    certificates.
  - Only one member holds the CA, so run it on that one. The role finds the host as the playbook does, compares with
    every member, and names the member that holds the CA.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later. It needs C(become). The CA's key never
    leaves the host.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
options:
  ca_dir:
    description: The CA's folder.
    type: str
    default: /etc/etcd/ca
  conf_dir:
    description: The folder with the member's C(ca.crt), C(server.crt) and C(peer.crt). By default, the one above.
    type: str
"""

EXAMPLES = r"""
- name: Check the CA on the first member
  scaleup.preflight.etcd_ca:
  delegate_to: "{{ groups['etcd'][0] }}"
  become: true
  run_once: true
"""

RETURN = r"""
check:
  description: The name of this check.
  returned: always
  type: str
  sample: etcd_ca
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
    - The evidence has the C(path) of a damaged file, and the date on which the CA C(expires).
  returned: always
  type: list
  elements: dict
  sample: [{code: etcd_ca.file_missing, status: fail, subject: master-0}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""
