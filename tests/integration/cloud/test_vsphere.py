"""What a vSphere MachineSet names, looked up in govmomi's simulator of vCenter."""

import http.client
import re
import signal

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.sources.cloud import vsphere_api, vsphere_launch
from tests.lab import machines, plain_cluster, tools
from tests.lab.addresses import LOOPBACK
from tests.lab.in_process import as_task
from tests.lab.machines import SET
from tests.lab.operator import edited_with_oc
from tests.lab.serving import HttpListener
from tests.lab.vcenter import PASSWORD, USER, VCenter
from tests.lab.wire import merged
from tests.unit.checks.runs import role, task

PROVIDER = {
    "template": "lab-rhcos",
    "diskGiB": 120,
    "memoryMiB": 16384,
    "network": {"devices": [{"networkName": "DC0_DVPG0"}]},
    "workspace": {
        "server": LOOPBACK,
        "datacenter": "DC0",
        "folder": "/DC0/vm/lab",
        "datastore": "LocalDS_0",
        "resourcePool": "/DC0/host/DC0_C0/Resources",
    },
}


@pytest.fixture
def vcenter(tmp_path):
    if not tools.is_installed("vcsim"):
        pytest.skip("needs Debian's golang-go and golang-github-vmware-govmomi-dev, which only root can install")
    with VCenter(tmp_path) as server:
        server.at("/DC0/vm").CreateFolder("lab")
        server.add_template("/DC0/vm/lab/lab-rhcos")
        yield server


def on_vsphere(**changes):
    cluster = plain_cluster.healthy(None)
    machines.install(cluster, "VSphere", **{**changes, **merged(PROVIDER, changes)})
    return cluster


def told(vcenter, count=3, login=None, **changes):
    cloud = merged(vcenter.login, login or {})
    result = task(
        "machine_set", on_vsphere(**changes), name=SET, count=count, provider="vsphere", cloud=cloud, timeout=30
    )
    assert PASSWORD not in result.text + repr(result.seen)
    return result


def faults(result):
    found = (one for one in result.findings if one.status not in ("pass", "skip"))
    return [f"{one.status} {one.code.partition('.')[2]} {one.evidence.get('field', '')}".strip() for one in found]


def test_a_healthy_machine_set_passes_and_privileges_are_not_tested(vcenter):
    result = told(vcenter)

    assert (result.codes, f"in vCenter {LOOPBACK}" in result.summary) == (["ok", "not_tested"], True)
    assert "privileges" in result.findings[1].summary
    assert len(vcenter.content.sessionManager.sessionList) == 1, "only the test's own session is left"


def test_a_deleted_template_blocks(vcenter):
    vcenter.remove("/DC0/vm/lab/lab-rhcos")

    assert faults(told(vcenter)) == ["fail not_in_cloud template"]


def test_each_thing_that_the_machine_set_names_is_looked_up(vcenter):
    for field in ("datacenter", "folder", "datastore", "resourcePool"):
        assert faults(told(vcenter, workspace={field: "gone"})) == [f"fail not_in_cloud {field}"]
    for network in ("gone", "DC1_DVPG0", "/DC0/network/DC0_DVPG0"):
        assert faults(told(vcenter, network={"devices": [{"networkName": network}]})) == [
            "fail not_in_cloud networkName"
        ]
    assert faults(told(vcenter, workspace={"datastore": None})) == ["fail ambiguous_in_cloud datastore"]
    assert faults(told(vcenter, template=vcenter.at("/DC0/vm/lab/lab-rhcos").config.instanceUuid)) == [
        "fail not_in_cloud template"
    ]


def test_the_template_must_suit_a_clone(vcenter):
    def conflicts(template, **changes):
        return [
            f.evidence["conflict"] for f in told(vcenter, template=template, **changes).findings if f.status == "fail"
        ]

    vcenter.add_template("/DC0/vm/old", version=13)
    with_two = vcenter.add_template("/DC0/vm/two", disks_gib=(16, 16))

    assert conflicts("old") == ["the template /DC0/vm/old has hardware version 13, and needs 15 or later"]
    assert conflicts("lab-rhcos", diskGiB=15) == ["diskGiB is 15, but the template's disk has 16 GiB"]
    assert conflicts("lab-rhcos", diskGiB=None) == ["diskGiB is not set, but the template's disk has 16 GiB"]
    assert conflicts("lab-rhcos", diskGiB=16) == []
    assert "has 2 disks" in conflicts("two", cloneMode="linkedClone")[0]
    with_two.CreateSnapshot_Task("base", "", False, False)
    assert conflicts("two", cloneMode="linkedClone", diskGiB=None) == []


