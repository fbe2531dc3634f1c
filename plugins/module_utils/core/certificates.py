"""Read X.509 certificates, with old and new versions of `cryptography`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from .hostnames import as_address
from .libraries import require

NEAR_EXPIRY = timedelta(days=30)

_PEM = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")


@dataclass(frozen=True)
class Certificate:
    pem: str
    subject: str
    not_before: datetime
    not_after: datetime
    names: tuple[str, ...]
    public_key: bytes

    def covers(self, host: str) -> bool:
        """Whether the certificate is valid for this host name or address."""
        address = as_address(host)
        if address:
            return str(address) in self.names
        return host.lower() in self.names or f"*.{host.lower().partition('.')[2]}" in self.names

    def signed(self, leaf: Certificate) -> bool:
        from cryptography import x509
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

        # verify_directly_issued_by() needs cryptography 40, and refuses the SHA-1 of old clusters.
        key = x509.load_pem_x509_certificate(self.pem.encode()).public_key()
        child = x509.load_pem_x509_certificate(leaf.pem.encode())
        digest = child.signature_hash_algorithm
        # A client finds the issuer by name, so a CA that was reissued under another name does not count.
        if child.issuer.rfc4514_string() != self.subject:
            return False
        try:
            if digest and isinstance(key, rsa.RSAPublicKey):
                key.verify(child.signature, child.tbs_certificate_bytes, padding.PKCS1v15(), digest)
            elif digest and isinstance(key, ec.EllipticCurvePublicKey):
                key.verify(child.signature, child.tbs_certificate_bytes, ec.ECDSA(digest))
            else:
                return False
        except InvalidSignature:
            return False
        return True


def pem_blocks(text: str) -> list[str]:
    return _PEM.findall(text)


def parse_bundle(text: str) -> list[Certificate]:
    """Return the certificates in a PEM text, in order. Like OpenSSL, stop at the first damaged one."""
    x509 = require("cryptography.x509", "cryptography")
    from cryptography.exceptions import UnsupportedAlgorithm

    found = []
    for pem in pem_blocks(text):
        try:
            found.append(_parse(pem))
        except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension):
            break
    return found


def public_key_of(private_key: bytes) -> bytes | None:
    """Return a PEM key's public half, in the form of Certificate.public_key. It is None if the key is unusable."""
    serialization = require("cryptography.hazmat.primitives.serialization", "cryptography")
    from cryptography.exceptions import UnsupportedAlgorithm

    try:
        key = serialization.load_pem_private_key(private_key, None).public_key()
    except (TypeError, ValueError, UnsupportedAlgorithm):
        return None
    return bytes(key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo))


def _parse(pem: str) -> Certificate:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    certificate = x509.load_pem_x509_certificate(pem.encode())
    try:
        alternatives = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        names = [name.lower() for name in alternatives.get_values_for_type(x509.DNSName)]
        names += map(str, alternatives.get_values_for_type(x509.IPAddress))
    except x509.ExtensionNotFound:
        names = []

    def moment(name: str) -> datetime:
        value: datetime = getattr(certificate, f"{name}_utc", None) or getattr(certificate, name)
        return value.replace(tzinfo=timezone.utc)

    return Certificate(
        pem=pem,
        subject=certificate.subject.rfc4514_string(),
        not_before=moment("not_valid_before"),
        not_after=moment("not_valid_after"),
        names=tuple(names),
        public_key=certificate.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo),
    )
