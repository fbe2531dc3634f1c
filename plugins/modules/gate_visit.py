# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of a step of the role, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: gate_visit
short_description: Internal to the role preflight
version_added: 1.0.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Sends all checks' questions to one host. It is not a public interface, and may change in any release.
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.import_role:
    name: scaleup.preflight.preflight
"""
