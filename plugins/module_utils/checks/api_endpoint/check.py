"""Find the API address and CA that the kubelet will use, and test them from each new host."""

from __future__ import annotations

from typing import Mapping

from ...core.findings import Observed, for_each, known
from ...playbooks.scaleup import MACHINE, MASTER, NODE, WORKER
from ...runner.contract import TIMEOUT_OPTION, Check
from ...runner.sources import Sources
from ...sources.kube import basics
from ...sources.kube.options import CLUSTER_OPTIONS
from ..common import probe_host, reachability, served_certificate, virtual_ips
from ..common.api_probe import Kubelets, probe
from . import judge
from .judge import CODES, Seen


async def collect(given: Kubelets, sources: Sources) -> Mapping[str, Observed[Seen]]:
    def seen_on(host: str) -> Seen:
        one = known(probed[host])
        return Seen(one.tried, bool(one.endpoint.ca), one.endpoint.ca_is_the_kubelets, given.is_probe_host)

    probed = await probe(given, sources)
    return for_each(probed, seen_on)


CHECK = Check(
    name="api_endpoint",
    runs_for=(NODE, MASTER, WORKER, MACHINE),
    # PROXY_FAILED is left out, because the kubelet reaches the API without a proxy.
    codes=[
        *CODES,
        *served_certificate.CODES,
        *probe_host.CODES,
        *(code for code in reachability.CODES if code is not reachability.PROXY_FAILED),
    ],
    options={"url": {"type": "str"}, **CLUSTER_OPTIONS, **TIMEOUT_OPTION},
    reads=[*basics.READS, *virtual_ips.READS],
    inputs=Kubelets.of,
    collect=collect,
    judge=judge.judge,
)
