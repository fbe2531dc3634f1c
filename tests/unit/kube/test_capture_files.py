"""Folders and archives as they arrive: repacked, cut short, or holding what no capture does."""

import gzip
import io
import json
import lzma
import os
import random
import tarfile

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.capture import archive, limits
from tests.lab import manifests
from tests.lab.in_process import as_task

CSRS = "cluster-scoped-resources/certificates.k8s.io/certificatesigningrequests"
VERSIONS = "cluster-scoped-resources/config.openshift.io/clusterversions.yaml"
STAMP = {"timestamp": "2020-01-01 00:00:00.1 +0000 UTC m=+0.1\n"}
NOISE = random.Random(0).getrandbits(8 << 18).to_bytes(1 << 18, "big")


def listed(*names):
    return {"apiVersion": "v1", "items": [manifests.csr(name) for name in names], "kind": "List"}


ONE = {**STAMP, f"{CSRS}/a.yaml": yaml.safe_dump(manifests.csr("a"))}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def tar(files, **options):
    """A content is text, bytes, or the fields of a header that has none."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", **options) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            data = b"" if isinstance(content, dict) else content.encode() if isinstance(content, str) else content
            for field, value in (content if isinstance(content, dict) else {"size": len(data)}).items():
                setattr(entry, field, value)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def overwritten(content):
    return content[:99_000] + bytes(16) + content[99_016:]


@pytest.fixture
def counted(tmp_path):
    """How many requests csr_backlog finds in an archive or a path, or why it cannot read that."""

    def count(content):
        path = content if isinstance(content, os.PathLike) else tmp_path / "capture"
        if path is not content:
            path.write_bytes(content)
        told = as_task("csr_backlog", {"must_gather": str(path), "max_pending": 99})
        assert told.codes in (["ok"], ["capture_unreadable"])
        return told.summary if told.blocks else told.evidence["total"]

    return count


SAME = {
    "dot": tar(under(".", ONE)),
    "absolute": tar(under("/home/namespaces/case 1/must-gather", ONE)),
    "long names": tar(under("x" * 200, ONE), format=tarfile.GNU_FORMAT),
    "macOS": tar({**ONE, f"{CSRS}/._a.yaml": b"\0\5\x16\7"}),
    "CRLF": tar({**STAMP, f"{CSRS}.yaml": yaml.safe_dump(listed("a")).replace("\n", "\r\n")}),
    "JSON": tar({**STAMP, f"{CSRS}.yaml": json.dumps(listed("a"))}),
    "list and file": tar({**ONE, f"{CSRS}.yaml": yaml.safe_dump(listed("a"))}),
    "several streams": gzip.compress(tar(ONE)[:700]) + gzip.compress(tar(ONE)[700:]) + bytes(99),
    "a plug-in's image": tar({**under("mg", STAMP), **under("mg/a", {**ONE, VERSIONS: ""}), f"mg/b/{CSRS}/b.yaml": ""}),
    "a way out": tar({**ONE, f"../{CSRS}/b.yaml": "", f"{CSRS}/../../x/b.yaml": ""}),
    "damage elsewhere": tar({**ONE, "namespaces/x/core/pods.yaml": "{"}),
}
LARGE = tar({**ONE, "log": NOISE})
REFUSED = {
    "empty": (b"", "not a tar archive"),
    "text": (gzip.compress(b"a log\n" * 999), "not a tar archive"),
    "zip": (b"PK\3\4", "zip archive, which has to be unpacked first"),
    "Insights": (tar({"config/node/a.json": "{}"}), "Insights archives and nested archives"),
    "two": (tar({**under("before", ONE), **under("after", ONE)}), "several must-gathers (after/, before/)"),
    "cut gz": (gzip.compress(LARGE)[:-9999], "cut short"),
    "cut xz": (lzma.compress(LARGE, preset=0)[:-9999], "cut short"),
    "damaged xz": (overwritten(lzma.compress(LARGE, preset=0)), "damaged"),
    "checksum": (overwritten(gzip.compress(LARGE)), "damaged"),
    "cut between files": (tar(ONE)[:1024], "cut short"),
    "symbolic link": (
        tar({**ONE, f"{CSRS}/b.yaml": {"type": tarfile.SYMTYPE, "linkname": "a.yaml"}}),
        "never followed",
    ),
    "empty file": (tar({**ONE, f"{CSRS}/b.yaml": ""}), "b.yaml is cut short"),
    "cut list": (tar({**STAMP, f"{CSRS}.yaml": yaml.safe_dump(listed("a")).partition("kind: List")[0]}), "cut short"),
    "deep": (tar({**ONE, f"{CSRS}/b.yaml": "[" * 200 + "a"}), "damaged or too large"),
    "no time": (tar({f"{CSRS}/a.yaml": ONE[f"{CSRS}/a.yaml"]}), "no timestamp file"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_repacked_capture_reads_the_same(counted, name):
    assert counted(SAME[name]) == 1


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_is_named(counted, name):
    content, cause = REFUSED[name]

    assert cause in counted(content)


def test_a_list_and_single_files_are_merged(counted):
    assert counted(tar({**ONE, f"{CSRS}.yaml": yaml.safe_dump(listed("b", "c"))})) == 3


def test_a_parsers_error_quotes_nothing(counted):
    problem = counted(tar({**ONE, f"{CSRS}/b.yaml": "source: *hush\n"}))

    assert "b.yaml is damaged" in problem
    assert "hush" not in problem


@pytest.mark.parametrize(("kind", "cause"), [(tarfile.REGTYPE, "more than 20 GiB"), (tarfile.XHDTYPE, "damaged")])
def test_a_vast_entry_is_refused_by_its_header(counted, kind, cause):
    entry = tarfile.TarInfo("vast")
    entry.size, entry.type = 21 << 30, kind

    assert cause in counted(gzip.compress(tar(ONE)[:1024] + entry.tobuf(tarfile.GNU_FORMAT)))


def test_the_other_limits_hold(counted, monkeypatch):
    monkeypatch.setattr(limits, "MOST_FILE_BYTES", 2 << 20)
    assert "b.yaml is larger than 2 MiB" in counted(tar({**ONE, f"{CSRS}/b.yaml": bytes(3 << 20)}))

    monkeypatch.setattr(limits, "MOST_ENTRIES", 2)
    assert "more than 2 entries" in counted(LARGE)


def test_nothing_leads_out_of_a_folder(counted, tmp_path):
    for folder in ("capture", "outside"):
        for name, text in ONE.items():
            (tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / name).write_text(text)
    capture, other = tmp_path / "capture", tmp_path / "capture" / CSRS / "b.yaml"
    (capture / "elsewhere").symlink_to(tmp_path)
    assert counted(capture) == 1

    other.symlink_to(tmp_path / "outside" / CSRS / "a.yaml")
    assert "never followed" in counted(capture)

    other.unlink()
    os.mkfifo(other)
    assert "never followed" in counted(capture)
    assert "neither a folder nor a file" in counted(other)
    assert "no such file or directory" in counted(tmp_path / "absent")


@pytest.fixture
def passes(monkeypatch):
    """One entry for each time that an archive is decompressed from its start."""
    started = []
    monkeypatch.setattr(archive._Stream, "__init__", counting(archive._Stream.__init__, started))
    return started


def counting(function, calls):
    def counted_call(*arguments, **options):
        calls.append(arguments)
        return function(*arguments, **options)

    return counted_call


MANY = {
    f"{CSRS}/csr-{number}.yaml": ONE[f"{CSRS}/a.yaml"].replace("name: a", f"name: csr-{number}") for number in range(30)
}
OTHER_KINDS = {
    f"namespaces/app-{number}/core/configmaps.yaml": json.dumps({"kind": "ConfigMapList", "items": [], "x": "y" * 9999})
    for number in range(5)
}
RULES = [{"kind": "configmaps", "namespace": f"app-{number}", "absent": True} for number in (3, 0, 4)]
PACKERS = {"gzip": lambda plain: gzip.compress(plain, 1), "xz": lambda plain: lzma.compress(plain, preset=0)}


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize("seed", range(3))
def test_an_archive_in_any_order_takes_one_pass_and_site_rules_one_more(counted, passes, tmp_path, packer, seed):
    files = list({**STAMP, **MANY, **OTHER_KINDS, "log": NOISE}.items())
    random.Random(seed).shuffle(files)

    assert (counted(PACKERS[packer](tar(dict(files)))), len(passes)) == (30, 1)
    passes.clear()
    told = as_task("site_rules", {"must_gather": str(tmp_path / "capture"), "rules": RULES})
    assert (told.codes, len(passes)) == (["ok"], 2)


def test_files_that_no_check_reads_take_no_room_from_those_that_it_does(counted, passes, monkeypatch):
    monkeypatch.setattr(limits, "MOST_KEPT_BYTES", 1 << 17)
    monkeypatch.setattr(limits, "MOST_UNCOMPRESSED_BYTES", 1 << 12)
    filler = {f"namespaces/app-{number}/core/pods.yaml": NOISE[: 1 << 16] for number in range(4)}

    assert (counted(PACKERS["xz"](tar({**filler, **STAMP, **MANY}))), len(passes)) == (30, 1)


def test_an_archive_whose_objects_do_not_fit_is_refused_after_the_second_pass(counted, passes, monkeypatch):
    monkeypatch.setattr(limits, "MOST_KEPT_BYTES", 1 << 12)

    assert "so unpack it first" in counted(PACKERS["gzip"](tar({**STAMP, **MANY})))
    assert len(passes) == 2


def test_a_pass_has_a_time_limit(counted, monkeypatch):
    monkeypatch.setattr(limits, "MOST_SECONDS_A_PASS", -1)

    assert "takes more than -1 s" in counted(gzip.compress(LARGE))
