"""Each remedy is taken from its finding and applied with the real oc, or to the file, and then the check passes."""

import re

import pytest

from tests.integration.machines.runs import problems, task
from tests.lab import machines
from tests.lab.machines import NAMESPACE, NODES_CONFIG, SET, USER_KEY
from tests.lab.operator import command_in, edited_with_oc, with_oc

applies = pytest.mark.applies


def of_set(cluster, name=SET, check="machine_set"):
    return task(check, cluster, **{"name" if check == "machine_set" else "machine_set": name})


def follow(told, cluster, folder):
    return with_oc(command_in(told.remedy), cluster.kubeconfig(), folder)


@applies("machine_set.selector_mismatch", "machine_set.no_user_data")
def test_editing_a_set(cluster, tmp_path):
    # On OpenStack no webhook supplies the name of the secret.
    machines.install(cluster, "OpenStack", userDataSecret=None)
    cluster.patch("MachineSet", SET, {"spec": {"selector": {"matchLabels": {"zone": "b"}}}}, NAMESPACE)
    changes = {
        "selector_mismatch": {"metadata": {"labels": {"zone": "b"}}},
        "no_user_data": {"spec": {"providerSpec": {"value": {"userDataSecret": {"name": "worker-user-data"}}}}},
    }

    blocked = of_set(cluster)
    for code, finding in zip(blocked.codes, blocked.findings):
        if code in changes:
            edited_with_oc(finding.remedy, {"spec": {"template": changes.pop(code)}}, cluster.kubeconfig(), tmp_path)

    assert (changes, problems(of_set(cluster))) == ({}, [])


@applies("machine_set.incomplete_spec")
def test_giving_a_bare_metal_set_something_to_install(cluster, tmp_path):
    machines.install(cluster, "BareMetal", customDeploy=None)
    value = {"customDeploy": {"method": "install_coreos"}}

    blocked = of_set(cluster)
    change = {"spec": {"template": {"spec": {"providerSpec": {"value": value}}}}}
    edited_with_oc(blocked.remedy, change, cluster.kubeconfig(), tmp_path)

    assert (blocked.codes, of_set(cluster).codes) == (["incomplete_spec"], ["ok"])


@applies("machine_set.set_missing", "boot_config.set_missing", "cluster_health.set_missing")
@pytest.mark.parametrize("check", ["machine_set", "boot_config"])
def test_taking_the_suggested_set(cluster, check):
    meant = re.search(r"mean (.*)\?", of_set(cluster, "lab-wroker-a", check).remedy)[1]

    assert problems(of_set(cluster, meant, check)) == []


@applies("machine_set.secret_missing", "boot_config.secret_missing", "cluster_health.secret_missing")
def test_naming_a_secret_that_the_printed_command_lists(cluster, tmp_path):
    cluster.apply(machines.machine_set(userDataSecret={"name": "gone"}))

    blocked = of_set(cluster)
    listed = re.search(r"\S+-user-data", follow(blocked, cluster, tmp_path))[0]
    cluster.apply(machines.machine_set(userDataSecret={"name": listed}))

    assert (problems(blocked)[0], problems(of_set(cluster))) == ("fail secret_missing", [])


@applies("machine_set.other_cluster")
def test_making_a_copied_set_anew_from_one_that_the_printed_command_lists(cluster, tmp_path):
    cluster.apply(machines.machine_set(name="copy", placement={"region": "us-east-2"}))

    blocked = of_set(cluster, "copy")
    own = follow(blocked, cluster, tmp_path).splitlines()[-1].split()[0]
    cluster.patch("MachineSet", "copy", {"spec": cluster.get("MachineSet", own, NAMESPACE)["spec"]}, NAMESPACE)

    assert (problems(blocked), problems(of_set(cluster, "copy"))) == (["fail other_cluster"], [])


@applies("machine_set.too_few_hosts", "machine_set.bad_host_selector")
def test_a_selector_that_the_provider_takes_and_one_more_host(cluster, tmp_path):
    def select(operator):
        expression = {"key": "gpu", "operator": operator}
        cluster.apply(machines.machine_set("BareMetal", hostSelector={"matchExpressions": [expression]}))
        return of_set(cluster)

    machines.install(cluster, "BareMetal")
    refused = select("Present")
    lacking = select(refused.remedy.split(", ")[2])
    listed = follow(lacking, cluster, tmp_path)
    cluster.apply(machines.host("gpu-0", labels={"gpu": "a100"}))

    assert (refused.codes, lacking.codes, "spare-0" in listed) == (["bad_host_selector"], ["too_few_hosts"], True)
    assert problems(of_set(cluster)) == []


