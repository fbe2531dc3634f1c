"""The fleet's overview in the text format of Prometheus."""

from __future__ import annotations

import json
from collections import Counter
from typing import Iterable, Iterator, Mapping

from ...module_utils.core.clock import from_timestamp
from ..report.model import Json
from .overview import RESULTS


def render(overview: Json) -> str:
    clusters = overview["clusters"]
    findings = Counter(
        (entry["name"], code, cause["status"])
        for entry in clusters
        for cause in entry["causes"]
        for code in cause["codes"]
    )
    gauges = [
        _gauge("fleet_passed", "1 if every cluster passed.", [({}, int(overview["verdict"] == "pass"))]),
        _gauge(
            "fleet_last_run_timestamp_seconds",
            "When the run started.",
            [({}, int(from_timestamp(overview["time"]).timestamp()))],
        ),
        _gauge("fleet_duration_seconds", "How long the run took.", [({}, overview["duration_s"])]),
        _gauge(
            "cluster_result",
            "1 for the cluster's result, and 0 for the other two.",
            [
                ({"cluster": one["name"], "result": name}, int(one["result"] == name))
                for one in clusters
                for name in RESULTS
            ],
        ),
        _gauge(
            "cluster_finding",
            "1 for each code with which the cluster fails, warns or could not be judged.",
            [(dict(zip(("cluster", "code", "status"), labels)), 1) for labels in findings],
        ),
        _gauge(
            "cluster_unread",
            "1 if the cluster passes only because a waiver covers that it could not be read.",
            [({"cluster": one["name"]}, int(one["unread"])) for one in clusters],
        ),
        _gauge(
            "cluster_untested_checks",
            "How many checks left something untested.",
            [({"cluster": one["name"]}, len(one["not_tested"])) for one in clusters],
        ),
    ]
    return "".join(f"{line}\n" for gauge in gauges for line in gauge)


def _gauge(name: str, meaning: str, samples: Iterable[tuple[Mapping[str, str], float]]) -> Iterator[str]:
    yield f"# HELP preflight_{name} {meaning}"
    yield f"# TYPE preflight_{name} gauge"
    for labels, value in samples:
        # The overview has no control characters, so JSON's escapes are those of Prometheus.
        pairs = ",".join(f"{key}={json.dumps(text, ensure_ascii=False)}" for key, text in labels.items())
        yield f"preflight_{name}{{{pairs}}} {value}" if pairs else f"preflight_{name} {value}"