def test_an_old_hardware_version_is_no_fault_before_4_11(vcenter):
    vcenter.add_template("/DC0/vm/old", version=13)
    cluster = on_vsphere(template="old")
    cluster.patch("ClusterVersion", "version", {"status": {"desired": {"version": "4.10.67"}}})

    assert task("machine_set", cluster, name=SET, provider="vsphere", cloud=vcenter.login, timeout=30).status == "pass"


def test_the_datastore_needs_room_for_the_count(vcenter):
    vcenter.add_template("/DC0/vm/thick", is_thin=False)

    assert [faults(told(vcenter, count, template="thick")) for count in (3, 4)] == [[], ["fail no_space"]]
    assert [faults(told(vcenter, count)) for count in (4, 40)] == [["warn no_space"], ["fail no_space"]]


@pytest.mark.applies("machine_set.no_space")
def test_editing_the_machine_set_as_printed_makes_room(vcenter, kube4, tmp_path):
    def ask():
        options = {"kubeconfig": kube4.config(), "provider": "vsphere", "cloud": vcenter.login, "timeout": 30}
        return as_task("machine_set", {"name": SET, "count": 4, **options})

    vcenter.add_template("/DC0/vm/thick", is_thin=False)
    machines.install(kube4, "VSphere", **{**PROVIDER, "template": "thick"})
    blocked = ask()
    change = {"spec": {"template": {"spec": {"providerSpec": {"value": {"diskGiB": 100}}}}}}
    edited_with_oc(blocked.remedy, change, kube4.kubeconfig(), tmp_path)

    assert (faults(blocked), faults(ask())) == (["fail no_space"], [])


NAMES = {
    "template": [
        "lab-rhcos",
        "twin",
        "lab/twin",
        "./lab/twin",
        "/DC0/vm/twin",
        "/DC1/vm/elsewhere",
        "elsewhere",
        "lab-*",
        "vm/twin",
        "/DC0/vm/lab",
        "LAB-RHCOS",
        "/DC0/vm/lab/deep/x.y",
    ],
    "folder": [
        "",
        "lab",
        "deep",
        "vm/lab",
        "lab/deep",
        "/DC0/vm/lab",
        "/DC0/vm/lab/",
        "/DC0/vm",
        "/DC0/vm/gone",
        "/DC0/vm/twin",
        "DC0/vm/lab",
        "vm",
    ],
    "datastore": [
        "",
        "LocalDS_0",
        "LocalDS_*",
        "/DC0/datastore/LocalDS_1",
        "./LocalDS_1",
        "/DC0/LocalDS_0",
        "datastore/LocalDS_0",
    ],
    "resourcePool": [
        "",
        "Resources",
        "DC0_C0",
        "DC0_C0/Resources",
        "/DC0/host/DC0_C0",
        "/DC0/host/DC0_C0//Resources",
        "DC0_C0_RP1",
        "/DC0/host/DC0_C0/Resources/DC0_C0_RP1",
        "/DC0/host/DC0_C0/DC0_C0_RP1",
        "/DC1/host/DC1_C0/Resources",
        "/DC0/host",
    ],
}


def test_names_and_paths_resolve_as_in_the_providers_own_library(vcenter):
    vcenter.at("/DC0/vm/lab").CreateFolder("deep")
    for path in ("/DC0/vm/twin", "/DC0/vm/lab/twin", "/DC1/vm/elsewhere", "/DC0/vm/lab/deep/x.y"):
        vcenter.add_template(path)
    with vsphere_api.session(vsphere_api.Login.of(vcenter.login), 30) as session:
        finder = vsphere_launch.read_inventory(session)
    ways = dict(zip(NAMES, (finder.templates, finder.folders, finder.datastores, finder.pools)))
    queries = [(kind, "DC0", name) for kind, names in NAMES.items() for name in names]

    def ours(kind, datacenter, name):
        found = ways[kind](name, *finder.datacenters(datacenter))
        return "several" if found[1:] else found[0].id if found else "none"

    theirs = dict(zip(queries, vcenter.as_the_provider_finds(queries)))

    assert {query: ours(*query) for query in queries} == theirs
    assert {"none", "several"} < set(theirs.values())


def test_tls_is_verified_unless_that_is_switched_off(vcenter):
    untrusted = told(vcenter, login={"ca_cert": None})

    assert (faults(untrusted), "ca_cert" in untrusted.remedy) == (["error cloud_error"], True)
    assert faults(told(vcenter, login={"ca_cert": None, "validate_certs": "no"})) == []


