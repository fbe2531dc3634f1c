"""What the operator should know about a run, beside its findings."""

from __future__ import annotations

import contextlib
import os
from typing import Iterator

from ..module_utils.findings import Stop
from ..module_utils.inventory import MACHINE, WORKER
from ..module_utils.kube.kubeconfig import DEFAULT_PATH
from ..module_utils.text import few
from ..module_utils.versions import dotted
from .access import playbook_kubeconfig
from .run import Run
from .setup import PLAYBOOK_VERSION


def notes(run: Run, predicts_the_playbook: bool) -> Iterator[str]:
    if run.plan.left_out:
        yield f"--limit leaves out these new hosts, which were not checked: {few(sorted(run.plan.left_out))}."
    if not predicts_the_playbook or run.plan.does(MACHINE):
        return
    # A variable that cannot be read is some check's finding already.
    with contextlib.suppress(Stop):
        if not run.installed_playbook:
            yield f"Assumed openshift-ansible {dotted(run.playbook)}. If it is another, set {PLAYBOOK_VERSION}."
        if (
            run.plan.does(WORKER)
            and not playbook_kubeconfig(run)
            and not os.path.exists(os.path.expanduser(DEFAULT_PATH))
        ):
            yield f"scaleup.yml ignores KUBECONFIG, and there is no {DEFAULT_PATH}: give it openshift_kubeconfig_path."
