"""The whole gate on a must-gather of 1 GB, against only listing that archive."""

import random
import shutil

from tests.benchmarks.measure import held, medians
from tests.lab import oc, processes

UNPACKED_BYTES = 10**9
PODS = 1500


def capture(site, ansible, rounds):
    folder, archive = ansible.dir / "must-gather", ansible.dir / "must-gather.tar.gz"
    _pad(oc.must_gather(site.cluster, folder) / oc.IMAGE_FOLDER)
    # In the order of their names, the objects that the checks read lie all over the archive.
    packing = processes.spawn("tar", "--sort=name", "-czf", archive, "-C", folder, ".", log=ansible.dir / "tar.log")
    assert packing.wait(900) == 0
    entries = sum(1 for _ in folder.rglob("*"))
    shutil.rmtree(folder)

    def gate():
        run = ansible.preflight("", preflight_must_gather=archive)
        assert {"control_plane", "cluster_health"} <= set(run.report.passed), run
        return run

    ours, theirs = medians(rounds, gate, lambda: ansible.run(shutil.which("tar"), "-tzf", archive))
    packed = archive.stat().st_size / 10**6
    print(f"The gate on a .tar.gz of 1 GB ({packed:.0f} MB packed, {entries:,} entries): {ours}; tar -tzf: {theirs}")
    yield held("time against tar -tzf", ours.seconds / theirs.seconds, 2)
    yield held("MB", ours.megabytes, 300)


def _pad(root):
    """With more pods and their logs, which are most of a real one. Each log is far longer than gzip looks back."""
    chance = random.Random(0)
    lines = (
        f"2026-01-01T10:{n // 60 % 60:02}:{n % 60:02}.{chance.randrange(10**9):09}Z I0101 controller.go:"
        f'{chance.randrange(900)}] "Syncing" key="openshift-{chance.randrange(70)}/pod-{chance.randrange(4096):x}" '
        f"result=unchanged attempts=1 queue=default\n"
        for n in range(10**4)
    )
    log = "".join(lines).encode()[: UNPACKED_BYTES // PODS // 2]
    pod = next(root.glob("namespaces/openshift-etcd/pods/*/*.yaml")).read_bytes()
    for number in range(PODS):
        name = f"pod-{number}"
        home = root / f"namespaces/openshift-{'adfkmz'[number % 6]}{number % 72}/pods/{name}"
        (home / "main/main/logs").mkdir(parents=True)
        (home / f"{name}.yaml").write_bytes(pod)
        for file in ("current.log", "previous.log"):
            (home / "main/main/logs" / file).write_bytes(log)
