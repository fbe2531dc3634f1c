#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The control_plane check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: control_plane
short_description: Check that every master runs every control-plane pod
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Expects a pod of each component on each master node, so it notices a missing pod. Both the pod and its node must be
    ready.
  - Supports the layouts of OpenShift 3.10, 3.11 and 4, and of kubeadm.
  - It cannot test a hosted control plane, and skips 3.9 and older.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  etcd_hosts:
    description:
      - On 3.x and kubeadm, the masters that should run an etcd pod. An empty list means that etcd is external.
      - For a 3.x scale-up, the default is the masters in the inventory's C(etcd) group. Otherwise it is all masters,
        unless none has an etcd pod.
    type: list
    elements: str
  scaleup:
    description: Check an OpenShift 4 control-plane scale-up. By default the inventory's scale-up is used.
    type: str
    choices: [control_plane]
  replace:
    description:
      - The OpenShift 4 control-plane node that is being replaced. It implies I(scaleup=control_plane).
      - By default C(preflight_replace).
    type: str
"""

EXAMPLES = r"""
- name: Check the control plane
  scaleup.preflight.control_plane:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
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
    - The evidence has the C(component), its C(namespace), and for a pod that is not ready its C(reason) and
      C(restarts).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.control_plane.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