def test_the_commands_that_only_show_more_run_as_printed(cluster, tmp_path):
    cluster.apply(machines.controllers(available=0))
    cluster.patch("MachineSet", SET, {"status": {"authoritativeAPI": "ClusterAPI"}}, NAMESPACE)

    remedies = [finding.remedy for finding in of_set(cluster).findings if finding.status == "fail"]
    shown = "".join(with_oc(command_in(remedy), cluster.kubeconfig(), tmp_path) for remedy in remedies)

    assert all(word in shown for word in ("ClusterAPI", "ClusterOperator"))


@applies("boot_config.pool_missing", "boot_config.spec_unreadable")
def test_a_file_for_a_pool_that_exists_and_the_image_that_will_boot_it(cluster, tmp_path):
    def of_file(pool, image):
        (tmp_path / "worker.ign").write_text(machines.pointer(cluster, pool=pool, version="3.4.0"))
        return task("boot_config", cluster, ignition_file=str(tmp_path / "worker.ign"), boot_image_version=image)

    blocked = of_file("wroker", "4.18")
    pool = follow(blocked, cluster, tmp_path).splitlines()[-1].split()[0]
    too_old = of_file(pool, "4.10")

    assert (blocked.codes, too_old.codes, of_file(pool, "4.18").codes) == (
        ["pool_missing"],
        ["spec_unreadable", "old_boot_image"],
        ["ok"],
    )
    assert "set preflight_boot_image_version" in too_old.remedy


ROUTE = NODES_CONFIG[NODES_CONFIG.index("    routes:") : NODES_CONFIG.index("- hostname: worker-3")]
# What was typed, in place of what; and what the remedy's own words make of it.
FILE_FAULTS = {
    "no_iso": ("cpuArchitecture: x64\nhosts:", "hosts:", r"Set (\w+) to one of: (\w+).*", r"\1: \2\nhosts:"),
    "no_ssh_key": ("hosts:", "hosts:", r".* as (\w+)\.", rf"\1: {USER_KEY}\nhosts:"),
    "bad_ssh_key": ("sshKey: id.pub\nhosts:", "hosts:", r".* of the \.pub file.*", rf"sshKey: {USER_KEY}\nhosts:"),
    "bad_mac": ("52:54:00:ab:cd\n", "52:54:00:ab:cd:ef\n", r"Write it like (\S+)\.", r"\1\n"),
    "bad_role": ("worker-3\n  role: infra", "worker-3", r"Set it to (\w+).*", r"worker-3\n  role: \1"),
    "no_resolver": (
        "dns-resolver:\n      config:\n        search",
        "dns-resolver:\n      config:\n        server",
        r".* add ([\w-]+)\.(\w+)\.(\w+),.*",
        r"\1:\n      \2:\n        \3",
    ),
    "no_default_route": (
        "    # none\n",
        ROUTE,
        r"Under (\w+)\.(\w+) add one with (\w+) (\S+) or \S+ (\S+) and (\S+)\.",
        r"    \1: {\2: [{\3: \4, \5: 10.77.0.1, \6: eth0}]}\n",
    ),
}


@applies(
    "nodes_config.no_iso",
    "nodes_config.no_ssh_key",
    "nodes_config.bad_ssh_key",
    "nodes_config.bad_mac",
    "nodes_config.bad_role",
    "nodes_config.no_resolver",
    "nodes_config.no_default_route",
)
@pytest.mark.parametrize("code", FILE_FAULTS)
def test_writing_into_nodes_config_what_the_remedy_says(cluster, tmp_path, code):
    def of_file(text):
        (tmp_path / "nodes-config.yaml").write_text(text)
        return task("nodes_config", cluster, path=str(tmp_path))

    typed, right, words, written = FILE_FAULTS[code]
    machines.set_platform(cluster, "None")
    if code == "no_ssh_key":
        cluster.delete("MachineConfig", "99-worker-ssh")
    faulty = NODES_CONFIG.replace(right, typed)

    blocked = of_file(faulty)
    mended = faulty.replace(typed, re.fullmatch(words, blocked.remedy).expand(written))

    assert (problems(blocked), of_file(mended).status) == ([f"fail {code}"], "pass")
