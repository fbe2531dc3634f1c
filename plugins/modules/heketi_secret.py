#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The heketi_secret check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: heketi_secret
short_description: Check that heketi is ready and that its admin key is the expected one
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Compares the key in the running heketi pod with the admin secret, and with I(admin_key) if that is set. For an
    external heketi, it sends a signed C(GET /clusters).
  - Also predicts which key the playbook will send, if you set the playbook's version or the inventory adds a node to
    this heketi. No key appears in any result.
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.common.playbook
  - scaleup.preflight.common.module
  - scaleup.preflight.cluster
options:
  name:
    description:
      - The instance, as in C(heketi-NAME). openshift-ansible calls them C(storage) and C(registry).
      - By default, each instance to which the inventory adds a node, or else C(storage).
    type: str
  namespace:
    description:
      - The instance's namespace.
      - By default the inventory's value, or else C(glusterfs). For a registry, or with I(url), it is C(default).
    type: str
  admin_key:
    description: A key that the server should accept. By default the key in the inventory.
    type: str
  url:
    description: The URL of an external heketi, such as C(http://heketi.example.com:8080). It needs PyJWT.
    type: str
"""

EXAMPLES = r"""
- name: Check the storage heketi and its admin secret
  scaleup.preflight.heketi_secret:
    kubeconfig: admin.kubeconfig
  delegate_to: localhost

- name: Try the inventory's key on an external heketi
  scaleup.preflight.heketi_secret:
    url: http://heketi.example.com:8080
    admin_key: "{{ openshift_storage_glusterfs_heketi_admin_key }}"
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
    - The evidence names the C(variable) to set and the command that prints the key, C(print_key).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils.checks.heketi_secret.check import CHECK
from ..module_utils.runner.module import run_module


def main() -> None:
    run_module(CHECK)


if __name__ == "__main__":
    main()
