#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The nodes_config check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: nodes_config
short_description: Check a nodes-config.yaml before you create a node image from it
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Finds what C(oc adm node-image create) will refuse, what it will ignore, and what will stop a booted host.
  - The role also tries the static addresses and DNS servers from C(preflight_probe_host). This module does not.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  path:
    description: The file, or the directory that contains it. By default C(preflight_nodes_config).
    type: path
"""

EXAMPLES = r"""
- name: Check the hosts that are about to be added
  scaleup.preflight.nodes_config:
    path: ~/clusters/prod/add/nodes-config.yaml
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
    - The evidence has the C(host), or the place in the file as C(where).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.nodes_config.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
