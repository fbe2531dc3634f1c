"""The causes that join_status and machine_set find in the logs, in the approver's rules and in the gate's checks."""

import pytest

from tests.lab import logs, machines, manifests, pki, plain_cluster
from tests.lab.in_process import as_task
from tests.lab.joins import node, request
from tests.lab.kube_signer import CSR
from tests.lab.logs import APPROVER_LOG, fetch, line, of_config_servers
from tests.lab.wire import merged
from tests.unit.checks.runs import answering, role, task
from tests.unit.checks.watching import SET, at, machine, scale, waiting

OWN, BALANCER = "10.0.0.7", "10.0.9.9"
NO_CSR = "cannot create certificate signing request"
TOKEN = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJodXNoIn0.aHVzaC1odXNo"


@pytest.fixture
def stuck(cluster):
    """The Machine `a` has had its instance for 40 minutes, and has filed no CSR."""
    cluster.apply(machine("a", "Provisioned", 2400, address=OWN))
    scale(cluster, 2)
    cluster.logs = of_config_servers()
    return cluster


def look(cluster, **options):
    return task("join_status", cluster, **(options or {"nodes": ["a"]}))


def as_must_gather(cluster, folder):
    return as_task("join_status", {"must_gather": str(cluster.must_gather(folder)), "nodes": ["a"]})


def refusal(address, alert="bad certificate"):
    return line(2000, f"http: TLS handshake error from {address}:4000: remote error: tls: {alert}")


FAILURE = line(1999, "couldn't get config for req: worker, error: could not fetch config rendered-worker-1", "E")
GATES_HEAD = {"agent": "Ignition/0.35.0", "accept": "application/vnd.coreos.ignition+json; version=3.2.0"}
# What the logs have, then evidence.ignition and a part of the message.
LOGS = {
    "its own request": ([fetch(2000, OWN)], "fetched", "with Ignition 2.18.0"),
    "the pool without quotes": ([fetch(2000, OWN, pool="worker")], "fetched", "the config of the pool worker at"),
    "the server failed": ([fetch(2000, OWN), FAILURE], "fetched", "could not fetch config rendered-worker-1"),
    "no request": ([], "not_fetched", "has not asked the config server"),
    "an earlier holder of the address": ([fetch(9000, OWN)], "not_fetched", "has not asked"),
    "a balancer's address": ([fetch(2000, BALANCER)], "unknown", "1 request since then from an address that a load"),
    "a balancer's address, and a failure": ([fetch(2000, BALANCER), FAILURE], "unknown", "One failed: couldn't get"),
    "the gate's own HEAD": ([fetch(2000, BALANCER, **GATES_HEAD)], "not_fetched", "has not asked"),
    "the gate's HEAD from its address": ([fetch(2000, OWN, **GATES_HEAD)], "unknown", "a program other than Ignition"),
    "it refuses the certificate": ([refusal(OWN)], "not_fetched", "refused its certificate"),
    "a refusal behind a balancer": ([refusal(BALANCER)] * 3, "unknown", "certificate 3 times"),
    "curl refuses the certificate": ([refusal(OWN, "unknown certificate authority")], "not_fetched", "has not asked"),
    "a write to an earlier connection failed": (
        [
            fetch(2000, OWN),
            line(2000, f"failed to write response: write tcp 10.0.0.1:22623->{OWN}:9: broken pipe", "E"),
        ],
        "fetched",
        "The machine fetched the config",
    ),
    "it retried while the server failed": (
        [fetch(2030, OWN), fetch(2015, OWN), fetch(2000, OWN), fetch(2000, "10.0.0.8"), FAILURE],
        "fetched",
        "Meanwhile the server logged: couldn't get config",
    ),
    "an old server's form": (
        [line(2000, f"Pool worker requested by {OWN}:4000")],
        "unknown",
        "which program sends a request",
    ),
}


