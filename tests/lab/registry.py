"""Debian's docker-registry on the machine network, and a stand-in for the server that signs its tokens."""

import base64
import functools
import json
import socket
import ssl
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from tests.lab import addresses, images, pki, processes
from tests.lab.serving import HttpListener
from tests.lab.wire import b64

USER, PASSWORD = "puller", "lab-registry-password"
LOGIN = b64(f"{USER}:{PASSWORD}")
# PASSWORD in bcrypt, the only form that the registry takes.
_HTPASSWD = f"{USER}:$2y$04$labsaltlabsaltlabsaltelyjsooX7FUFm9qH84Lh4JsayelTaejy"


@functools.lru_cache(maxsize=None)
def site_ca():
    """No host trusts it unless it is told to."""
    return pki.Authority("site-ca")


class TokenServer(HttpListener):
    """Gives USER a token for the scope that it asks for, which the real registry verifies."""

    def __init__(self, name):
        super().__init__(address=addresses.CONTROLLER)
        self.name, self.granted = name, []
        self.tls = site_ca().issue(name, names=[name]).server_context()

    @property
    def realm(self):
        return f"{'https' if self.tls else 'http'}://{self.name}:{self.port}/token"

    def answer(self, request):
        if request.headers["Authorization"] != f"Basic {LOGIN}":
            return 401, {}, b"{}"
        query = {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}
        kind, name, action = query["scope"].split(":")
        claims = {"iss": "lab", "aud": query["service"], "exp": int(time.time()) + 300}
        claims["access"] = [{"type": kind, "name": name, "actions": [action]}]
        header = {"alg": "RS256", "x5c": [base64.b64encode(ssl.PEM_cert_to_DER_cert(site_ca().cert)).decode()]}
        signed = b".".join(_url_safe(json.dumps(part).encode()) for part in (header, claims))
        key = serialization.load_pem_private_key(site_ca().key.encode(), None)
        self.granted.append((signed + b"." + _url_safe(key.sign(signed, padding.PKCS1v15(), hashes.SHA256()))).decode())
        return 200, {}, json.dumps({"token": self.granted[-1]}).encode()


class Registry:
    """Serves within a `with` block. `holds` maps "REPOSITORY" or "REPOSITORY:TAG" to names from images.py.

    `pair` is its certificate, or False for plain HTTP. `login` is None, "basic" or a TokenServer.
    """

    def __init__(self, name, holds=None, pair=None, login="basic"):
        self.name, self._login = name, login
        self._holds = {"ocp/release": ["release"], "ocp/parts": ["operator", "pause"]} if holds is None else holds
        self._pair = site_ca().issue(name, names=[name]) if pair is None else pair
        with socket.create_server((addresses.CONTROLLER, 0)) as free:
            self.port = free.getsockname()[1]
        self.netloc = f"{name}:{self.port}"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._dir = Path(self._folder.name)
        for repository, names in self._holds.items():
            for name in names:
                self._store(*repository.partition(":")[::2], name)
        self._start(self._guard())
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def stop(self):
        processes.kill(self._process)

    @property
    def requests(self):
        """The lines of its access log."""
        return [line for line in self._log.read_text().splitlines() if '"GET ' in line or '"HEAD ' in line]

    def _guard(self):
        settings = {}
        if self._pair:
            settings["tls"] = {
                "certificate": self._file("cert", self._pair.cert),
                "key": self._file("key", self._pair.key),
            }
        if self._login == "basic":
            settings["auth"] = {"htpasswd": {"realm": "lab", "path": self._file("htpasswd", _HTPASSWD)}}
        elif self._login:
            token = {"realm": self._login.realm, "service": self.name, "issuer": "lab"}
            settings["auth"] = {"token": {**token, "rootcertbundle": self._file("signer", site_ca().cert)}}
        return settings

    def _start(self, guard):
        listener = {"addr": f"{addresses.CONTROLLER}:{self.port}", "tls": guard.pop("tls", {})}
        storage = {"filesystem": {"rootdirectory": str(self._dir / "storage")}}
        config = self._file("config", json.dumps({"version": "0.1", "storage": storage, "http": listener, **guard}))
        self._log = self._dir / "log"
        self._log.write_text("")
        self._process = processes.spawn("docker-registry", "serve", config, log=self._log)
        processes.wait_for(lambda: "listening on" in self._log.read_text(), self.name, self._process, self._log)

    def _store(self, repository, tag, name):
        """In the registry's own layout, which spares a login and a certificate for pushing."""
        config, manifest = images.config_of(name), images.manifest_of(name)
        root, files = self._dir / "storage/docker/registry/v2", {}
        for data, folder in ((config, "_layers"), (manifest, "_manifests/revisions")):
            hexadecimal = images.digest(data).partition(":")[2]
            files[f"blobs/sha256/{hexadecimal[:2]}/{hexadecimal}/data"] = data
            files[f"repositories/{repository}/{folder}/sha256/{hexadecimal}/link"] = images.digest(data).encode()
        if tag:
            files[f"repositories/{repository}/_manifests/tags/{tag}/current/link"] = images.digest(manifest).encode()
        for path, data in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(data)

    def _file(self, name, text):
        (self._dir / name).write_text(text)
        return str(self._dir / name)


def _url_safe(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")
