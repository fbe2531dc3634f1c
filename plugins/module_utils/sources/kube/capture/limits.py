"""How large a must-gather may be. docs/must-gather.md lists these limits."""

from __future__ import annotations

MOST_ENTRIES = 500_000
MOST_LEVELS = 32
MOST_NAME_LENGTH = 1024
MOST_UNPACKED_BYTES = 20 << 30
MOST_FILE_BYTES = 64 << 20
MOST_SECONDS_A_PASS = 600
# What one pass over a compressed archive keeps in memory. The first part is kept as it is, and the rest compressed.
MOST_KEPT_BYTES, MOST_UNCOMPRESSED_BYTES = 256 << 20, 48 << 20


class Refused(Exception):
    """The must-gather exceeds a limit, or has an unsupported format. The message says which."""


def require_few(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise Refused(f"it has more than {MOST_ENTRIES:,} entries")
