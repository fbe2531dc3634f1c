"""Kubeconfigs as people have them: each gives the clean file's credentials, or a sentence that shows no secret."""

import json
import multiprocessing
import os
import select
import signal

import pytest
import yaml

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.cluster import Cluster
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.kubeconfig import MOST_BYTES, Kubeconfig
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.kube.options import with_environment
from tests.lab import pki, wire

SERVER = "https://127.0.0.1:6443"
TOKEN = "sha256~MARKER"
PAIR = pki.Authority().issue("admin")


def document(name="prod", user=None, **cluster):
    return {
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": SERVER, **cluster}}],
        "users": [{"name": name, "user": user or {"token": TOKEN}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
    }


def login(source, timeout=30, **params):
    credentials = Cluster(with_environment({"kubeconfig": source, **params}), timeout).credentials
    return credentials.server, credentials.authorization


def refusal(source, **params):
    with pytest.raises(Stop) as raised:
        login(source, **params)
    finding = raised.value.finding
    for secret in ("MARKER", PAIR.key.splitlines()[1], wire.b64(PAIR.key)[40:80]):
        assert secret not in str(finding)
    return finding


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else yaml.safe_dump(content).encode())
    return str(path)


YAML, JSON = yaml.safe_dump(document()), json.dumps(document(), indent="\t")
FORMS = {
    "crlf": YAML.replace("\n", "\r\n").encode(),
    "bom": YAML.encode("utf-8-sig"),
    "utf-16": YAML.encode("utf-16"),
    "separators": f"---\n{YAML}---\n".encode(),
    "json": f"\t{JSON}".encode(),
    "json with a bom": JSON.encode("utf-8-sig"),
    "json with escaped slashes": JSON.replace("/", "\\/").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_however_it_was_saved(tmp_path, form):
    assert login(saved(tmp_path / "config", FORMS[form])) == (SERVER, f"Bearer {TOKEN}")


@pytest.mark.parametrize("source", [document(), YAML, JSON, json.dumps(document())])
def test_as_a_dict_or_as_text(source):
    assert login(source) == (SERVER, f"Bearer {TOKEN}")


def test_in_a_merged_list_the_first_file_wins_and_a_missing_one_is_passed_over(tmp_path, monkeypatch):
    first = saved(tmp_path / "first", document("test", server="https://127.0.0.2"))
    second = saved(tmp_path / "second", document())
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(["", str(tmp_path / "gone"), first, os.devnull, second]))

    assert login(None)[0] == "https://127.0.0.2"
    assert login(None, context="prod")[0] == SERVER


def test_the_order_in_which_a_kubeconfig_is_looked_for(tmp_path, monkeypatch):
    def at(path, port):
        return saved(path, document(server=f"127.0.0.1:{port}/"))

    (tmp_path / ".kube").mkdir()
    at(tmp_path / ".kube/config", 1)
    monkeypatch.setenv("HOME", str(tmp_path))
    servers = [login(None)[0]]
    for port, variable in enumerate(["KUBECONFIG", "K8S_AUTH_KUBECONFIG"], start=2):
        monkeypatch.setenv(variable, at(tmp_path / variable, port))
        servers.append(login("")[0])
    servers.append(login(at(tmp_path / "given", 4))[0])

    assert servers == [f"https://127.0.0.1:{port}" for port in (1, 2, 3, 4)]


def test_a_token_option_needs_no_user_in_the_file():
    assert login({**document(), "users": []}, api_key="given")[1] == "Bearer given"


def test_a_missing_file(tmp_path):
    finding = refusal(str(tmp_path / "gone"))

    assert (finding.name, finding.summary) == ("kubeconfig_missing", f"There is no kubeconfig at {tmp_path}/gone.")


def test_a_misspelt_context_suggests_the_nearest():
    assert refusal(document(), context="prd").summary.endswith("it has no context prd. Did you mean prod?")


def certificate(**changes):
    user = {"client-certificate-data": wire.b64(PAIR.cert), "client-key-data": wire.b64(PAIR.key), **changes}
    return document(user=user)


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        (b"", "it has no contexts"),
        (b"- a\n- list\n", "it is not a kubeconfig"),
        (f"users:\n- user: {{token: {TOKEN}\n  name: [".encode(), "neither YAML nor JSON (line"),
        (bytes(range(256)), "neither YAML nor JSON"),
        ({**document(), "users": {"prod": TOKEN}}, "its users are not a list of named entries"),
        ({**document(), "current-context": ""}, "it names no current-context"),
        ({**document(), "clusters": None}, "leads to no cluster with a server"),
        (document(server="https://me:MARKER@127.0.0.1"), "its server is not a URL"),
        (document(server="https://127.0.0.1:port"), "its server is not a URL"),
        (document(**{"insecure-skip-tls-verify": "false"}), "true or false, without quotes"),
        (document(**{"proxy-url": 3128}), "its proxy-url is not text"),
        (document(**{"certificate-authority": "gone.crt"}), "gone.crt, and there is no such file"),
        (document(**{"certificate-authority-data": "DATA+OMITTED"}), "hides it unless given --raw"),
        (document(**{"certificate-authority-data": "\u4e2d\u6587"}), "certificate-authority-data is not PEM"),
        ({**document(), "users": []}, "names the user prod, who is not in it"),
        (document(user={"token": f"{TOKEN}\nX-Other: header"}), "contains a line break"),
        (document(user={"tokenFile": TOKEN}), "content belongs in token"),
        (document(user={"auth-provider": {"name": "gcp"}}), "its auth-provider has no token"),
        (certificate(**{"client-key-data": wire.b64(pki.Authority().key)}), "the key is not the certificate's"),
        (certificate(**{"client-key-data": None, "client-key": PAIR.key}), "belongs in client-key-data"),
        (certificate(**{"client-key-data": None, "client-key": wire.b64(PAIR.key)}), "belongs in client-key-data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_names_its_fault(tmp_path, content, sentence):
    finding = refusal(saved(tmp_path / "config", content))

    assert finding.name == "kubeconfig_invalid"
    assert sentence in finding.summary


def test_what_is_not_a_small_regular_file_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(MOST_BYTES + 1)

    for path in (tmp_path, tmp_path / "pipe", tmp_path / "huge"):
        assert "not a regular file of at most 16 MiB" in refusal(str(path)).summary


@pytest.mark.parametrize("source", [[document()], wire.b64(YAML), TOKEN, 7], ids=["list", "base64", "token", "number"])
def test_something_else_in_place_of_a_path_is_not_repeated(source):
    assert refusal(source).evidence["path"] == "that was given"


def test_content_in_the_kubeconfig_variable_is_read(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", YAML)

    assert login(None)[0] == SERVER


def test_a_variable_that_is_no_boolean(monkeypatch):
    monkeypatch.setenv("K8S_AUTH_VERIFY_SSL", "maybe")

    assert refusal(document()).summary == "K8S_AUTH_VERIFY_SSL is 'maybe'."


@pytest.mark.parametrize("user", [{"exec": {"command": "true"}}, {"tokenFile": "token"}, {"auth-provider": {"a": 1}}])
def test_a_hosts_kubeconfig_may_not_use_the_controllers_programs_or_files(user):
    with pytest.raises(Stop, match="refers to files or programs of that host"):
        Kubeconfig.parse(json.dumps(document(user=user)).encode(), "on master-0", remote=True)


def shell(script, **more):
    return document(user={"exec": {"command": "sh", "args": ["-c", script], **more}})


def test_a_plugin_is_found_beside_the_file_and_gets_its_environment(tmp_path):
    script = tmp_path / "login"
    script.write_text('#!/bin/sh\necho "{\\"status\\": {\\"token\\": \\"$WHO-$1\\"}}"\n')
    script.chmod(0o700)
    user = {"exec": {"command": "./login", "args": [7], "env": [{"name": "WHO", "value": "me"}]}}

    assert login(saved(tmp_path / "config", document(user=user)))[1] == "Bearer me-7"


@pytest.mark.parametrize(
    ("config", "sentence"),
    [
        (document(user={"exec": {"command": "no-such-plugin"}}), "cannot be started: No such file"),
        (shell("echo MARKER; echo MARKER >&2; exit 3"), "exited with status 3"),
        (shell("echo MARKER"), "printed no token"),
        (shell("""echo '{"status": {}}'"""), "printed no token"),
        (shell("yes MARKER"), "printed more than 1 MiB"),
        (shell("true", env={"KEY": "MARKER"}), "has args or env that are not lists"),
    ],
)
def test_a_plugin_that_fails_is_named_and_its_output_is_not_shown(config, sentence):
    finding = refusal(config)

    assert finding.name == "exec_plugin_failed"
    assert sentence in finding.summary


def test_a_plugin_that_closes_its_output_and_hangs():
    assert "did not finish in 0.2 s" in refusal(shell("exec sleep 600 >&-"), timeout=0.2).summary


def test_aliases_that_stand_for_billions_of_values_are_refused(tmp_path):
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 10)]
    path = tmp_path / "config"
    path.write_text("\n".join(["l0: &l0 x", *levels, "current-context: *l9"]))

    assert "counting aliases in full" in refusal(str(path)).summary


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_plugin_and_its_children_end_when_we_are_killed(tmp_path, number):
    """The pipe ends only when no process has it open any more."""
    os.mkfifo(tmp_path / "pipe")
    config = shell(f"exec 3>{tmp_path}/pipe; sleep 600 & echo started >&3; wait")
    process = multiprocessing.get_context("fork").Process(target=refusal, args=(config,), kwargs={"timeout": 600})
    process.start()

    with (tmp_path / "pipe").open() as pipe:
        assert pipe.readline() == "started\n"
        os.kill(process.pid, number)
        assert select.select([pipe], [], [], 60)[0]
        assert pipe.read() == ""
    process.join()
