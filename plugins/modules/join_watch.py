# GNU General Public License v3.0+ (see LICENSE)
"""The documentation of the task of the playbook `watch`, which is an action plugin."""

from __future__ import annotations

DOCUMENTATION = r"""
module: join_watch
short_description: Internal to the playbook watch
version_added: 1.1.0
author: The scaleup.preflight maintainers (!UNKNOWN)
description:
  - Runs M(scaleup.preflight.join_status) with the playbook's variables, and prints each change as it happens.
  - It is not a public interface, and may change in any release.
"""

EXAMPLES = r"""
- name: Use the playbook instead
  ansible.builtin.import_playbook: scaleup.preflight.watch
"""