@pytest.mark.parametrize("case", LOGS)
def test_the_config_servers_logs_tell_whether_it_fetched_its_config(stuck, tmp_path, case):
    lines, state, text = LOGS[case]
    stuck.logs = of_config_servers(*lines)

    of_machine_set = next(f for f in task("machine_set", stuck, name=SET).findings if "machine_stuck" in f.code)

    for found in (look(stuck).findings[0], as_must_gather(stuck, tmp_path).findings[0], of_machine_set):
        assert (found.evidence["ignition"], text in found.summary) == (state, True), found.summary


def test_another_machines_request_shows_that_the_balancer_hides_nothing(stuck):
    stuck.apply(node(stuck, "other", age=1500, **at("10.0.0.8")))
    stuck.logs = of_config_servers(fetch(2000, "10.0.0.8"))

    assert look(stuck).evidence["ignition"] == "not_fetched"


def test_a_master_that_relays_requests_is_a_balancer(stuck):
    stuck.patch("Node", "master-0", at(BALANCER))
    stuck.logs = of_config_servers(fetch(2000, BALANCER))

    assert look(stuck).evidence["ignition"] == "unknown"


@pytest.mark.parametrize(
    ("damage", "why"),
    [
        (lambda cluster: cluster.logs.update(of_config_servers(started=600)), "begins only at"),
        (lambda cluster: cluster.logs.popitem(), "could not be read"),
        (lambda cluster: cluster.logs.update(of_config_servers(fetch(60, BALANCER, "curl/8") * 10_001)), "begins only"),
        (lambda cluster: cluster.logs.update(of_config_servers(line(60, "x" * 5000) * 1000)), "longer than 4 MiB"),
        (
            lambda cluster: cluster.delete("Pod", f"{logs.SERVER}-master-2", "openshift-machine-config-operator"),
            "every",
        ),
        (lambda cluster: cluster.forbidden.add("log"), "may not get pods/log"),
    ],
    ids=["began too late", "one is unread", "too many lines", "too many bytes", "a pod is gone", "forbidden"],
)
def test_silence_in_a_log_that_is_not_whole_proves_nothing(stuck, damage, why):
    damage(stuck)

    told = look(stuck)

    assert (told.evidence["ignition"], why in told.summary) == ("unknown", True), told.summary


def test_without_the_permission_the_watch_says_what_it_would_add(stuck):
    stuck.forbidden.add("log")

    (untested,) = (finding for finding in look(stuck).findings if finding.code.endswith("not_tested"))

    assert ("fetched its Ignition config" in untested.summary, "clusterrole-optional" in untested.remedy) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    "secret",
    [
        TOKEN,
        "token=hush-hush",
        '"password":"hush-hush"',
        "Authorization: Bearer hush-hush-hush",
        "data:text/plain;base64,hush",
        "-----BEGIN RSA PRIVATE KEY----- hush",
        "https://user:hush@proxy.lab.test",
        "sha256~hush-hush",
    ],
)
def test_no_credential_in_a_log_is_shown(stuck, secret):
    stuck.logs = of_config_servers(fetch(2000, OWN), line(1999, f"cannot render {secret}", "E"))
    of_server = look(stuck)
    stuck.apply(request(stuck, "first", "ip-a", age=300))
    stuck.logs[APPROVER_LOG] = line(200, f"first: cannot look up {secret}", "E")
    of_approver = look(stuck)

    assert ("cannot render" in of_server.summary, "cannot look up" in of_approver.summary) == (True, True)
    assert not any(word in told.text + repr(told.seen) for told in (of_server, of_approver) for word in ("hush", TOKEN))


def test_the_gates_findings_are_given_for_a_stalled_join_only(stuck):
    healthy = look(stuck)
    stuck.apply(machines.user_data("worker-user-data", machines.pointer(stuck, pki.Authority("earlier"))))
    stalled, joined = look(stuck), look(stuck, nodes=["worker-0"])

    assert (healthy.codes, joined.codes) == (["no_request"], ["ok"])
    assert [f.evidence["code"] for f in stalled.findings[1:]] == ["cluster_health.user_data_untrusting"]


