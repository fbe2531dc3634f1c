#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The boot_config check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: boot_config
short_description: Check that a new machine's pointer config will reach and trust the config server
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Compares the address, pool, CA and spec version in an Ignition pointer config with the cluster and the boot image.
  - The rest of the config is never stored or shown, because it may contain keys.
  - If you name no config, the check uses the pool's usual secret, and problems only warn.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  machine_set:
    description: Check the user-data secret of this MachineSet. By default C(preflight_machine_set).
    type: str
  ignition_file:
    description: Check this file, such as a saved C(worker.ign). By default C(preflight_ignition_file).
    type: path
  node_image:
    description: Check the secret that C(oc adm node-image) uses. By default true if C(preflight_nodes_config) is set.
    type: bool
  pool:
    description: The MachineConfigPool that the machines should join. Defaults to C(preflight_machine_pool), or else
      the pool in the config.
    type: str
  boot_image_version:
    description:
      - The OpenShift release of the boot image, in quotes.
      - Defaults to C(preflight_boot_image_version), or else the release that the cluster reports for the image.
    type: raw
  scaleup:
    description: Check the pointer config of a new OpenShift 4 master. By default, the kind of scale-up comes from the
      inventory.
    type: str
    choices: [control_plane]
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Check a saved pointer config against the ISO from the original installation
  scaleup.preflight.boot_config:
    ignition_file: ~/clusters/prod/worker.ign
    boot_image_version: "4.12"
  delegate_to: localhost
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
    - The evidence of a pass has the config's C(url) and C(spec).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.boot_config.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
