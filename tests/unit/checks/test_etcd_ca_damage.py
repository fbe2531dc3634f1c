"""The check blocks exactly when the playbook's own openssl commands fail."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from hypothesis import example, given
from hypothesis import strategies as st

from tests.lab import etcd_ca, pki, tools
from tests.unit.checks.folder_hosts import FolderHosts, address

OTHER = pki.Authority("another CA")
JUNK = bytes(random.Random(1).choices(range(1, 256), k=4096)) + b"\n"
BROKEN_PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"


class Ca:
    """One member, whose CA has issued serial numbers 01 and 02."""

    def __init__(self, folder):
        self._hosts, self._kept, self.folder = FolderHosts(folder), folder / "kept", folder / "m1/etc/etcd/ca"
        etcd_ca.write_ca(self.folder)
        etcd_ca.issue_member(self.folder, folder / "m1", "m1", address("m1"))
        shutil.copytree(self.folder, self._kept)

    def damaged(self, name, damage):
        """What a master scale-up, which repairs nothing, is told."""
        shutil.rmtree(self.folder)
        shutil.copytree(self._kept, self.folder)
        damage(self.folder / name)
        return self._hosts.ask("etcd_ca", etcd=["m1"], new_masters=["m4"])

    def agrees_with_openssl(self, name, damage):
        told = self.damaged(name, damage)
        assert "crashed" not in told.text
        return told.blocks != etcd_ca.can_sign(self.folder)


@pytest.fixture(scope="module")
def ca(tmp_path_factory):
    return Ca(tmp_path_factory.mktemp("ca"))


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def write(content):
    return lambda path: path.write_bytes(content if isinstance(content, bytes) else content.encode())


def edit(change):
    return lambda path: path.write_bytes(change(path.read_text()).encode())


def instead(make):
    return lambda path: (remove(path), make(path))


def encode_key(form, encryption):
    def damage(path):
        key = serialization.load_pem_private_key(path.read_bytes(), None)
        path.write_bytes(key.private_bytes(pki.PEM, form, encryption))

    return damage


def stock_half():
    """The file as OpenSSL 1.1 ships it."""
    return (tools.prefix("python-2.7") / "ssl/openssl.cnf").read_text()


def without_unique_subject(path):
    (path.parent / "index.txt.attr").unlink()
    edit(lambda text: text.replace("unique_subject", "#"))(path)


OLD_FORM, NEW_FORM = serialization.PrivateFormat.TraditionalOpenSSL, serialization.PrivateFormat.PKCS8
PASSWORD = serialization.BestAvailableEncryption(b"password")
FILES = ("ca.crt", "ca.key", "openssl.cnf", "serial", "index.txt")
FATAL = {
    "no ca.crt": ("ca.crt", remove, "missing"),
    **{f"no {name}": (name, remove, "file_missing") for name in (*FILES[1:], "certs")},
    **{f"empty {name}": (name, write(""), "file_unusable") for name in FILES[:-1]},
    **{f"junk in {name}": (name, write(JUNK), "file_unusable") for name in FILES},
    **{f"{name} is a FIFO": (name, instead(os.mkfifo), "file_unusable") for name in FILES},
    **{f"{name} is a loop": (name, instead(lambda p: p.symlink_to(p.name)), "file_unusable") for name in FILES},
    "serial is a folder": ("serial", instead(Path.mkdir), "file_unusable"),
    "certs is a file": ("certs", instead(Path.touch), "file_unusable"),
    "a dangling link": ("ca.key", instead(lambda path: path.symlink_to("gone")), "file_missing"),
    "a broken certificate": ("ca.crt", write(BROKEN_PEM), "file_unusable"),
    "the signer is second": ("ca.crt", edit(lambda text: OTHER.cert + text), "key_mismatch"),
    "another key": ("ca.key", write(OTHER.key), "key_mismatch"),
    "another kind of key": ("ca.key", write(OTHER.issue("leaf").key), "key_mismatch"),
    "half a key": ("ca.key", edit(lambda text: text[:800]), "file_unusable"),
    "an encrypted key": ("ca.key", encode_key(NEW_FORM, PASSWORD), "file_unusable"),
    "an encrypted key of the old form": ("ca.key", encode_key(OLD_FORM, PASSWORD), "file_unusable"),
    "the stock half only": ("openssl.cnf", edit(lambda text: text.partition("[ etcd_v3")[0]), "file_unusable"),
    "the etcd half only": ("openssl.cnf", edit(lambda text: text.partition("for etcd.\n\n")[2]), "file_unusable"),
    "no subject section": ("openssl.cnf", edit(lambda text: text.replace("[ req_dis", "[ x")), "file_unusable"),
    "no digest": ("openssl.cnf", edit(lambda text: text.replace("default_md", "#")), "file_unusable"),
    "unique subjects by default": ("openssl.cnf", without_unique_subject, "file_unusable"),
    "unique subjects": ("index.txt.attr", write("unique_subject = yes\n"), "file_unusable"),
    "unique subjects, tersely": ("index.txt.attr", write("unique_subject=1\n"), "file_unusable"),
    "an odd serial": ("serial", write("123\n"), "file_unusable"),
    "a used serial": ("serial", write("01"), "serial_in_use"),
    "a blank line": ("index.txt", edit(lambda text: text + "\n"), "file_unusable"),
    "tabs turned to spaces": ("index.txt", edit(str.expandtabs), "file_unusable"),
    "entries twice": ("index.txt", edit(lambda text: 2 * text), "file_unusable"),
}
HARMLESS = {
    **{f"no {name}": (name, remove) for name in ("crl", "fragments", "index.txt.attr", "serial.old")},
    "an empty index": ("index.txt", write("")),
    "a lower-case serial": ("serial", write("0a\r\n")),
    "a key that all may read": ("ca.key", lambda path: path.chmod(0o644)),
    "a key of the old form": ("ca.key", encode_key(OLD_FORM, serialization.NoEncryption())),
    "a longer bundle": ("ca.crt", edit(lambda text: text + OTHER.cert)),
    "a broken tail": ("ca.crt", edit(lambda text: text + BROKEN_PEM)),
    "text above the certificate": ("ca.crt", edit(lambda text: "Certificate:\n  Data: é\n" + text)),
    "a certificate from Windows": ("ca.crt", edit(lambda text: text.replace("\n", "\r\n"))),
    "a configuration from Windows": ("openssl.cnf", edit(lambda text: text.replace("\n", "\r\n"))),
    "OpenSSL's own stock half": ("openssl.cnf", edit(lambda text: stock_half() + text.partition("for etcd.\n\n")[2])),
    "paths through $dir": ("openssl.cnf", edit(lambda text: re.sub(r"\S+/ca/", "$dir/", text))),
    "a commented demand": ("index.txt.attr", write("# unique_subject = yes\nunique_subject = no\n")),
}


@pytest.mark.parametrize("case", FATAL)
def test_damage_that_stops_openssl_blocks_and_names_its_one_cause(ca, case):
    name, damage, code = FATAL[case]

    told = ca.damaged(name, damage)

    assert not etcd_ca.can_sign(ca.folder)
    assert told.verdicts == [f"fail {code}"]


@pytest.mark.parametrize("case", HARMLESS)
def test_what_openssl_puts_up_with_passes(ca, case):
    told = ca.damaged(*HARMLESS[case])

    assert etcd_ca.can_sign(ca.folder)
    assert told.verdicts == ["pass ok"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_of_a_gigabyte_is_not_read(ca, name):
    told = ca.damaged(name, lambda path: os.truncate(path, 1 << 30))

    assert told.verdicts == ["error file_too_large"]
    assert f"{name} is larger than 4 MiB" in told.only.summary


@given(st.text("012aF", max_size=6), st.sampled_from(["", "", " ", "0x", "\n"]), st.text("\n\r xg1", max_size=3))
@example("00", "", "\n")
@example("0002", "", "")
def test_any_serial(ca, digits, before, after):
    assert ca.agrees_with_openssl("serial", write(before + digits + after))


def mostly(usual, *others):
    return st.sampled_from([*(2 * len(others)) * [usual], *others])


ENTRY = st.tuples(
    mostly("V\t350101000000Z\t", "E\t200101000000Z\t", "R\t350101000000Z\t240101000000Z,superseded")
    | mostly(
        "V\t20510101000000Z\t",
        *("R\t350101000000Z\t", "V\t350101000000Z\t240101000000Z", "R\t350101000000Z\tsoon"),
        *("V\t351301000000Z\t", "V\t350101006100Z\t", "V\t\t", "V"),
    ),
    st.sampled_from(["01", "02", "04", "0A", "0a", "0B", "0C", "0D", "10", "03", "0003", "5", "zz"]),
    mostly("unknown\t/CN=a\n", "unknown\t/CN=b\r\n", "unknown\t/CN=a\\\tb\n", "unknown\n", "unknown\t/CN=a"),
).map("\t".join)


@given(st.lists(st.one_of(ENTRY, ENTRY, mostly("# a note\n", "\n", "\0\0\0\n")), max_size=3))
def test_any_index(ca, lines):
    assert ca.agrees_with_openssl("index.txt", write("".join(lines)))


PIECES = ["a", " ", "#", '"', "'", "\\", "\\\n", "=", "$", "$known", "${known}", "$(known)", "${known", "$unset"]
PIECES += ["$CA_default::dir", "$nowhere::dir", "$ENV::SAN", "${ENV::UNSET}", "[", "]"]
SETTING = st.tuples(
    mostly("name = ", "name=", " 0.name\t= ", "other::name = ", "two words = ", "name ", "= ", "# "),
    st.lists(st.sampled_from(PIECES), max_size=4).map("".join),
).map("".join)
HEADER = st.sampled_from(["[a]", "[ a b ] # note", "[a] more", "[a", "[]", "[a=b]", "[a#]"])


@given(st.lists(st.one_of(SETTING, SETTING, HEADER), min_size=1, max_size=2))
def test_any_lines_in_the_configuration(ca, lines):
    added = "\n".join(["", "[ spare ]", "known = 1", *lines, "", ""])

    assert ca.agrees_with_openssl("openssl.cnf", edit(lambda text: text + added))
