"""The api_endpoint check's part in a run: which address and CA the kubelet will use."""

from __future__ import annotations

import base64
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Iterable

from ...module_utils.certificates import parse_bundle
from ...module_utils.findings import Code, Finding, bad_input
from ...module_utils.inventory import MASTER, NODE, WORKER
from ...module_utils.judges import api_endpoint, reachability
from ...module_utils.judges.reachability import Tried, checked_url
from ...module_utils.kube.kubeconfig import Kubeconfig
from ...module_utils.kube.options import CLUSTER_OPTIONS
from ...module_utils.readers import basics
from ..questions import Question, ask
from ..run import Sources
from .base import NewNodeCheck, Options

# The CA travels on a command line, which holds 128 KiB.
MOST_CA_BYTES = 96 * 1024


@dataclass(frozen=True)
class Endpoint:
    url: str
    ca: str
    ca_is_the_kubelets: bool = True


class ApiEndpoint(NewNodeCheck):
    name = "api_endpoint"
    runs_for = (NODE, MASTER, WORKER)
    judges = (api_endpoint, reachability)
    options: ClassVar[Options] = {**CLUSTER_OPTIONS, "url": {"type": "str"}}

    @classmethod
    def own_codes(cls) -> list[Code]:
        """The kubelet goes straight to the API."""
        return [code for code in super().own_codes() if code is not reachability.PROXY_FAILED]

    def survey(self, sources: Sources) -> Endpoint:
        cluster = sources.cluster
        if self.option("url"):
            ca = cluster.credentials.ca if self.option("kubeconfig") else self._ca_file()
            return _endpoint(self.option("url"), ca)
        if sources.bootstrap_kubeconfig and self.run.release >= (3, 10):
            return _bootstrapped(sources.bootstrap_kubeconfig())
        internal = basics.infrastructure(cluster).get("apiServerInternalURI")
        return _endpoint(internal or cluster.credentials.server, cluster.credentials.ca, not internal)

    def questions(self, host: str) -> list[Question]:
        return [ask("network.head", f"{self.seen.url}/healthz", self.run.timeout, {"ca": self.seen.ca})]

    def tried(self, host: str) -> Tried:
        return Tried.of(self.seen.url, self.run.timeout, self.answer(host, *self.questions(host)))

    def judge(self, host: str) -> Iterable[Finding]:
        return api_endpoint.judge(host, self.tried(host), bool(self.seen.ca), self.seen.ca_is_the_kubelets)

    def _ca_file(self) -> str:
        path = self.option("ca_cert")
        if not path:
            return ""
        with contextlib.suppress(OSError):
            text = Path(path).read_text(errors="replace") if Path(path).is_file() else ""
            if parse_bundle(text):
                return text
        raise bad_input(f"{path} holds no certificate.", "Give ca_cert as a readable PEM file on the controller.")


def _bootstrapped(config: Kubeconfig) -> Endpoint:
    entry, _ = config.select()
    try:
        ca = base64.b64decode(entry.get("certificate-authority-data", "")).decode()
    except (TypeError, ValueError):
        raise config.invalid("its certificate-authority-data is damaged.") from None
    return _endpoint(entry["server"], ca)


def _endpoint(url: str, ca: str, ca_is_the_kubelets: bool = True) -> Endpoint:
    certificates = "\n".join(certificate.pem for certificate in parse_bundle(ca))
    usable = certificates if len(certificates) <= MOST_CA_BYTES else ""
    return Endpoint(checked_url(url.rstrip("/"), "The API's address", ["https"]), usable, ca_is_the_kubelets)
