# GNU General Public License v3.0+ (see LICENSE)
"""Runs the node_identity check, which plugins/modules/node_identity.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.node_identity import NodeIdentity


class ActionModule(HostCheckAction):
    check = NodeIdentity
