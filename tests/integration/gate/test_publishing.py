"""Galaxy's importer and ansible-test's sanity tests accept the tarball. All of it runs offline."""

import shutil
import sys
import tarfile
from pathlib import Path

import ansible_test
import pytest

from tests.lab.tools import REPO

SANITY = Path(ansible_test.__file__).parent / "_util/controller/sanity"
# ansible-test installs packages for these. The test below runs those that it can with the ones at hand.
NEED_THE_INTERNET = (
    "ansible-doc",
    "changelog",
    "import",
    "pep8",
    "pylint",
    "runtime-metadata",
    "validate-modules",
    "yamllint",
)


@pytest.fixture
def unpacked(tarball, ansible):
    """Makes the controller work inside the unpacked collection."""
    root = ansible.dir / "ansible_collections/scaleup/preflight"
    with tarfile.open(tarball) as archive:
        archive.extractall(root, filter="data")
    (root / "tests").mkdir()
    shutil.copy(REPO / "tests/config.yml", root / "tests")
    ansible.env["ANSIBLE_COLLECTIONS_PATH"] = str(ansible.dir)
    ansible.cwd = root
    return root


def test_galaxy_importer_takes_the_tarball_without_a_warning(tarball, ansible):
    # `make lint` has run ansible-lint.
    ansible.env["GALAXY_IMPORTER_RUN_ANSIBLE_LINT"] = "false"

    run = ansible.run("python", "-m", "galaxy_importer.main", tarball)

    assert (run.rc, "Importer processing completed successfully" in run.output) == (0, True)
    assert [line for line in run.output.splitlines() if line.startswith(("WARNING", "ERROR"))] == []


def test_the_sanity_tests_that_install_nothing(unpacked, ansible):
    skipped = [word for name in NEED_THE_INTERNET for word in ("--skip-test", name)]

    run = ansible.run("ansible-test", "sanity", "--python", "{}.{}".format(*sys.version_info), *skipped)

    assert (run.rc, run.output.count("Running sanity test") > 10) == (0, True)


def test_validate_modules(tarball, unpacked, ansible):
    modules = sorted(str(path.relative_to(unpacked)) for path in unpacked.glob("plugins/modules/[a-z]*.py"))
    options = ["--format", "json", "--arg-spec", "--collection", "ansible_collections/scaleup/preflight"]

    run = ansible.run(
        "python",
        SANITY / "validate-modules/validate.py",
        *options,
        "--collection-version",
        tarball.name.split("-")[2][:-7],
        *modules,
    )

    assert (run.rc, '"errors": [\n' in run.output) == (0, False)


def test_pep8_and_the_runtime_metadata(unpacked, ansible):
    ignored = ",".join(
        line for line in (SANITY / "pep8/current-ignore.txt").read_text().splitlines() if line[:1].isalpha()
    )

    pep8 = ansible.run("python", "-m", "pycodestyle", "--max-line-length=160", f"--ignore={ignored}", "plugins")
    runtime = ansible.run("python", SANITY / "code-smell/runtime-metadata.py", "meta/runtime.yml")

    assert [(run.rc, run.output) for run in (pep8, runtime)] == [(0, "")] * 2
