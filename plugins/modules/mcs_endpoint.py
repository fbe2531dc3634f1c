# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the mcs_endpoint check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: mcs_endpoint
short_description: Check that a new 4.x worker reaches the machine config server
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Sends a HEAD request to every address of the URL that scaleup.yml will fetch, with the playbook's headers and the
    host's proxy settings. It never sends GET, so no Ignition config is transferred.
  - Run it on a host that has not joined yet, since a node blocks its own connections to port 22623.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.cluster
options:
  url:
    description:
      - The URL to try, such as C(https://api-int.example.com:22623/config/worker).
      - By default, the URL is derived as in scaleup.yml, from the kubeconfig and the C(openshift_node_bootstrap_*)
        and C(openshift_node_machineconfigpool) variables.
    type: str
"""

EXAMPLES = r"""
- name: Test the config server from each new worker
  scaleup.preflight.mcs_endpoint:
    url: https://api-int.prod.example.com:22623/config/worker
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "The worst status found: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The findings, worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and
      C(evidence).
    - The evidence has the C(address) that was tried and the host's C(source) address. After a timeout, C(api_answers)
      says whether the API's port did answer.
  returned: always
  type: list
  elements: dict
"""
