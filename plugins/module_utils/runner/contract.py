"""The interface that every check implements."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Callable, Coroutine, Generic, Iterable, Mapping, Sequence, TypeVar

from ..core import findings
from ..core.findings import Code, Finding, Observed
from ..playbooks.scaleup import CONTROL_PLANE, Scaleup, ScaleupKind
from ..sources.hosts import errors as host_errors
from ..sources.kube import errors as kube_errors
from ..sources.kube.cluster import Cluster
from ..sources.kube.kinds import Read, Right
from .request import Request
from .sources import Sources

Inputs = TypeVar("Inputs")
Seen = TypeVar("Seen")
Spec = Mapping[str, Mapping[str, Any]]

TIMEOUT_OPTION: Spec = {"timeout": {"type": "float"}}
VERSION_OPTION: Spec = {"openshift_ansible_version": {"type": "raw"}}
REPLACE_OPTION: Spec = {"replace": {"type": "str"}}
CONTROL_PLANE_OPTIONS: Spec = {"scaleup": {"type": "str", "choices": [CONTROL_PLANE.value]}, **REPLACE_OPTION}


@dataclass(frozen=True)
class Steps(Generic[Inputs, Seen]):
    """An alternative set of steps for a check. The fields mean the same as in Check."""

    inputs: Callable[[Request], Inputs]
    collect: Callable[[Inputs, Sources], Coroutine[Any, None, Mapping[str, Observed[Seen]]]]
    judge: Callable[[str, Seen, datetime], Iterable[Finding]]


@dataclass(frozen=True)
class Check(Generic[Inputs, Seen]):
    """A check's steps and metadata. Any step may raise Stop, whose finding then becomes the check's result."""

    name: str
    runs_for: Sequence[ScaleupKind]
    codes: Sequence[Code]
    options: Spec

    inputs: Callable[[Request], Inputs]
    """Takes each value from an option, else from a variable, else its default."""

    collect: Callable[[Inputs, Sources], Coroutine[Any, None, Mapping[str, Observed[Seen]]]]
    """Does all the I/O. It returns plain data, with no secrets, for each host that gets a result."""

    judge: Callable[[str, Seen, datetime], Iterable[Finding]]
    """Turns the collected data into findings. It does no I/O and reads no clock."""

    reads: Sequence[Right] = ()
    """The ClusterRole is generated from these."""

    optional_reads: Sequence[Right] = ()
    """The optional ClusterRole is generated from these. They expose logs or keys, and the check works without them."""

    expected: Callable[[Inputs, Cluster], Iterable[Sequence[Read]]] = lambda *_: ()
    """Yields what `collect` will read for a 4.x machine, so that all checks' requests can be sent in parallel.

    A later group may depend on the objects of an earlier one. Leaving a read out only costs time.
    """

    unneeded: Callable[[Request], str | None] = lambda _: None
    """Returns why a scale-up of a kind in `runs_for` does not need the check. A task runs it anyway."""

    is_module: bool = False
    """Whether a task runs the check as an Ansible module. Otherwise the check probes the task's host."""

    on_4x: Steps[Any, Any] | None = None
    """For a check that asks the hosts on 3.x: how it reads the API instead, in a control-plane scale-up."""

    def for_scaleup(self, scaleup: Scaleup) -> Check[Any, Any]:
        """Return the check with the steps that this scale-up takes."""
        steps = self.on_4x
        if not (steps and scaleup.does(CONTROL_PLANE)):
            return self
        return replace(self, inputs=steps.inputs, collect=steps.collect, judge=steps.judge, unneeded=lambda _: None)

    def uses_cluster_options(self, scaleup: Scaleup) -> bool:
        return "kubeconfig" in self.options and (not self.on_4x or scaleup.does(CONTROL_PLANE))

    @property
    def reads_cluster(self) -> bool:
        return bool(self.reads) or "kubeconfig" in self.options

    @property
    def all_codes(self) -> list[Code]:
        return [*self.codes, *findings.CODES, *host_errors.CODES, *(kube_errors.CODES if self.reads_cluster else ())]
