# GNU General Public License v3.0+ (see LICENSE)
"""Runs the node_requirements check, which plugins/modules/node_requirements.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.node_requirements import NodeRequirements


class ActionModule(HostCheckAction):
    check = NodeRequirements
