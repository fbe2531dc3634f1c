"""The whole gate on large must-gathers, and on archives whose order is the worst for it."""

import random
import shutil

from tests.benchmarks.measure import held, medians
from tests.lab import manifests, oc, processes

UNPACKED_BYTES = 10**9
PODS = 1500
CSRS = 3000
FILLER_BYTES = 128 << 20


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


def archives(site, ansible, rounds):
    site.cluster.apply(manifests.csr("issued", state="Issued"))
    folder = oc.must_gather(site.cluster, ansible.dir / "must-gather")
    csrs = _add_csrs(folder / oc.IMAGE_FOLDER)
    others = [path for path in folder.rglob("*") if path.is_file() and path not in csrs]
    # The checks read the CSRs in the order of their names, and a file system lists them in any order.
    random.Random(0).shuffle(csrs)
    yield from _against_folder(f"{CSRS:,} CSRs in no order", folder, [*others, *csrs], "gz", ansible, rounds)
    filler = _add_objects(folder / oc.IMAGE_FOLDER)
    yield from _against_folder("128 MB of objects first", folder, [*filler, *others, *csrs], "xz", ansible, rounds)


def _against_folder(title, folder, files, suffix, ansible, rounds):
    archive, names = ansible.dir / f"must-gather.tar.{suffix}", ansible.dir / "names"
    names.write_text("".join(f"{path.relative_to(folder)}\n" for path in files))
    processes.run("tar", "-caf", archive, "-C", folder, "-T", names, env={"XZ_OPT": "-1"}, timeout=900)

    def gate(path):
        run = ansible.preflight("", preflight_must_gather=path)
        assert run.finding("csr_backlog.ok").evidence.total > CSRS, run
        return run

    packed, unpacked, listed = medians(
        rounds, lambda: gate(archive), lambda: gate(folder), lambda: ansible.run(shutil.which("tar"), "-tf", archive)
    )
    print(f"A .tar.{suffix} with {title}: {packed}; as a folder: {unpacked}; tar -tf: {listed}")
    yield held("time against the folder plus tar -tf", packed.seconds / (unpacked.seconds + listed.seconds), 3)


def _add_csrs(root):
    original = next(root.glob("cluster-scoped-resources/certificates.k8s.io/*/issued.yaml"))
    paths = [original.with_name(f"csr-{number:04}.yaml") for number in range(CSRS)]
    for path in paths:
        path.write_text(original.read_text().replace("name: issued", f"name: {path.stem}"))
    return paths


def _add_objects(root):
    """Add lists of pods in other namespaces, which no check reads."""
    pods = (root / "namespaces/openshift-etcd/core/pods.yaml").read_bytes()
    paths = [root / f"namespaces/app-{number}/core/pods.yaml" for number in range(FILLER_BYTES >> 20)]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes((pods * (1 + (1 << 20) // len(pods)))[: 1 << 20])
    return paths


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
