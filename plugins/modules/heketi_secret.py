#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE)
"""The heketi_secret check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: heketi_secret
short_description: Check that heketi is ready and that its admin key is the expected one
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Compares the key in the running heketi pod with the admin secret, and with I(admin_key) if that is given. For a
    heketi outside the cluster it sends a signed C(GET /clusters).
  - It needs no inventory. The role also works out which key the playbook will send. No key appears in any result.
  - Reads the API server from where it runs, so run it on C(localhost).
extends_documentation_fragment:
  - scaleup.preflight.common
  - scaleup.preflight.common.timeout
  - scaleup.preflight.cluster
options:
  name:
    description: The instance, as in C(heketi-NAME). openshift-ansible calls them C(storage) and C(registry).
    type: str
    default: storage
  namespace:
    description: Its namespace. By default C(glusterfs), or C(default) for the registry or an external heketi.
    type: str
  admin_key:
    description: A key that the server should accept, such as the inventory's.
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
check:
  description: The name of this check.
  returned: always
  type: str
  sample: heketi_secret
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
    - The evidence names the C(variable) to set and the command that prints the key, C(print_key).
  returned: always
  type: list
  elements: dict
  sample: [{code: heketi_secret.secret_mismatch, status: fail, subject: heketi-storage}]
duration_s:
  description: How long the check took, in seconds.
  returned: always
  type: float
"""

import re
from typing import Any, Iterable

from ..module_utils.findings import Finding, bad_input
from ..module_utils.judges.heketi_secret import Instance, Key
from ..module_utils.judges.reachability import checked_url
from ..module_utils.kube.cluster import Cluster
from ..module_utils.kube.options import CLUSTER_OPTIONS
from ..module_utils.module import run_check
from ..module_utils.readers.heketi_secret import check_alone
from ..module_utils.waiting import TIMEOUT_OPTION

OPTIONS = {
    "name": {"type": "str", "default": "storage"},
    "namespace": {"type": "str"},
    "admin_key": {"type": "str", "no_log": True},
    "url": {"type": "str"},
    **CLUSTER_OPTIONS,
    **TIMEOUT_OPTION,
}


def check(params: dict[str, Any]) -> Iterable[Finding]:
    for option in ("name", "namespace"):
        if params[option] is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", params[option]):
            raise bad_input(f"{option} is '{params[option]}'.", "Use lower-case letters, digits and hyphens.")
    url, key, registry = params["url"], params["admin_key"], params["name"] == "registry"
    heketi = Instance(
        name=params["name"],
        namespace=params["namespace"] or ("default" if registry or url else "glusterfs"),
        prefix="openshift_storage_glusterfs_" + ("registry_" if registry else ""),
        key=None if key is None else Key("the task's admin_key", key),
        external=bool(url),
        url=url and checked_url(url, "url").rstrip("/"),
        needs_secret=not (url and key is not None),
    )
    return check_alone(Cluster.from_params(params), heketi)


def main() -> None:
    run_check("heketi_secret", OPTIONS, check)


if __name__ == "__main__":
    main()
