"""What one Ansible command did, with the questions that tests ask of it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path


class Record(dict):
    """A part of the report. Its keys can also be read as attributes."""

    def __getattr__(self, key):
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"no {key!r} in {self}") from None


@dataclass(repr=False)
class Run:
    rc: int
    output: str
    seconds: float
    report_dir: Path
    leftover_processes: list[str]

    def __repr__(self):
        lines = [f"<Run: exit {self.rc} after {self.seconds:.1f} s"]
        if (self.report_dir / "preflight.json").exists():
            lines += [f"  {f.status} {f.code} on {f.subject}: {f.summary}" for f in self.findings]
        return "\n".join([*lines, self.output[-3000:], ">"])

    @property
    def report(self):
        path = self.report_dir / "preflight.json"
        assert path.exists(), f"no report was written: {self!r}"
        return json.loads(path.read_text(), object_hook=Record)

    @property
    def findings(self):
        return [finding for result in self.report.results for finding in result.findings]

    @property
    def codes(self):
        return sorted({finding.code for finding in self.findings})

    @property
    def blocking_codes(self):
        return sorted({f.code for f in self.findings if f.status in ("fail", "error") and not f.get("waiver")})

    def finding(self, code):
        """The first finding with this code."""
        found = [finding for finding in self.findings if finding.code == code]
        assert found, f"no finding {code}: {self!r}"
        return found[0]

    def result(self, check, host=None):
        """The first result of this check, or the one for `host`."""
        found = [result for result in self.report.results if result.check == check and host in (None, result.host)]
        assert found, f"no result of {check} for {host or 'any host'}: {self!r}"
        return found[0]
