"""Find out who answers at an address. This needs no root: the kernel sends the ARP or NDP request."""

import binascii
import contextlib
import errno
import socket
import struct
import time

MYPY = False
if MYPY:
    from typing import Any, Dict, Iterator, List, Optional, Tuple

PORT = 22
# Long enough for the kernel to send two requests.
SILENCE_SECONDS = 1.5
ROUTER_SECONDS = 0.3
PAUSE_SECONDS = 0.05

# From linux/netlink.h, linux/rtnetlink.h and linux/neighbour.h.
_GET_NEIGHBOURS, _DUMP_REQUEST, _ERROR, _DONE = 30, 0x301, 2, 3
_DESTINATION, _LINK_ADDRESS = 1, 2
_INCOMPLETE, _REACHABLE, _STALE, _DELAY, _PROBE, _FAILED = 1, 2, 4, 8, 16, 32
_HEADER, _NEIGHBOUR, _ATTRIBUTE = struct.Struct("=IHHII"), struct.Struct("=BxxxiHBB"), struct.Struct("=HH")
_RANKS = {"off_link": 0, "absent": 1, "cached": 2, "present": 3}


def find(addresses, gateways, seconds, recheck_seconds):
    # type: (List[str], List[str], float, float) -> Dict[str, Any]
    """Return what is known of each address, and the MAC addresses of the given routers and of this host's own.

    Nothing is returned where the neighbour table cannot be read. An entry that was in the table before may take
    `recheck_seconds` to be confirmed.
    """
    try:
        _table()
    except (AttributeError, EnvironmentError):
        return {"addresses": {}, "routers": {}}
    found = _watch(addresses, min(seconds, SILENCE_SECONDS), recheck_seconds)
    has_macs = any(one["mac"] for one in found.values())
    return {"addresses": found, "routers": _routers(gateways + _own_gateways()) if has_macs else {}}


def _watch(addresses, silence_seconds, recheck_seconds):
    # type: (List[str], float, float) -> Dict[str, Dict[str, Any]]
    """Start a TCP connection to each address, and watch the neighbour table. No data is sent."""
    found = {address: {"state": "off_link", "mac": "", "answers_tcp": False} for address in addresses}  # type: Any
    streams = {address: _start(address, socket.SOCK_STREAM) for address in addresses}
    began = time.time()
    while streams:
        time.sleep(PAUSE_SECONDS)
        for address, stream in streams.items():
            found[address]["answers_tcp"] |= _has_answered(stream)
        table, waited = _table(), time.time() - began
        for address in list(streams):
            one = found[address]
            one["state"], one["mac"] = table.get(_packed(address), ("off_link", ""))
            if one["state"] == "cached" and one["answers_tcp"]:
                one["state"] = "present"
            if one["answers_tcp"] or waited > (recheck_seconds if one["state"] == "cached" else silence_seconds):
                _close(streams.pop(address))
    return dict(found)


def _routers(gateways):
    # type: (List[str]) -> Dict[str, str]
    table = _table()
    unknown = [gateway for gateway in gateways if not table.get(_packed(gateway), ("", ""))[1]]
    if unknown:
        streams = [_start(gateway, socket.SOCK_DGRAM) for gateway in unknown]
        time.sleep(ROUTER_SECONDS)
        table = _table()
        for stream in streams:
            _close(stream)
    macs = {gateway: table.get(_packed(gateway), ("", ""))[1] for gateway in gateways}
    return {gateway: mac for gateway, mac in macs.items() if mac}


def _own_gateways():
    # type: () -> List[str]
    four = [struct.pack("=I", int(row[2], 16)) for row in _rows("/proc/net/route")[1:]]
    six = [binascii.unhexlify(row[4].encode("ascii")) for row in _rows("/proc/net/ipv6_route")]
    packed = [one for one in set(four + six) if one.strip(b"\0")]
    return [socket.inet_ntop(socket.AF_INET if len(one) == 4 else socket.AF_INET6, one) for one in packed]


def _rows(path):
    # type: (str) -> List[List[str]]
    try:
        with open(path) as file:
            return [line.split() for line in file.read(1 << 20).splitlines(True) if line.endswith("\n")]
    except EnvironmentError:
        return []


def _start(address, kind):
    # type: (str, Any) -> Optional[socket.socket]
    """Send a first packet to the address, and do not wait. Return None if it cannot be sent."""
    try:
        stream = socket.socket(_family(address), kind)
    except EnvironmentError:
        return None
    stream.setblocking(False)
    if stream.connect_ex((address, PORT)) == 0 and kind == socket.SOCK_DGRAM:
        try:
            stream.send(b"")
        except EnvironmentError:
            stream.close()
            return None
    return stream


def _has_answered(stream):
    # type: (Optional[socket.socket]) -> bool
    """Return whether the connection was accepted or refused."""
    if stream is None:
        return False
    try:
        stream.getpeername()
    except EnvironmentError:
        return stream.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) == errno.ECONNREFUSED
    return True


def _close(stream):
    # type: (Optional[socket.socket]) -> None
    if stream is not None:
        stream.close()


def _family(address):
    # type: (str) -> int
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _packed(address):
    # type: (str) -> bytes
    return socket.inet_pton(_family(address), str(address))


def _table():
    # type: () -> Dict[bytes, Tuple[str, str]]
    """Return each neighbour's state and MAC address. If two interfaces have an entry, the more informative one wins."""
    table = {}  # type: Dict[bytes, Tuple[str, str]]
    for message in _dump():
        flags, attributes = _NEIGHBOUR.unpack_from(message)[2], _attributes(message[_NEIGHBOUR.size :])
        state, address = _state(flags), attributes.get(_DESTINATION, b"")
        if _RANKS[state] > _RANKS[table.get(address, ("off_link", ""))[0]]:
            mac = b"" if state == "absent" else attributes.get(_LINK_ADDRESS, b"")
            table[address] = state, ":".join("%02x" % byte for byte in bytearray(mac))
    return table


def _state(flags):
    # type: (int) -> str
    """Name an entry's state. A static entry, or one on a link without ARP, counts as missing."""
    if flags & _REACHABLE:
        return "present"
    if flags & (_STALE | _DELAY | _PROBE):
        return "cached"
    return "absent" if flags & (_INCOMPLETE | _FAILED) else "off_link"


def _dump():
    # type: () -> Iterator[bytes]
    """Yield the kernel's message about each neighbour."""
    with contextlib.closing(socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)) as kernel:
        kernel.settimeout(1)
        header = _HEADER.pack(_HEADER.size + _NEIGHBOUR.size, _GET_NEIGHBOURS, _DUMP_REQUEST, 1, 0)
        kernel.send(header + _NEIGHBOUR.pack(socket.AF_UNSPEC, 0, 0, 0, 0))
        while True:
            received = kernel.recv(1 << 16)
            while received:
                length, kind = _HEADER.unpack_from(received)[:2]
                if kind == _DONE:
                    return
                if kind == _ERROR:
                    raise OSError(errno.EIO, "the kernel refused the request")
                yield received[_HEADER.size : length]
                received = received[_aligned(length) :]


def _attributes(data):
    # type: (bytes) -> Dict[int, bytes]
    attributes = {}
    while len(data) >= _ATTRIBUTE.size:
        length, kind = _ATTRIBUTE.unpack_from(data)
        attributes[kind] = data[_ATTRIBUTE.size : length]
        data = data[_aligned(length) :]
    return attributes


def _aligned(length):
    # type: (int) -> int
    return max((length + 3) & ~3, 4)
