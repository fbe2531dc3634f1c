"""Read state of Ansible's main process that has no plugin API, and print through its display."""

from __future__ import annotations

import re
import sys

from ansible import constants, context
from ansible.parsing.splitter import split_args
from ansible.utils.display import Display


def stats_would_crash_upstream() -> bool:
    """Whether set_stats would crash 3.x's installer_checkpoint callback, which treats every stat as a phase."""
    return any(name.endswith("installer_checkpoint") for name in list(sys.modules))


def unparsed_inventories() -> list[str]:
    """Return the inventories that Ansible could not parse. Ansible only warns, and goes on without their hosts."""
    warnings = " ".join(map(str, getattr(Display(), "_warns", ())))
    # Some releases wrap these warnings, even in the middle of a path.
    paths = re.findall(r"Unable to parse\s+(.+?)\s+as\s+an\s+inventory\s+source", warnings, re.DOTALL)
    return sorted({path.replace("\n", "") for path in paths})


def cut_extra_variable() -> str | None:
    """Return the name of a preflight_ variable whose -e value Ansible has cut at a space, if there is one."""
    for option in map(str, context.CLIARGS.get("extra_vars") or ()):
        if option.startswith(("@", "{", "[")):
            continue
        name = ""
        for word in split_args(option):
            if "=" in word:
                name = word.partition("=")[0]
            elif name.startswith("preflight_"):
                return name
    return None


def is_verbose() -> bool:
    return bool(Display().verbosity)


def show(summary: str) -> None:
    """Print a summary directly. As a task's result, the default callback would show it as one line of JSON."""
    is_machine_read = "json" in str(constants.DEFAULT_STDOUT_CALLBACK)
    Display().display(f"\n{summary.rstrip()}\n\n", stderr=is_machine_read)
