"""Run the real scaleup.yml beside the gate, state by state, and print what each made of it."""

import argparse
import fnmatch
import os
import sys
import tempfile
from pathlib import Path

from tests.compare import checkout, containment, labs
from tests.compare.states import STATES
from tests.lab import isolation


def main():
    path, states, given = _arguments()
    containment.enter(path)
    rows = []
    for release in dict.fromkeys(state.release for state in states):
        copy = checkout.Copy(path, release, Path(tempfile.mkdtemp()))
        print(f"\nopenshift-ansible release-{release} at {copy.commit}\n")
        print("| State | Gate | Playbook | They |\n|---|---|---|---|", flush=True)
        for row in labs.rows([state.name for state in states if state.release == release], copy, given.jobs):
            rows.append(row)
            print(f"| {row.state} | {row.gate} | {row.playbook} | {row.verdict} |", flush=True)
            if given.verbose or row.is_surprise:
                print(row.output if given.verbose else row.problems, file=sys.stderr, flush=True)
    return _print_totals(rows)


def _arguments():
    parser = argparse.ArgumentParser("make compare OPENSHIFT_ANSIBLE=PATH ARGS=...", description=__doc__)
    parser.add_argument("path", help="a git checkout of openshift-ansible, which is only read")
    parser.add_argument("patterns", nargs="*", default=["*"], help="a release, or names of states with wildcards")
    parser.add_argument("--verbose", action="store_true", help="also show what the gate and the playbook print")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="labs to run side by side")
    given = parser.parse_args()
    chosen = {p: [s for s in STATES.values() if p == s.release or fnmatch.fnmatch(s.name, p)] for p in given.patterns}
    if not given.path:
        parser.error("set OPENSHIFT_ANSIBLE to the path of a git checkout of openshift-ansible")
    if not all(chosen.values()):
        parser.error(f"no state matches. Choose from: {', '.join(STATES)}")
    if given.jobs < 1:
        parser.error("--jobs must be 1 or more")
    if isolation.obstacle():
        parser.error(f"the comparison {isolation.obstacle()}")
    states = list({state.name: state for matching in chosen.values() for state in matching}.values())
    for release in {state.release for state in states}:
        checkout.branch(given.path, release)
    return Path(given.path).resolve(), states, given


def _print_totals(rows):
    surprises = [row for row in rows if row.is_surprise]
    intended = [row for row in rows if row.differs and not row.is_surprise]
    agreed = [row for row in rows if not row.differs and not row.is_surprise]
    stopped = sum(row.blocks for row in agreed)
    print(
        f"\n{len(rows)} states: {len(agreed)} agree ({stopped} stop both, {len(agreed) - stopped} stop neither), ",
        end="",
    )
    print(f"{len(intended)} differ as expected, {len(surprises)} surprise.")
    for row in intended:
        print(f"- {row.state}: {row.differs}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
