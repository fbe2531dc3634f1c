# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of a step of the fleet playbook, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_gate
short_description: Internal to the playbook scaleup.preflight.fleet
version_added: 1.2.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Checks every cluster of a fleet, and prints the table. It is not a public interface, and may change in any release.
options: {}
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.import_playbook: scaleup.preflight.fleet
"""