def test_an_old_boot_image_is_named_for_a_machine_that_stays_provisioned(stuck):
    machines.installed_as(stuck, "4.5.3")
    stuck.apply(merged(machines.machine_set(ami={"id": "ami-0000000000000001"}), {"spec": {"replicas": 2}}))

    assert any("boot image" in found.summary for found in look(stuck).findings if found.code.endswith("gate_finding"))


def pending(cluster, age=300, name="ip-a", **how):
    cluster.apply(request(cluster, "first", name, age=age, **how))


def with_earlier_machine(cluster):
    names = [{"type": "InternalDNS", "address": "ip-a"}]
    cluster.apply(merged(machine("0-old", "Failed", 10**6, "ip-a", addresses=names), {"metadata": {"labels": None}}))
    pending(cluster)


def with_backlog(cluster):
    cluster.apply(request(cluster, "noise", "w9"))
    cluster.clone(CSR, "noise", 105)
    pending(cluster)


def with_crashing_approver(cluster):
    cluster.patch("Pod", "machine-approver", {"status": manifests.pod_status(ready=False)}, APPROVER_LOG[0])
    pending(cluster)


WINDOWS = {"machine.openshift.io/os-id": "Windows"}
NEVER = "It does not try this CSR again."
REFUSALS = {
    "the Machine is too old": (
        lambda cluster: (cluster.apply(machine("a", "Provisioned", 3 * 3600)), pending(cluster)),
        f"more than 2 hours after the Machine a. {NEVER}",
    ),
    "the Machine is too young": (lambda cluster: pending(cluster, 2500), f"before the Machine a was created. {NEVER}"),
    "the Node exists": (
        lambda cluster: (cluster.apply(node(cluster, "ip-a", False, 10**6, **at(OWN))), pending(cluster)),
        f"a Node of that name exists. {NEVER}",
    ),
    "an earlier Machine": (with_earlier_machine, f"0-old has the same InternalDNS name and has had a Node. {NEVER}"),
    "too many are pending": (with_backlog, f"more than 105 recent CSRs are unapproved. {NEVER}"),
    "a Windows Machine is too old": (
        lambda cluster: (
            cluster.apply(merged(machine("a", "Provisioned", 3 * 3600), {"metadata": {"labels": WINDOWS}})),
            pending(cluster),
        ),
        "more than 2 hours after the Machine a.",
    ),
    "another spelling": (lambda cluster: pending(cluster, name="ip-a.lab.test"), "no InternalDNS address of exactly"),
    "the approver is down": (with_crashing_approver, "is not running: its pod is not ready"),
    "nothing is wrong": (pending, "rules allow it now"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_the_approvers_rules_say_why_a_csr_stays_pending(stuck, case):
    plant, why = REFUSALS[case]
    plant(stuck)

    told = look(stuck)

    assert (told.codes[0], why in told.summary) == ("request_pending", True), told.summary
    assert told.remedy.endswith("oc adm certificate approve first")


def test_the_approvers_own_words_are_quoted(stuck, tmp_path):
    pending(stuck)
    stuck.logs[APPROVER_LOG] = "".join(
        line(200, text, "E", "csr_check.go")
        for text in ("first: the reason that it gives", "first: CSR not authorized", "second: another reason")
    )

    for told in (look(stuck), as_must_gather(stuck, tmp_path)):
        assert ("Its log says: the reason that it gives." in told.summary, "another" in told.text) == (True, False)


@pytest.mark.parametrize(
    ("platform", "labels", "minutes"),
    [("AWS", {}, 10), ("AWS", WINDOWS, 25), ("BareMetal", {}, 45)],
)
def test_the_first_csr_is_overdue_later_on_windows_and_bare_metal(platform, labels, minutes):
    def is_overdue(age, **options):
        cluster.apply(merged(machine("a", "Provisioned", age), {"metadata": {"labels": labels}}))
        return look(cluster, nodes=["a"], **options).evidence["overdue"]

    cluster = plain_cluster.healthy(platform)

    assert [is_overdue(minutes * 60 - 30), is_overdue(minutes * 60), is_overdue(90, overdue_after="1m")] == [0, 1, 1]


def test_a_pending_csr_is_overdue_after_two_minutes(stuck):
    def is_overdue(age):
        pending(stuck, age)
        return look(stuck).evidence["overdue"]

    assert (is_overdue(90), is_overdue(120)) == (False, True)


@pytest.mark.parametrize(("age", "looks"), [(60, 1), (2400, 4)], ids=["on time", "overdue"])
def test_the_evidence_is_read_once_a_minute_while_overdue_and_before_failing(stuck, monkeypatch, age, looks):
    paths = []
    stuck.apply(machine("a", "Provisioned", age, address=OWN))
    stuck.on_request = lambda path, _: paths.append(path)

    told, _ = waiting(monkeypatch, stuck, nodes=["a"], wait=150)

    assert (sum(path.endswith("master-0/log") for path in paths), told.evidence["ignition"]) == (looks, "not_fetched")


def test_a_hosted_cluster_has_no_config_server_to_blame(stuck):
    stuck.patch("Infrastructure", "cluster", {"status": {"controlPlaneTopology": "External"}})

    told = look(stuck)

    assert (told.evidence["ignition"], "22623" in told.text) == ("unknown", False)


@pytest.mark.parametrize(
    ("units", "lines", "cause"),
    [
        ({}, None, "not_installed"),
        (
            {"kubelet": "activating", "crio": "active"},
            ['"command failed" err="failed to run Kubelet: x"'],
            "kubelet_down",
        ),
        ({"kubelet": "active", "crio": "failed"}, [], "runtime_down"),
        ({"kubelet": "active"}, [f"cannot create certificate signing request: bad token={TOKEN}"], "other"),
        ({"kubelet": "active"}, ["cannot create certificate signing request: Unauthorized", '"Kubelet version"'], None),
        ({"kubelet": "unknown"}, None, None),
        ({"kubelet": "inactive", "crio": "inactive", "machine-config-daemon-pull": "activating"}, None, "first_boot"),
        ({"kubelet": "active"}, [f"{NO_CSR}: proxyconnect tcp: connect: connection refused"], "proxy"),
        ({"kubelet": "activating"}, [f"failed to run Kubelet: {NO_CSR}: Unauthorized"], "unauthorized"),
    ],
    ids=[
        "no kubelet",
        "crash loop",
        "runtime",
        "unknown error",
        "error before a restart",
        "systemd is silent",
        "first boot",
        "proxy",
        "an old kubelet exits",
    ],
)
def test_a_hosts_services_name_the_cause(cluster, units, lines, cause):
    answers = {
        "system.identity": lambda: {"hostname": "w7", "addresses": [OWN]},
        "services.node": lambda *_: {"units": units, "lines": lines},
    }

    (told,) = role(["join_status"], cluster, answering(answers), {"new_workers": ["w7"]})

    assert (told.codes[0], told.evidence["cause"], TOKEN in told.text) == ("no_request", cause, False)


def test_a_machine_that_still_asks_every_few_seconds_gets_no_answer(stuck):
    stuck.logs = of_config_servers(*(fetch(age, OWN) for age in (31, 16, 1)))

    assert ("still asks" in look(stuck).summary, "Ignition keeps trying" in look(stuck).remedy) == (True, True)


def test_ignition_gives_up_if_the_server_does_not_speak_its_spec(stuck):
    stuck.logs = of_config_servers(fetch(2000, OWN), line(2000, "unsupported Ignition version in Accept header", "E"))

    assert "newer boot image" in look(stuck).remedy


def test_a_host_without_a_machine_may_have_fetched_its_config_before_the_watch_began(cluster, monkeypatch):
    cluster.logs = of_config_servers(fetch(2400, OWN))

    def ignition(**options):
        return waiting(monkeypatch, cluster, nodes=[OWN], wait=1, **options)[0].evidence["ignition"]

    assert (ignition(), ignition(since="10m")) == ("fetched", "not_fetched")


def test_machine_set_names_the_approvers_cut_off_too(stuck):
    with_backlog(stuck)

    assert "more than 105 recent CSRs" in task("machine_set", stuck, name=SET).summary
