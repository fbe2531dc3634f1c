"""A stand-in for a site's DNS, on one address of a host. It knows only A records."""

import contextlib
import socket
import struct
import threading

from tests.lab.addresses import LOOPBACK

_A, _ANSWER = 1, 0x8580
NO_SUCH_NAME, REFUSED = 0x8583, 0x8185


class NameServer:
    """`known()` gives each name's addresses. Any other name gets the flags in `otherwise`."""

    def __init__(self, host, known, address=LOOPBACK, otherwise=NO_SUCH_NAME):
        with host.network():
            self._socket = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((address, 53))
        self._known, self._otherwise = known, otherwise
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
        header = struct.pack("!5H", _ANSWER if found else self._otherwise, 1, len(four), 0, 0)
        records = (struct.pack("!3HIH", 0xC00C, _A, 1, 0, 4) + socket.inet_aton(address) for address in four)
        return query[:2] + header + query[12 : end + 5] + b"".join(records)
