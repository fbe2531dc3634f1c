"""Jump about in a gzip file. The standard library's reader starts again from the top at each step back."""

from __future__ import annotations

import bisect
import zlib
from typing import IO, Any

_GZIP = zlib.MAX_WBITS | 16
_INPUT_BYTES, _OUTPUT_BYTES = 64 << 10, 256 << 10
# A copy of the decompressor takes about 40 kB, so these add up to 0.5 % of what is unpacked.
_CHECKPOINT_BYTES = 8 << 20


class SeekableGzip:
    """Keeps a copy of the decompressor every few megabytes, and goes on from the nearest."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._position = file, 0
        self._offsets = [0]
        self._checkpoints: list[tuple[int, Any]] = [(0, zlib.decompressobj(_GZIP))]
        self._resume(0)

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> int:
        nearest = bisect.bisect_right(self._offsets, position) - 1
        if position < self._start or self._offsets[nearest] > self._end:
            self._resume(nearest)
        self._position = position
        return position

    def read(self, size: int) -> bytes:
        parts = []
        while size > 0 and (self._position < self._end or self._advance()):
            if self._position < self._end:
                at = self._position - self._start
                parts.append(self._block[at : at + size])
                self._position += len(parts[-1])
                size -= len(parts[-1])
        return b"".join(parts)

    @property
    def _end(self) -> int:
        return self._start + len(self._block)

    def _resume(self, checkpoint: int) -> None:
        packed_offset, inflater = self._checkpoints[checkpoint]
        self._file.seek(packed_offset)
        self._inflater, self._input = inflater.copy(), b""
        self._start: int = self._offsets[checkpoint]
        self._block: bytes = b""

    def _advance(self) -> bool:
        """Unpack the next block. False at the end of the file."""
        self._input = self._input or self._file.read(_INPUT_BYTES)
        if self._inflater.eof:
            # Several gzip streams may follow each other, and zeros may pad the last.
            if not self._input.strip(b"\0"):
                return False
            self._inflater = zlib.decompressobj(_GZIP)
        if self._end >= self._offsets[-1] + _CHECKPOINT_BYTES:
            self._offsets.append(self._end)
            self._checkpoints.append((self._file.tell() - len(self._input), self._inflater.copy()))
        self._start, self._block = self._end, self._inflater.decompress(self._input, _OUTPUT_BYTES)
        if not (self._input or self._block or self._inflater.eof):
            raise EOFError
        self._input = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
        return True
