"""The lines that the layout draws."""

import ast
import socket
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest

from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import NAMES
from tests.generate import OUTSIDE_THE_GATE
from tests.lab.in_process import impurities, require_plain
from tests.lab.tools import REPO

PLUGINS = REPO / "plugins"
UTILS = PLUGINS / "module_utils"
LAYERS = ["core", "playbooks", "sources", "runner", "checks", "watch"]


def nodes_of(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            yield path, node


def is_version(node):
    parts = [getattr(part, "value", None) for part in node.elts] if isinstance(node, ast.Tuple) else []
    return bool(parts) and parts[0] in (3, 4) and all(isinstance(part, int) for part in parts)


def test_every_check_has_one_home_and_is_registered():
    assert {path.parent.name for path in UTILS.glob("checks/*/check.py")} == {*NAMES, *OUTSIDE_THE_GATE}


def test_only_playbooks_compares_versions():
    found = {
        str(path.relative_to(UTILS))
        for path, node in nodes_of(PLUGINS)
        if isinstance(node, ast.Compare) and any(map(is_version, [node.left, *node.comparators]))
    }

    # These two parse what people write.
    assert {name for name in found if not name.startswith("playbooks/")} == {"core/versions.py", "core/values.py"}


def test_a_layer_imports_only_from_those_below_it():
    upward = set()
    for path, node in nodes_of(UTILS):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = Path(path.parents[node.level - 1], *(node.module or "").split("."))
            importer, imported = (LAYERS.index(end.relative_to(UTILS).parts[0]) for end in (path, target))
            upward |= {(path.name, node.module)} if imported > importer else set()

    assert upward == set()


@pytest.mark.parametrize(
    "slip",
    [
        time.monotonic,
        lambda: datetime.now(timezone.utc),
        lambda: socket.getaddrinfo("127.0.0.1", None),
        lambda: socket.socket().close(),
        Path(__file__).read_text,
    ],
)
def test_the_watch_on_every_judge_notices_a_clock_a_socket_and_a_file(slip):
    with impurities() as calls:
        slip()

    assert calls


def test_the_watch_on_what_is_collected_notices_a_live_object():
    with pytest.raises(AssertionError, match="is not plain data"):
        require_plain({"host": [lambda: None]})


def test_no_imported_name_is_also_a_file_beside_its_module():
    """Ansible 2.9 would take `from .judge import judge` for judge/judge.py, and fail to pack the module."""
    clashes = []
    for path in UTILS.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level and node.module:
                source = path.parents[node.level - 1].joinpath(*node.module.split(".")).with_suffix(".py")
                names = [alias.name for alias in node.names if source.is_file()]
                clashes += [f"{path}: {name}" for name in names if source.with_name(f"{name}.py").exists()]

    assert clashes == []


def imports_of(folder):
    """Yield each file, and the path within module_utils of each module that it imports."""
    for path, node in nodes_of(folder):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = Path(path.parents[node.level - 1], *(node.module or "").split("."))
            yield from ((path, (module / alias.name).relative_to(UTILS).parts) for alias in node.names)


def test_no_check_imports_another_and_the_shared_rules_import_none():
    crossing = {
        (str(path.relative_to(UTILS)), imported[1])
        for path, imported in imports_of(UTILS / "checks")
        if imported[0] == "checks" and imported[1] not in ("common", path.relative_to(UTILS).parts[1])
    }

    assert crossing == set()


@pytest.mark.parametrize("name", ["Node", "Machine", "MachineSet", "Csr", "Selector"])
def test_each_kubernetes_object_has_one_model(name):
    (home,) = (path for path, node in nodes_of(UTILS) if isinstance(node, ast.ClassDef) and node.name == name)

    assert home.parent == UTILS / "sources/kube"
