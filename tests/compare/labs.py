"""Tries states in several labs side by side. Each is a process with a network, hosts and an API server of its own."""

import functools
import multiprocessing
import traceback
from concurrent.futures import ProcessPoolExecutor

from tests.compare import containment
from tests.compare.scenes import Scene3, Scene4
from tests.compare.states import STATES
from tests.compare.trial import ConfinedController, Row, run_gate, try_both
from tests.lab.hosts import Hosts
from tests.lab.kube import Cluster

# The scene, and the API server's version, port and flags.
RELEASES = {
    "4.18": (Scene4, "1.34", 6443),
    "3.11": (Scene3, "1.17", 8443, ["--kubelet-preferred-address-types=Hostname"]),
}


def rows(names, copy, jobs):
    """In the order of `names`, each followed by the row after its remedy."""
    with ProcessPoolExecutor(min(jobs, len(names)), multiprocessing.get_context("fork")) as labs:
        for both in labs.map(functools.partial(_try, copy), names):
            yield from both


def _try(copy, name):
    state = STATES[name]
    new_scene = functools.partial(RELEASES[state.release][0], *_lab(state.release, copy.root), copy, **state.scene)
    try:
        return _before_and_after(state, new_scene)
    except Exception:
        # The other states are still worth their half hour.
        trace = traceback.format_exc()
        return [Row(name, "not run", "not run", False, None, is_surprise=True, problems=trace, output=trace)]


def _before_and_after(state, new_scene):
    def told(gate):
        return next((finding for finding in gate.findings if finding.code in (*state.blocks, state.warns)), None)

    with new_scene() as scene:
        has_remedy = state.plant(scene)
        first = try_both(state, scene)
    if not (has_remedy and told(first.gate)):
        return [first.row()]
    # On a new scene: the operator follows the remedy instead of running the playbook, not after it.
    with new_scene() as scene:
        remedy = state.plant(scene)
        remedy(told(run_gate(scene, scene.inventory(), state.thorough)))
        return [first.row(), try_both(state.remedied(), scene).row()]


@functools.lru_cache(maxsize=None)
def _lab(release, upstream):
    """Its servers end with this process."""
    hosts = Hosts(containment.CONFINED)
    # The playbooks keep files in /tmp under a host's name, which is the same in every lab.
    containment.replace_tmp(upstream)
    controller = ConfinedController("2.16")
    inventory = controller.dir / "hosts"
    inventory.write_text(hosts.inventory(new_workers=["worker-2"]))
    containment.prove(controller, inventory)
    hosts.reset()
    return Cluster(*RELEASES[release][1:]).__enter__(), hosts
