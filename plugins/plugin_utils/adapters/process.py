"""What Ansible's main process knows and tells no plugin, and its display."""

from __future__ import annotations

import re
import sys

from ansible import constants, context
from ansible.parsing.splitter import split_args
from ansible.utils.display import Display


def stats_would_crash_upstream() -> bool:
    """3.x's closing summary takes every custom stat for one of its own phases."""
    return any(name.endswith("installer_checkpoint") for name in list(sys.modules))


def unparsed_inventories() -> list[str]:
    """Ansible only warns of these, and goes on without their hosts."""
    warnings = " ".join(map(str, getattr(Display(), "_warns", ())))
    # Some releases keep them wrapped, also in the middle of a path.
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
