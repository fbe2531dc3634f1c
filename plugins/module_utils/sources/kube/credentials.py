"""Build a request's address, TLS context and header from the options and a kubeconfig."""

from __future__ import annotations

import base64
import contextlib
import os
import ssl
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Mapping
from urllib.parse import urlsplit

from ...core.certificates import parse_bundle, pem_blocks
from ...core.clock import utc_now
from ...core.findings import Stop, bad_input
from ...core.hostnames import bypasses_proxy
from ...core.pasted import looks_like_content
from ...core.waiting import Overdue, within
from .errors import CERTIFICATE_EXPIRED
from .exec_plugin import credentials_from
from .kubeconfig import FILE_KEYS, MOST_BYTES, Kubeconfig
from .options import names_a_cluster


@dataclass(frozen=True)
class Credentials:
    server: str
    tls: ssl.SSLContext
    ca: str
    server_name: str | None
    has_certificate: bool
    authorization: str | None = field(repr=False)
    proxy: str | None = field(repr=False)
    no_proxy: str

    def proxy_for(self, server: str) -> str | None:
        url = urlsplit(server)
        proxy, exempt = self.proxy, self.no_proxy
        if not proxy:
            proxy, exempt = _environment(f"{url.scheme}_proxy"), f"{exempt},{_environment('no_proxy')}"
        if not proxy or (exempt and bypasses_proxy(url.hostname or "", url.port or 443, exempt)):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def masked(self, text: str) -> str:
        """Remove the credential from a text. A proxy or a webhook may echo the request's header in its error."""
        secret = (self.authorization or "").partition(" ")[2]
        return text.replace(secret, "********") if secret else text

    def describe(self) -> str:
        if self.authorization and self.authorization.startswith("Basic "):
            return "the user name and password"
        if self.authorization:
            return "the token: it has expired or was revoked"
        if self.has_certificate:
            return "the client certificate: this cluster's CA did not sign it"
        return "the request: the kubeconfig holds no credentials"


def kubeconfig_for(options: Mapping[str, Any]) -> Kubeconfig:
    if names_a_cluster(options) and not options.get("kubeconfig"):
        return Kubeconfig("made of the options", "-", {"-": {"server": options["host"]}}, {"-": {"cluster": "-"}})
    return Kubeconfig.load(options.get("kubeconfig"))


def load_credentials(config: Kubeconfig, options: Mapping[str, Any], timeout: float) -> Credentials:
    cluster, user = _overridden(*config.select(options.get("context")), options)
    if not user:
        config.require_user(options.get("context"))
    server = _server_url(cluster["server"], config)
    _check_fields({**cluster, **user}, config)
    user = _without_helpers(user, cluster, config, timeout)
    try:
        ca, certificate, key, token = within(timeout, lambda: [_content({**cluster, **user}, k) for k in FILE_KEYS])
        authorization = _authorization(user, token)
        tls = _tls(ca, verify=not cluster.get("insecure-skip-tls-verify"))
        if certificate:
            _present(tls, certificate, key, is_only_login=not authorization)
    except Overdue:
        raise config.invalid(f"its credentials could not be loaded in {timeout:g} s.") from None
    except (OSError, ValueError) as error:
        raise config.invalid(_damage(error)) from None
    if not (authorization.isascii() and authorization.isprintable()):
        raise config.invalid("its token contains a line break or another invalid character.")
    return Credentials(
        server=server,
        tls=tls,
        ca=ca,
        server_name=cluster.get("tls-server-name"),
        has_certificate=bool(certificate),
        authorization=authorization or None,
        proxy=options.get("proxy") or cluster.get("proxy-url"),
        no_proxy=options.get("no_proxy") or "",
    )


def _check_fields(fields: Mapping[str, Any], config: Kubeconfig) -> None:
    # The word "false" in quotes would count as true.
    if not isinstance(fields.get("insecure-skip-tls-verify", False), bool):
        raise config.invalid("its insecure-skip-tls-verify must be true or false, without quotes.")
    for key in ("proxy-url", "tls-server-name"):
        if not isinstance(fields.get(key, ""), str):
            raise config.invalid(f"its {key} is not text.")
    for key in FILE_KEYS:
        # With an empty CA, the system's CAs would be trusted.
        if f"{key}-data" in fields and not _is_encoded_pem(fields[f"{key}-data"]):
            raise config.invalid(f"its {key}-data is not PEM in base64. oc config view hides it unless given --raw.")
        if key not in fields or f"{key}-data" in fields or (key == "tokenFile" and "token" in fields):
            continue
        if looks_like_content(fields[key]):
            inline = "token" if key == "tokenFile" else f"{key}-data"
            raise config.invalid(f"its {key} takes a path; content belongs in {inline}.")
        if not os.path.isfile(fields[key]):
            raise config.invalid(f"its {key} is {fields[key]}, and there is no such file.")
        if not 0 < os.path.getsize(fields[key]) <= MOST_BYTES:
            raise config.invalid(f"its {key}, {fields[key]}, is empty or larger than {MOST_BYTES >> 20} MiB.")


