"""Stands in for the public registries, so that a healthy site needs nothing outside the lab's network.

It only greets. Tests of pulling use the real registry in registry.py.
"""

import functools

from tests.lab import pki
from tests.lab.host import BRIDGE
from tests.lab.processes import run
from tests.lab.serving import HttpListener

ADDRESS = "10.77.255.1"
NAMES = {name: [ADDRESS] for name in ("registry.lab.test", "registry.redhat.io", "registry.access.redhat.com")}
NAMES.update({name: [ADDRESS] for name in ("quay.io", "registry-1.docker.io")})
SYSTEM_BUNDLE = "/etc/pki/tls/certs/ca-bundle.crt"


class _Greeter(HttpListener):
    def answer(self, request):
        return 401, {"WWW-Authenticate": 'Basic realm="lab"'}, b""


@functools.lru_cache(maxsize=None)
def public_ca():
    return pki.Authority("public-ca")


def trust():
    """The files with which a host trusts it."""
    return {SYSTEM_BUNDLE: public_ca().cert}


def start():
    """It serves until this process ends."""
    run("ip", "address", "add", f"{ADDRESS}/32", "dev", BRIDGE)
    greeter = _Greeter(address=ADDRESS, port=443)
    greeter.tls = public_ca().issue("registry", names=list(NAMES)).server_context()
    greeter.__enter__()