@pytest.mark.parametrize(
    ("login", "code"),
    [
        ({"password": "hush-wrong"}, "login_failed"),
        ({"password": None}, "unusable_settings"),
        ({"hostname": None}, "unusable_settings"),
        ({"user": "someone"}, "unusable_settings"),
        ({"password:hush-typo": ""}, "unusable_settings"),
        ({"hostname": "https://hush#x@127.0.0.1"}, "unusable_settings"),
        ({"ca_cert": "/absent.crt"}, "unusable_settings"),
        ({"port": 1}, "cloud_error"),
    ],
)
def test_a_login_that_cannot_work_is_an_error(vcenter, login, code):
    result = told(vcenter, login=login)

    assert (faults(result), "hush" in result.text) == ([f"error {code}"], False)


def test_the_login_never_goes_to_a_server_that_only_the_machine_set_names(vcenter):
    with HttpListener(address="127.0.0.2") as other:
        other.tls = vcenter.ca.issue("other", names=[other.address]).server_context()
        named = told(vcenter, workspace={"server": other.netloc})
        unnamed = told(vcenter, login={"hostname": None, "port": other.port}, workspace={"server": other.address})

    assert (faults(named), faults(unnamed), other.requests) == (["error unusable_settings"],) * 2 + ([],)
    assert f"the MachineSet's vCenter is {other.netloc}" in named.summary


def test_a_vcenter_that_hangs_costs_one_wait(vcenter):
    vcenter.process.send_signal(signal.SIGSTOP)

    result = task("machine_set", on_vsphere(), name=SET, provider="vsphere", cloud=vcenter.login, timeout=0.5)

    assert faults(result) == ["error timeout"]


def test_it_only_reads(vcenter):
    class Recorder(HttpListener):
        def respond(self, request, handler):
            body = handler.rfile.read(int(request.headers.get("Content-Length", 0)))
            methods.update(re.findall(r"Body>\s*<(\w+)", body.decode()))
            upstream = http.client.HTTPSConnection(LOOPBACK, vcenter.port, context=vcenter.ca.client_context())
            upstream.request(request.method, request.path, body, {**request.headers, "Accept-Encoding": "identity"})
            reply = upstream.getresponse()
            self.answer = lambda _: (
                reply.status,
                {"Set-Cookie": reply.getheader("Set-Cookie", "")} if reply.getheader("Set-Cookie") else {},
                reply.read(),
            )
            super().respond(request, handler)

    methods = set()
    with Recorder() as front:
        front.tls = vcenter.ca.issue("front", names=[LOOPBACK]).server_context()
        assert faults(told(vcenter, login={"port": front.port})) == []

    assert methods == {"RetrieveServiceContent", "Login", "CreateContainerView", "RetrievePropertiesEx", "Logout"}


def test_security_group_has_nothing_to_ask_vcenter(vcenter):
    settings = {"machine_set": SET, "cloud_provider": "vsphere", "cloud": vcenter.login}

    assert role(["security_group"], on_vsphere(), **settings)[0].codes == ["skipped"]


def test_the_playbook_takes_the_login_from_the_environment_and_shows_no_password(vcenter, kube4, ansible):
    machines.install(kube4, "VSphere", **PROVIDER)
    login = vcenter.login
    ansible.env.update(
        VMWARE_HOST=f"{LOOPBACK}:{vcenter.port}",
        VMWARE_USER=USER,
        VMWARE_PASSWORD=PASSWORD,
        VMWARE_CA_CERT=login["ca_cert"],
    )
    settings = {
        "preflight_kubeconfig": kube4.kubeconfig(),
        "preflight_cloud_provider": "vsphere",
        "preflight_timeout": 30,
    }

    passed = ansible.preflight("", "-vvv", preflight_machine_set=SET, preflight_require="machine_set", **settings)
    vcenter.remove("/DC0/vm/lab/lab-rhcos")
    blocked = ansible.module(
        "machine_set",
        {"name": SET, "kubeconfig": kube4.kubeconfig(), "provider": "vsphere", "cloud": login, "timeout": 30},
        options=["-vvv"],
    )

    assert (passed.rc, [finding.code for finding in blocked.findings if finding.status == "fail"]) == (
        0,
        ["machine_set.not_in_cloud"],
    )
    assert PASSWORD not in passed.output + str(passed.report) + blocked.run.output
