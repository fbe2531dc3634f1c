#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The cluster_health check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cluster_health
short_description: Check that a cluster is ready for another node
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - On 4.x it checks for an upgrade in progress, and checks the operators, the MachineConfigPool and the free host
    subnets. For machines it also checks the config server's CA.
  - On 3.10 and 3.11 it checks the nodes' sync annotation, the sync DaemonSet and the aggregated APIs. If the inventory
    adds a gluster node, it also checks the gluster pods. Only the role checks that node's devices.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  scaleup:
    description:
      - What is to be added. C(node) and C(worker) are the same, and on 4.x mean RHEL hosts.
      - C(machine) and C(control_plane) are for 4.x only, and C(master) for 3.x only.
      - By default the inventory's scale-up, or C(worker).
    type: str
    choices: [worker, machine, node, master, control_plane]
  pool:
    description:
      - The new nodes' MachineConfigPool. By default C(openshift_node_machineconfigpool), or C(worker).
      - For machines, C(preflight_machine_pool) and a named pointer config's pool take precedence.
    type: str
  new_nodes:
    description: How many nodes are about to join. By default the inventory's, or 1.
    type: int
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Check the cluster before scaling a MachineSet up by six
  scaleup.preflight.cluster_health:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
    scaleup: machine
    new_nodes: 6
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
    - The evidence has the C(name) of an operator or API and its C(reason).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.cluster_health.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
