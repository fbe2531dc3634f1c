"""The playbook's sanity checks on logins, certificates, versions and optional features."""

import re

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import bad_input
from ansible_collections.scaleup.preflight.plugins.module_utils.playbooks.inventory import Inventory
from tests.lab import pki
from tests.unit.checks.test_inventory_by_release import told

SECRET = "hush" * 8
PROVIDERS, MANAGED = "openshift_master_identity_providers", "openshift_master_manage_htpasswd"
HTPASSWD = {"name": "local", "kind": "HTPasswdPasswordIdentityProvider"}
LDAP = {"name": "ldap", "kind": "LDAPPasswordIdentityProvider", "bindPassword": SECRET, "file": "not htpasswd's"}
WITH_FILE = {PROVIDERS: [LDAP, {**HTPASSWD, "filename": "/etc/origin/htpasswd"}]}
SIGNING, ENCRYPTING = "openshift_master_session_auth_secrets", "openshift_master_session_encryption_secrets"
SESSIONS = {SIGNING: [SECRET], ENCRYPTING: [SECRET]}
ALLOWED, POLICY = (f"openshift_master_image_policy_{part}" for part in ("allowed_registries_for_import", "config"))
INSECURE = "openshift_docker_insecure_registries"
CONSOLE, API = "openshift_master_console_port", "openshift_master_api_port"
DYNAMIC = {"openshift_metrics_storage_kind": "dynamic"}
ON_GLUSTER, IPS = (
    {"openshift_hosted_registry_storage_kind": "glusterfs"},
    "openshift_hosted_registry_storage_glusterfs_ips",
)
UNSUPPORTED = {"openshift_enable_unsupported_configurations": "true"}
EXACT = {"openshift_release": "v3.11.188"}
OWN_CA, NAMED = "openshift_master_ca_certificate", "openshift_master_named_certificates"


def cloud(kind, *names):
    return {
        "openshift_cloudprovider_kind": kind,
        **{f"openshift_cloudprovider_{kind}_{name}": SECRET for name in names},
    }


VSPHERE = ("host", "username", "datacenter", "datastore", "password")
AZURE = ("client_id", "tenant_id", "subscription_id", "resource_group", "location", "client_secret")

# The fault, what turns it into a healthy look-alike, and the last version that accepts the fault.
REFUSED = [
    ({**WITH_FILE, MANAGED: False}, {PROVIDERS: [LDAP, HTPASSWD]}, "3.9"),
    (WITH_FILE, {MANAGED: "true"}, "3.10"),
    ({PROVIDERS: f'[{{"login": true, "bindPassword": "{SECRET}"}}]'}, {MANAGED: True}, "3.10"),
    ({PROVIDERS: f"[{{'bindPassword': '{SECRET}'"}, {PROVIDERS: []}, "3.10"),
    ({**SESSIONS, SIGNING: [SECRET[:31]]}, SESSIONS, "3.9"),
    ({**SESSIONS, ENCRYPTING: [SECRET[:20]]}, {ENCRYPTING: [SECRET[:24]]}, "3.9"),
    ({**SESSIONS, SIGNING: [SECRET, SECRET]}, {ENCRYPTING: [SECRET, SECRET]}, "3.9"),
    ({SIGNING: SECRET}, SESSIONS, "3.9"),
    (
        {"openshift_master_htpasswd_users": f"{{'a': {SECRET}}}"},
        {"openshift_master_htpasswd_users": '{"a": "b"}'},
        "3.10",
    ),
    ({ALLOWED: ["docker.io"], INSECURE: "mirror.test:5000"}, {ALLOWED: ["*.test:443"]}, "3.10"),
    ({ALLOWED: '["docker.io"]'}, {ALLOWED: ["docker.io"], "oreg_url": "mirror.test/${component}"}, "3.10"),
    (
        {POLICY: '{"allowedRegistriesForImport": [{"domainName": "a"}]}', INSECURE: ["a", "b"]},
        {INSECURE: ["a"]},
        "3.10",
    ),
    (
        {POLICY: {"allowedRegistriesForImport": ["a"]}},
        {POLICY: {"maxImagesBulkImportedPerRepository": 3}, INSECURE: "b"},
        "3.10",
    ),
    ({"ansible_service_broker_remove": "true"}, {"ansible_service_broker_install": "false"}, "3.6"),
    ({"template_service_broker_remove": True}, {"template_service_broker_remove": False}, "3.6"),
    ({CONSOLE: 443}, {API: 443}, "3.9.2"),
    ({CONSOLE: 8443}, {CONSOLE: "8443"}, "3.9"),
    (DYNAMIC, {"openshift_master_dynamic_provisioning_enabled": True}, "3.6"),
    (DYNAMIC, {"openshift_cloudprovider_kind": "gce"}, "3.6"),
    (DYNAMIC, {"dynamic_volumes_check": "False"}, "3.6"),
    (DYNAMIC, UNSUPPORTED, "3.6"),
    ({"openshift_hosted_prometheus_deploy": "true"}, UNSUPPORTED, "3.11.23"),
    ({"openshift_hosted_grafana_deploy": True}, {"openshift_hosted_grafana_deploy": "false"}, "3.11.23"),
    ({OWN_CA: {"certfile": "/root/ca.crt"}}, {OWN_CA: None}, "3.11.143"),
    ({NAMED: [{"certfile": "a"}]}, {NAMED: [{"certfile": "a"}, {"cafile": "b"}]}, "3.11.318"),
    ({NAMED: [{"certfile": "a"}]}, {"openshift_named_certificate_omit_cafile": True}, "3.11.318"),
    (EXACT, {"openshift_version": "3.11.188"}, "3.11.317"),
    (EXACT, {"openshift_protect_installed_version": "false"}, "3.11.317"),
    ({**EXACT, "openshift_image_tag": "v3.11.188"}, {"openshift_pkg_version": "-3.11.188"}, "3.11.317"),
]
CASES = [
    *(("variable_refused", *case) for case in REFUSED),
    ("variable_unset", cloud("vsphere", *VSPHERE[1:]), cloud("vsphere", *VSPHERE), "3.7"),
    ("variable_unset", cloud("azure"), cloud("azure", *AZURE), "3.9"),
    ("variable_removed", {"openshift_master_extensions": []}, {"openshift_master_extensions": None}, "3.9.2"),
]


