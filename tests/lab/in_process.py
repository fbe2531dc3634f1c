"""Run checks in this process, with the product's own runner, and hold each run to the contract."""

import contextlib
import dataclasses
import enum
import gc
import json
import pickle
import re
import sys
from datetime import datetime, timedelta
from ipaddress import IPv4Network, IPv6Network

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import (
    CONTROLLER,
    Finding,
    Result,
    observe,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.request import Request, scaleup_of
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.run import collect, task_request, task_sources
from ansible_collections.scaleup.preflight.plugins.module_utils.runner.sources import Sources
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Hosts
from ansible_collections.scaleup.preflight.plugins.module_utils.watch.check import CHECK as JOIN_STATUS
from ansible_collections.scaleup.preflight.plugins.plugin_utils.adapters.arguments import validated
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.registry import CHECKS
from tests.lab.run import Record

BY_NAME = {check.name: check for check in CHECKS}
MODULES = {**BY_NAME, JOIN_STATUS.name: JOIN_STATUS}

_PLAIN = (type(None), bool, int, float, str, bytes, range, datetime, timedelta, enum.Enum, IPv4Network, IPv6Network)
_IMPUREMODULES = ("time", "posix", "io", "_io", "_socket", "_ssl", "_posixsubprocess", "_thread", "select")
_ONLY_TEXT = {"fspath", "_path_normpath", "_path_splitroot_ex"}
_IMPURE_METHODS = ("datetime.now", "datetime.utcnow", "date.today")
_DESTROYS = re.compile(
    r"oc (-n \S+ )?(delete (?!pod)|set data|apply|replace|adm ocp-certificates)|\brm |member remove|redeploy-ca|"
    r"(?i:\b(wipe|delete (it|them|that|the(?! old pod)|those))\b)"
)


class Told:
    """What one check told the operator."""

    def __init__(self, results, seen=None):
        self.results, self.seen = results, seen
        self.hosts = [result.host for result in results]
        self.findings = [Record(finding) for result in results for finding in result.to_dict()["findings"]]
        self.codes = [finding.code.partition(".")[2] for finding in self.findings]
        self.verdicts = [f"{finding.status} {code}" for finding, code in zip(self.findings, self.codes)]
        self.said = [(code, finding.status, finding.subject) for finding, code in zip(self.findings, self.codes)]
        self.blocks = any(result.status.blocks for result in results)
        self.status, self.summary, self.remedy, self.evidence = (
            self.findings[0][part] for part in ("status", "summary", "remedy", "evidence")
        )
        self.text = json.dumps(self.findings)

    def __repr__(self):
        return self.text

    @property
    def only(self):
        (finding,) = self.findings
        return finding


def as_role(names, inventory, visitor=lambda *_: (), cluster=None):
    """One Told for each check. `cluster` stands in for the one that the inventory leads to."""
    scaleup = scaleup_of(inventory)
    request = Request(inventory, scaleup, scaleup.is_3x)
    sources = Sources(request, Hosts(visitor))
    if cluster:
        sources.cluster = cluster
    if cluster or inventory.setting("preflight_kubeconfig", ()):
        request = dataclasses.replace(request, cluster_release=sources.release)
    return _run(names, request, sources)


def as_task(name, options, inventory=None, host=CONTROLLER, visitor=lambda *_: (), cluster=None):
    check = MODULES[name]
    options = observe(lambda: validated(options, check.options))
    if isinstance(options, Finding):
        return Told([Result(name, [options])])
    request = task_request(check, options, inventory or Inventory({}), host, None)
    if cluster:
        sources = Sources(request, Hosts(visitor))
        sources.cluster = cluster
    else:
        request, sources = task_sources(check, request, Hosts(visitor))
    return _run([name], request, sources)[0]


def _run(names, request, sources):
    return [_judged(one, sources.now) for one in collect([MODULES[name] for name in names], request, sources)]


def _judged(collected, now):
    require_plain(collected.seen)
    stored = dataclasses.replace(collected, seen=pickle.loads(pickle.dumps(collected.seen)))
    # The first time also imports what the judge needs.
    results = collected.judge(now)
    with impurities() as calls:
        again = stored.judge(now)
    assert calls == [], f"the judge of {collected.check.name} does I/O or reads a clock: {calls}"
    assert again == results
    declared = {code.name for code in collected.check.all_codes}
    assert {finding.name for result in results for finding in result.findings} <= declared
    for finding in (finding for result in results for finding in result.findings):
        assert keeps_a_copy(finding.remedy), f"this remedy destroys something, and keeps no copy: {finding.remedy}"
    return Told(results, collected.seen)


def keeps_a_copy(remedy):
    """Whether the remedy says how to keep a copy before anything that overwrites or deletes."""
    destroys = _DESTROYS.search(remedy)
    return not destroys or bool(re.search(r"(?i)\bcopy\b|\bback (etcd )?up\b|\bbackup\b", remedy[: destroys.start()]))


def require_plain(value):
    waiting, met = [value], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, _PLAIN) or id(value) in met:
            continue
        met.add(id(value))
        if dataclasses.is_dataclass(value):
            waiting += [getattr(value, field.name) for field in dataclasses.fields(value)]
        elif isinstance(value, dict):
            waiting += [*value, *value.values()]
        else:
            assert isinstance(value, (list, tuple, set, frozenset)), f"{type(value)} is not plain data"
            waiting += value


@contextlib.contextmanager
def impurities():
    """The calls that this thread makes into the operating system or to a clock."""
    calls = []

    def note(frame, event, function):
        if event == "c_call" and (function.__module__ in _IMPUREMODULES or function.__qualname__ in _IMPURE_METHODS):
            calls.extend({function.__qualname__} - _ONLY_TEXT)
        elif event == "call" and frame.f_globals.get("__name__") == "socket":
            calls.append(frame.f_code.co_name)

    # Hypothesis times the garbage collector.
    gc.disable()
    sys.setprofile(note)
    try:
        yield calls
    finally:
        sys.setprofile(None)
        gc.enable()
