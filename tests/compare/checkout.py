"""A temporary copy of one release of openshift-ansible, with short waits and without what the lab cannot run."""

import re
import sys

import yaml

from tests.lab.processes import run

_NAMING_KEYS = ("name", "role", "import_playbook", "import_tasks", "tasks_from")


def branch(checkout, release):
    """In a clone it may be only the remote's."""
    refs = _git(
        checkout, "for-each-ref", "--format=%(refname)", f"refs/*/release-{release}", f"refs/*/*/release-{release}"
    )
    if not refs.stdout:
        sys.exit(f"{checkout} is no git checkout of openshift-ansible with the branch release-{release}.")
    return refs.stdout.split()[0]


def _git(checkout, *arguments):
    return run("git", "-c", "safe.directory=*", "-C", checkout, *arguments, check=False)


class Copy:
    """Every change insists on finding what it changes, so that another commit cannot quietly be run differently."""

    def __init__(self, checkout, release, folder):
        self.root, ref = folder / release, branch(checkout, release)
        self.commit = _git(checkout, "rev-parse", "--short", ref).stdout.strip()
        self.root.mkdir()
        archive = folder / f"{release}.tar"
        _git(checkout, "archive", "--output", archive, ref, "ansible.cfg", "playbooks", "roles").check_returncode()
        run("tar", "--extract", "--file", archive, "--directory", self.root)
        archive.unlink()
        for path in self.root.rglob("*.yml"):
            if not path.is_symlink():
                text = re.sub(r"(?m)^(\s+(?:retries|delay|poll)): .*", r"\1: 1", path.read_text())
                path.write_text(re.sub(r"(?m)^(\s+async): .*", r"\1: 0", text))
        _CHANGES[release](self)

    def replace(self, file, old, new):
        path = self.root / file
        assert old in path.read_text(), f"{file} has no {old!r}"
        path.write_text(path.read_text().replace(old, new))

    def drop(self, file, *names):
        """Plays, roles, imports or tasks, at any depth."""
        met = set()

        def without(value):
            if isinstance(value, dict):
                return {key: without(item) for key, item in value.items()}
            if not isinstance(value, list):
                return value
            met.update(name for entry in value for name in _names(entry))
            return [without(entry) for entry in value if _names(entry).isdisjoint(names)]

        self._rewrite(file, without)
        assert met.issuperset(names), f"{file} has no {set(names) - met}"

    def keep(self, file, start, before=None):
        def between(entries):
            places = {name: place for place, entry in enumerate(entries) for name in _names(entry)}
            return entries[places[start] : before and places[before]]

        self._rewrite(file, between)

    def only(self, file, task):
        """Of a file's one play."""

        def alone(plays):
            (play,) = plays
            (kept,) = (entry for entry in play["tasks"] if task in _names(entry))
            return [{**play, "tasks": [kept]}]

        self._rewrite(file, alone)

    def _rewrite(self, file, change):
        path = self.root / file
        path.write_text(yaml.safe_dump(change(yaml.safe_load(path.read_text())), sort_keys=False))


def _names(entry):
    if not isinstance(entry, dict):
        return set()
    return {str(part[key]) for part in (entry, entry.get("import_role", {})) for key in _NAMING_KEYS if key in part}


def _change_4(copy):
    role = "roles/openshift_node"
    copy.keep(f"{role}/tasks/install.yml", "Retrieve rendered-worker name", "reload systemd daemons")
    copy.keep(f"{role}/tasks/config.yml", "Create temp directory")
    copy.drop(f"{role}/tasks/config.yml", "gather_debug.yml")
    copy.replace(f"{role}/tasks/config.yml", "validate_certs: false", "validate_certs: false\n    timeout: 3")
    # A real kubelet needs some seconds for each of its CSRs, and to become Ready.
    copy.replace(f"{role}/library/oc_csr_approve.py", "attempts < 36", "attempts < 15")
    copy.replace(f"{role}/library/oc_csr_approve.py", "time.sleep(5)", "time.sleep(1)")
    is_ready = 'oc_get.stdout == "True"\n    retries: '
    copy.replace(f"{role}/tasks/config.yml", f"{is_ready}1", f"{is_ready}12")


