# GNU General Public License v3.0+ (see LICENSE)
"""Runs the master_ca check, which plugins/modules/master_ca.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.master_ca import MasterCa


class ActionModule(HostCheckAction):
    check = MasterCa
