"""Judge sshKey without showing it. assisted-service refuses any line that is not a public key."""

from __future__ import annotations

import base64
import re
from typing import Iterator

from ...core.findings import FAIL, Codes, Finding

_PUBLIC_KEY = re.compile(r"(?:^|\s)((?:ssh|ecdsa|sk)-\S{1,60})[ \t]+(\S+)")

CODES = Codes()
NO_KEY = CODES.add(
    "bad_ssh_key",
    FAIL,
    "sshKey contains no public key, so the booted host could not start its installation.",
    "Give the content of the .pub file, not its path.",
    note="Also if one of its lines is not a complete key.",
)
DAMAGED = NO_KEY.reworded(
    "Line {line} of sshKey is not a complete public key, so the booted host could not start its installation.",
    "Copy the content of the .pub file again, with one key on each line. Leave out comments and blank lines.",
)


def key_problems(text: str) -> Iterator[Finding]:
    if text.strip() and not _PUBLIC_KEY.search(text):
        yield NO_KEY.about("sshKey")
        return
    for number, line in enumerate(text.strip().splitlines(), 1):
        if not _is_well_formed(line):
            yield DAMAGED.about("sshKey", line=number)
            return


def _is_well_formed(line: str) -> bool:
    """Return whether the line has a key whose data is base64, starts with the key's type and is not cut short."""
    match = _PUBLIC_KEY.search(line)
    if not match:
        return False
    kind, data = match[1].encode(errors="replace"), match[2].rstrip("=")
    try:
        decoded = base64.b64decode(data + "=" * (-len(data) % 4), validate=True)
    except ValueError:
        return False
    fields = []
    while len(decoded) >= 4 + (length := int.from_bytes(decoded[:4], "big")):
        fields.append(decoded[4 : 4 + length])
        decoded = decoded[4 + length :]
    # A certificate also has numeric fields, which have no length prefix.
    return len(fields) > 1 and fields[0] == kind and (not decoded or b"-cert-" in kind)
