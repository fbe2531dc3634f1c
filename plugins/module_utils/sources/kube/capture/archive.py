"""Read a tar archive in at most two passes, whatever the order of its members and of the reads.

A compressed archive can only be read from its start. The first pass lists it, and keeps the files that the checks
usually read. If another file is read, as for a site rule, a second pass keeps all the others.
"""

from __future__ import annotations

import contextlib
import gzip
import posixpath
import tarfile
import time
import zlib
from typing import IO, Any, Callable, Iterator, NamedTuple

from ....core.libraries import require
from . import limits
from .limits import Refused

_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\0"
_OTHER_FORMATS = {b"PK\3\4": "zip", b"BZh": "bzip2", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z"}
_CHUNK_BYTES = 1 << 20


class Entry(NamedTuple):
    name: str
    offset: int
    size: int
    is_plain: bool


class Archive:
    def __init__(self, path: str) -> None:
        self._path = path
        self._is_compressed = False
        self._kept = _Kept()
        # The wanted files that the first pass did not keep. The second pass empties this.
        self._others: list[Entry] = []

    def index(self, is_wanted: Callable[[str], object], is_likely: Callable[[str], object]) -> Iterator[Entry]:
        """Make the first pass, and yield the wanted files."""
        with self._opened() as stream:
            for header in _headers(stream):
                parts = [part for part in header.name.split("/") if part not in ("", ".")]
                name = "/".join(parts)
                if header.isdir() or ".." in parts or len(name) > limits.MOST_NAME_LENGTH or not is_wanted(name):
                    continue
                entry = Entry(name, header.offset_data, header.size, header.isfile() and not header.issparse())
                is_keepable = self._is_compressed and entry.is_plain and entry.size <= limits.MOST_FILE_BYTES
                if is_keepable and not (is_likely(name) and self._kept.add(entry, stream)):
                    self._others.append(entry)
                yield entry

    def read(self, entry: Entry) -> bytes:
        if not self._is_compressed:
            with self._opened() as stream:
                return stream.part(entry)
        if entry not in self._kept and self._others:
            self._second_pass(posixpath.dirname(entry.name))
        if entry not in self._kept:
            raise Refused(
                f"its objects need more than {limits.MOST_KEPT_BYTES >> 20} MiB of memory, so unpack it first"
            )
        return self._kept.content(entry)

    def _second_pass(self, folder: str) -> None:
        """Keep the remaining files, as far as there is room. Those in `folder` are needed now, so they come first."""
        others, self._others = self._others, []
        reserved = sum(entry.size for entry in others if posixpath.dirname(entry.name) == folder)
        self._kept.room = limits.MOST_KEPT_BYTES
        with self._opened() as stream:
            for entry in others:
                is_needed = posixpath.dirname(entry.name) == folder
                reserved -= entry.size if is_needed else 0
                if is_needed or self._kept.room - reserved > entry.size:
                    self._kept.add(entry, stream)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[_Stream]:
        """Open the archive. Its first bytes give the format, because browsers and ticket systems rename files."""
        with open(self._path, "rb") as file:
            start = file.read(8)
            file.seek(0)
            for magic, name in _OTHER_FORMATS.items():
                if start.startswith(magic):
                    raise Refused(f"it is a {name} archive, which has to be unpacked first")
            self._is_compressed = start.startswith((_GZIP, _XZ))
            if start.startswith(_XZ):
                lzma = require("lzma", "backports.lzma")
                try:
                    yield _Stream(lzma.open(file), is_compressed=True)
                except lzma.LZMAError:
                    raise EOFError from None
            else:
                yield _Stream(gzip.GzipFile(fileobj=file) if self._is_compressed else file, self._is_compressed)


class _Kept:
    """The contents of files, in a limited amount of memory."""

    def __init__(self) -> None:
        self.room = limits.MOST_KEPT_BYTES
        self._uncompressed_room = limits.MOST_UNCOMPRESSED_BYTES
        self._contents: dict[Entry, tuple[bytes, bool]] = {}

    def __contains__(self, entry: Entry) -> bool:
        return entry in self._contents

    def add(self, entry: Entry, stream: _Stream) -> bool:
        """Keep a file, and return whether there was room for it."""
        if entry.size > self.room:
            return False
        content, compress = stream.part(entry), entry.size > self._uncompressed_room
        stored = zlib.compress(content, 1) if compress else content
        self._contents[entry] = stored, compress
        self._uncompressed_room -= 0 if compress else len(stored)
        self.room -= len(stored)
        return True

    def content(self, entry: Entry) -> bytes:
        stored, is_compressed = self._contents[entry]
        return zlib.decompress(stored) if is_compressed else stored


class _Stream:
    """The stream that tarfile reads. It limits the time of a pass and the size of a header."""

    def __init__(self, file: IO[bytes] | gzip.GzipFile, is_compressed: bool) -> None:
        self._file, self._is_compressed, self._position = file, is_compressed, 0
        self._deadline = time.monotonic() + limits.MOST_SECONDS_A_PASS

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if not self._is_compressed:
            self._position = self._file.seek(position)
        # Going back would decompress from the start again, and only a damaged header asks for that.
        if position < self._position:
            raise EOFError
        while self._position < position:
            if not self.read(min(position - self._position, _CHUNK_BYTES)):
                raise EOFError

    def read(self, size: int) -> bytes:
        if not 0 <= size <= limits.MOST_FILE_BYTES:
            raise EOFError
        if time.monotonic() > self._deadline:
            raise Refused(f"reading it takes more than {limits.MOST_SECONDS_A_PASS} s, so unpack it first")
        content = self._file.read(size)
        self._position += len(content)
        return content

    def part(self, entry: Entry) -> bytes:
        self.seek(entry.offset)
        return self.read(entry.size)


def _headers(stream: Any) -> Iterator[tarfile.TarInfo]:
    try:
        archive: Any = tarfile.TarFile(fileobj=stream)
    except tarfile.ReadError:
        raise Refused("it is not a tar archive") from None
    entries = 0
    while header := archive.next():
        entries += 1
        limits.require_few(entries)
        archive.members.clear()
        if header.size < 0:
            raise tarfile.ReadError
        if archive.offset > limits.MOST_UNPACKED_BYTES:
            raise Refused(f"it unpacks to more than {limits.MOST_UNPACKED_BYTES >> 30} GiB")
        yield header
    # tarfile treats a damaged or missing header as the end. The checksum comes only after the padding.
    if stream.tell() != archive.offset + tarfile.BLOCKSIZE or stream.read(_CHUNK_BYTES).strip(b"\0"):
        raise EOFError
