# GNU General Public License v3.0+ (see LICENSE)
"""Runs the etcd_health check, which plugins/modules/etcd_health.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.etcd_health import EtcdHealth


class ActionModule(HostCheckAction):
    check = EtcdHealth
