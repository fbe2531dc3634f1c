#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The cluster_health check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_health
short_description: Check that a cluster is in a state to take another node
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - On 4.x it looks at an upgrade under way, the operators, the pool and the free host subnets, and for machines at
    the config server's CA.
  - On 3.10 and 3.11 it looks at the nodes' sync annotation, the sync DaemonSet and the aggregated APIs. The role adds
    gluster's pods and devices.
  - Reads the API server from where it runs, so run it on C(localhost).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  scaleup:
    description:
      - What is to be added. C(node) and C(worker) are the same, and on 4.x mean RHEL hosts.
      - C(machine) is for 4.x only, and C(master) for 3.x only.
    type: str
    choices: [worker, machine, node, master]
    default: worker
  pool:
    description: The MachineConfigPool that the new nodes join.
    type: str
    default: worker
  new_nodes:
    description: How many nodes are about to join.
    type: int
    default: 1
"""

EXAMPLES = r"""
- name: Check the cluster before scaling a machine set up by six
  scaleup.preflight.cluster_health:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
    scaleup: machine
    new_nodes: 6
  delegate_to: localhost
"""

RETURN = r"""
check:
  description: The name of this check.
  returned: always
  type: str
  sample: cluster_health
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
    - The evidence has the C(name) of an operator or API and its C(reason).
  returned: always
  type: list
  elements: dict
  sample: [{code: cluster_health.upgrade_in_progress, status: fail, subject: cluster}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""

from typing import Any, Iterable

from ..module_utils.findings import Finding, bad_input
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.options import CLUSTER_OPTIONS
from ..module_utils.module import run_check
from ..module_utils.readers import cluster_health
from ..module_utils.waiting import TIMEOUT_OPTION

OPTIONS = {
    "scaleup": {"type": "str", "choices": ["worker", "machine", "node", "master"], "default": "worker"},
    "pool": {"type": "str", "default": "worker"},
    "new_nodes": {"type": "int", "default": 1},
    **CLUSTER_OPTIONS,
    **TIMEOUT_OPTION,
}


def check(params: dict[str, Any]) -> Iterable[Finding]:
    if params["new_nodes"] < 0 or not params["pool"]:
        raise bad_input("new_nodes is negative, or pool is empty.", "Give 0 or more nodes, and a pool's name.")
    join = cluster_health.Join(
        count=params["new_nodes"],
        pools=[params["pool"]],
        machines=params["scaleup"] == "machine",
        masters=params["scaleup"] == "master",
        release={"machine": (4,), "master": (3, 11)}.get(params["scaleup"]),
    )
    return cluster_health.check(Cluster.from_params(params), join)


def main() -> None:
    run_check("cluster_health", OPTIONS, check)


if __name__ == "__main__":
    main()
