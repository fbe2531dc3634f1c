# GNU General Public License v3.0+ (see LICENSE)
"""Runs the api_endpoint check, which plugins/modules/api_endpoint.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.api_endpoint import ApiEndpoint


class ActionModule(HostCheckAction):
    check = ApiEndpoint
