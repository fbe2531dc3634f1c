"""When join_status says "joined", and which nodes it follows."""

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Visit
from tests.lab import machines, manifests, plain_cluster, wire
from tests.lab.in_process import as_task
from tests.lab.joins import node, request
from tests.lab.kube_signer import CSR
from tests.unit.checks.runs import answering, role, task
from tests.unit.checks.watching import SET, at, machine, of_nodes, scale, waiting

HOUR = 3600
CONFIG = "machineconfiguration.openshift.io/"


def joined(cluster, name, age=600):
    cluster.apply(machine(name, "Running", age, f"ip-{name}"), node(cluster, f"ip-{name}", age=max(age - 300, 90)))


def look(cluster, **options):
    return task("join_status", cluster, **options)


@pytest.fixture
def morning(cluster):
    """The MachineSet had one Machine, and got three more five hours ago."""
    for name in "abc":
        joined(cluster, name, 5 * HOUR)
    scale(cluster, 4)
    return cluster


def test_a_count_waits_for_new_machines_and_not_for_this_mornings(morning, monkeypatch):
    scale(morning, 7)
    steps = [
        lambda: morning.apply(*(machine(name, "Provisioning", 5) for name in "def")),
        lambda: [joined(morning, name) for name in "de"],
        lambda: joined(morning, "f"),
    ]

    told, seconds = waiting(monkeypatch, morning, *steps, machine_set=SET, count=3)

    assert (of_nodes(told), seconds) == (dict.fromkeys("def", "ok"), 15)
    assert told.evidence["matched_by"] == "machine"


def test_the_watch_names_since_when_older_machines_would_have_fitted_and_that_works(morning, monkeypatch):
    told, _ = waiting(monkeypatch, morning, machine_set=SET, count=3)
    since = told.summary.rpartition(" to ")[2].rstrip(".")

    assert (of_nodes(told), "set preflight_since" in told.summary) == ({SET: "no_machine"}, True)
    assert of_nodes(waiting(monkeypatch, morning, machine_set=SET, count=3, since=since)[0]) == dict.fromkeys(
        "abc", "ok"
    )


def test_a_single_look_takes_the_last_day_but_needs_the_replicas(morning):
    before = look(morning, machine_set=SET, count=3)
    scale(morning, 7)

    assert (before.blocks, of_nodes(before)) == (False, dict.fromkeys("abc", "ok"))
    assert of_nodes(look(morning, machine_set=SET, count=3))[SET] == "no_machine"


def test_an_old_machine_without_a_node_is_new_and_stays_followed_once_it_has_one(cluster, monkeypatch):
    cluster.apply(machine("slow", "Provisioned", 90 * 60))
    scale(cluster, 2)

    told, _ = waiting(monkeypatch, cluster, lambda: joined(cluster, "slow", 90 * 60), machine_set=SET, count=1)

    assert of_nodes(told) == {"slow": "ok"}


@pytest.mark.parametrize(
    ("since", "codes"),
    [("6h", ["ok"]), ("4 hours", ["no_machine"]), (21600, ["ok"]), (wire.ago(6 * HOUR), ["ok"])],
    ids=["6h", "4 hours", "seconds", "a time"],
)
def test_since_is_a_duration_or_a_time(morning, since, codes):
    assert list(of_nodes(look(morning, machine_set=SET, count=1, since=since)).values()) == codes


@pytest.mark.parametrize("since", ["yesterday", "-5m", "03/04/2027", "2027-02-30", True, "9999-01-01"])
def test_a_since_that_cannot_be_meant_is_refused(morning, since):
    assert look(morning, machine_set=SET, since=since).codes == ["bad_input"]


def test_a_spot_machine_that_was_reclaimed_long_ago_is_ignored(cluster):
    lost = {"errorMessage": "Can't find created instance."}
    scale(cluster, 2)
    cluster.apply(machine("spot", "Failed", 40 * 24 * HOUR, "gone", **lost))
    old = look(cluster, machine_set=SET)
    cluster.apply(machine("spot", "Failed", 600, "gone", **lost))

    assert (old.blocks, of_nodes(old)) == (False, {"worker-0": "ok"})
    assert of_nodes(look(cluster, machine_set=SET))["spot"] == "machine_failed"


