#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The known_issues check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: known_issues
short_description: Check whether this release is known to break new nodes
version_added: 1.2.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Compares the cluster's version, platform and boot image with a dated table of defects in OpenShift 4.
  - It connects only to the cluster's API. A release that is newer than the table is not tested.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  scaleup:
    description: C(worker) for RHEL hosts, or C(machine) for RHCOS. By default the inventory's, else C(machine).
    type: str
    choices: [worker, machine]
  machine_set:
    description: The MachineSet to be scaled up. By default C(preflight_machine_set). With neither, all are checked.
    type: str
  boot_image_version:
    description:
      - The OpenShift release of the boot image, in quotes.
      - By default C(preflight_boot_image_version), else what the cluster shows.
    type: raw
"""

EXAMPLES = r"""
- name: Check whether this release can scale a MachineSet
  scaleup.preflight.known_issues:
    machine_set: prod-x7k2p-worker-westeurope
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
    - A defect's subject is its name. Its evidence has the C(reference), and the release that it is C(fixed_in), if any.
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.known_issues.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
