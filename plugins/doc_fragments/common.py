# GNU General Public License v3.0+ (see LICENSE)
"""Documentation that the checks share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - Changes nothing, and gives the same result in check mode.
  - The task fails when the status is C(fail) or C(error).
"""

    TIMEOUT = r"""
options:
  timeout:
    description: Seconds for one wait, such as a connection or a reply.
    type: float
    default: 5.0
"""