def test_a_long_provider_error_is_quoted_whole(cluster):
    error = f"failed to reconcile machine: {'compute.VirtualMachinesClient: ' * 12}Code=SkuNotAvailable"
    cluster.apply(machine("a", "Failed", errorMessage=error))

    assert (len(error) > 400, error in look(cluster, nodes=["a"]).summary) == (True, True)


def host(name, *addresses):
    units = {"units": {"kubelet": "active", "crio": "active"}, "lines": []}
    identity = {"hostname": name, "addresses": list(addresses)}
    return answering({"system.identity": lambda: identity, "services.node": lambda *_: units})


def of_inventory(cluster, visitor):
    return role(["join_status"], cluster, visitor, {"new_workers": ["new"]})[0]


def test_a_host_has_joined_only_as_a_node_with_its_address(cluster):
    cluster.apply(node(cluster, "w7", age=40 * 24 * HOUR, **at("10.0.0.7")))

    same, clone = of_inventory(cluster, host("w7", "10.0.0.7")), of_inventory(cluster, host("w7", "10.0.0.8"))

    assert (same.codes, same.evidence["matched_by"], same.evidence["node"]) == (["ok"], "address", "w7")
    assert of_nodes(clone) == {"new": "wrong_node"}


def test_a_host_that_the_cloud_has_renamed_is_found_by_its_address(cluster):
    cluster.apply(node(cluster, "ip-10-0-0-7.ec2.internal", **at("10.0.0.7")))

    assert of_inventory(cluster, host("w7", "10.0.0.7")).evidence["node"] == "ip-10-0-0-7.ec2.internal"


def test_a_dead_node_that_had_the_hosts_address_is_not_the_host(cluster):
    cluster.apply(node(cluster, "retired", ready=False, age=40 * 24 * HOUR, **at("10.0.0.7")))

    assert of_nodes(of_inventory(cluster, host("w7", "10.0.0.7"))) == {"new": "no_request"}


def test_a_node_named_localhost_has_not_joined(cluster):
    cluster.apply(node(cluster, "localhost.localdomain", **at("10.0.0.7")))

    assert of_nodes(of_inventory(cluster, host("localhost.localdomain", "10.0.0.7"))) == {"new": "wrong_node"}


def test_where_only_the_name_is_known_the_watch_says_so(cluster):
    cluster.apply(node(cluster, "new"))

    def silent(questions, _):
        return (Visit(name) for name in questions)

    for told in (look(cluster, nodes=["new"]), of_inventory(cluster, silent)):
        assert (told.evidence["matched_by"], "Only the name was matched" in told.summary) == ("name", True)


def test_a_machine_is_not_taken_for_an_older_node_of_its_name(cluster):
    cluster.apply(
        machine("a", "Provisioned", address="10.0.0.8"), node(cluster, "ip-a", age=9 * HOUR, **at("10.0.0.7"))
    )

    assert of_nodes(look(cluster, nodes=["a"])) == {"a": "wrong_node"}


def test_a_machine_whose_kubelet_is_named_localhost_gets_that_csr_named(cluster):
    cluster.apply(machine("a", "Provisioned"), request(cluster, "csr-local", "localhost.localdomain"))

    told = look(cluster, nodes=["a"])

    assert (told.codes, told.evidence["cause"]) == (["no_request", "request_unexpected"], "bad_name")
    assert ("csr-local" in told.summary, "certificate approve" in told.text) == (True, False)


