# GNU General Public License v3.0+ (see LICENSE)
"""Runs the etcd_ca check, which plugins/modules/etcd_ca.py documents."""

from __future__ import annotations

from ..plugin_utils.ad_hoc import HostCheckAction
from ..plugin_utils.checks.etcd_ca import EtcdCa


class ActionModule(HostCheckAction):
    check = EtcdCa
