"""boot_config, and what cluster_health says of the same pointer configs."""

import json
from urllib.parse import quote

import pytest

from tests.lab import machines, manifests, openshift, pki, wire
from tests.lab.machines import SET, USER_KEY, pointer, user_data
from tests.lab.operator import command_in
from tests.unit.checks.runs import faults, problems, role, task

OTHER_CA = pki.Authority("root-ca")
ALL = ["cluster_health", "machine_set", "boot_config"]


@pytest.fixture
def of_file(cluster, tmp_path):
    def told(content, **options):
        path = tmp_path / "worker.ign"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        result = task("boot_config", cluster, ignition_file=str(path), **options)
        assert USER_KEY not in repr(result.seen) + result.text
        return result

    return told


def test_the_secret_that_the_set_names_is_judged_by_every_check_that_reads_it(cluster):
    machines.install(cluster, userDataSecret={"name": "infra-user-data"})
    absent, absent_alone = role(ALL, cluster, machine_set=SET), task("boot_config", cluster, machine_set=SET)
    cluster.apply(user_data("infra-user-data", pointer(cluster, OTHER_CA)))
    stale, stale_alone = role(ALL, cluster, machine_set=SET), role(["boot_config"], cluster, machine_set=SET)
    cluster.apply(user_data("infra-user-data", pointer(cluster)))

    assert (faults(absent), absent_alone.verdicts) == (
        [f"fail {c}.secret_missing" for c in ALL],
        ["fail secret_missing"],
    )
    assert faults(stale) == ["fail cluster_health.user_data_untrusting", "fail boot_config.user_data_untrusting"]
    assert faults(stale_alone) == ["fail boot_config.user_data_untrusting"]
    assert faults(role(ALL, cluster, machine_set=SET)) == []


@pytest.mark.parametrize("stale", ["worker-user-data", "worker-user-data-managed"])
def test_a_stale_secret_blocks_only_what_boots_from_it(cluster, stale, tmp_path):
    cluster.apply(user_data(stale, pointer(cluster, OTHER_CA)))
    (tmp_path / "worker.ign").write_text(pointer(cluster))

    def blocks(**named):
        return faults(role(["cluster_health", "boot_config"], cluster, **named)) != []

    assert blocks(machine_set=SET) == (stale == "worker-user-data")
    assert blocks(nodes_config=str(tmp_path)) == (stale == "worker-user-data-managed")
    assert not blocks(ignition_file=str(tmp_path / "worker.ign"))


def test_the_pool_is_the_pointer_configs_unless_one_is_chosen(cluster):
    cluster.apply(user_data("worker-user-data", pointer(cluster, pool="gpu")))
    missing = role(ALL, cluster, machine_set=SET)
    cluster.apply(*openshift.pool("gpu"), *openshift.pool("infra"))
    other = role(ALL, cluster, machine_set=SET, machine_pool="infra")
    labelled = {"spec": {"template": {"spec": {"metadata": {"labels": {"node-role.kubernetes.io/infra": ""}}}}}}
    cluster.patch("MachineSet", SET, labelled, machines.NAMESPACE)

    assert faults(missing) == ["fail cluster_health.pool_missing", "fail boot_config.pool_missing"]
    assert missing[0].evidence["pool"] == "gpu"
    assert faults(other) == ["warn boot_config.other_pool"]
    assert faults(role(ALL, cluster, machine_set=SET, machine_pool="infra")) == []


def test_with_nothing_named_a_fault_only_warns(cluster):
    cluster.apply(
        user_data("worker-user-data", pointer(cluster, source="https://api-int.old.test:22623/config/worker"))
    )

    assert faults(role(ALL, cluster, scaleup="machine")) == ["warn boot_config.wrong_address"]
    assert faults(role(ALL, cluster, machine_set=SET)) == ["fail boot_config.wrong_address"]


def test_a_windows_set_has_no_ignition_to_judge(cluster):
    windows = machines.machine_set(labels={"machine.openshift.io/os-id": "Windows"}, userDataSecret={"name": "windows"})
    cluster.apply(windows, user_data("windows", "<powershell></powershell>"))

    assert faults(role(["cluster_health", "boot_config"], cluster, machine_set=SET)) == []


def test_a_node_image_without_the_managed_secret_would_use_plain_http(cluster):
    cluster.delete("Secret", "worker-user-data-managed", machines.NAMESPACE)

    assert task("boot_config", cluster, node_image=True).verdicts == ["warn no_managed_secret"]


