"""Read the last lines of the logs of a workload's pods."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple, Sequence

from ...core.clock import from_timestamp
from ...core.findings import Stop, not_tested
from . import basics
from .cluster import Cluster
from .objects import Pod
from .transport import Forbidden

MOST_PODS = 7
MOST_LINES, MOST_BYTES = 10_000, 4 << 20
GRANT_LOGS = "Bind the role in docs/clusterrole-optional.yml, as the collection's docs/cluster-access.md shows."

# The kubelet's timestamp, and then klog's header if the line has one.
_LINE = re.compile(
    r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\S*?(Z|[-+]\d\d:\d\d) (?:([IWEF])\d{4} [\d:.]+ +\d+ (\S+?):\d+\] )?(.*)"
)


class Line(NamedTuple):
    """One log line. It may contain a credential, so pass the text through `redacted` before keeping it."""

    time: datetime
    is_error: bool
    file: str
    text: str


@dataclass(frozen=True)
class Log:
    pod: Pod
    lines: Sequence[Line] = ()
    problem: str = ""
    """Why it could not be read to its end."""


def read_logs(cluster: Cluster, namespace: str, labels: str, container: str, question: str) -> list[Log]:
    """Read one container's log in each pod. Without the permission, raise Stop: the question is not tested."""
    key = (Log, namespace, container)
    try:
        if key not in cluster.remembered:
            pods = basics.pods(cluster, namespace, labels).value[:MOST_PODS]
            cluster.remembered[key] = [_read(cluster, namespace, pod, container) for pod in pods]
        return list(cluster.remembered[key])
    except Forbidden:
        why = f"the kubeconfig's user may not get pods/log in namespace {namespace}."
        raise Stop(not_tested(question, why, GRANT_LOGS)) from None


def _read(cluster: Cluster, namespace: str, pod: Pod, container: str) -> Log:
    try:
        # Use the transport directly, so that a kubelet's timeout does not mark the API server as down.
        text = cluster.transport.log(namespace, pod.name, container, MOST_LINES, MOST_BYTES)
    except Forbidden:
        raise
    except Stop:
        return Log(pod, problem=f"the log of {pod.name} could not be read")
    # The server cuts a log at the limit, and it is the newest lines that are lost.
    is_cut = len(text.encode()) >= MOST_BYTES
    lines = [line for line in map(_parsed, text.splitlines()) if line]
    return Log(pod, lines, f"the log of {pod.name} is longer than {MOST_BYTES >> 20} MiB" if is_cut else "")


def _parsed(text: str) -> Line | None:
    if found := _LINE.match(text):
        time, zone, level, file, message = found.groups("")
        with contextlib.suppress(ValueError, OverflowError):
            moment = (
                from_timestamp(time) if zone == "Z" else datetime.fromisoformat(time + zone).astimezone(timezone.utc)
            )
            return Line(moment, level in ("E", "F"), file, message)
    return None
