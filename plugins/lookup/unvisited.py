# GNU General Public License v3.0+ (see LICENSE)
"""The hosts that the gate has yet to visit."""

from __future__ import annotations

DOCUMENTATION = r"""
name: unvisited
short_description: Internal to the role preflight
version_added: 1.0.0
author: The scaleup.preflight maintainers
description:
  - Lists the hosts that a run of the gate has yet to visit. It is no public interface, and may change in any release.
options:
  _terms:
    description: The run's id.
    required: true
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.import_role:
    name: scaleup.preflight.preflight
"""

RETURN = r"""
_raw:
  description: Inventory names, new hosts first.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.gate import unvisited


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[str]:
        return unvisited(str(terms[0]))
