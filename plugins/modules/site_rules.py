#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The site_rules check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: site_rules
short_description: Check the cluster against a site's own rules
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Each rule selects objects of any kind, and says what must be true of them, or that there must be none.
  - A rule that matches nothing fails. No value from a Secret is shown.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
requirements:
  - openshift, on the controller
options:
  rules:
    description:
      - A list of rules. Each has a C(kind), and optionally C(name), C(namespace), C(labels), C(condition), C(field),
        C(equals), C(at_least), C(at_most), C(absent), C(severity), C(description) and C(remedy).
      - By default C(preflight_rules).
    type: raw
"""

EXAMPLES = r"""
- name: Check this site's conditions
  scaleup.preflight.site_rules:
    rules:
      - kind: clusteroperator
        name: storage
        condition: Available
      - kind: configmap
        name: change-freeze
        namespace: openshift-config
        absent: true
        remedy: Wait until the change freeze is over.
      - kind: pods
        namespace: openshift-ingress
        condition: Ready
        at_least: 3
        severity: warn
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
    - The subject of a failed rule is C(NAMESPACE/KIND/NAME), without the parts that the rule omits. Its evidence has
      the number of objects that were C(selected), and the number C(meeting) the rule.
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.site_rules.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
