"""Inspect files without blocking on one, and without returning a private key by accident."""

import errno
import os
import re
import ssl
import stat

MYPY = False
if MYPY:
    from typing import Any, Dict, List

# An index.txt this large lists 50,000 certificates.
MOST_BYTES = 4 * 1024 * 1024

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_PASSWORD = re.compile(r"(?im)^([^=\n]*password[^=\n]*=).*$")


def inspect(path):
    # type: (str) -> Dict[str, Any]
    """Return the path's `state`: file, folder, absent, denied, or what is wrong with it."""
    try:
        found = os.stat(path)
    except OSError as error:
        return _failure(error)
    if stat.S_ISDIR(found.st_mode):
        return {"state": "folder", "real_path": os.path.realpath(path)}
    if not stat.S_ISREG(found.st_mode):
        return {"state": "not a regular file"}
    if found.st_size > MOST_BYTES:
        return {"state": "larger than %d MiB" % (MOST_BYTES >> 20)}
    return {"state": "file"}


def inspect_filled(path):
    # type: (str) -> Dict[str, Any]
    """Like `inspect`, but also report an empty file, which a failed `command > file` leaves behind."""
    found = inspect(path)
    return {"state": "empty"} if found["state"] == "file" and not os.path.getsize(path) else found


def read_secret(path):
    # type: (str) -> Dict[str, Any]
    """Return a file's unfiltered text. The caller must keep the answer out of every log."""
    found = inspect(path)
    if found["state"] == "file":
        try:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                found["text"] = file.read(MOST_BYTES).decode("utf-8", "replace")
        except EnvironmentError as error:
            return _failure(error)
    return found


def read_text(path):
    # type: (str) -> Dict[str, Any]
    found = read_secret(path)
    if "PRIVATE KEY-----" in found.get("text", ""):
        return {"state": "a private key"}
    if "text" in found:
        found["text"] = _PASSWORD.sub(r"\1 hidden", found["text"])
    return found


def read_certificates(path):
    # type: (str) -> Dict[str, Any]
    found = read_secret(path)
    if "text" in found:
        found["text"] = "\n".join(_CERTIFICATE.findall(found["text"]))
    return found


def read_settings(path, names):
    # type: (str, List[str]) -> Dict[str, str]
    """Return the named variables of a shell-style file, with any login removed from a URL."""
    settings = {}
    for line in read_secret(path).get("text", "").splitlines():
        name, _, value = line.strip().partition("=")
        if name in names:
            settings[name] = re.sub(r"^(\w+://)?.*@", lambda url: url.group(1) or "", value.strip().strip("\"'"))
    return settings


def check_key(key, certificate):
    # type: (str, str) -> Dict[str, Any]
    """Check whether a key matches the first certificate of a bundle. The key never leaves the host."""
    found = read_secret(key)
    text = found.pop("text", None)
    if text is None:
        return found
    if "PRIVATE KEY-----" not in text:
        return {"state": "not a private key"}
    if "ENCRYPTED" in text:
        return {"state": "encrypted"}
    first = _CERTIFICATE.search(read_secret(certificate).get("text", ""))
    # The certificate must fit in a pipe's buffer.
    if not first or len(first.group()) > 16384:
        return found
    context = tls_context()
    try:
        # `openssl ca` signs with keys that TLS would call too weak. OpenSSL 1.0 has no such levels.
        context.set_ciphers("ALL:@SECLEVEL=0")
    except ssl.SSLError:
        pass
    try:
        context.load_verify_locations(cadata=first.group())
    except (EnvironmentError, TypeError):
        return found  # The certificate is damaged, not the key.
    try:
        _load_pair(context, first.group(), key)
    except ssl.SSLError as error:
        mismatch = re.search("MISMATCH|NO_CERTIFICATE_ASSIGNED", str(error))
        return {"state": "file", "matches": False} if mismatch else {"state": "damaged"}
    return {"state": "file", "matches": True}


def tls_context():
    # type: () -> ssl.SSLContext
    """Return a context that verifies the chain only. Python 2.7 cannot match a certificate to an IP address."""
    context = ssl.SSLContext(getattr(ssl, "PROTOCOL_TLS_CLIENT", None) or ssl.PROTOCOL_SSLv23)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_REQUIRED
    return context


def _load_pair(context, certificate, key):
    # type: (ssl.SSLContext, str, str) -> None
    """Load the key with only this certificate.

    If Python read the whole bundle, damage at its end would look like a bad key.
    """
    reading, writing = os.pipe()
    try:
        with os.fdopen(writing, "wb") as pipe:
            pipe.write((certificate + "\n").encode("ascii"))
        context.load_cert_chain("/dev/fd/%d" % reading, key, password="")
    finally:
        os.close(reading)


def _failure(error):
    # type: (EnvironmentError) -> Dict[str, Any]
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        return {"state": "absent"}
    if error.errno in (errno.EACCES, errno.EPERM):
        return {"state": "denied"}
    return {"state": "a loop of links" if error.errno == errno.ELOOP else "unreadable (%s)" % error.strerror}
