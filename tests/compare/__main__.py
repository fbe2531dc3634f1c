"""Run the real scaleup.yml beside the gate, state by state, and print what each made of it."""

import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

from tests.compare import checkout, containment, states_3, states_4
from tests.compare.scenes import Scene3, Scene4
from tests.compare.trial import ConfinedController, try_both
from tests.lab import isolation
from tests.lab.hosts import Hosts
from tests.lab.kube import Cluster

STATES = [*states_4.STATES, *states_3.STATES]
# The scene, and the API server's version, port and flags.
RELEASES = {
    "4.18": (Scene4, "1.34", 6443),
    "3.11": (Scene3, "1.17", 8443, ["--kubelet-preferred-address-types=Hostname"]),
}


def main():
    path, states, verbose = _arguments()
    containment.enter(path)
    hosts = Hosts(containment.CONFINED)
    _prove_containment(hosts)
    outcomes = []
    for release in dict.fromkeys(state.release for state in states):
        copy = checkout.Copy(path, release, Path(tempfile.mkdtemp()))
        print(f"\nopenshift-ansible release-{release} at {copy.commit}\n")
        print("| State | Gate | Playbook | They |\n|---|---|---|---|", flush=True)
        with Cluster(*RELEASES[release][1:]) as cluster:
            for state in (state for state in states if state.release == release):
                for outcome in _outcomes(state, cluster, hosts, copy):
                    outcomes.append(outcome)
                    _print_row(outcome)
                    if verbose:
                        print(outcome.gate.output, outcome.playbook.output, file=sys.stderr, flush=True)
    return _print_totals(outcomes)


def _arguments():
    parser = argparse.ArgumentParser("make compare OPENSHIFT_ANSIBLE=PATH ARGS=...", description=__doc__)
    parser.add_argument("path", help="a git checkout of openshift-ansible, which is only read")
    parser.add_argument("patterns", nargs="*", default=["*"], help="a release, or names of states with wildcards")
    parser.add_argument("--verbose", action="store_true", help="also show what the gate and the playbook print")
    given = parser.parse_args()
    chosen = {p: [s for s in STATES if p == s.release or fnmatch.fnmatch(s.name, p)] for p in given.patterns}
    if not given.path:
        parser.error("set OPENSHIFT_ANSIBLE to the path of a git checkout of openshift-ansible")
    if not all(chosen.values()):
        parser.error(f"no state matches. Choose from: {', '.join(state.name for state in STATES)}")
    if isolation.obstacle():
        parser.error(f"the comparison {isolation.obstacle()}")
    states = list({state.name: state for matching in chosen.values() for state in matching}.values())
    for release in {state.release for state in states}:
        checkout.branch(given.path, release)
    return Path(given.path).resolve(), states, given.verbose


def _prove_containment(hosts):
    controller = ConfinedController("2.16")
    inventory = controller.dir / "hosts"
    inventory.write_text(hosts.inventory(new_workers=["worker-2"]))
    containment.prove(controller, inventory)
    hosts.reset()


def _outcomes(state, cluster, hosts, copy):
    new_scene = RELEASES[state.release][0]
    with new_scene(cluster, hosts, **state.scene) as scene:
        has_remedy = state.plant(scene)
        first = try_both(state, scene, copy)
    yield first
    findings = [finding for finding in first.gate.findings if finding.code in (*state.blocks, state.warns)]
    if has_remedy and findings:
        # On a new scene: the operator follows the remedy instead of running the playbook, not after it.
        with new_scene(cluster, hosts, **state.scene) as scene:
            state.plant(scene)(findings[0])
            yield try_both(state.remedied(), scene, copy)


def _print_row(outcome):
    state, blocking = outcome.state, outcome.gate.blocking_codes
    gate = f"blocks: {', '.join(blocking)}" if blocking else "passes"
    gate += f"; warns: {', '.join(outcome.warnings)}" if outcome.warnings else ""
    went = f"gets past: {state.enough}" if outcome.was_ended else "completes"
    playbook = f"stops at: {outcome.stopped_at}" if outcome.stopped_at else went
    verdict = "SURPRISE" if not outcome.is_as_expected else "agree" if outcome.agrees else "differ, as intended"
    print(f"| {state.name} | {gate} | {playbook} | {verdict} |", flush=True)
    if not outcome.is_as_expected:
        problems = [f"{f.code}: {f.summary}" for f in outcome.gate.findings if f.status not in ("pass", "skip")]
        failures = [line[:900] for line in outcome.playbook.output.splitlines() if line.startswith(_FAILURES)]
        print(*problems, *(failures[-4:] or [outcome.playbook.output[-1500:]]), sep="\n", file=sys.stderr, flush=True)


def _print_totals(outcomes):
    expected = [outcome for outcome in outcomes if outcome.is_as_expected]
    intended = [outcome.state for outcome in expected if not outcome.agrees]
    stopped = sum(bool(outcome.agrees and outcome.stopped_at) for outcome in expected)
    agreed, surprises = len(expected) - len(intended), len(outcomes) - len(expected)
    print(f"\n{len(outcomes)} states: {agreed} agree ({stopped} stop both, {agreed - stopped} stop neither), ", end="")
    print(f"{len(intended)} differ as intended, {surprises} surprise.")
    for state in intended:
        print(f"- {state.name}: {state.differs}")
    return 1 if surprises else 0


_FAILURES = ("fatal:", "failed:", "ERROR!")

if __name__ == "__main__":
    sys.exit(main())
