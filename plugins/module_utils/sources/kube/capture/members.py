"""The files of a must-gather, read in place. Nothing is unpacked to disk, and no link is followed."""

from __future__ import annotations

import contextlib
import os
import stat
import tarfile
import zlib
from dataclasses import dataclass
from functools import partial
from typing import Callable, Iterator

from ....core.findings import Stop
from ..errors import CAPTURE_UNREADABLE
from . import limits
from .archive import Archive
from .limits import Refused

Chooser = Callable[[str], object]


@dataclass(frozen=True)
class Member:
    """One file. `name` is its path within the must-gather. Only a regular file has `content`."""

    name: str
    size: int
    content: Callable[[], bytes] | None


class Members:
    def __init__(self, path: str) -> None:
        self.path = path

    def named(self, is_wanted: Chooser, is_likely: Chooser) -> list[Member]:
        """List the wanted files. For a compressed archive, also keep the likely ones in memory."""
        with self._explained():
            mode = os.stat(self.path).st_mode
            if stat.S_ISDIR(mode):
                return list(self._in_folder(is_wanted))
            if not stat.S_ISREG(mode):
                raise Refused("it is neither a folder nor a file")
            archive = Archive(self.path)
            return [
                Member(entry.name, entry.size, partial(archive.read, entry) if entry.is_plain else None)
                for entry in archive.index(is_wanted, is_likely)
            ]

    def read(self, member: Member) -> bytes:
        if not member.content:
            raise self.unreadable(f"{member.name} is a link or a special file, which is never followed")
        if member.size > limits.MOST_FILE_BYTES:
            raise self.unreadable(f"{member.name} is larger than {limits.MOST_FILE_BYTES >> 20} MiB")
        with self._explained():
            return member.content()

    def unreadable(self, problem: str) -> Stop:
        return Stop(CAPTURE_UNREADABLE.about("capture", path=self.path, problem=problem))

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            raise self.unreadable(str(refusal)) from None
        except OSError as error:
            where = "" if error.filename in (None, self.path) else f" ({error.filename})"
            raise self.unreadable(f"{(error.strerror or 'it is damaged').lower()}{where}") from None
        except (EOFError, zlib.error, tarfile.TarError, ValueError, RecursionError):
            raise self.unreadable("the archive is cut short or damaged") from None

    def _in_folder(self, is_wanted: Chooser) -> Iterator[Member]:
        folders, entries = [""], 0
        while folders:
            folder = folders.pop()
            with os.scandir(os.path.join(self.path, folder)) as listing:
                for entry in listing:
                    entries += 1
                    limits.require_few(entries)
                    name = folder + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        folders += [f"{name}/"] if name.count("/") < limits.MOST_LEVELS else []
                    elif is_wanted(name):
                        content = partial(_file, entry.path) if entry.is_file(follow_symlinks=False) else None
                        yield Member(name, entry.stat(follow_symlinks=False).st_size, content)


def _file(path: str) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(limits.MOST_FILE_BYTES)
