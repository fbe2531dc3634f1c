# GNU General Public License v3.0+ (see LICENSE)
"""Documentation that the checks share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - Changes nothing, and gives the same result in check mode.
  - An option wins over the inventory's variable, and that over the default, as in the role.
  - The task fails when the status is C(fail) or C(error).
"""

    TIMEOUT = r"""
options:
  timeout:
    description: Seconds for one wait, such as a connection or a reply. By default C(preflight_timeout), or 5.
    type: float
"""

    PLAYBOOK = r"""
options:
  openshift_ansible_version:
    description:
      - The version of the playbooks that will run, in quotes.
      - By default C(preflight_openshift_ansible_version), else the installed RPM's, else the newest of the release.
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
  - Runs where its task does, which needs Python 3.8+ and the collection's libraries, so run it on C(localhost).
"""
