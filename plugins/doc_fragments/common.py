# GNU General Public License v3.0+ (see LICENSE)
"""Documentation that the checks share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - The module changes nothing, and gives the same result in check mode.
  - An option takes precedence over the inventory's variable, which takes precedence over the default.
  - The task fails when the status is C(fail) or C(error).
"""

    TIMEOUT = r"""
options:
  timeout:
    description: The timeout in seconds for each connection or reply. By default C(preflight_timeout), or 5.
    type: float
"""

    PLAYBOOK = r"""
options:
  openshift_ansible_version:
    description:
      - The version of openshift-ansible that will run, in quotes.
      - By default C(preflight_openshift_ansible_version), else the installed RPM's, else the newest for the release.
    type: raw
    version_added: 1.1.0
"""

    MODULE = r"""
options:
  inventory_values:
    description: Internal. The action plugin fills it with the groups and variables that the check reads.
    type: dict
    version_added: 1.1.0
notes:
  - Run the module on C(localhost). The task's host needs Python 3.8+ and the collection's libraries.
"""
