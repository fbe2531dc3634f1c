"""OpenShift 3.11: what the playbook's first plays demand of the inventory's variables."""

import re
import tempfile
from pathlib import Path

from tests.compare.scenes import INSTALLED_3
from tests.compare.state import States
from tests.lab import pki

STATES = state = States("3.11")

SANITY = "Run variable sanity checks"
OWN_CA = "Validate openshift_master_ca_certificate"
LAST_CHECK = "Fail if the cafile is not configured"
REFUSED, REMOVED, UNSET = (f"inventory.variable_{what}" for what in ("refused", "removed", "unset"))
PROVIDERS = "openshift_master_identity_providers"
HTPASSWD = {"name": "local", "kind": "HTPasswdPasswordIdentityProvider"}
WITH_FILE = {**HTPASSWD, "filename": "/etc/origin/htpasswd"}
NAMED = {"certfile": "/root/named.crt", "keyfile": "/root/named.key"}


def _sets_what_is_printed(scene):
    return lambda finding: scene.variables.update(re.findall(r"(\w+)=(\S*\w)", finding.remedy))


def _own_ca(*authorities):
    path = Path(tempfile.mkdtemp(), "ca.crt")
    path.write_text("".join(authority.cert for authority in authorities))
    return {"certfile": str(path), "keyfile": str(path.with_suffix(".key"))}


@state(REFUSED, stops_at="assert openshift_release in openshift_image_tag", enough=SANITY)
def release_with_three_numbers_and_no_tag(scene):
    scene.variables["openshift_release"] = INSTALLED_3
    return _sets_what_is_printed(scene)


@state(REFUSED, stops_at="assert openshift_release in openshift_pkg_version")
def release_with_three_numbers_and_only_a_tag(scene):
    scene.variables.update(openshift_release=INSTALLED_3, openshift_image_tag=INSTALLED_3)


@state(REFUSED, stops_at=SANITY)
def htpasswd_file_that_is_not_managed(scene):
    scene.variables.update({PROVIDERS: [WITH_FILE], "openshift_master_manage_htpasswd": False})
    return lambda _: scene.variables.update({PROVIDERS: [HTPASSWD]})


@state(REFUSED, stops_at=SANITY)
def htpasswd_file_and_no_word_of_managing_it(scene):
    scene.variables[PROVIDERS] = [WITH_FILE]


@state(REFUSED, stops_at=SANITY)
def session_secret_is_short(scene):
    scene.variables.update(
        openshift_master_session_auth_secrets=["a" * 31], openshift_master_session_encryption_secrets=["e" * 32]
    )


@state(REFUSED, stops_at=SANITY)
def audit_config_is_no_json(scene):
    scene.variables["openshift_master_audit_config"] = "{'enabled': true}"


@state(REFUSED, stops_at=SANITY)
def insecure_registry_may_not_be_imported_from(scene):
    scene.variables.update(
        openshift_master_image_policy_allowed_registries_for_import=["docker.io"],
        openshift_docker_insecure_registries="registry.example.test:5000",
    )


@state(REFUSED, stops_at="Ensure ansible_service_broker_remove and")
def broker_is_removed_and_installed(scene):
    scene.variables["ansible_service_broker_remove"] = True
    return _sets_what_is_printed(scene)


@state(UNSET, stops_at="vsphere configuration variables are set")
def vsphere_without_a_datastore(scene):
    settings = {f"openshift_cloudprovider_vsphere_{name}": "lab" for name in ("username", "password", "datacenter")}
    scene.variables.update(settings, openshift_cloudprovider_kind="vsphere", openshift_cloudprovider_vsphere_host="vc")


@state(UNSET, stops_at="ensure provider configuration variables are defined")
def azure_without_its_settings(scene):
    scene.variables["openshift_cloudprovider_kind"] = "azure"


@state(REMOVED, stops_at="Ensure removed web console extension variables")
def console_extension_of_3_7(scene):
    scene.variables["openshift_master_extension_scripts"] = ["/etc/origin/master/brand.js"]


@state(REFUSED, stops_at="Ensure that web console port matches")
def console_on_another_port(scene):
    scene.variables.update(openshift_master_console_port=443, openshift_master_api_port=8443)


