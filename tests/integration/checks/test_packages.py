"""packages on real hosts with real dnf and real repositories. A real `dnf install` is the oracle; yum is a stand-in."""

import os
import platform
import re
import shutil
import signal

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.packages import LISTED_CRIO, installation
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.releases import Playbook
from ansible_collections.scaleup.preflight.plugins.plugin_utils.adapters.probe_command import ProbeCommand
from tests.lab import processes, repositories
from tests.lab.host import PRIVATE
from tests.lab.in_process import as_task
from tests.lab.probing import Visitor
from tests.lab.repositories import Repositories, build

ENTERPRISE = {"openshift_deployment_type": "openshift-enterprise"}
NODE_3 = [
    f"atomic-openshift{part}" for part in ("", "-node", "-clients", "-hyperkube", "-excluder", "-docker-excluder")
]


def specs_of(release, major, settings=None):
    return installation(Playbook.of(release), Inventory({}, settings), "host", major, platform.machine()).specs


SPECS = specs_of((4, 18), "8")


def rhel(specs=SPECS, without=()):
    names = (spec for spec in specs if not re.search(rf"\*|{LISTED_CRIO}", spec) and spec not in without)
    return build(*(f"{name} 1" for name in names))


def openshift(release="4.18.3", crio="1.31.5"):
    return build(f"openshift-clients {release}", f"openshift-kubelet {release}", *([f"cri-o {crio}"] if crio else []))


class Site:
    """A RHEL 8 host with all the repositories of 4.18."""

    def __init__(self, hosts, server):
        self.host, self.server, self.visitor = hosts["worker-2"], server, Visitor(hosts, "2.7")
        repositories.set_up(self.host)
        self.enable("base", rhel())
        self.enable("ocp", openshift())

    def enable(self, name, folder, **settings):
        self.server.enable(self.host, name, folder, **settings)

    def gate(self, release="4.18", variables=None, **options):
        inventory = Inventory({}, variables)
        return as_task("packages", {"release": release, **options}, inventory, self.host.name, self.visitor)

    def dnf(self, *words):
        return self.host.run("dnf", "--releasever=8", "--assumeyes", *words, check=False)

    def installs(self):
        """The playbook's steps."""
        self.dnf("module", "disable", "container-tools:rhel8")
        specs = (spec.replace(LISTED_CRIO, "1.3[1-9]*") for spec in SPECS)
        return self.dnf("install", "--allowerasing", *specs).returncode == 0

    def files(self):
        """All that can be written on the host, but for the times of the folder in which the private one is made."""
        found = {}
        for top in PRIVATE:
            for folder, _, names in os.walk(self.host.path(top)):
                for path in (folder, *(f"{folder}/{name}" for name in names)):
                    about = os.lstat(path)
                    found[path] = None if path.endswith("/var/tmp") else (about.st_size, about.st_ctime_ns)
        return found

    def leftovers(self):
        return list(self.host.path("/var/tmp").iterdir())


@pytest.fixture
def site(hosts):
    with Repositories() as server:
        yield Site(hosts, server)


def all_repositories(site):
    """Nothing is changed."""


def a_repository_that_is_gone(site, **settings):
    site.enable("extras", build("extra 1"), **settings)
    site.server.statuses["extras"] = 404


def a_repository_that_may_be_gone(site):
    a_repository_that_is_gone(site, skip_if_unavailable=True)


def a_disabled_repository_that_is_gone(site):
    a_repository_that_is_gone(site, enabled=0)


def metadata_without_the_required_signature(site, **settings):
    site.enable("extras", build("extra 1"), repo_gpgcheck=1, **settings)


def unsigned_metadata_that_may_be_skipped(site):
    metadata_without_the_required_signature(site, skip_if_unavailable=True)


def no_entitlement(site):
    site.server.statuses["ocp"] = 403


def no_fast_datapath(site):
    site.enable("base", rhel(without=["openvswitch3.1"]))


def a_package_that_is_installed_and_no_longer_offered(site):
    site.dnf("install", "openvswitch3.1")
    no_fast_datapath(site)
    site.dnf("clean", "all")


def a_name_that_another_package_provides(site):
    no_fast_datapath(site)
    site.enable("other", build("switch 3; Provides: openvswitch3.1"))


def no_crio(site):
    site.enable("ocp", openshift(crio=None))


