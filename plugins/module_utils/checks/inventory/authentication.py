"""Apply the playbook's sanity checks to logins, certificates and JSON values.

Findings never show these values, because they may be secret.
"""

from __future__ import annotations

from typing import Iterator, Mapping

from ...core.findings import Finding, untestable
from ...playbooks import sanity
from ...playbooks.releases import Playbook
from ...playbooks.sanity import Rule
from .host import Host
from .outlines import OwnCa

OWN_CA = "openshift_master_ca_certificate"
_PROVIDERS, _MANAGED = "openshift_master_identity_providers", "openshift_master_manage_htpasswd"
_SIGNING, _ENCRYPTING = (f"openshift_master_session_{use}_secrets" for use in ("auth", "encryption"))
_NAMED, _OMIT_CA = "openshift_master_named_certificates", "openshift_named_certificate_omit_cafile"

READ = (_MANAGED, _NAMED, _OMIT_CA)
OUTLINED = (_SIGNING, _ENCRYPTING, *sanity.JSON_VARIABLES)


def htpasswd_file(host: Host, playbook: Playbook) -> Iterator[Finding]:
    if host.flag(_MANAGED, not Rule.HTPASSWD_IS_UNMANAGED_BY_DEFAULT.holds_in(playbook)):
        return
    providers = host.outline(_PROVIDERS)
    if not providers or providers.is_empty:
        return
    if providers.htpasswd_file_key:
        key, path = providers.htpasswd_file_key, "/etc/origin/master/htpasswd"
        fix = f"Remove the key {key} from that provider. Check that each master has its users in {path}."
        yield host.refuses(
            _PROVIDERS, f"the file is always {path}", fix, f"a list in which an htpasswd provider has {key}"
        )
    elif providers.lengths is None and not (providers.is_broken_json and Rule.JSON_VALUES.holds_in(playbook)):
        fix = "Write it as a list. In an INI inventory, put true and false in quotes."
        yield host.refuses(_PROVIDERS, "it reads the providers from a list", fix, "not a list")


def session_secrets(host: Host) -> Iterator[Finding]:
    outlines = [host.outline(name) for name in (_SIGNING, _ENCRYPTING)]
    if not any(outlines):
        return
    signing, encrypting = (outline.lengths if outline else None for outline in outlines)
    fix = "Set both lists to the values in /etc/origin/master/session-secrets.yaml on the first master."
    if signing is None or encrypting is None or len(signing) != len(encrypting):
        why = "the two must be lists with the same number of secrets"
        yield host.refuses(_SIGNING, why, fix, f"not paired with {_ENCRYPTING}")
    elif any(length < 32 for length in signing):
        yield host.refuses(_SIGNING, "each needs 32 characters or more", fix, "a list with a short secret")
    elif any(length not in (16, 24, 32) for length in encrypting):
        yield host.refuses(
            _ENCRYPTING, "each needs 16, 24 or 32 characters", fix, "a list with a secret of another length"
        )


def json_values(host: Host) -> Iterator[Finding]:
    fix = "Correct its brackets, commas and quotes. JSON needs double quotes."
    for name in sanity.JSON_VARIABLES:
        outline = host.outlines.get(name)
        if isinstance(outline, Finding):
            yield outline
        elif outline and outline.is_broken_json:
            yield host.refuses(name, "it takes a list, a mapping or JSON", fix, "text that is not valid JSON")


def own_ca(host: Host, ca: OwnCa | None) -> Iterator[Finding]:
    if not ca or ca.certificates == 1:
        return
    if not ca.certfile:
        fix = "Write it as a mapping with certfile and keyfile."
        yield host.refuses(OWN_CA, "it needs both certfile and keyfile", fix, "incomplete")
    elif ca.certificates is not None:
        fix = "Point certfile to a file that contains only the certificate of the cluster's signing CA."
        shown = f"set to {ca.certfile}, which contains {ca.certificates} certificates"
        yield host.refuses(OWN_CA, "it needs exactly one", fix, shown)
    elif ca.certfile.startswith("/"):
        # The scale-up may run from another machine.
        fix = "Put a copy of the first master's /etc/origin/master/ca.crt there, on the machine that runs the scale-up."
        shown = f"set to {ca.certfile}, which cannot be read on this controller"
        yield host.refuses(OWN_CA, "it reads that file in every run", fix, shown).only_warning()
    else:
        why = "its certfile is not an absolute path."
        yield untestable(f"Whether the playbook accepts {OWN_CA}", why, "Write the file's full path.", host.name)


def named_certificates(host: Host) -> Iterator[Finding]:
    entries = host[_NAMED]
    # The playbook does not convert this switch to a boolean, so any text turns it on.
    if not entries or not isinstance(entries, list) or host[_OMIT_CA]:
        return
    if not any(isinstance(entry, Mapping) and entry.get("cafile") is not None for entry in entries):
        fix = f"Add cafile to an entry. If a public CA signed the certificates, set {_OMIT_CA}=true"
        yield host.refuses(_NAMED, "it needs the CA that signed them", fix, "a list in which no entry has cafile")
