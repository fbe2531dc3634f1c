# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the playbook_needs check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: playbook_needs
short_description: Check that scaleup.yml has the programs, kubeconfig and existing hosts that it needs
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - On 3.x, Ansible must be able to log in to every existing host whose facts the playbook gathers. Otherwise the check
    fails.
  - The controller needs an Ansible version that supports both the playbook and the hosts' Python. On 4.x it also needs
    C(oc), C(openssl) and a working kubeconfig at the path that the playbook uses. These problems only warn, because the
    scale-up may run from another machine.
  - A task inspects the controller and logs in to its own host. The role logs in to all of the hosts.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.cluster
"""

EXAMPLES = r"""
- name: Check the controller and the login to this host
  scaleup.preflight.playbook_needs:
    openshift_ansible_version: "3.11.146"
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - If the check passes, the evidence lists the C(needs) that are met and the existing C(hosts) that it logged in to.
  returned: always
  type: list
  elements: dict
"""
