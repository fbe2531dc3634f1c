# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the api_endpoint check, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: api_endpoint
short_description: Check that a new host reaches the API server and accepts its certificate
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Resolves the API's name on the host and tries every address. The certificate must match the name, be signed by the
    cluster's CA, and be valid by the host's own clock. No credentials are sent to the host.
  - Runs on the task's host, which needs only Python 2.7 or 3.6 and later.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  url:
    description:
      - The API URL that the kubelet will use. Defaults to the cluster's internal URL, or else the URL in the
        kubeconfig.
      - If you set this, the check does not read the cluster. It uses the CA from I(kubeconfig) or I(ca_cert), if you
        give one.
    type: str
"""

EXAMPLES = r"""
- name: Test the cluster's internal API name from each new worker
  scaleup.preflight.api_endpoint:
    kubeconfig: ~/clusters/prod/auth/kubeconfig

- name: Test a 3.x load balancer
  scaleup.preflight.api_endpoint:
    url: https://internal.example.com:8443
    ca_cert: ca.crt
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
    - The evidence has the C(address) that was tried, the host's C(source) address, and the clock's C(skew_s).
  returned: always
  type: list
  elements: dict
"""
