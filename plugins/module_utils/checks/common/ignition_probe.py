"""Build the request with which a probe host tests the config server in the same way as Ignition."""

from __future__ import annotations

from dataclasses import dataclass

from ...core.certificates import parse_bundle
from ...core.urls import API_PORT, checked_url, port_of
from ...core.versions import dotted
from ...playbooks.rhcos import newest_spec
from ...runner.sources import Sources
from ...sources.hosts.questions import Question, question
from ...sources.kube import basics
from .pointer_config import Pointer, Server
from .reachability import Tried
from .server_ca import ServerCa

# Enough to reach each of three masters twice.
TRIES = 6
# The CA is passed on a command line, which is limited to 128 KiB.
MOST_CA_BYTES = 64 * 1024


@dataclass(frozen=True)
class IgnitionProbe:
    question: Question
    ca: str
    """The CA that verifies the server's certificate. It is empty if no CA is available."""

    @classmethod
    def of(cls, server: Server, pointer: Pointer | None, server_ca: ServerCa, sources: Sources) -> IgnitionProbe:
        """Build the probe with the pointer config's CAs, or else with the cluster's."""
        ca = "\n".join(one.pem for one in (pointer and pointer.authorities) or server_ca.bundle)
        ca = ca if len(ca) <= MOST_CA_BYTES else ""
        internal = basics.infrastructure(sources.cluster).get("apiServerInternalURI")
        spec = dotted(newest_spec(basics.release(sources.cluster) or ()))
        how = {
            "headers": {"Accept": f"application/vnd.coreos.ignition+json;version={spec}"},
            "tries": TRIES,
            "side_port": port_of(internal) if internal else API_PORT,
            "ca": ca,
        }
        url = checked_url(server.url, "The config server's address")
        return cls(question("network.head", url, sources.timeout, how), ca)


def is_clusters_own(tried: Tried, server_ca: ServerCa) -> bool:
    """Whether something answered, and this cluster's CA has signed the certificate of each server that did."""
    served = [parse_bundle(attempt.certificate)[:1] for attempt in tried.answered]
    return bool(served) and all(leaf and any(ca.signed(leaf[0]) for ca in server_ca.bundle) for leaf in served)
