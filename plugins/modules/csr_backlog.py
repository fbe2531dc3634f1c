#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The csr_backlog check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: csr_backlog
short_description: Check that the kubelets' CSRs are being approved and signed
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Counts the kubelets' certificate signing requests (CSRs) by state, kind and node. It lists them in pages, through
    the v1 or the v1beta1 API.
  - An empty list passes. An API server that does not answer is an error, never a count of zero.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  max_pending:
    description:
      - Fail if more than this many CSRs are pending.
      - By default C(preflight_max_pending), or 100 more than the cluster's nodes or machines.
    type: int
  new_hosts:
    description:
      - The names of hosts that are about to join. The check warns if a pending CSR has one of these names.
      - By default the inventory's new nodes.
    type: list
    elements: str
  new_machines:
    description:
      - How many 4.x machines are about to join. If it is above 0, the machine approver's limit is also checked.
      - By default C(preflight_machine_count) for a scale-up of machines, else 0.
    type: int
"""

EXAMPLES = r"""
- name: Check the backlog of CSRs
  scaleup.preflight.csr_backlog:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
    max_pending: 50
  delegate_to: localhost
"""

RETURN = r"""
check: {description: The name of this check., returned: always, type: str}
status: {description: "That of the worst finding: skip, pass, warn, error or fail.", returned: always, type: str}
msg: {description: The summary of the worst finding., returned: always, type: str}
duration_s: {description: Seconds that the check took., returned: always, type: float}
findings:
  description:
    - The worst first. Each has a stable C(code), a C(status), a C(subject), a C(summary), a C(remedy) and C(evidence).
    - The evidence has C(total), C(pending), C(by_state), C(pending_by_kind), C(pending_by_node) for the first ten
      nodes, and C(oldest_age_s).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.csr_backlog.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