@state(REFUSED, stops_at="Ensure that web console port matches")
def console_port_is_a_number_and_the_default_is_text(scene):
    scene.variables["openshift_master_console_port"] = 8443
    return _sets_what_is_printed(scene)


@state(REFUSED, stops_at="Ensure that dynamic provisioning is set")
def dynamic_storage_without_a_provisioner(scene):
    scene.variables["openshift_metrics_storage_kind"] = "dynamic"


@state(REFUSED, stops_at="Ensure the hosted registry's GlusterFS storage")
def registry_on_two_glusters(scene):
    scene.groups["glusterfs_registry"] = ["node-0"]
    scene.variables.update(
        openshift_hosted_registry_storage_kind="glusterfs",
        openshift_hosted_registry_storage_glusterfs_ips=["192.0.2.1"],
    )


@state(enough=SANITY)
def registry_on_gluster_without_gluster(scene):
    """The playbook has a task against this. It never fails, because a role's default defines the addresses."""
    scene.variables["openshift_hosted_registry_storage_kind"] = "glusterfs"


@state(REFUSED, stops_at="Check for deprecated prometheus")
def prometheus_of_3_10(scene):
    scene.variables["openshift_hosted_prometheus_deploy"] = True


@state(REFUSED, stops_at=OWN_CA)
def own_ca_is_a_chain(scene):
    scene.variables["openshift_master_ca_certificate"] = _own_ca(scene.cluster.ca, pki.Authority("root"))


@state(REFUSED, stops_at=LAST_CHECK)
def named_certificate_without_its_ca(scene):
    scene.variables["openshift_master_named_certificates"] = [NAMED]


@state(
    stops_at="Check for file paths outside of /etc/origin/master",
    differs="A miss: the gate does not look at the paths in master-config.yaml.",
)
def audit_log_outside_the_masters_folders(scene):
    config = "kind: MasterConfig\nauditConfig: {auditFilePath: /var/log/audit-ocp.log}\n"
    scene.master.write("/etc/origin/master/master-config.yaml", config)


@state(enough=LAST_CHECK)
def lists_with_a_template_inside(scene):
    scene.lines += [
        "[all:vars]",
        "bind_password=secret",
        PROVIDERS + '=[{"name": "ldap", "kind": "LDAP", "login": true, "bindPassword": "{{ bind_password }}"}]',
        "openshift_master_audit_config={'enabled': true, 'note': '{{ bind_password }}'}",
    ]


@state(enough=LAST_CHECK)
def variables_that_only_look_wrong(scene):
    scene.variables.update(
        {PROVIDERS: [WITH_FILE]},
        openshift_master_manage_htpasswd=True,
        openshift_release=INSTALLED_3,
        openshift_protect_installed_version=False,
        openshift_master_session_auth_secrets=["a" * 32],
        openshift_master_session_encryption_secrets=["e" * 16],
        openshift_master_audit_config='{"enabled": true}',
        openshift_master_image_policy_allowed_registries_for_import=["*.example.test:443"],
        openshift_docker_insecure_registries="registry.example.test:5000",
        template_service_broker_remove=True,
        template_service_broker_install=False,
        openshift_master_console_port=8443,
        openshift_master_api_port=8443,
        openshift_metrics_storage_kind="dynamic",
        openshift_master_dynamic_provisioning_enabled=True,
        openshift_hosted_registry_storage_kind="glusterfs",
        openshift_hosted_registry_storage_glusterfs_ips=["192.0.2.1"],
        openshift_hosted_prometheus_deploy=False,
        openshift_master_ca_certificate=_own_ca(scene.cluster.ca),
        openshift_master_named_certificates=[NAMED, {**NAMED, "cafile": "/root/named-ca.crt"}],
    )


@state(enough=SANITY)
def unsupported_configurations_are_allowed(scene):
    scene.variables.update(
        openshift_enable_unsupported_configurations=True,
        openshift_metrics_storage_kind="dynamic",
        openshift_hosted_registry_storage_kind="glusterfs",
        openshift_hosted_prometheus_deploy=True,
    )
