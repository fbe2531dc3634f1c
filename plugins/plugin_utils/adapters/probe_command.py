"""Build the shell command that runs the probe on a host, and parse the answers in its output."""

from __future__ import annotations

import base64
import functools
import json
import re
import secrets
import shlex
import zlib
from pathlib import Path
from typing import Any, Sequence

from ...module_utils.sources.hosts.questions import Question

MOST_ANSWER_BYTES = 64 * 1024 * 1024
PYTHONS = ("python3", "/usr/libexec/platform-python", "python", "python2")

# In the order in which they import each other.
_PARTS = {
    "support": (),
    "files": (),
    "network": (),
    "system": ("files",),
    "etcd": ("files",),
    "services": (),
    "neighbours": (),
    "name_servers": (),
    "registries": ("network",),
    "package_query": (),
    "packages": ("package_query",),
    "main": (),
}
_BOOTSTRAP = """\
import base64, json, types, zlib
r = json.loads(zlib.decompress(base64.b64decode(sys.argv[1])).decode())
sys.modules["probe"] = types.ModuleType("probe")
sys.modules["probe"].__path__ = []
for n, s in r["parts"]:
    m = sys.modules["probe." + n] = types.ModuleType("probe." + str(n))
    m.__package__, m.SOURCE = "probe", s
    exec(compile(s, n, "exec"), m.__dict__)
m.main(r)
"""


class ProbeCommand:
    """One run of the probe. The answer has a marker, because login banners and shell profiles also print text."""

    def __init__(self, questions: Sequence[Question], seconds: float) -> None:
        self.questions = questions
        self._seconds = seconds
        self._mark = f"preflight-{secrets.token_hex(6)}"

    def text(self, interpreter: str | None) -> str:
        needed = {question.function.partition(".")[0] for question in self.questions}
        needed |= {"support", "main", *(other for part in needed for other in _PARTS[part])}
        request = {
            "mark": self._mark,
            "seconds": self._seconds,
            "parts": [(part, _source(part)) for part in _PARTS if part in needed],
            "questions": [(question.function, json.loads(question.arguments)) for question in self.questions],
        }
        packed = base64.b64encode(zlib.compress(json.dumps(request).encode())).decode()
        # -B writes no bytecode, and -E and -S keep the host's own Python settings out.
        pythons = [shlex.split(interpreter)] if interpreter else [[name] for name in PYTHONS]
        tries = [
            f'command -v {shlex.quote(p[0])} >/dev/null && exec {shlex.join(p)} -BES -c "$0" "$1"' for p in pythons
        ]
        script = "; ".join([*tries, f"echo {self._mark} no-python"])
        # One line, since csh cannot quote a line break. The working directory must not shadow the standard library.
        bootstrap = f"import sys; del sys.path[0]; exec({json.dumps(_BOOTSTRAP)})"
        return shlex.join(["/bin/sh", "-c", script, bootstrap, packed])

    def found_no_python(self, output: str) -> bool:
        return f"{self._mark} no-python" in output

    def answers(self, output: str) -> dict[Question, Any] | None:
        match = re.search(rf"{self._mark} answer ([A-Za-z0-9+/=]+) end", output)
        if not match:
            return None
        try:
            unpacked = zlib.decompressobj().decompress(base64.b64decode(match.group(1)), MOST_ANSWER_BYTES)
            return dict(zip(self.questions, json.loads(unpacked)))
        except (ValueError, zlib.error):
            return None

    def complaint(self, output: str) -> str:
        """Return the last line of the output that is not part of the probe's answer."""
        lines = [line.strip() for line in output.partition(self._mark)[0].splitlines()]
        said = [line for line in lines if line and not re.match(r"debug\d|(Shared c|C)onnection to .* closed\.$", line)]
        return said[-1][:300].rstrip(".") if said else "it printed nothing"


@functools.lru_cache(maxsize=None)
def _source(part: str) -> str:
    return (Path(__file__).parents[1] / "probe" / f"{part}.py").read_text(encoding="ascii")
