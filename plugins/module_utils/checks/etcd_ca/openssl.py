"""Parse the files of `openssl ca` as OpenSSL does.

An INI parser reads them differently, and a trial signing would write to the CA's folder.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Dict, Iterator

Config = Dict[str, Dict[str, str]]

_NAME = r"(?:[\w!.%&*+,/;?@^~|-]|\\.)*"
_HEADER = re.compile(r"\[((?:[\w!.%&*+,/;?@^~| \t-]|\\.)*)\]", re.ASCII)
_SETTING = re.compile(rf"(?:({_NAME})::)?({_NAME})\s*=\s*(.*)", re.ASCII)
_TOKEN = re.compile(
    r"""(?P<comment>\#.*)
    | "(?P<double>(?:\\.|[^"\\])*)"? | '(?P<single>(?:\\.|[^'\\])*)'?
    | \\(?P<escaped>.?)
    | \$(?P<open>[{(])?(?:(?P<section>\w*)::)?(?P<name>\w*)(?(open)(?P<close>[})])?)
    | (?P<plain>[^#"'\\$]+)""",
    re.VERBOSE | re.ASCII,
)
_HEX = re.compile(r"(?:[0-9A-Fa-f]{2})+")
_TIME = re.compile(r"(?:[0-9]{2})?[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[0-2][0-9](?:[0-5][0-9]){2}Z")
_LONGEST_VALUE = 65536


class Unusable(ValueError):
    """OpenSSL would refuse the file. The message is worded to follow the file's name."""


@dataclass(frozen=True)
class Entry:
    """One line of index.txt.

    `serial` has no leading zeros. OpenSSL compares serial numbers as text, and writes them in upper case.
    """

    valid: bool
    serial: str
    subject: str


def parse_config(text: str) -> Config:
    config: Config = {"default": {}}
    section = "default"
    for number, line in _logical_lines(text):
        header, setting = _HEADER.match(line), _SETTING.fullmatch(line)
        if header:
            section = header.group(1).strip()
            config.setdefault(section, {})
        elif setting:
            owner = setting.group(1) or section
            config.setdefault(owner, {})[setting.group(2)] = _expanded(setting.group(3), config, owner, number)
        elif line and not line.startswith(("#", ".include", ".pragma")):
            raise Unusable(f"has a line ({number}) that is neither a setting nor a section")
    return config


def lookup(config: Config, section: str, name: str) -> str | None:
    """Return a setting from `section`, or else from the unnamed section at the top of the file."""
    return config.get(section, {}).get(name, config["default"].get(name))


def is_yes(value: str | None, default: bool) -> bool:
    """Parse a boolean as OpenSSL does, from its first letter."""
    letter = (value or " ")[0].lower()
    return letter in "yt1" or (default and letter not in "nf0")


def parse_serial(text: str) -> int:
    first = re.match(r"[0-9A-Fa-f]*", text.partition("\n")[0])
    digits = first.group() if first else ""
    # OpenSSL ignores whatever follows the digits.
    if not _HEX.fullmatch(digits):
        raise Unusable("does not contain an even number of hex digits" if text.strip() else "is empty")
    return int(digits, 16)


def parse_index(text: str) -> list[Entry]:
    entries = []
    # OpenSSL drops a last line that has no line break.
    for number, line in enumerate(text.split("\n")[:-1], start=1):
        # OpenSSL treats zero bytes, which a crash can leave, as the end of the file.
        if line.startswith("\0"):
            break
        if line.startswith("#"):
            continue
        fields = re.split(r"(?<!\\)\t", line)
        if len(fields) != 6 or not _is_entry(*fields[:4]):
            raise Unusable(f"has a line ({number}) that is not a certificate entry")
        entries.append(Entry(fields[0].startswith("V"), fields[3].lstrip("0"), fields[5]))
    if len({entry.serial for entry in entries}) < len(entries):
        raise Unusable("lists a serial number twice")
    return entries


def _is_entry(state: str, expires: str, revoked: str, serial: str) -> bool:
    revocation = _TIME.fullmatch(revoked.partition(",")[0]) if state.startswith("R") else not revoked
    return bool(revocation and _TIME.fullmatch(expires) and _HEX.fullmatch(serial))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pending = ""
    for number, line in enumerate(text.lstrip("\ufeff").split("\n"), start=1):
        pending += line.rstrip("\r")
        if pending.endswith("\\") and not pending.endswith("\\\\"):
            pending = pending[:-1]
        else:
            yield number, pending.strip(" \t")
            pending = ""


def _expanded(value: str, config: Config, section: str, number: int) -> str:
    parts = []
    for token in _TOKEN.finditer(value):
        if token["comment"] is not None:
            break
        if token["name"] is not None:
            parts.append(_variable(token, config, section, number))
        else:
            parts.append(token["plain"] or token["double"] or token["single"] or token["escaped"] or "")
    if sum(map(len, parts)) > _LONGEST_VALUE:
        raise Unusable(f"has a value that is too long on line {number}")
    return "".join(parts).strip(" \t")


def _variable(token: re.Match[str], config: Config, section: str, number: int) -> str:
    # The playbook sets SAN, and a login sets HOME.
    if token["section"] == "ENV" and token["name"] in ("SAN", "HOME"):
        found: str | None = token.group()
    else:
        found = lookup(config, token["section"] or section, token["name"])
    if found is None or (token["open"] and token["open"] + (token["close"] or "") not in ("{}", "()")):
        raise Unusable(f"uses a variable that has no value on line {number}")
    return found