def _is_encoded_pem(value: Any) -> bool:
    try:
        return b"-----BEGIN" in base64.b64decode(value)
    except (TypeError, ValueError):
        return False


def _without_helpers(
    user: dict[str, Any], cluster: Mapping[str, Any], config: Kubeconfig, timeout: float
) -> dict[str, Any]:
    """Return the user with plain credentials in place of an exec plugin or an auth-provider."""
    plugin, provider = user.pop("exec", None), user.pop("auth-provider", None)
    if {"token", "tokenFile", "client-certificate", "client-certificate-data"} & set(user):
        return user
    if plugin:
        return credentials_from(plugin, _cluster_info_for_plugin(cluster), timeout)
    if provider:
        # Do not refresh the token, because that would use up the refresh token in the file.
        settings = provider.get("config") if isinstance(provider, Mapping) else None
        if not isinstance(settings, Mapping) or not (settings.get("id-token") or settings.get("access-token")):
            raise config.invalid("its auth-provider has no token. Run any oc command with it first.")
        return {"token": settings.get("id-token") or settings["access-token"]}
    return user


def _cluster_info_for_plugin(cluster: Mapping[str, Any]) -> dict[str, Any]:
    """Return the cluster as client-go passes it to a plugin: the CA as data, and the extension as `config`."""
    kept = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression")
    told = {key: cluster[key] for key in (*kept, "certificate-authority-data") if key in cluster}
    with contextlib.suppress(KeyError, OSError):
        ca = Path(cluster["certificate-authority"]).read_bytes()
        told.setdefault("certificate-authority-data", base64.b64encode(ca).decode())
    with contextlib.suppress(KeyError, TypeError):
        extensions = {entry["name"]: entry["extension"] for entry in cluster["extensions"]}
        told["config"] = extensions["client.authentication.k8s.io/exec"]
    return told


def _overridden(
    cluster: dict[str, Any], user: dict[str, Any], options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    if options.get("host"):
        cluster["server"] = options["host"]
    if options.get("validate_certs") not in (None, ""):
        cluster["insecure-skip-tls-verify"] = not options["validate_certs"]
    if options.get("api_key"):
        user = {"token": options["api_key"]}
    elif options.get("client_cert"):
        # Otherwise the server would fall back on the kubeconfig's token, and act as another user.
        user = {key: value for key, value in user.items() if key.startswith("client-key")}
    for option, entry, key in (
        ("ca_cert", cluster, "certificate-authority"),
        ("client_cert", user, "client-certificate"),
        ("client_key", user, "client-key"),
    ):
        if options.get(option):
            entry.pop(f"{key}-data", None)
            entry[key] = os.path.abspath(os.path.expanduser(options[option]))
    return cluster, user


def _server_url(server: str, config: Kubeconfig) -> str:
    server = server.strip().rstrip("/")
    try:
        url = urlsplit(server if "://" in server else f"https://{server}")
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username:
            return url.geturl()
    except ValueError:
        pass
    raise config.invalid("its server is not a URL such as https://api.example.com:6443.")


def _content(fields: Mapping[str, Any], key: str) -> str:
    if f"{key}-data" in fields:
        return base64.b64decode(fields[f"{key}-data"]).decode(errors="replace")
    return Path(fields[key]).read_text(errors="replace") if os.path.isfile(fields.get(key, "")) else ""


def _authorization(user: Mapping[str, Any], token_in_file: str) -> str:
    # client-go prefers the file, which is the one that gets renewed.
    token = token_in_file.strip() or str(user.get("token", "")).strip()
    if not token and "username" in user and "password" in user:
        return "Basic " + base64.b64encode(f"{user['username']}:{user['password']}".encode()).decode()
    return token and f"Bearer {token}"


def _tls(ca: str, verify: bool) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Go trusts any certificate of the bundle, also one that is not a root.
    tls.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)
    if not verify:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    elif ca:
        tls.load_verify_locations(cadata="\n".join(pem_blocks(ca)))
    else:
        tls.load_default_certs()
    return tls


def _present(tls: ssl.SSLContext, certificate: str, key: str, is_only_login: bool) -> None:
    for own in parse_bundle(certificate)[:1]:
        if own.not_after < utc_now() and is_only_login:
            raise Stop(CERTIFICATE_EXPIRED.about("controller", name=own.subject, expired=own.not_after))
    # Python's ssl reads a key only from a file. The file is removed as soon as it has been read.
    try:
        with tempfile.NamedTemporaryFile(prefix="preflight-") as pair:
            pair.write(f"{key}\n{certificate}".encode())
            pair.flush()
            tls.load_cert_chain(pair.name, password="")
    except ssl.SSLError:
        raise
    except OSError as error:
        problem = f"A temporary file cannot be written on the controller: {error.strerror}."
        raise bad_input(problem, "Make room in TMPDIR, or point it at another folder.") from None


def _damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return "a certificate or key in it is damaged or encrypted, or the key is not the certificate's."


def _environment(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name) or ""
