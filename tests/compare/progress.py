"""A callback plugin for the playbook's Ansible. It notes where a run fails, and ends one that has shown enough."""

import gc
import json
import os

from ansible.plugins import loader
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "progress"
    play = place = ""
    has_failed = False

    def v2_playbook_on_play_start(self, play):
        self._end_if_past()
        self.play, self.place = play.get_name(), ""
        _load_plugins()

    def v2_playbook_on_task_start(self, task, is_conditional):
        self._end_if_past()
        self.place = f"{self.play} / {task.name or task.action}"

    def v2_runner_on_failed(self, result, ignore_errors=False):
        if not ignore_errors:
            self.v2_runner_on_unreachable(result)

    def v2_runner_on_unreachable(self, result):
        self.has_failed = True
        self._note("failed")

    def _end_if_past(self):
        enough = os.environ.get("COMPARE_ENOUGH")
        if enough and enough in self.place and not self.has_failed:
            self._note("past")
            os._exit(0)

    def _note(self, event):
        with open(os.environ["COMPARE_PROGRESS"], "a") as log:
            print(json.dumps([event, self.place]), file=log)


def _load_plugins():
    """Otherwise the process of every task loads them anew, which doubles the time of a run."""
    gc.disable()
    if hasattr(loader, "init_plugin_loader"):
        for name in ("default", "bool", "regex_search"):
            loader.filter_loader.get(name)
    else:
        list(loader.filter_loader.all()), list(loader.test_loader.all())
    for name in ("normal", "command", "fail", "set_fact", "add_host", "debug", "copy"):
        loader.action_loader.get(name, class_only=True)
    for name in ("ssh", "local"):
        loader.connection_loader.get(name, class_only=True)
    loader.shell_loader.get("sh")