def the_previous_releases_repository(site):
    site.enable("ocp", openshift("4.17.9", "1.30.7"))


def the_next_releases_repository_as_well(site):
    site.enable("ocp-next", openshift("4.19.0", "1.32.1"))


def an_excluded_package(site):
    site.enable("ocp", openshift(), exclude="openshift-kubelet")


def a_dependency_that_nothing_provides(site):
    site.enable("updates", build("podman 5; Requires: libgone"))


def an_installed_package_that_may_be_erased(site):
    site.enable("other", build("docker 1; Conflicts: podman"))
    site.dnf("install", "docker")


def a_module_that_the_playbook_disables(site):
    site.enable("appstream", build("runc 9; Requires: libgone", modular=True))


def a_package_that_only_that_module_has(site):
    site.enable("base", rhel(without=["openvswitch3.1"]))
    site.enable("appstream", build("openvswitch3.1 1", modular=True))


STATES = {
    all_repositories: ["pass ok"],
    a_repository_that_is_gone: ["fail repository_unreachable"],
    a_repository_that_may_be_gone: ["warn repository_unreachable"],
    a_disabled_repository_that_is_gone: ["pass ok"],
    metadata_without_the_required_signature: ["fail repository_unreachable"],
    unsigned_metadata_that_may_be_skipped: ["warn repository_unreachable"],
    no_entitlement: ["fail repository_refused"],
    no_fast_datapath: ["fail missing"],
    a_package_that_is_installed_and_no_longer_offered: ["pass ok"],
    a_name_that_another_package_provides: ["pass ok"],
    no_crio: ["fail missing"],
    the_previous_releases_repository: ["fail wrong_release", "fail crio_too_old"],
    the_next_releases_repository_as_well: ["warn later_release"],
    an_excluded_package: ["fail missing"],
    a_dependency_that_nothing_provides: ["fail conflict"],
    an_installed_package_that_may_be_erased: ["pass ok"],
    a_module_that_the_playbook_disables: ["pass ok"],
    a_package_that_only_that_module_has: ["fail missing"],
}


@pytest.mark.parametrize("plant", STATES, ids=lambda plant: plant.__name__)
def test_the_gate_changes_nothing_and_blocks_exactly_where_dnf_cannot_install(site, plant):
    plant(site)
    before = site.files()

    told = site.gate()

    assert told.verdicts == STATES[plant], told
    assert site.files() == before
    assert told.blocks is not site.installs()


@pytest.mark.applies("packages.repository_unreachable")
@pytest.mark.parametrize("plant", [a_repository_that_is_gone, metadata_without_the_required_signature])
def test_the_printed_setting_clears_a_repository_that_cannot_be_read(site, plant):
    plant(site)
    setting, folder = re.search(r"set (\S+) for it in (\S+)\.", site.gate().remedy).groups()

    site.host.run("sh", "-c", f"echo {setting} >>{folder}/extras.repo")

    assert (site.gate().verdicts, site.installs()) == (["pass ok"], True)


def test_a_required_signature_that_exists_passes_without_a_change(site, tmp_path):
    signed = shutil.copytree(build("extra 1"), tmp_path / "signed")
    (signed / "repodata/repomd.xml.asc").write_text("The check does not verify it.")
    site.enable("extras", signed, repo_gpgcheck=1)
    before = site.files()

    assert (site.gate().verdicts, site.files()) == (["pass ok"], before)


def test_a_plain_query_would_change_the_host(site):
    before = site.files()

    site.dnf("repoquery", "cri-o")

    assert site.files() != before


def test_a_kubelet_of_a_later_release_would_stay(site):
    the_next_releases_repository_as_well(site)
    site.dnf("install", "openshift-kubelet-4.19*")
    site.host.path("/etc/yum.repos.d/ocp-next.repo").unlink()

    assert site.gate().only.evidence["packages"] == ["openshift-kubelet 4.19.0"]


def test_a_plugin_that_writes_is_left_out_and_another_is_kept(site):
    plugin = "import dnf\nclass P(dnf.Plugin):\n    name = '{0}'\n    def config(self):\n        print('hello'); {1}\n"
    acts = {"subscription-manager": "open('/etc/refreshed', 'w')", "cloud": "self.base.repos['extras'].disable()"}
    for name, act in acts.items():
        site.host.write(f"/opt/plugins/{name}.py", plugin.format(name, act))
    site.host.write("/etc/dnf/dnf.conf", "[main]\npluginpath=/opt/plugins\nskip_if_unavailable=False\n")
    a_repository_that_is_gone(site)
    before = site.files()

    assert (site.gate().verdicts, site.files()) == (["pass ok"], before)


