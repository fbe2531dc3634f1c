"""A stand-in for a site's DNS, on one host's loopback. It knows only A records."""

import contextlib
import socket
import struct
import threading

from tests.lab.addresses import LOOPBACK

_A, _ANSWER, _NO_SUCH_NAME = 1, 0x8580, 0x8583


class NameServer:
    """`known()` gives each name's addresses."""

    def __init__(self, host, known):
        with host.network():
            self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 53))
        self._known = known
        threading.Thread(target=self._serve, daemon=True).start()

    def stop(self):
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _serve(self):
        with self._socket, contextlib.suppress(OSError):
            while (received := self._socket.recvfrom(512))[0]:
                self._socket.sendto(self._answer(received[0]), received[1])

    def _answer(self, query):
        labels, end = [], 12
        while query[end]:
            labels.append(query[end + 1 : end + 1 + query[end]].decode(errors="replace"))
            end += 1 + query[end]
        found = self._known().get(".".join(labels), ())
        four = [address for address in found if ":" not in address and query[end + 2] == _A]
        header = struct.pack("!5H", _ANSWER if found else _NO_SUCH_NAME, 1, len(four), 0, 0)
        records = (struct.pack("!3HIH", 0xC00C, _A, 1, 0, 4) + socket.inet_aton(address) for address in four)
        return query[:2] + header + query[12 : end + 5] + b"".join(records)
