"""Stands in for the modules that would install or restart something. It is copied under each name."""

import os
from urllib.request import urlopen

from ansible.plugins.action import ActionBase

_LISTING = {"results": [{"yumstate": "available", "version": "1.34.0"}]}


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        action, arguments = self._task.action, self._task.args
        if action == "reboot" or arguments.get("state") in ("started", "restarted"):
            unit = action if action == "reboot" else arguments["name"]
            urlopen(f"{os.environ['COMPARE_SERVICES']}/{task_vars['inventory_hostname']}/{unit}", timeout=300).close()
        return {"changed": False, **(_LISTING if "list" in arguments else {})}
