#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The join_status check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: join_status
short_description: Report the stage that each new node has reached, and what blocks it
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Follows nodes through the stages of a join on 3.10+ and 4.x, and fails unless every one has joined.
  - It approves nothing. It advises approval only of a CSR whose requester and subject match an expected node.
  - For a node that has not joined, it looks for the cause in the cluster's logs and in the gate's own checks.
  - To see each change as it happens, run the playbook C(scaleup.preflight.watch).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  nodes:
    description:
      - The names of the nodes or the Machines to follow.
      - If no option or variable names anything, the inventory's new nodes are followed.
    type: list
    elements: str
  machine_set:
    description:
      - Follow every Machine of this MachineSet, and expect as many as it has replicas.
      - If no option names anything, C(preflight_machine_set) is used.
    type: str
  nodes_config:
    description:
      - Follow the hosts of this C(nodes-config.yaml).
      - If no option names anything, C(preflight_nodes_config) is used.
    type: path
    version_added: 1.2.0
  count:
    description:
      - Follow only this many new Machines of the MachineSet, and wait until there are that many.
      - A Machine is new if it had no Node when the task began, or was created after I(since).
      - By default C(preflight_machine_count).
    type: int
  since:
    description:
      - A time, or a duration before now such as C(2h). Machines that were created after it are new.
      - By default C(preflight_since). Without that it is 30 minutes, or a day if I(wait) is 0.
    type: raw
    version_added: 1.2.0
  overdue_after:
    description:
      - Seconds, or a duration such as C(5m), after which any stage is overdue.
      - By default C(preflight_overdue_after). Without that, each stage has its own limit.
    type: raw
    version_added: 1.2.0
  wait:
    description: Seconds to wait for the nodes, up to a day. With 0 it polls once.
    type: int
    default: 0
  interval:
    description: Seconds between two polls.
    type: float
    default: 5
  scaleup:
    description: Follow a new OpenShift 4 master. If no node is named, the new control-plane Machine or Node is found.
    type: str
    choices: [control_plane]
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Wait for a MachineSet's machines to join
  scaleup.preflight.join_status:
    machine_set: prod-worker-a
    wait: 1200
  delegate_to: localhost

- name: Find out what blocks two nodes
  scaleup.preflight.join_status:
    nodes: [worker-4, worker-5]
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
    - Each node has one finding. Its evidence has the C(stage), and the seconds spent waiting as C(stage_s). C(overdue)
      says whether the stage is overdue, and C(final) whether the failure is permanent.
    - C(timeline) lists the stages, each with C(stage), C(since) and C(seconds).
    - For a joined node, C(node) is the Node's name, and C(matched_by) is C(address), C(machine) or C(name).
    - For a CSR, the evidence has its name as C(request), and its C(requester).
    - For C(join_status.no_request), C(ignition) is C(fetched), C(not_fetched) or C(unknown).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.runner.module import run_module
from ..module_utils.watch.check import CHECK


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
