"""Shortens the start of each Ansible command in the tests. It changes no behaviour.

Ansible compiles a collection's files on every run, and never writes bytecode for them. This keeps that bytecode in the
folder LAB_BYTECODE. Benchmarks, and the tests of the installation, run without it.
"""

import builtins
import contextlib
import gc
import importlib.util
import marshal
import os

_compile = builtins.compile
_FOLDER = os.environ.get("LAB_BYTECODE")


def _compile_once(source, filename, mode, flags=0, dont_inherit=False, *arguments, **options):
    if "/ansible_collections/" not in str(filename) or not isinstance(source, bytes) or flags:
        return _compile(source, filename, mode, flags, dont_inherit, *arguments, **options)
    # The hash is keyed with the version of the bytecode.
    path = os.path.join(_FOLDER, importlib.util.source_hash(filename.encode() + source).hex())
    with contextlib.suppress(OSError), open(path, "rb") as stored:
        return marshal.loads(stored.read())
    code = _compile(source, filename, mode, flags, dont_inherit, *arguments, **options)
    with contextlib.suppress(OSError):
        with open(f"{path}.{os.getpid()}", "wb") as stored:
            stored.write(marshal.dumps(code))
        os.rename(stored.name, path)
    return code


if _FOLDER:
    builtins.compile = _compile_once
    gc.set_threshold(200_000)
