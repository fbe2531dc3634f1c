"""What the operator should know about a run, beside its findings."""

from __future__ import annotations

import contextlib
from typing import Iterator, Mapping

from ..module_utils.findings import Stop
from ..module_utils.inventory import MACHINE
from ..module_utils.text import few
from ..module_utils.versions import dotted
from .run import Run
from .setup import PLAYBOOK_VERSION


def notes(run: Run, misspelt: Mapping[str, str], predicts_the_playbook: bool) -> Iterator[str]:
    for name, meant in misspelt.items():
        yield f"The variable {name} has no effect. Did you mean {meant}?"
    if run.plan.left_out:
        yield f"--limit leaves out these new hosts, which were not checked: {few(sorted(run.plan.left_out))}."
    if not predicts_the_playbook or run.plan.does(MACHINE):
        return
    # A variable that cannot be read is some check's finding already.
    with contextlib.suppress(Stop):
        if not run.installed_playbook:
            yield f"Assumed openshift-ansible {dotted(run.playbook)}. If it is another, set {PLAYBOOK_VERSION}."
