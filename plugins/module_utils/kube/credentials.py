"""From options and a kubeconfig to what a request needs: an address, a TLS context and a header."""

from __future__ import annotations

import base64
import os
import ssl
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Mapping
from urllib.parse import urlsplit

from ..certificates import parse_bundle
from ..clock import utc_now
from ..findings import Stop
from ..hostnames import bypasses_proxy
from ..libraries import require
from ..paths import looks_like_content
from ..waiting import Overdue, within
from .errors import CERTIFICATE_EXPIRED
from .exec_plugin import credentials_from
from .kubeconfig import FILE_KEYS, Kubeconfig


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

    def describe(self) -> str:
        if self.authorization and self.authorization.startswith("Basic "):
            return "the user name and password"
        if self.authorization:
            return "the token: it has expired or was revoked"
        if self.has_certificate:
            return "the client certificate: this cluster's CA did not sign it"
        return "the request: the kubeconfig holds no credentials"


def kubeconfig_for(options: Mapping[str, Any]) -> Kubeconfig:
    """As in kubernetes.core, an address with credentials of its own needs no file."""
    if options.get("host") and not options.get("kubeconfig") and (options.get("api_key") or options.get("client_cert")):
        return Kubeconfig("made of the options", "-", {"-": {"server": options["host"]}}, {"-": {"cluster": "-"}})
    return Kubeconfig.load(options.get("kubeconfig"))


def load_credentials(config: Kubeconfig, options: Mapping[str, Any], timeout: float) -> Credentials:
    cluster, user = _overridden(*config.select(options.get("context")), options)
    if not user:
        config.require_user(options.get("context"))
    server = _server_url(cluster["server"], config)
    _check_fields({**cluster, **user}, config)
    user = _without_helpers(user, cluster, config, timeout)
    library = require("kubernetes.config.kube_config", "kubernetes")
    # Python's ssl reads keys only from files. They exist until the context has loaded them.
    with tempfile.TemporaryDirectory(prefix="preflight-") as folder:
        try:
            loaded = within(timeout, lambda: _load(library, {**cluster, "server": server}, user, folder))
            ca = Path(loaded.ssl_ca_cert).read_text(errors="replace") if loaded.ssl_ca_cert else ""
            tls = _tls(loaded, ca, verify=not cluster.get("insecure-skip-tls-verify"))
        except Overdue:
            raise config.invalid(f"its credentials could not be loaded in {timeout:g} s.") from None
        except library.ConfigException as error:
            raise config.invalid(f"{error}.") from None
        except (AttributeError, OSError, TypeError, ValueError) as error:
            raise config.invalid(_damage(error)) from None
    authorization = next(iter(loaded.api_key.values()), "").strip()
    if not (authorization.isascii() and authorization.isprintable()):
        raise config.invalid("its token holds a line break or another character that no token has.")
    return Credentials(
        server=server,
        tls=tls,
        ca=ca,
        server_name=cluster.get("tls-server-name"),
        has_certificate=bool(loaded.cert_file),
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
        # The library drops what is not base64, and a CA that is left empty would mean the system's.
        if f"{key}-data" in fields and not _is_encoded_pem(fields[f"{key}-data"]):
            raise config.invalid(f"its {key}-data is not PEM in base64. oc config view hides it unless given --raw.")
        if key not in fields or f"{key}-data" in fields or (key == "tokenFile" and "token" in fields):
            continue
        if looks_like_content(fields[key]):
            inline = "token" if key == "tokenFile" else f"{key}-data"
            raise config.invalid(f"its {key} takes a path; content belongs in {inline}.")
        if not os.path.isfile(fields[key]):
            raise config.invalid(f"its {key} is {fields[key]}, and there is no such file.")


def _is_encoded_pem(value: Any) -> bool:
    try:
        return b"-----BEGIN" in base64.b64decode(value)
    except (TypeError, ValueError):
        return False


def _without_helpers(
    user: dict[str, Any], cluster: Mapping[str, Any], config: Kubeconfig, timeout: float
) -> dict[str, Any]:
    """The user with plain credentials, so that the library runs no program and calls no service."""
    plugin, provider = user.pop("exec", None), user.pop("auth-provider", None)
    if {"token", "tokenFile", "client-certificate", "client-certificate-data"} & set(user):
        return user
    if plugin:
        return credentials_from(plugin, cluster, timeout)
    if provider:
        # Refreshing would use up the refresh token that the file holds.
        settings = provider.get("config") if isinstance(provider, Mapping) else None
        if not isinstance(settings, Mapping) or not (settings.get("id-token") or settings.get("access-token")):
            raise config.invalid("its auth-provider holds no token. Run any oc command with it first.")
        return {"token": settings.get("id-token") or settings["access-token"]}
    return user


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


def _load(library: Any, cluster: dict[str, Any], user: dict[str, Any], folder: str) -> SimpleNamespace:
    document = {
        "current-context": "-",
        "contexts": [{"name": "-", "context": {"cluster": "-", "user": "-"}}],
        "clusters": [{"name": "-", "cluster": cluster}],
        "users": [{"name": "-", "user": user}],
    }
    loaded = SimpleNamespace(api_key={}, ssl_ca_cert=None, cert_file=None, key_file=None)
    library.KubeConfigLoader(document, temp_file_path=folder).load_and_set(loaded)
    return loaded


def _tls(loaded: SimpleNamespace, ca: str, verify: bool) -> ssl.SSLContext:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Go trusts any certificate of the bundle, also one that is not a root.
    tls.verify_flags |= getattr(ssl, "VERIFY_X509_PARTIAL_CHAIN", 0x80000)
    if not verify:
        tls.check_hostname = False
        tls.verify_mode = ssl.CERT_NONE
    elif ca:
        tls.load_verify_locations(loaded.ssl_ca_cert)
    else:
        tls.load_default_certs()
    if loaded.cert_file:
        for own in parse_bundle(Path(loaded.cert_file).read_text(errors="replace"))[:1]:
            if own.not_after < utc_now() and not loaded.api_key:
                raise Stop(CERTIFICATE_EXPIRED.about("controller", name=own.subject, expired=own.not_after))
        tls.load_cert_chain(loaded.cert_file, loaded.key_file, password="")
    return tls


def _damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return "a certificate or key in it is damaged or encrypted, or the key is not the certificate's."


def _environment(name: str) -> str:
    return os.environ.get(name.upper()) or os.environ.get(name) or ""
