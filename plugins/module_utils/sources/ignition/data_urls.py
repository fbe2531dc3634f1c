"""The data URLs in which an Ignition config carries files."""

from __future__ import annotations

import base64
import re
import zlib
from urllib.parse import unquote_to_bytes

MOST_BYTES = 4 << 20

_TOKEN = r"[!#-'*+.0-9A-Z^-~-]"
_TYPE = rf"(?:text|image|audio|video|application|message|multipart|[xX]-){_TOKEN}*/{_TOKEN}*"
_HEAD = re.compile(rf'data:(?:{_TYPE})?(?:;{_TOKEN}+=(?:{_TOKEN}+|"[^"]*"))*(?P<base64>;base64)?,')
_NEEDS_ENCODING = re.compile(r"[^!$-;=?-Z_a-z~]|%(?![0-9A-Fa-f]{2})")


def decode(url: str, compression: str | None = None) -> bytes:
    """Return the URL's content. Raises ValueError if Ignition would refuse the URL. The error never quotes the URL."""
    head = _HEAD.match(url)
    if not head:
        raise ValueError("does not start like data:, or data:text/plain;base64,")
    data = url[head.end() :]
    if not head["base64"] and _NEEDS_ENCODING.search(data):
        raise ValueError("has a character that must be percent-encoded, such as a space or a line break")
    try:
        content = strict_base64(data) if head["base64"] else unquote_to_bytes(data)
    except ValueError:
        raise ValueError("is not valid base64") from None
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(content, MOST_BYTES) if compression else content
    except zlib.error:
        raise ValueError("is not compressed with gzip") from None


def strict_base64(text: str) -> bytes:
    """Decode as Go does, which insists on the padding. Raises ValueError."""
    if len(text) % 4 or text.endswith("==="):
        raise ValueError("wrong padding")
    return base64.b64decode(text, validate=True)
