"""Log in to the vCenter that the user named, and read properties from it. Every call has a time limit."""

from __future__ import annotations

import contextlib
import os
import re
import ssl
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Iterator, Mapping, Sequence
from urllib.parse import urlsplit

from ...core.findings import Code, Stop
from ...core.libraries import require
from ...core.values import to_bool, to_count
from . import calls, errors
from .calls import Api, kinds

TITLE = "vCenter"

# The keys of preflight_cloud, each with its fallback environment variable. They match Ansible's VMware modules.
_SETTINGS = {
    "hostname": "VMWARE_HOST",
    "username": "VMWARE_USER",
    "password": "VMWARE_PASSWORD",
    "port": "VMWARE_PORT",
    "validate_certs": "VMWARE_VALIDATE_CERTS",
    "ca_cert": "VMWARE_CA_CERT",
}
_HOW = (
    "Give hostname, username and password in preflight_cloud, or export VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD."
)
_UNTRUSTED = errors.CLOUD_ERROR.reworded(
    errors.CLOUD_ERROR.summary,
    "Save vCenter's CA certificate in PEM. Give that file as ca_cert in preflight_cloud, or as VMWARE_CA_CERT.",
)
_PROBLEMS = {
    "SSLError": "the TLS handshake failed",
    "gaierror": "its name does not resolve",
    "OSError": "no connection could be made",
}


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    tls: ssl.SSLContext

    @classmethod
    def of(cls, cloud: str | Mapping[str, Any] | None) -> Login:
        if isinstance(cloud, str):
            raise unusable("preflight_cloud is a name, and for vCenter it must be a dictionary", _HOW)
        if unknown := sorted(map(str, set(cloud or ()) - set(_SETTINGS))):
            # YAML reads `password:secret` as one key.
            named = (
                f"the unknown key {unknown[0]}"
                if re.fullmatch("[a-z_]{1,20}", unknown[0])
                else "a key that is not a plain word"
            )
            raise unusable(
                f"preflight_cloud has {named}", f"Its keys are {', '.join(_SETTINGS)}. Put a space after each colon."
            )
        given = {key: (cloud or {}).get(key, os.environ.get(variable)) for key, variable in _SETTINGS.items()}
        if missing := [key for key in ("hostname", "username", "password") if not given[key]]:
            raise unusable(f"they have no {' and no '.join(missing)}", _HOW)
        host, port = address_in(given["hostname"])
        port = to_count(given["port"] or None, "vCenter's port", least=1) or port or 443
        if not host or "@" in str(given["hostname"]) or port > 65535:
            raise unusable("the hostname or the port is not valid", "Write the hostname like vcenter.example.com.")
        return cls(host, port, str(given["username"]), str(given["password"]), _tls(given))


def address_in(server: object) -> tuple[str, int | None]:
    """Return the host and the port of a server that is written as a name, as NAME:PORT or as a URL."""
    text = str(server).strip()
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        return (url.hostname or "").rstrip("."), url.port
    except ValueError:
        return "", None


def unusable(problem: str, fix: str) -> Stop:
    return Stop(errors.UNUSABLE_SETTINGS.about(TITLE, provider=TITLE, problem=problem, fix=fix))


def _tls(given: Mapping[str, Any]) -> ssl.SSLContext:
    """Return the TLS context. Without one, pyvmomi would not verify a server on the loopback address."""
    path = os.path.expanduser(str(given["ca_cert"])) if given["ca_cert"] else None
    try:
        context = ssl.create_default_context(cafile=path)
    except (OSError, ValueError):
        raise unusable(
            "ca_cert is not the path of a file with certificates in PEM",
            "Save the CA in a file, and give its absolute path.",
        ) from None
    if given["validate_certs"] not in (None, "") and not to_bool(given["validate_certs"], "validate_certs"):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class VCenter:
    def __init__(self, api: Api, content: Any) -> None:
        self._api, self._content = api, content
        library = require("pyVmomi", "pyvmomi")
        self._vim, self._query = library.vim, library.vmodl.query.PropertyCollector

    @property
    def is_vcenter(self) -> bool:
        """False for an ESXi host."""
        return bool(self._content.about.apiType == "VirtualCenter")

    def everything(self, paths_by_type: Mapping[str, Sequence[str]]) -> list[tuple[Any, dict[str, Any]]]:
        """Return every object of these types, each with these properties."""
        types = {getattr(self._vim, name): list(paths) for name, paths in paths_by_type.items()}
        create = partial(self._content.viewManager.CreateContainerView, self._content.rootFolder, list(types), True)
        # A view belongs to the session, and ends with it.
        view = self._api.ask("CreateContainerView", create)
        members = self._query.TraversalSpec(path="view", type=self._vim.view.ContainerView)
        return self._retrieve(self._query.ObjectSpec(obj=view, skip=True, selectSet=[members]), types)

    def properties(self, reference: Any, *paths: str) -> dict[str, Any]:
        """Return these properties of one object. Those that are not set are left out."""
        found = self._retrieve(self._query.ObjectSpec(obj=reference), {type(reference): list(paths)})
        return found[0][1] if found else {}

    def _retrieve(self, start: Any, types: Mapping[Any, list[str]]) -> list[tuple[Any, dict[str, Any]]]:
        collector, options = self._content.propertyCollector, self._query.RetrieveOptions(maxObjects=calls.PAGE_SIZE)
        wanted = [self._query.PropertySpec(type=kind, pathSet=paths) for kind, paths in types.items()]
        query = self._query.FilterSpec(objectSet=[start], propSet=wanted)

        def page(token: str | None) -> tuple[list[Any], str | None]:
            result = (
                collector.ContinueRetrievePropertiesEx(token)
                if token
                else collector.RetrievePropertiesEx([query], options)
            )
            return (list(result.objects), result.token) if result else ([], None)

        found = self._api.pages("RetrievePropertiesEx", page)
        return [(one.obj, {entry.name: entry.val for entry in one.propSet}) for one in found]


@contextlib.contextmanager
def session(login: Login, timeout: float) -> Iterator[VCenter]:
    connect, api = require("pyVim.connect", "pyvmomi"), Api(TITLE, timeout, _diagnose)
    vim = require("pyVmomi", "pyvmomi").vim

    def service_content() -> Any:
        stub = connect.SmartStubAdapter(login.host, login.port, sslContext=login.tls, httpConnectionTimeout=2 * timeout)
        return vim.ServiceInstance("ServiceInstance", stub).RetrieveContent()

    content = api.ask("RetrieveServiceContent", service_content)
    api.ask("Login", partial(content.sessionManager.Login, login.user, login.password))
    try:
        yield VCenter(api, content)
    finally:
        # vCenter limits the number of sessions, and keeps an idle one for half an hour.
        with contextlib.suppress(Stop):
            api.ask("Logout", content.sessionManager.Logout)


def _diagnose(error: Exception) -> tuple[Code, dict[str, Any]]:
    names = {name.rpartition(".")[2] for name in kinds(error)}
    if "InvalidLogin" in names:
        return errors.LOGIN_FAILED, {}
    if "NoPermission" in names:
        return errors.FORBIDDEN, {}
    if "SSLCertVerificationError" in names:
        return _UNTRUSTED, {"problem": f"its certificate is not trusted ({getattr(error, 'verify_message', '')})"}
    problem = next((text for name, text in _PROBLEMS.items() if name in names), None)
    return errors.CLOUD_ERROR, {"problem": problem or f"the answer is not what vCenter sends ({type(error).__name__})"}
