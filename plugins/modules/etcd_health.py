# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the etcd_health check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_health
short_description: Check that etcd is healthy and can accept another member
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - On OpenShift 4, the check reads the etcd operator's status through the API, from the controller. It reports whether
    the operator will add the new member, and whether you or the operator must remove the old one.
  - On 3.x, it asks the host's etcd for the member list. It then asks each member for its health and its leader. It
    authenticates with the host's peer certificate.
  - On 3.x it runs on the task's host, which needs only Python 2.7 or 3.6 and later. It needs C(become).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  conf_dir:
    description:
      - The folder with C(etcd.conf), C(ca.crt), C(peer.crt) and C(peer.key).
      - By default C(etcd_conf_dir), or C(/etc/etcd).
    type: str
  url:
    description: The client URL to ask first. By default, the one that C(etcd.conf) advertises.
    type: str
  members:
    description: The names or addresses of the hosts that should be members. By default the inventory's C(etcd).
    type: list
    elements: str
  adding:
    description:
      - Whether a member is about to be added. If not, a failed member only warns as long as etcd has a quorum.
      - By default true, unless the inventory describes a scale-up that adds no etcd member.
    type: bool
  scaleup:
    description:
      - Read an OpenShift 4 cluster's API instead of asking the task's host. The cluster options apply only then.
      - A kubeconfig or a must-gather implies this option, unless the task or the inventory describes 3.x hosts.
    type: str
    choices: [control_plane]
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Check etcd before adding a member
  scaleup.preflight.etcd_health:
    members: "{{ groups['etcd'] }}"
  delegate_to: "{{ groups['etcd'][0] }}"
  become: true
  run_once: true

- name: Check etcd before replacing an OpenShift 4 master
  scaleup.preflight.etcd_health:
    replace: master-1
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has a failed member's C(id) and C(url).
  returned: always
  type: list
  elements: dict
"""
