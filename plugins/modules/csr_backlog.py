#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The csr_backlog check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: csr_backlog
short_description: Check that the kubelets' certificate requests are being approved and signed
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Counts the kubelets' requests by state, kind and node, in pages, through the v1 or the v1beta1 API.
  - An empty list passes. An API server that does not answer is an error, never a count of zero.
  - Reads the API server from where it runs, so run it on C(localhost).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  max_pending:
    description: Fail above this many pending requests. By default, 100 more than the cluster's nodes or machines.
    type: int
  new_hosts:
    description: The names of hosts that are about to join. A pending request that bears one draws a warning.
    type: list
    elements: str
    default: []
  new_machines:
    description: How many 4.x machines are about to join. Above 0, the machine approver's cut-off is checked too.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Check the backlog of certificate requests
  scaleup.preflight.csr_backlog:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
    max_pending: 50
  delegate_to: localhost
"""

RETURN = r"""
check:
  description: The name of this check.
  returned: always
  type: str
  sample: csr_backlog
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
    - The evidence has C(total), C(pending), C(by_state), C(pending_by_kind), C(pending_by_node) for the first ten
      nodes, and C(oldest_age_s).
  returned: always
  type: list
  elements: dict
  sample: [{code: csr_backlog.too_many_pending, status: fail, subject: cluster}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""

from typing import Any, Iterable

from ..module_utils.findings import Finding, bad_input
from ..module_utils.judges.csr_backlog import judge
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.options import CLUSTER_OPTIONS
from ..module_utils.module import run_check
from ..module_utils.readers.csr_backlog import observe
from ..module_utils.waiting import TIMEOUT_OPTION

OPTIONS = {
    "max_pending": {"type": "int"},
    "new_hosts": {"type": "list", "elements": "str", "default": []},
    "new_machines": {"type": "int", "default": 0},
    **CLUSTER_OPTIONS,
    **TIMEOUT_OPTION,
}


def check(params: dict[str, Any]) -> Iterable[Finding]:
    limit, machines = params["max_pending"], params["new_machines"]
    if min(limit or 0, machines) < 0:
        raise bad_input("max_pending and new_machines cannot be negative.", "Give 0 or more.")
    seen = observe(Cluster.from_params(params), count_nodes=limit is None, for_machines=bool(machines))
    return judge(seen, limit, params["new_hosts"], machines)


def main() -> None:
    run_check("csr_backlog", OPTIONS, check)


if __name__ == "__main__":
    main()
