"""Send the checks' API requests side by side, so that a distant cluster costs few round trips."""

from __future__ import annotations

import contextlib
from itertools import chain, zip_longest
from typing import Any, Iterator, Sequence

from ..playbooks.releases import Playbook
from ..playbooks.scaleup import MACHINE
from ..sources.kube import basics
from ..sources.kube.kinds import Read
from .contract import Check
from .request import Request
from .sources import Sources


def read_expected(checks: Sequence[Check[Any, Any]], request: Request, sources: Sources) -> None:
    """This changes no result. An error is kept for the check that reads the object."""
    if request.task_host or sources.is_capture or not request.scaleup.does(MACHINE):
        return
    # The first request goes alone. A dead server or a refused login then costs one attempt.
    release = request.cluster_release()
    if not release or Playbook.of(release).is_3x:
        return
    with contextlib.suppress(Exception):
        groups = [_expected(check, request, sources) for check in checks if not basics.is_hosted(sources.cluster)]
        for together in zip_longest(*groups, fillvalue=()):
            sources.cluster.read_ahead(chain.from_iterable(together))


def _expected(check: Check[Any, Any], request: Request, sources: Sources) -> Iterator[Sequence[Read]]:
    # The check itself reports a bad input or an object that cannot be read.
    with contextlib.suppress(Exception):
        yield from check.expected(check.inputs(request), sources.cluster)