def test_bootstrapper_csrs_of_no_expected_node_are_listed(cluster):
    cluster.apply(
        request(cluster, "ours", "w7"),
        request(cluster, "stray", "w9"),
        request(cluster, "renewal", "worker-0", user="system:node:worker-0"),
    )

    told = look(cluster, nodes=["w7"])

    assert [f.evidence["names"] for f in told.findings if f.code.endswith("request_unexpected")] == [["stray"]]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"metadata": {"annotations": {f"{CONFIG}desiredImage": "os@sha256:1"}}}, "config_pending"),
        ({"metadata": {"annotations": dict.fromkeys([f"{CONFIG}desiredImage", f"{CONFIG}currentImage"], "os")}}, "ok"),
        ({"spec": {"unschedulable": True}, "status": {"nodeInfo": {"operatingSystem": "windows"}}}, "config_pending"),
        ({"metadata": {"annotations": None}, "status": {"nodeInfo": {"operatingSystem": "windows"}}}, "ok"),
        ({"spec": {"taints": [{"key": "UpdateInProgress", "effect": "PreferNoSchedule"}]}}, "config_pending"),
    ],
    ids=[
        "layered image pending",
        "layered image applied",
        "Windows cordoned",
        "Windows configured",
        "queued for an update",
    ],
)
def test_a_ready_node_that_is_still_being_configured_has_not_joined(cluster, changes, code):
    cluster.apply(node(cluster, "w7", **changes))

    assert of_nodes(look(cluster, nodes=["w7"])) == {"w7": code}


@pytest.mark.parametrize(("age", "code", "backlog"), [(2 * HOUR, "ok", "ok"), (20 * 60, "request_pending", "stale")])
def test_a_serving_csr_that_no_live_kubelet_waits_for_is_superseded(cluster, age, code, backlog):
    cluster.apply(node(cluster, "w7", age=3 * HOUR), request(cluster, "old", "w7", serving=True, age=age))

    assert of_nodes(look(cluster, nodes=["w7"])) == {"w7": code}
    assert task("csr_backlog", cluster).codes == [backlog]


def test_a_node_that_fails_again_before_the_last_one_joins_has_not_joined(cluster, monkeypatch):
    cluster.apply(node(cluster, "w7"))
    steps = [lambda: cluster.apply(node(cluster, "w7", ready=False)), lambda: cluster.apply(node(cluster, "w8"))]

    told, _ = waiting(monkeypatch, cluster, *steps, nodes=["w7", "w8"], wait=20)

    assert of_nodes(told) == {"w7": "not_ready", "w8": "ok"}


def test_each_stage_has_the_time_that_the_objects_give(cluster):
    provisioned = {"type": "InstanceExists", "status": "True", "lastTransitionTime": wire.ago(840)}
    cluster.apply(
        machine("a", "Running", 900, "ip-a", conditions=[provisioned]),
        request(cluster, "client", "ip-a", state="Issued", age=500),
        node(cluster, "ip-a", ready=False, age=480),
        request(cluster, "serving", "ip-a", state="Issued", serving=True, age=400),
    )

    timeline = look(cluster, nodes=["a"]).evidence["timeline"]

    assert [(span["stage"], round(span["seconds"], -1)) for span in timeline] == [
        ("machine", 60),
        ("client request", 340),
        ("node", 20),
        ("serving request", 80),
        ("Ready", 400),
    ]


@pytest.fixture
def nodes_config(tmp_path):
    (tmp_path / "nodes-config.yaml").write_text(machines.NODES_CONFIG)
    return tmp_path


def test_the_hosts_of_a_nodes_config_are_followed_by_name_and_static_address(cluster, nodes_config):
    def codes():
        return of_nodes(role(["join_status"], cluster, nodes_config=str(nodes_config))[0])

    before = codes()
    cluster.apply(node(cluster, "worker-2", **at("10.77.16.99")), node(cluster, "worker-3"))
    elsewhere = codes()
    cluster.apply(node(cluster, "worker-2", **at("10.77.16.12")))

    assert before == {"worker-2": "no_request", "worker-3": "no_request"}
    assert (elsewhere, codes()) == ({"worker-2": "wrong_node", "worker-3": "ok"}, {"worker-2": "ok", "worker-3": "ok"})


