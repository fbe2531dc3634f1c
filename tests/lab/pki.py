"""Keys, certificates and signing requests. `days` is always (not before, not after), counted from now."""

import ipaddress
import ssl
import tempfile
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

PEM = serialization.Encoding.PEM
VALID = (-1, 730)
EXPIRED = (-730, -1)


class Pair(NamedTuple):
    """A certificate and its key, as PEM text."""

    cert: str
    key: str

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile(buffering=0) as both:
            both.write((self.cert + self.key).encode())
            context.load_cert_chain(both.name)
        return context


class Authority:
    """A self-signed CA with an RSA key, as OpenShift's are. `cert` and `key` are PEM text."""

    def __init__(self, common_name="lab-ca", days=(-1, 1825)):
        self._key, self._name = rsa_key(), _name(common_name)
        usage = x509.KeyUsage(
            digital_signature=True,
            key_encipherment=True,
            key_cert_sign=True,
            content_commitment=False,
            data_encipherment=False,
            key_agreement=False,
            crl_sign=False,
            encipher_only=False,
            decipher_only=False,
        )
        self.cert = self._sign(self._name, self._key, days, critical=[x509.BasicConstraints(True, None), usage])
        self.key = private_pem(self._key)

    def issue(self, common_name, groups=(), names=(), days=VALID):
        """A pair for both client and server use. `names` are the host names and addresses it is good for."""
        key = _quick_key()
        purposes = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH])
        extensions = [purposes, _alternative_names(names)] if names else [purposes]
        return Pair(self._sign(_name(common_name, groups), key, days, plain=extensions), private_pem(key))

    def client_context(self):
        return ssl.create_default_context(cadata=self.cert)

    def _sign(self, subject, key, days, critical=(), plain=()):
        start, end = (datetime.now(timezone.utc) + timedelta(days=offset) for offset in days)
        builder = (
            x509.CertificateBuilder()
            .issuer_name(self._name)
            .subject_name(subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(start)
            .not_valid_after(end)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
        )
        for extension in (*critical, *plain):
            builder = builder.add_extension(extension, extension in critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM).decode()


def signing_request(common_name, groups=(), names=()):
    builder = x509.CertificateSigningRequestBuilder().subject_name(_name(common_name, groups))
    if names:
        builder = builder.add_extension(_alternative_names(names), False)
    return builder.sign(_quick_key(), hashes.SHA256()).public_bytes(PEM).decode()


def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def private_pem(key):
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


def public_pem(key):
    return key.public_key().public_bytes(PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def _quick_key():
    return ec.generate_private_key(ec.SECP256R1())


def _name(common_name, groups=()):
    organisations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*organisations, x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _alternative_names(names):
    return x509.SubjectAlternativeName([_alternative_name(name) for name in names])


def _alternative_name(name):
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