@pytest.mark.parametrize(("code", "fault", "change", "older"), CASES)
def test_a_fault_blocks_from_the_version_that_refuses_it_and_shows_no_secret(code, fault, change, older):
    blocked = told(fault)

    assert set(blocked.verdicts) == {f"fail {code}"}
    assert len(blocked.findings) == len({finding.subject for finding in blocked.findings})
    assert "hush" not in blocked.text
    assert told({**fault, **change}).verdicts == ["pass ok"]
    assert told(fault, older).verdicts == ["pass ok"]


@pytest.mark.parametrize(
    "fault",
    [
        EXACT,
        DYNAMIC,
        {CONSOLE: 443},
        {CONSOLE: 8443},
        {NAMED: [{"certfile": "a"}]},
        {"ansible_service_broker_remove": True},
        {"openshift_hosted_prometheus_deploy": True},
    ],
)
def test_the_printed_settings_clear_the_fault(fault):
    printed = dict(re.findall(r"(\w+)=(\S*\w)", told(fault).findings[0].remedy))

    assert told({**fault, **printed}).verdicts == ["pass ok"]


def test_the_registry_has_either_a_gluster_group_or_addresses():
    both = {**ON_GLUSTER, IPS: ["192.0.2.1"]}

    assert told(ON_GLUSTER).verdicts == told(both, glusterfs=["n1"]).verdicts == ["pass ok"]
    assert told(ON_GLUSTER, glusterfs_registry=["n1"]).verdicts == ["pass ok"]
    assert told({**both, **UNSUPPORTED}, glusterfs_registry=["n1"]).verdicts == ["pass ok"]
    assert told(both, "3.7", glusterfs_registry=["n1"]).verdicts == ["pass ok"]
    assert set(told(both, glusterfs_registry=["n1"]).verdicts) == {"fail variable_refused"}


def test_a_clouds_secret_may_be_given_to_the_scaleup_alone():
    assert set(told(cloud("vsphere", *VSPHERE[:-1])).verdicts) == {"warn variable_unset"}
    assert set(told(cloud("azure", *AZURE[:-1])).verdicts) == {"warn variable_unset"}


def test_the_file_of_a_sites_own_ca_contains_one_certificate(tmp_path):
    def verdicts(certfile):
        return told({OWN_CA: {"certfile": str(certfile), "keyfile": "/root/ca.key"}}).verdicts

    (tmp_path / "one").write_text(pki.Authority().cert)
    (tmp_path / "chain").write_text(pki.Authority().cert * 2)

    assert verdicts(tmp_path / "one") == ["pass ok"]
    assert verdicts(tmp_path / "chain") == ["fail variable_refused"]
    assert verdicts(tmp_path / "absent") == ["warn variable_refused"]
    assert set(verdicts("files/ca.crt")) == {"pass ok", "skip not_tested"}


def test_a_vaulted_value_is_not_tested_and_hides_no_other_fault():
    class Vaulted(Inventory):
        def _variable(self, host, name):
            if name in (PROVIDERS, SIGNING) and self.defines(host, name):
                raise bad_input(f"The variable {name} is vaulted.", "Give the vault's password.")
            return super()._variable(host, name)

    closed = {**WITH_FILE, **SESSIONS}

    assert set(told(closed, kind=Vaulted).verdicts) == {"pass ok", "skip not_tested"}
    assert told({**closed, "openshift_hosted_routers": "[{"}, kind=Vaulted).blocks
