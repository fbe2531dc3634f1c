# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the inventory check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: inventory
short_description: Tell which scale-up an inventory describes, and whether the playbook accepts it
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Reads the groups as Ansible resolved them, including child groups. It then applies the rules of the playbook that
    will run.
  - On 3.x it also applies the playbook's sanity checks to the variables of the new hosts and the masters.
  - Contacts no host.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.playbook
options:
  scaleup:
    description: The kind of scale-up. The default is C(preflight_scaleup), or else C(auto), which uses the groups.
    type: str
    choices: [auto, master, node, etcd, etcd_migrate, worker, machine, control_plane]
"""

EXAMPLES = r"""
- name: Check the groups before a master scale-up
  scaleup.preflight.inventory:
    scaleup: master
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
    - If the check passes, the evidence contains the C(scaleup) and its new C(hosts).
  returned: always
  type: list
  elements: dict
"""
