# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of a step of the role, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: gate
short_description: Internal to the role preflight
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Runs the checks and prints the verdict. It is not a public interface, and may change in any release.
options:
  previous_run:
    description: The id of an earlier run in this playbook.
    type: str
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.import_role:
    name: scaleup.preflight.preflight
"""