@pytest.mark.parametrize(
    ("source", "verdicts"),
    [
        ("https://{name}:22623/config/worker", ["pass ok"]),
        ("https://{name}:22623/config/worker/", ["pass ok"]),
        ("https://[fd77::5]:22623/config/worker", ["pass ok"]),
        ("https://[FD77:0::5]:22623/config/worker", ["pass ok"]),
        ("https://[fd77::6]:22623/config/worker", ["fail wrong_address"]),
        ("http://{name}:22624/config/worker", ["pass ok"]),
        ("https://api-int.other.test:22623/config/worker", ["fail wrong_address"]),
        ("https://{name}:6443/config/worker", ["fail wrong_address"]),
        ("http://{name}:22623/config/worker", ["fail wrong_address"]),
        ("{name}:22623/config/worker", ["fail not_ignition"]),
        ("htps://{name}:22623/config/worker", ["fail not_ignition"]),
        ("https://{name}:8623/config/worker", ["warn wrong_address"]),
        ("https://{name}:22623/worker?key=" + USER_KEY, ["fail wrong_path"]),
        ("https://{name}:22623/config/wroker", ["fail pool_missing"]),
        ("https://{name}:22623/config/master", ["fail other_pool"]),
        ("https://files.lab.test/config/worker.ign?key=" + USER_KEY, ["skip not_tested"]),
    ],
)
def test_where_a_file_leads(cluster, of_file, source, verdicts):
    machines.set_platform(cluster, "BareMetal", baremetal={"apiServerInternalIPs": ["10.77.0.5", "fd77::5"]})
    name = cluster.internal_url.rpartition(":")[0].partition("//")[2]

    assert of_file(pointer(cluster, source=source.format(name=name))).verdicts == verdicts


def test_a_file_from_before_a_rotation_warns_while_its_ca_is_in_the_bundle_and_then_blocks(cluster, of_file):
    def rotate(*bundle):
        text = "".join(ca.cert for ca in bundle)
        cluster.apply(manifests.config_map("machine-config-server-ca", openshift.MCO, {"ca-bundle.crt": text}))
        return of_file(pointer(cluster)).verdicts

    assert rotate(openshift.root_ca(), OTHER_CA) == ["warn file_untrusting"]
    assert rotate(OTHER_CA) == ["fail file_untrusting"]
    assert of_file(pointer(cluster, OTHER_CA)).codes == ["ok"]


@pytest.mark.parametrize(
    ("version", "key", "image", "verdicts"),
    [
        ("3.4.0", "merge", "4.14", ["pass ok"]),
        ("3.4.0", "merge", "4.10", ["fail spec_unreadable", "warn old_boot_image"]),
        ("3.4.0", "merge", None, ["pass ok", "skip not_tested"]),
        ("3.1.0", "merge", None, ["pass ok"]),
        ("3.1.0", "merge", "4.10", ["warn old_boot_image"]),
        ("3.1.0", "merge", "4.13", ["pass ok"]),
        ("2.2.0", "append", "4.5", ["warn old_boot_image", "skip not_tested"]),
        ("2.2.0", "append", "4.18", ["fail spec_unreadable", "skip not_tested"]),
        ("3.1.0", "append", None, ["fail no_source"]),
        ("3.2", "merge", None, ["fail not_ignition"]),
        ("3.9.0", "merge", None, ["fail spec_unreadable"]),
        ("3.4.0-experimental", "merge", None, ["fail spec_unreadable"]),
        ("3.6.0-experimental", "merge", None, ["warn spec_unreadable"]),
    ],
)
def test_a_files_spec_must_be_one_that_the_image_reads(cluster, of_file, version, key, image, verdicts):
    machines.installed_as(cluster, "4.10.3")

    assert of_file(pointer(cluster, version=version, key=key), boot_image_version=image).verdicts == verdicts


def test_a_set_with_a_renewed_image_and_its_first_stub_blocks(cluster):
    machines.installed_as(cluster, "4.4.3")
    cluster.apply(user_data("worker-user-data", pointer(cluster, version="2.2.0", key="append")))
    renewed = task("boot_config", cluster, machine_set=SET)
    cluster.apply(machines.machine_set(ami={"id": "ami-of-the-installation"}))

    assert problems(renewed) == ["fail spec_unreadable"]
    assert problems(task("boot_config", cluster, machine_set=SET)) == []


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text.encode("utf-8-sig"), "BOM"),
        (lambda text: text[:-9], "line 1"),
        (wire.b64, "not JSON"),
        (lambda _: "", "empty"),
        (lambda _: "[" * 200_000, "nested"),
        (lambda text: f"[{text}]", "no ignition.version"),
        (lambda text: text.replace('[{"source": "https', '["https', 1).replace('worker"}]', 'worker"]'), "an object"),
    ],
)
def test_a_file_that_ignition_would_refuse_blocks_with_the_cause(cluster, of_file, saved, cause):
    result = of_file(saved(pointer(cluster)))

    assert (result.verdicts, cause in result.summary) == (["fail not_ignition"], True)


def test_a_file_may_be_reformatted_but_a_whole_config_is_no_pointer(cluster, of_file):
    pretty = json.dumps(json.loads(pointer(cluster)), indent="\t").replace("\n", "\r\n")
    kubeconfig = {"path": "/etc/kubernetes/kubeconfig", "contents": {"source": f"data:,{quote(USER_KEY)}"}}

    assert of_file(pretty).codes == ["ok"]
    assert of_file(json.dumps({"ignition": {"version": "3.2.0"}, "storage": {"files": [kubeconfig]}})).codes == [
        "full_config"
    ]


