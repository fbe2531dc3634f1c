#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The control_plane check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: control_plane
short_description: Check that every master runs every control-plane pod
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Starts from the master nodes and expects each component on each, so that a missing pod is noticed. Both the pod
    and its node must be ready.
  - Knows the layouts of OpenShift 3.10, 3.11 and 4, and of kubeadm. Skips hosted control planes, and 3.9 and older.
  - Reads the API server from where it runs, so run it on C(localhost).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  etcd_hosts:
    description:
      - On 3.x and kubeadm, the masters that should run an etcd pod. An empty list means that etcd stands alone.
      - By default every master should, unless none does.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Check the control plane
  scaleup.preflight.control_plane:
    kubeconfig: ~/clusters/prod/auth/kubeconfig
  delegate_to: localhost
"""

RETURN = r"""
check:
  description: The name of this check.
  returned: always
  type: str
  sample: control_plane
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
    - The evidence has the C(component), its C(namespace), and for a pod that is not ready its C(reason) and
      C(restarts).
  returned: always
  type: list
  elements: dict
  sample: [{code: control_plane.pod_missing, status: fail, subject: master-1}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""

from typing import Any, Iterable

from ..module_utils.findings import Finding
from ..module_utils.judges.control_plane import judge
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.options import CLUSTER_OPTIONS
from ..module_utils.module import run_check
from ..module_utils.readers.control_plane import observe
from ..module_utils.waiting import TIMEOUT_OPTION

OPTIONS = {
    "etcd_hosts": {"type": "list", "elements": "str"},
    **CLUSTER_OPTIONS,
    **TIMEOUT_OPTION,
}


def check(params: dict[str, Any]) -> Iterable[Finding]:
    return judge(observe(Cluster.from_params(params)), params["etcd_hosts"])


def main() -> None:
    run_check("control_plane", OPTIONS, check)


if __name__ == "__main__":
    main()
