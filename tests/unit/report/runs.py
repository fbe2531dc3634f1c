"""Results and reports to test with."""

from datetime import datetime, timezone

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import (
    ERROR,
    FAIL,
    PASS,
    SKIPPED,
    WARN,
    Finding,
    Result,
    not_tested,
    plain,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.core.text import inert
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import Policy, Waiver
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.model import build_report
from ansible_collections.scaleup.preflight.plugins.plugin_utils.report.scope import Scope

NOW = datetime(2027, 3, 14, 2, 5, tzinfo=timezone.utc)
HOSTILE = "<script>document.title='run'</script><img src=x>\"'&amp;]]>{{ 7*7 }}{% raw %}\x1b[2J\x00\r\n\u202e\udc80"
HOSTILE_SPELT_OUT = (
    "<script>document.title='run'</script><img src=x>\"'&amp;]]>{{ 7*7 }}{% raw %}\\x1b[2J\\x00\\r\\n\\u202e\\udc80"
)


def finding(name, status, subject="cluster", summary="Something is so.", remedy="", **evidence):
    return Finding(name, status, inert(subject), inert(summary), inert(remedy), plain(evidence))


def result(check, *findings, host="localhost"):
    return Result(check, findings, host, 0.25)


def passed(check, host="localhost"):
    return result(check, finding("ok", PASS, host, "All is well."), host=host)


def skipped(check, reason="A worker scale-up does not need it."):
    return result(check, SKIPPED.about("localhost", reason=reason))


def untested(check, what="Whether machines reach port 22623"):
    return result(check, not_tested(what, "no probe host is set.", "Set preflight_probe_host."))


def report_of(*results, notes=(), started=NOW, versions=None, scope=None, **policy):
    versions = versions or {"scaleup.preflight": "1.0.0", "ansible": "2.16.14"}
    about = Scope("worker", versions=versions, notes=list(notes), **scope or {})
    return build_report(results, Policy(**policy), about, started, 4.13, ())


def timeout(number, port=22623):
    host = f"worker-{number}"
    summary = f"api-int.prod.example.com:{port} (203.0.113.5) did not answer in 5 s."
    remedy = "Point api-int at the internal address."
    evidence = {"source": f"10.0.0.{number}", "address": "203.0.113.5", "port": port}
    return result("mcs_endpoint", finding("timeout", FAIL, host, summary, remedy, **evidence), host=host)


def hop(kind, name, address, verdict, detail=""):
    return {"kind": kind, "name": name, "address": address, "verdict": verdict, "detail": detail}


def blocking_rule(number, port=22623):
    floating = f"198.51.100.{number}"
    path = [
        hop("source", f"worker-{number}", f"10.0.0.{number}", "pass"),
        hop("egress", "prod-worker", "", "pass", "A rule admits all traffic."),
        hop("nat", "floating IP", floating, "pass", f"The source becomes {floating}."),
        hop("ingress", "prod-master", "", "blocked", f"TCP {port} is admitted only from 10.0.0.0/16."),
        hop("target", "master-0", "10.0.0.10", "unreached"),
    ]
    summary = f"The packets arrive from {floating}, which prod-master does not admit on TCP {port}."
    remedy = (
        "Point api-int at the internal address, or admit this one address. Run: openstack security group rule create "
        f"--ingress --protocol tcp --dst-port {port} --remote-ip {floating}/32 prod-master"
    )
    return finding("blocked", FAIL, f"worker-{number}", summary, remedy, port=port, path=path)


def incident(workers=2):
    """A run with every standing in it."""
    numbers = range(4, 4 + workers)
    backlog = finding("stale", WARN, "cluster", "12 requests are pending, the oldest for 3 days.", "Run: oc get csr")
    not_ready = finding("not_ready", FAIL, "master-2", "kube-scheduler on master-2 is not ready.", "Read its log.")
    forbidden = finding("forbidden", ERROR, "cluster", "This user may not list clusteroperators.", "Grant the right.")
    return report_of(
        passed("inventory"),
        skipped("etcd_ca"),
        skipped("heketi_secret"),
        result("csr_backlog", backlog),
        result("control_plane", not_ready),
        result("cluster_health", forbidden),
        *(passed("api_endpoint", f"worker-{number}") for number in numbers),
        *map(timeout, numbers),
        result("security_group", *map(blocking_rule, numbers)),
        waivers=(Waiver("control_plane.not_ready", "CHG-1042 replaces master-2", "master-2", NOW.date()),),
        notes=["--limit leaves out worker-1."],
    )


def hostile():
    """A run with HOSTILE in every place that takes outside text."""
    path = [hop("source", HOSTILE, HOSTILE, "pass", HOSTILE), hop(HOSTILE, HOSTILE, HOSTILE, HOSTILE, HOSTILE)]
    evidence = {"source": HOSTILE, "path": path, HOSTILE: HOSTILE}
    return report_of(
        result("security_group", finding("blocked", FAIL, HOSTILE, HOSTILE, f"Run: {HOSTILE}", **evidence)),
        result("etcd_ca", finding("absent", FAIL, HOSTILE, HOSTILE, HOSTILE), host=HOSTILE),
        skipped("inventory", HOSTILE),
        untested("mcs_endpoint", HOSTILE),
        waivers=(Waiver("etcd_ca", HOSTILE, HOSTILE), Waiver("inventory", HOSTILE, HOSTILE)),
        notes=[HOSTILE],
        versions={HOSTILE: HOSTILE},
        scope={"cluster": dict.fromkeys(["name", "api", "version"], HOSTILE), "hosts": [HOSTILE], "playbooks": ["x"]},
    )
