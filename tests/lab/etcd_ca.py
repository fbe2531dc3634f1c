"""The etcd CA as openshift-ansible 3.x lays it out, and signing with it as the plays do: with openssl.

A `directory` or `root` is a plain folder, or comes from Host.path() or Host.root.
"""

import functools
import os
import shutil
import stat
import tempfile
import time
from pathlib import Path

from tests.lab import pki
from tests.lab.host import path_on_host
from tests.lab.processes import run

_CONFIG = Path(__file__).with_name("etcd_openssl.cnf")
_SECOND_HALF = "# The sections for etcd.\n"


def write_ca(directory, days=(-1, 1825)):
    """Make a new CA that has signed nothing yet. Returns its pki.Authority."""
    authority = pki.Authority(f"etcd-signer@{int(time.time())}", days)
    config = _CONFIG.read_text().replace("@DIR@", path_on_host(directory))
    stock, _, appended = config.partition(_SECOND_HALF)
    for folder in ("certs", "crl", "fragments"):
        (directory / folder).mkdir(0o700, parents=True, exist_ok=True)
    files = {
        "ca.crt": authority.cert,
        "ca.key": authority.key,
        "openssl.cnf": config,
        "fragments/openssl.cnf": stock,
        "fragments/openssl_append.cnf": appended,
        "index.txt": "",
        "serial": "01",
    }
    for name, text in files.items():
        (directory / name).write_text(text)
    (directory / "ca.key").chmod(0o600)
    return authority


def issue_member(directory, root, name, address):
    """Give an etcd member its /etc/etcd: the CA's certificate, server and peer pairs, and an empty ca folder."""
    generated = _generated(directory, f"etcd-{name}")
    for role in ("server", "peer"):
        _issue(directory, generated / role, name, address, role)
    shutil.copy(directory / "ca.crt", generated / "ca.crt")
    _install(generated, root / "etc/etcd")
    (root / "etc/etcd/ca").mkdir(exist_ok=True)
    (root / "etc/etcd").chmod(0o700)


def issue_master_client(directory, root, name, address):
    """Give a master its /etc/origin/master/master.etcd-* files."""
    generated = _generated(directory, f"openshift-master-{name}")
    _issue(directory, generated / "master.etcd-client", name, address, "client")
    shutil.copy(directory / "ca.crt", generated / "master.etcd-ca.crt")
    _install(generated, root / "etc/origin/master")


def can_sign(directory):
    """The oracle: whether the play's two openssl commands succeed. They change the CA, so they get a copy."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "ca")
        if directory.is_dir():
            shutil.copytree(directory, copy, symlinks=True, ignore=_special_files)
        try:
            _issue(copy, Path(scratch, "server"), "new-member", "127.0.0.1", "server", path_on_host(directory))
        # A refusal may quote the junk that caused it, which is not text.
        except (RuntimeError, OSError, UnicodeDecodeError):
            return False
        # Some releases of openssl ca exit with 0 after refusing.
        return "BEGIN CERTIFICATE" in Path(scratch, "server.crt").read_text()


def _issue(directory, stem, name, address, role, configured_as=None):
    key, request, cert = (f"{stem}.{suffix}" for suffix in ("key", "csr", "crt"))
    Path(key).write_text(_key(name, role))
    Path(cert).touch()
    # The configuration names the folder as its host sees it, and openssl runs here.
    seen = os.fsencode(configured_as or path_on_host(directory))
    with tempfile.NamedTemporaryFile(buffering=0) as config:
        config.write((directory / "openssl.cnf").read_bytes().replace(seen, os.fsencode(directory)))
        common, env = ["-config", config.name, "-batch"], {"SAN": f"IP:{address},DNS:{name}"}
        asking = ["-new", "-key", key, "-out", request, "-reqexts", "etcd_v3_req", "-subj", f"/CN={name}"]
        signing = ["-name", "etcd_ca", "-in", request, "-out", cert, "-extensions", f"etcd_v3_ca_{role}"]
        run("openssl", "req", *common, *asking, env=env)
        # An empty passphrase makes an encrypted key fail at once, where openssl would ask at the terminal.
        run("openssl", "ca", *common, *signing, "-passin", "pass:", env=env)


@functools.lru_cache(maxsize=None)
def _key(name, role):
    # Making RSA keys is most of the cost of a site, so each holder keeps its own from test to test.
    return pki.private_pem(pki.rsa_key())


def _generated(directory, name):
    folder = directory.parent / "generated_certs" / name
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _install(source, target):
    target.mkdir(parents=True, exist_ok=True)
    for file in source.iterdir():
        Path(shutil.copy(file, target)).chmod(0o600)


def _special_files(folder, entries):
    return [entry for entry in entries if stat.S_ISFIFO(os.lstat(os.path.join(folder, entry)).st_mode)]