def _change_3(copy):
    # On a machine whose BIOS looks like a cloud's, this would ask the metadata address.
    copy.replace("roles/openshift_facts/library/openshift_facts.py", "self.guess_host_provider()", "{}")
    # Each scaleup.yml has evaluated the groups before it gets here.
    copy.keep("playbooks/init/main.yml", "basic_facts.yml", "Initialization Checkpoint End")
    copy.drop("playbooks/init/main.yml", "repos.yml", "validate_aci_params.yml")
    copy.only("playbooks/init/base_packages.yml", "Ensure minimum kernel version")
    for_other_playbooks = (f"Evaluate oo_etcd_{use}" for use in ("hosts_to_upgrade", "hosts_to_backup", "to_migrate"))
    copy.drop("playbooks/init/evaluate_groups.yml", *for_other_playbooks)
    runtime = (f"container-runtime/private/{name}.yml" for name in ("setup_storage", "config"))
    copy.drop("playbooks/prerequisites.yml", "init/validate_hostnames.yml", "Configure os_firewall", *runtime)
    node, master = "playbooks/openshift-node", "playbooks/openshift-master/private"
    copy.drop(f"{node}/scaleup.yml", "../openshift-master/private/openshift_node_group.yml", "private/bootstrap.yml")
    copy.keep(
        f"{node}/private/join.yml",
        "Distribute bootstrap and start nodes",
        "Create additional node network plugin groups",
    )
    copy.drop(
        f"{master}/scaleup.yml",
        *("Update master count", "openshift_node_group.yml", "../../openshift-node/private/bootstrap.yml"),
        "../../openshift-loadbalancer/private/config.yml",
    )
    copy.keep(
        f"{master}/config.yml", "Disable excluders and gather facts", "Ensure inventory labels are assigned to masters"
    )
    copy.drop(f"{master}/certificates.yml", "openshift_named_certificates")
    copy.keep(
        "roles/openshift_master_certificates/tasks/main.yml",
        "Check status of master certificates",
        "Lookup default group for ansible_ssh_user",
    )
    copy.keep(
        "roles/openshift_node_group/tasks/sync.yml",
        "Wait for the sync daemonset to become ready and available",
        "Verify api server is available",
    )
    copy.drop(
        f"{master}/config.yml",
        *("Generate or retrieve existing session secrets", "bootstrap.yml", "bootstrap_config.yml"),
        *(
            "tasks/enable_bootstrap_config.yml",
            "openshift_master_facts",
            "openshift_cloud_provider",
            "openshift_builddefaults",
        ),
        *("openshift_buildoverrides", "tuned", "nuage_common", "nuage_ca", "nuage_master", "calico", "nsx", "aci"),
        *("contrail_master", "kuryr", "tasks/enable_bootstrap.yml", "openshift_excluder"),
    )
    control_plane = "roles/openshift_control_plane/tasks/main.yml"
    copy.keep(control_plane, "static.yml", "Remove oc cache to refresh a list of APIs")
    copy.drop(control_plane, "pre_pull_poll.yml")
    # The lab's API server has none of OpenShift's own groups.
    copy.keep(
        "roles/openshift_control_plane/tasks/check_master_api_is_ready.yml",
        "Check for apiservices/v1beta1.metrics.k8s.io registration",
    )
    copy.drop("playbooks/openshift-etcd/private/scaleup.yml", "os_firewall", "update_etcd_client_urls.yml")
    copy.drop("roles/etcd/tasks/rpm.yml", "firewall.yml", "drop_etcdctl.yml")
    copy.drop("playbooks/openshift-glusterfs/private/add_hosts.yml", "gluster_hosts.yml")
    copy.drop("roles/openshift_storage_glusterfs/tasks/heketi_load.yml", "Load heketi topology")


_CHANGES = {"4.18": _change_4, "3.11": _change_3}
