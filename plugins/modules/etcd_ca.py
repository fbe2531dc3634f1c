# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the etcd_ca check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_ca
short_description: Check that the etcd CA can sign certificates that the members trust
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - On OpenShift 4, the check reads the signer secrets through the API, from the controller. It verifies that the
    signers exist, are currently valid and are trusted by the members. The rest of this description is about 3.x.
  - Verifies every file that C(openssl ca) needs, without signing anything. It also verifies that this CA signed the
    host's member certificates.
  - Only one member has the CA. On the other members, the task is skipped and names the inventory's CA host. The role
    compares the CA with every member's certificates. If another member has the right CA, the role names it.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later. It needs C(become). The CA's key never
    leaves the host.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
  - scaleup.preflight.common.playbook
options:
  ca_dir:
    description: The CA's folder. By default C(etcd_ca_dir), else C(ca) in C(etcd_conf_dir), else C(/etc/etcd/ca).
    type: str
  conf_dir:
    description:
      - The folder with the member's C(ca.crt), C(server.crt) and C(peer.crt).
      - By default C(etcd_conf_dir), or else the parent folder of I(ca_dir).
    type: str
  scaleup:
    description:
      - Read an OpenShift 4 cluster's API instead of asking the task's host. The cluster options apply only then.
      - A kubeconfig or a must-gather implies this option, unless the task or the inventory describes 3.x hosts.
    type: str
    choices: [control_plane]
"""

EXAMPLES = r"""
- name: Check the CA on the first member
  scaleup.preflight.etcd_ca:
  delegate_to: "{{ groups['etcd'][0] }}"
  become: true
  run_once: true

- name: Check the signers of an OpenShift 4 cluster
  scaleup.preflight.etcd_ca:
    scaleup: control_plane
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has the C(path) of a damaged file, and the date on which the CA C(expires).
  returned: always
  type: list
  elements: dict
"""