def test_a_stalled_repository_is_named_when_time_is_up_and_the_folder_goes(site):
    site.server.stall = True

    told = site.gate(time_limit=8)

    assert told.verdicts == ["error timeout"]
    assert re.match(r"dnf was still (reading the repository base|starting) after 8 s", told.summary)
    assert site.leftovers() == []


def test_the_folder_is_private_and_goes_even_if_the_probe_is_killed(site):
    site.gate()
    site.server.stall, site.server.requests = True, []
    command = site.visitor.command(ProbeCommand(site.visitor.sent[-1][1], 300))
    site.host.spawn("sh", "-c", f"echo $$ >/tmp/probe.pid; exec {command}")
    processes.wait_for(lambda: site.server.requests, "dnf to ask")
    (folder,) = site.leftovers()
    mode = folder.stat().st_mode & 0o777

    site.host.run("sh", "-c", f"kill -{signal.SIGKILL:d} $(cat /tmp/probe.pid)")

    assert mode == 0o700
    assert processes.wait_for(lambda: not site.leftovers(), "the folder to go")


def test_a_full_disk_is_not_blamed_on_the_repositories(site):
    site.host.set_var_size(0.01)

    told = site.gate()

    assert (told.verdicts, site.leftovers()) == (["error query_failed"], [])
    assert "no room" in told.summary


def test_through_ansible_it_says_that_it_waits_and_shows_no_password(site, kube4, any_ansible):
    url = site.server.url.replace("//", "//user:repository-password@")
    site.enable("extras", build("extra 1"), url=url)
    site.server.statuses["extras"] = 401
    variables = {"openshift_kubeconfig_path": kube4.kubeconfig(), "preflight_thorough": True}
    inventory = site.visitor.hosts.inventory(variables, {"user": "cloud-user"}, new_workers=["worker-2"])

    run = any_ansible.preflight(inventory, "-vvv", preflight_only="packages", preflight_timeout=20)

    assert run.blocking_codes == ["packages.repository_refused"]
    assert "worker-2: waiting up to 300 s for dnf" in run.output
    assert "repository-password" not in run.output + "".join(path.read_text() for path in run.report_dir.iterdir())
    assert site.leftovers() == []


def test_without_root_or_without_a_package_manager_it_cannot_tell(site, ansible):
    line = site.host.inventory_line(user="cloud-user", ansible_become=False)
    unprivileged = ansible.module("packages", {"release": "4.18", "timeout": 20}, "worker-2", line)
    site.host.hide("/usr/bin/python3")

    assert (unprivileged.findings[0].code, unprivileged.failed) == ("packages.query_failed", True)
    assert "only root" in unprivileged.msg
    assert site.gate().summary == "dnf could not be queried: no Python on this host has its library."


@pytest.fixture
def old(site):
    site.host.set_release("7.9")
    site.enable("base", rhel(specs_of((3, 11), "7", ENTERPRISE)))
    site.enable("ocp", build(*(f"{name} 3.11.570" for name in NODE_3)))
    return site


def test_yum_is_asked_without_a_change_and_without_the_excluders(old):
    with old.host.path("/etc/yum.conf").open("a") as settings:
        settings.write("exclude=atomic-openshift*\n")
    before = old.files()

    told = old.gate("3.11", ENTERPRISE)

    assert (told.verdicts, old.files()) == (["pass ok"], before)
    assert told.summary.endswith("Their dependencies were not resolved.")


def test_yum_tells_another_version_from_the_one_that_the_inventory_pins(old):
    pinned = (old.gate("3.11", {**ENTERPRISE, "openshift_pkg_version": v}) for v in ("-3.11.146", "v3.11.570"))

    assert [told.verdicts for told in pinned] == [["fail wrong_release"], ["pass ok"]]


def test_on_3x_a_repository_without_entitlement_blocks_and_an_atomic_host_needs_none(old):
    no_entitlement(old)
    refused = old.gate("3.11", ENTERPRISE)
    old.host.write("/run/ostree-booted", "")

    assert (refused.verdicts, old.gate("3.11", ENTERPRISE).verdicts) == (["fail repository_refused"], ["skip skipped"])