@pytest.mark.parametrize(
    "text", ["hosts: []", "hosts: [", "hosts:\n- interfaces: []", "- a", "hosts: [{hostname: a}, {hostname: A}]"]
)
def test_a_nodes_config_that_names_no_host_is_refused(cluster, nodes_config, text):
    (nodes_config / "nodes-config.yaml").write_text(text)

    assert look(cluster, nodes_config=str(nodes_config)).codes == ["bad_input"]


def test_a_must_gather_that_lacks_a_nodes_file_does_not_fail_that_node(cluster, tmp_path):
    cluster.apply(request(cluster, "first", "worker-0", state="Issued", age=900))
    folder = cluster.must_gather(tmp_path)
    (folder / "cluster-scoped-resources/core/nodes/worker-0.yaml").unlink()

    told = as_task("join_status", {"must_gather": str(folder), "nodes": ["worker-0"]})

    assert (of_nodes(told), "not_tested" in told.codes, "ok" in told.codes) == ({}, True, False)


def test_one_404_for_machinesets_is_an_outage(cluster, monkeypatch):
    kind = cluster.kinds["MachineSet"]
    scale(cluster, 2)
    steps = [lambda: cluster.undefine(kind.name), lambda: (cluster.define(kind), joined(cluster, "a"))]

    told, _ = waiting(monkeypatch, cluster, *steps, machine_set=SET)

    assert of_nodes(told) == {"worker-0": "ok", "a": "ok"}


@pytest.mark.parametrize("following", [{"machine_set": SET, "count": 1}, {"nodes": ["a"]}], ids=["MachineSet", "name"])
def test_a_later_poll_reads_no_more_objects_in_a_large_cluster(monkeypatch, following):
    def objects_read(existing):
        cluster, read = plain_cluster.healthy(), []
        of_network = manifests.csr("issued", state="Issued", signer="kubernetes.io/kube-apiserver-client")
        cluster.apply(machine("a", "Provisioned", 60), of_network)
        scale(cluster, 2)
        cluster.clone("Node", "worker-1", existing)
        cluster.clone(CSR, "issued", existing)

        def count():
            cluster.on_request = lambda path, query: read.append(
                len((cluster.answer(path, query) or {}).get("items", [0]))
            )

        steps = [
            count,
            lambda: cluster.apply(request(cluster, "first", "ip-a")),
            lambda: cluster.apply(request(cluster, "first", "ip-a", state="Issued")),
            lambda: cluster.apply(node(cluster, "ip-a", age=0), machine("a", "Running", 60, "ip-a")),
            lambda: cluster.apply(request(cluster, "second", "ip-a", serving=True)),
            lambda: cluster.apply(request(cluster, "second", "ip-a", serving=True, state="Issued")),
        ]
        told, _ = waiting(monkeypatch, cluster, *steps, **following)
        assert of_nodes(told) == {"a": "ok"}, told
        return sum(read)

    assert objects_read(200) == objects_read(20)


OLD = 40 * 24 * HOUR


def test_an_old_node_with_the_new_hosts_address_is_not_that_host(cluster, nodes_config):
    cluster.apply(node(cluster, "old-7", age=OLD, **at("10.77.16.12")))
    of_file, renamed = look(cluster, nodes_config=str(nodes_config)), of_inventory(cluster, host("w7", "10.77.16.12"))
    cluster.apply(request(cluster, "first", "w7"))

    assert (of_nodes(of_file)["worker-2"], "old-7 is older" in of_file.text) == ("wrong_node", True)
    assert of_nodes(renamed) == {"new": "ok"}
    assert of_nodes(of_inventory(cluster, host("w7", "10.77.16.12"))) == {"new": "wrong_node"}


