"""The files of a folder or a tar archive, read in place. Nothing is unpacked to disk, and no link is followed."""

from __future__ import annotations

import contextlib
import os
import stat
import tarfile
import weakref
import zlib
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, Callable, Iterator

from ....core.findings import Stop
from ....core.libraries import require
from ..errors import CAPTURE_UNREADABLE
from .seekable_gzip import SeekableGzip

MOST_ENTRIES = 500_000
MOST_LEVELS = 32
MOST_NAME_LENGTH = 1024
MOST_UNPACKED_BYTES = 20 << 30
MOST_FILE_BYTES = 64 << 20
# xz cannot be entered in the middle, so the first pass keeps the small files that may be asked for.
MOST_KEPT_BYTES, MOST_KEPT_FILE_BYTES = 128 << 20, 8 << 20

_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\0"
_OTHER_FORMATS = {b"PK\3\4": "zip", b"BZh": "bzip2", b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z"}


@dataclass(frozen=True)
class Member:
    """`name` is the path within the capture. It has no `content` unless it is a plain file."""

    name: str
    size: int
    content: Callable[[], bytes] | None


class Members:
    def __init__(self, path: str) -> None:
        self.path = path

    def named(self, is_wanted: Callable[[str], object]) -> list[Member]:
        with self._explained():
            mode = os.stat(self.path).st_mode
            if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
                raise self.unreadable("it is neither a folder nor a file")
            return list((self._in_folder if stat.S_ISDIR(mode) else self._in_archive)(is_wanted))

    def read(self, member: Member) -> bytes:
        if not member.content:
            raise self.unreadable(f"{member.name} is a link or a special file, which is never followed")
        if member.size > MOST_FILE_BYTES:
            raise self.unreadable(f"{member.name} is larger than {MOST_FILE_BYTES >> 20} MiB")
        with self._explained():
            return member.content()

    def unreadable(self, problem: str) -> Stop:
        return Stop(CAPTURE_UNREADABLE.about("capture", path=self.path, problem=problem))

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = "" if error.filename in (None, self.path) else f" ({error.filename})"
            raise self.unreadable(f"{(error.strerror or 'it is damaged').lower()}{where}") from None
        except (EOFError, zlib.error, tarfile.TarError, ValueError, RecursionError):
            raise self.unreadable("the archive is cut short or damaged") from None

    def _count(self, entries: int) -> None:
        if entries > MOST_ENTRIES:
            raise self.unreadable(f"it has more than {MOST_ENTRIES:,} entries")

    def _in_folder(self, is_wanted: Callable[[str], object]) -> Iterator[Member]:
        folders, entries = [""], 0
        while folders:
            folder = folders.pop()
            with os.scandir(os.path.join(self.path, folder)) as listing:
                for entry in listing:
                    entries += 1
                    self._count(entries)
                    name = folder + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        folders += [f"{name}/"] if name.count("/") < MOST_LEVELS else []
                    elif is_wanted(name):
                        content = partial(_file, entry.path) if entry.is_file(follow_symlinks=False) else None
                        yield Member(name, entry.stat(follow_symlinks=False).st_size, content)

    def _in_archive(self, is_wanted: Callable[[str], object]) -> Iterator[Member]:
        file = open(self.path, "rb")  # noqa: SIM115
        weakref.finalize(self, file.close)
        stream = self._unpacked(file)
        room = MOST_KEPT_BYTES if stream.only_forward else 0
        for entry in self._entries(stream):
            parts = [part for part in entry.name.split("/") if part not in ("", ".")]
            name = "/".join(parts)
            if entry.isdir() or ".." in parts or len(name) > MOST_NAME_LENGTH or not is_wanted(name):
                continue
            content: Callable[[], bytes] = partial(stream.part, entry.offset_data, entry.size)
            is_plain = entry.isfile() and not entry.issparse()
            if is_plain and entry.size <= min(room, MOST_KEPT_FILE_BYTES):
                content, room = partial(bytes, content()), room - entry.size
            yield Member(name, entry.size, content if is_plain else None)

    def _unpacked(self, file: IO[bytes]) -> _Stream:
        """By its first bytes, since browsers and ticket systems rename files."""
        start = file.read(8)
        file.seek(0)
        if start.startswith(_GZIP):
            return _Stream(SeekableGzip(file))
        if start.startswith(_XZ):
            lzma = require("lzma", "backports.lzma")
            return _Stream(lzma.open(file), (lzma.LZMAError,), only_forward=True)
        for magic, name in _OTHER_FORMATS.items():
            if start.startswith(magic):
                raise self.unreadable(f"it is a {name} archive, which has to be unpacked first")
        return _Stream(file)

    def _entries(self, stream: Any) -> Iterator[tarfile.TarInfo]:
        try:
            archive: Any = tarfile.TarFile(fileobj=stream)
        except tarfile.ReadError:
            raise self.unreadable("it is no tar archive") from None
        entries = 0
        while entry := archive.next():
            entries += 1
            self._count(entries)
            archive.members.clear()
            if entry.size < 0:
                raise tarfile.ReadError
            if archive.offset > MOST_UNPACKED_BYTES:
                raise self.unreadable(f"it unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB")
            yield entry
        # tarfile takes a damaged or missing header for the end, and a checksum comes only after the padding.
        if stream.tell() != archive.offset + tarfile.BLOCKSIZE or stream.read(1 << 20).strip(b"\0"):
            raise EOFError


class _Stream:
    """What tarfile reads from. It would take a header of any length into memory."""

    def __init__(self, file: Any, damage: tuple[type[Exception], ...] = (), only_forward: bool = False) -> None:
        self._file, self._damage, self.only_forward = file, damage, only_forward

    def tell(self) -> int:
        return int(self._file.tell())

    def seek(self, position: int) -> None:
        try:
            self._file.seek(position)
        except self._damage:
            raise EOFError from None

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MOST_FILE_BYTES:
            raise EOFError
        try:
            return bytes(self._file.read(size))
        except self._damage:
            raise EOFError from None

    def part(self, position: int, size: int) -> bytes:
        self.seek(position)
        return self.read(size)


def _file(path: str) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(MOST_FILE_BYTES)
