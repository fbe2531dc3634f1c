"""What Ansible's main process did before it forked this task, and tells no plugin."""

from __future__ import annotations

import re
import sys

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