@pytest.mark.parametrize(("name", "code"), [("w7", "no_request"), ("w0", "wrong_node")])
def test_an_address_that_every_host_has_proves_nothing(cluster, name, code):
    addresses = [{"type": "InternalIP", "address": address} for address in ("10.0.0.5", "172.17.0.1")]
    cluster.apply(node(cluster, "w0", age=OLD, status={"addresses": addresses}))

    assert of_nodes(of_inventory(cluster, host(name, "10.0.0.8", "172.17.0.1"))) == {"new": code}


def test_a_new_kubelet_that_asks_for_an_old_nodes_name_is_a_clone(cluster):
    cluster.apply(node(cluster, "w7", age=OLD, **at("10.0.0.7")), request(cluster, "first", "w7"))
    by_name = look(cluster, nodes=["w7"])
    cluster.apply(node(cluster, "w7", ready=False, age=OLD, **at("10.0.0.7")))
    while_it_reboots = of_inventory(cluster, host("w7", "10.0.0.8"))

    assert (of_nodes(by_name), "certificate approve" in by_name.text) == ({"w7": "wrong_node"}, False)
    assert "A Node of that name exists at 10.0.0.7" in while_it_reboots.summary


def test_a_node_whose_machine_is_being_deleted_has_not_joined(cluster):
    cluster.apply(machine("a", "Deleting", node="ip-a"), node(cluster, "ip-a"))

    assert of_nodes(look(cluster, nodes=["ip-a"])) == {"ip-a": "wrong_node"}


def test_a_denied_serving_csr_is_never_superseded(cluster):
    cluster.apply(
        node(cluster, "w7", age=3 * HOUR), request(cluster, "s", "w7", serving=True, state="Denied", age=7000)
    )

    assert of_nodes(look(cluster, nodes=["w7"])) == {"w7": "request_refused"}


def test_a_machine_of_today_that_never_joined_is_not_overlooked(cluster, monkeypatch):
    cluster.apply(machine("lost", "Failed", 2400, errorMessage="Can't find created instance."))
    scale(cluster, 2)
    of_all, _ = waiting(monkeypatch, cluster, machine_set=SET)
    joined(cluster, "b")
    scale(cluster, 3)

    assert of_nodes(of_all)["lost"] == "machine_failed"
    assert look(cluster, machine_set=SET, count=1).said == [("machine_failed", "warn", "lost"), ("ok", "pass", "b")]


def test_the_last_batch_is_not_reported_while_the_new_one_is_being_created(cluster, monkeypatch):
    joined(cluster, "a", 1200)
    scale(cluster, 2)
    before, _ = waiting(monkeypatch, cluster, machine_set=SET, count=1)
    scale(cluster, 3)

    assert "before the watch began" in before.summary
    assert of_nodes(look(cluster, machine_set=SET, count=1)) == {SET: "no_machine"}


@pytest.mark.parametrize(
    "leftover",
    [lambda cluster: request(cluster, "old", "w7", age=20 * HOUR), lambda cluster: node(cluster, "w7", "Unknown", OLD)],
    ids=["a pending CSR", "a dead Node"],
)
def test_what_an_earlier_try_left_is_not_overdue_at_once(cluster, monkeypatch, leftover):
    cluster.apply(leftover(cluster))
    watched, looked = waiting(monkeypatch, cluster, nodes=["w7"], wait=1)[0], look(cluster, nodes=["w7"])
    cluster.apply(request(cluster, "new", "w7"))

    assert (watched.evidence["overdue"], looked.evidence["overdue"]) == (False, True)
    assert look(cluster, nodes=["w7"]).evidence["overdue"] is False


def test_a_must_gather_is_one_look_whatever_the_wait(morning, tmp_path):
    options = {"must_gather": str(morning.must_gather(tmp_path)), "machine_set": SET, "count": 3, "wait": 600}

    assert of_nodes(as_task("join_status", options)) == dict.fromkeys("abc", "ok")


@pytest.mark.parametrize("name", ["worker-*", "worker-[0:1]", "a;b", "node/"])
def test_a_pattern_is_no_name(cluster, name):
    assert look(cluster, nodes=[name]).codes == ["bad_input"]
