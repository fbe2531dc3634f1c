"""Import a library when a check first needs it."""

from __future__ import annotations

import importlib
import sys
from typing import Any

from .findings import MISSING_LIBRARY, Stop


def require(module: str, package: str) -> Any:
    """Import a module. If that fails, raise Stop with the command that installs `package`."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Stop(MISSING_LIBRARY.about("controller", library=package, python=sys.executable)) from None
