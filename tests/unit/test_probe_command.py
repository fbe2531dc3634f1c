"""The probe's command line, run by a real shell."""

import sys

import pytest

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import Ask, Hosts, Visit
from ansible_collections.scaleup.preflight.plugins.module_utils.sources.hosts.questions import question as ask
from ansible_collections.scaleup.preflight.plugins.plugin_utils.adapters.probe_command import ProbeCommand
from tests.lab import processes, tools


def answers(questions, python, cwd):
    probe = ProbeCommand(questions, 30)
    output = processes.run("sh", "-c", probe.text(str(python)), cwd=cwd).stdout
    return having(probe.answers(f"Welcome!\r\n{output}You have mail.\r\n"))


def having(answered):
    hosts = Hosts(lambda *_: [Visit("host", answered)])
    hosts.send([Ask({"host": list(answered)})])
    return hosts


@pytest.mark.parametrize("version", ["2.7", "3.6"])
def test_a_hostile_path_stays_a_path(version, tmp_path):
    path = tmp_path / 'it\'s "$(touch pwned)" `touch pwned`;\n'
    path.write_text("01")
    (tmp_path / "json.py").write_text("raise SystemExit('the working directory shadows the standard library')")
    question = ask("files.read_text", str(path))

    visit = answers([question], tools.prefix(f"python-{version}") / "bin/python", tmp_path)

    assert visit.answer("host", question)["text"] == "01"
    assert not (tmp_path / "pwned").exists()


def test_a_question_that_crashes_does_not_take_the_others_with_it(tmp_path):
    broken, sound = ask("files.inspect", None), ask("files.inspect", "/")

    visit = answers([broken, sound], sys.executable, tmp_path)

    assert visit.answer("host", sound)["state"] == "folder"
    with pytest.raises(Stop, match=r"TypeError at the host's files\.inspect"):
        visit.answer("host", broken)


def test_a_question_without_an_answer_is_an_error():
    question = ask("system.identity")

    with pytest.raises(Stop) as stop:
        having({question: None}).answer("host", question)

    assert (stop.value.finding.name, stop.value.finding.status.value) == ("probe_failed", "error")


def test_an_answer_that_is_cut_short_is_neither_used_nor_quoted(tmp_path):
    probe = ProbeCommand([ask("system.identity")], 30)
    cut = "Disk is full\n" + processes.run("sh", "-c", probe.text(sys.executable)).stdout[:-12]

    assert probe.answers(cut) is None
    assert probe.complaint(cut) == "Disk is full"


@pytest.mark.parametrize("proxy", ["http://user:pa/ss@w@proxy:3128", "user:pa/ss@proxy:3128"])
def test_a_proxys_password_stays_on_the_host(proxy, tmp_path):
    (tmp_path / "env").write_text(f"HTTPS_PROXY={proxy}\n")
    question = ask("files.read_settings", str(tmp_path / "env"), ["HTTPS_PROXY"])

    seen = answers([question], tools.prefix("python-2.7") / "bin/python", tmp_path).answer("host", question)

    assert seen["HTTPS_PROXY"].replace("http://", "") == "proxy:3128"