def test_what_is_no_file_is_refused_and_never_quoted(cluster, of_file, tmp_path):
    (pasted,) = role(["boot_config"], cluster, ignition_file=pointer(cluster))

    assert (pasted.codes, USER_KEY in pasted.text) == (["bad_input"], False)
    assert "No such file" in task("boot_config", cluster, ignition_file=str(tmp_path / "absent")).summary
    assert "at most 16 MiB" in of_file(bytes(17 << 20)).summary


@pytest.mark.parametrize("fault", [{"ca": OTHER_CA}, {"source": "https://api-int.stage.test:22623/config/worker"}])
def test_a_faulty_managed_secret_is_its_operators_to_mend(cluster, fault):
    cluster.apply(user_data("worker-user-data-managed", pointer(cluster, **fault)))

    assert command_in(task("boot_config", cluster, node_image=True).remedy).endswith("clusteroperator machine-config")


@pytest.mark.parametrize(
    ("release", "secret"), [("4.9.12", "worker-user-data"), ("4.10.3", "worker-user-data-managed")]
)
def test_the_fix_for_a_file_names_a_secret_that_the_release_has(cluster, of_file, release, secret):
    cluster.apply(openshift.cluster_version(release))

    told = of_file(pointer(cluster, OTHER_CA))

    assert f"secret/{secret} " in next(f.remedy for f in told.findings if f.code == "boot_config.file_untrusting")


def test_a_file_for_the_arbiter_blocks_unless_that_pool_is_meant(cluster, of_file):
    cluster.apply(*openshift.pool("arbiter"))
    config = pointer(cluster, pool="arbiter")

    assert (of_file(config).verdicts, of_file(config, pool="arbiter").verdicts) == (["fail other_pool"], ["pass ok"])


def with_parts(cluster, **parts):
    return json.dumps({**json.loads(pointer(cluster)), **parts})


HOSTNAME = {"path": "/etc/hostname", "mode": 420, "contents": {"source": "data:,worker-9"}}


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"storage": {"files": [{**HOSTNAME, "mode": "0644"}]}}, "storage.files[0].mode must be a whole number"),
        ({"storage": {"files": [{**HOSTNAME, "path": "etc/hostname"}]}}, "must be an absolute path"),
        ({"storage": {"files": [HOSTNAME, HOSTNAME]}}, "storage.files[1] repeats the path of storage.files[0]"),
        ({"passwd": {"users": [{"name": "core", "sshAuthorizedKeys": USER_KEY}]}}, "must be a list"),
        ({"systemd": {"units": [{"name": "chronyd"}]}}, "must end in a unit type"),
    ],
)
def test_an_edit_that_ignition_refuses_blocks_and_is_named_by_its_place(cluster, of_file, parts, words):
    told = of_file(with_parts(cluster, **parts))

    assert (told.verdicts, words in told.summary) == (["fail not_ignition"], True)


def test_edits_that_ignition_accepts_do_not_block(cluster, of_file):
    capital = pointer(cluster).replace('"ignition"', '"Ignition"')
    misspelt = of_file(with_parts(cluster, storage={"file": [HOSTNAME]}))
    disks = of_file(with_parts(cluster, storage={"files": [HOSTNAME], "disks": [{"device": "/dev/sdb"}]}))

    assert of_file(capital).verdicts == ["pass ok"]
    assert (misspelt.verdicts, "storage.file (for files)" in misspelt.summary) == (["warn ignored_key"], True)
    assert (disks.verdicts, "storage.disks" in disks.text) == (["pass ok", "skip not_tested"], True)


@pytest.mark.parametrize(("starts_in_days", "verdicts"), [(2, ["fail config_server_ca_expired"]), (0, ["pass ok"])])
def test_a_ca_that_is_not_valid_yet_blocks_without_a_probe_host(cluster, of_file, starts_in_days, verdicts):
    ca = pki.Authority("root-ca", (starts_in_days, 3650))
    cluster.apply(manifests.config_map("root-ca", "kube-system", {"ca.crt": ca.cert}))

    assert of_file(pointer(cluster, ca)).verdicts == verdicts


@pytest.mark.parametrize(
    ("changes", "verdicts"),
    [
        ({"proxy": {"httpsProxy": "proxy.lab.test:3128"}}, ["fail not_ignition"]),
        ({"proxy": {"httpsProxy": "https://proxy.lab.test:3128"}}, ["pass ok", "skip not_tested"]),
        ({"timeouts": {"httpTotal": 60}}, ["pass ok"]),
    ],
)
def test_a_proxy_for_ignition_is_validated_and_not_tried(cluster, of_file, changes, verdicts):
    config = wire.merged(json.loads(pointer(cluster)), {"ignition": changes})

    assert of_file(json.dumps(config)).verdicts == verdicts


def test_a_second_merged_config_is_not_tested(cluster, of_file):
    config = json.loads(pointer(cluster))
    config["ignition"]["config"]["merge"].append({"source": "https://files.lab.test/site.ign"})

    assert of_file(json.dumps(config)).verdicts == ["pass ok", "skip not_tested"]
