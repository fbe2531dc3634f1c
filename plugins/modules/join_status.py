#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The join_status check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: join_status
short_description: Tell how far each new node has got, and what holds it
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Follows nodes through the stages of a join on 3.10+ and 4.x, and fails unless every one has joined.
  - It approves nothing. It advises approval only of a request whose requester and subject fit an expected node.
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
      - By default, without I(machine_set), the inventory's new nodes.
    type: list
    elements: str
  machine_set:
    description:
      - Follow every Machine of this MachineSet, and expect as many as it has replicas.
      - By default, without I(nodes), C(preflight_machine_set).
    type: str
  count:
    description:
      - Follow only so many of the set's Machines, the newest of the last day, and wait until there are that many.
      - By default C(preflight_machine_count).
    type: int
  wait:
    description: Seconds to wait for them, up to a day. With 0 it looks once.
    type: int
    default: 0
  interval:
    description: Seconds between two looks.
    type: float
    default: 5
"""

EXAMPLES = r"""
- name: Wait for a MachineSet's machines to join
  scaleup.preflight.join_status:
    machine_set: prod-worker-a
    wait: 1200
  delegate_to: localhost

- name: Ask what holds two nodes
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
    - Each node has one whose evidence has its C(stage), the seconds spent there as C(stage_s), whether the failure is
      C(final), and a C(timeline) of the stages that were seen, each with C(stage), C(since) and C(seconds).
    - For a request, the evidence also has its name as C(request), and its C(requester).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.join_status.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
