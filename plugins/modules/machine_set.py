#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The machine_set check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: machine_set
short_description: Check that a MachineSet's next Machine will come up
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Reads what the provider has recorded on the cluster's Machines. It compares the MachineSet with the Machines that
    have joined.
  - It also checks the MachineSet's controllers, secrets and boot image, and the machine approver.
  - On bare metal it counts the free hosts.
  - With a C(provider) it looks up the MachineSet's resources in AWS, OpenStack or vCenter.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  name:
    description: The MachineSet. By default C(preflight_machine_set). With neither, it checks all and only warns.
    type: str
  count:
    description: How many machines are to be added. By default C(preflight_machine_count), or 1.
    type: int
  boot_image_version:
    description:
      - The OpenShift release of the boot image, in quotes.
      - By default C(preflight_boot_image_version), else what the cluster shows.
    type: raw
  provider:
    description: The platform to query. By default C(preflight_cloud_provider). With neither, none is contacted.
    type: str
    choices: [openstack, aws, vsphere]
  cloud:
    description:
      - For OpenStack, an entry of C(clouds.yaml), by name or as a dictionary.
      - For vCenter, a dictionary with C(hostname), C(username) and C(password).
      - By default C(preflight_cloud), else the variables C(OS_*) or C(VMWARE_*).
    type: raw
  profile:
    description: The AWS profile. By default C(preflight_cloud_profile), else boto3 looks in its usual places.
    type: str
  region:
    description: The OpenStack region. By default C(preflight_cloud_region). AWS uses the MachineSet's.
    type: str
  scaleup:
    description: Without I(name), check the template of a new master's Machine. By default the inventory's scale-up.
    type: str
    choices: [control_plane]
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Check a MachineSet, and its subnet, groups and image, before scaling it up by three
  scaleup.preflight.machine_set:
    name: prod-x7k2p-worker-eu-west-1a
    count: 3
    provider: aws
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
    - The evidence of a failed or stuck Machine has the C(machines) and their C(message).
    - The evidence of a pass has C(last_joined), the time at which a Machine with this providerSpec last joined.
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.machine_set.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
