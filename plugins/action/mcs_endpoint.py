# GNU General Public License v3.0+ (see LICENSE)
"""Runs the mcs_endpoint check, which plugins/modules/mcs_endpoint.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.mcs_endpoint import McsEndpoint


class ActionModule(HostCheckAction):
    check = McsEndpoint
