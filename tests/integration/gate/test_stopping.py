"""When the gate blocks, the scale-up that follows runs on no host, not even on a healthy one."""

import random
import re

import pytest
import yaml

from tests.integration.gate.plays import PLAYBOOK, RAN, SCALEUP, role

FORMS = pytest.mark.parametrize("gate", [PLAYBOOK, role("new_workers")], ids=["playbook", "role"])


@FORMS
def test_a_pass_lets_the_scaleup_run(small_site, ansible, gate):
    run = ansible.play(gate + SCALEUP, small_site.inventory())

    assert run.rc == 0
    assert run.output.count(RAN) == 2


@FORMS
def test_no_option_gets_past_a_block(small_site, ansible, gate):
    small_site.cut_off(small_site.workers[1])
    options = ["--limit", "new_workers", "--tags", "scaleup", "--check"]

    run = ansible.play(gate + SCALEUP, small_site.inventory(), *options)

    assert run.blocking_codes == ["mcs_endpoint.refused"]
    assert run.rc != 0
    assert RAN not in run.output


@FORMS
def test_the_free_strategy_gets_one_verdict(small_site, ansible, gate):
    small_site.cut_off(small_site.workers[1])
    ansible.env["ANSIBLE_STRATEGY"] = "free"

    run = ansible.play(gate + SCALEUP, small_site.inventory())

    assert run.rc != 0
    assert RAN not in run.output
    assert run.output.count("Preflight BLOCKED") == 1
    assert len(small_site.server.requests) == 3, "the healthy worker was probed once, with three tries"


@FORMS
def test_an_unreachable_host_blocks_the_others(small_site, ansible, gate):
    small_site.workers[0].block(22, "reject", outsiders_only=False)

    run = ansible.play(gate + SCALEUP, small_site.inventory())

    assert run.blocking_codes == ["mcs_endpoint.host_unreachable"]
    assert run.result("mcs_endpoint", "worker-3").status == "pass"
    assert run.rc != 0
    assert RAN not in run.output


@pytest.mark.parametrize(
    "gate",
    [role("new_workers", ignore_errors=True), role("new_workers", serial=1), role("localhost", connection="local")],
    ids=["ignore_errors", "serial", "localhost"],
)
def test_the_plays_own_keywords_do_not_get_past_a_block(small_site, ansible, gate):
    small_site.cut_off(small_site.workers[1])

    run = ansible.play(gate + SCALEUP, small_site.inventory())

    assert run.blocking_codes == ["mcs_endpoint.refused"]
    assert run.rc != 0
    assert RAN not in run.output


def test_a_host_that_was_lost_while_gathering_facts_still_blocks(small_site, ansible):
    small_site.workers[0].block(22, "reject", outsiders_only=False)
    gate = role("new_workers", pre_tasks="[raw: 'true']")

    run = ansible.play(gate + SCALEUP, small_site.inventory())

    assert run.blocking_codes == ["mcs_endpoint.host_unreachable"]
    assert RAN not in run.output


def test_a_limit_leaves_a_host_out_and_the_summary_says_so(small_site, ansible):
    small_site.cut_off(small_site.workers[1])

    run = ansible.play(PLAYBOOK + SCALEUP, small_site.inventory(), "--limit", "worker-2")

    assert run.rc == 0
    assert [result.host for result in run.report.results if result.check == "mcs_endpoint"] == ["worker-2"]
    assert "--limit leaves out these new hosts, which were not checked: worker-3." in run.output
    assert run.output.count(RAN) == 1


def test_a_limit_that_leaves_nothing_to_check_is_no_pass(small_site, ansible):
    inventory = small_site.inventory(workers=["master-0"])

    run = ansible.preflight(inventory, "--limit", "workers")
    with_inventory_check = ansible.preflight(inventory, "--limit", "workers", preflight_only="inventory")

    assert (run.rc, run.report.verdict) == (2, "blocked")
    assert "Nothing was checked" in run.output
    assert with_inventory_check.blocking_codes == ["inventory.all_left_out"]


def test_including_the_role_again_checks_again(small_site, any_ansible):
    playbook = """
- hosts: new_workers
  gather_facts: false
  tasks:
    - include_role: {name: scaleup.preflight.preflight}
    - raw: nft 'table inet f { chain o { type filter hook output priority 0; tcp dport 22623 reject; }; }'
    - include_role: {name: scaleup.preflight.preflight}
"""
    run = any_ansible.play(playbook + SCALEUP, small_site.inventory())

    assert (run.output.count("Preflight PASSED"), run.output.count("Preflight BLOCKED")) == (1, 1)
    assert RAN not in run.output


LOSES = (
    "- {{hosts: '{0}:bystander', gather_facts: false, tasks: [{{fail: {{}}, when: inventory_hostname == '{0}'}}]}}\n"
)
ELSEWHERE = "".join(
    f"- {{hosts: {hosts}, gather_facts: false, tags: scaleup, tasks: [debug: {{msg: {RAN}}}]}}\n"
    for hosts in ("bystander", "localhost")
)
CHOICES = {
    "form": ["playbook", "roles", "import_role", "include_role"],
    "hosts": ["all", "new_workers"],
    "strategy": ["linear", "free"],
    "serial": [0, 1, 2],
    "options": [[], ["--limit", "new_workers:bystander:localhost"], ["--tags", "scaleup,loss"]],
    "lost": ["nothing", "worker-2 before", "worker-3 before", "worker-2 during"],
}


def combinations(seed, count):
    """Each value of each choice comes up equally often, with others that the seed picks."""
    chance = random.Random(seed)
    columns = [chance.sample((values * count)[:count], count) for values in CHOICES.values()]
    return [dict(zip(CHOICES, row)) for row in zip(*columns)]


def gate_play(form, hosts, strategy, serial, lost, **_):
    if form == "playbook":
        return PLAYBOOK
    play = {"hosts": hosts, "gather_facts": False, "strategy": strategy, "serial": serial}
    if lost.endswith("during"):
        play["pre_tasks"] = [{"fail": {}, "when": "inventory_hostname == 'worker-2'", "tags": "loss"}]
    name = "scaleup.preflight.preflight"
    play.update({"roles": [name]} if form == "roles" else {"tasks": [{form: {"name": name}, "tags": "always"}]})
    return yaml.safe_dump([play])


@pytest.mark.parametrize("number", range(8))
def test_a_block_holds_whatever_came_before(every_ansible, number):
    """The block needs no host: it is a misspelt setting."""
    case = combinations(f"stopping on {every_ansible.release}", 8)[number]
    print(case)
    before = (
        LOSES.format(case["lost"].split()[0]).replace("tasks", "tags: loss, tasks") if "before" in case["lost"] else ""
    )
    inventory = "bystander\n[new_workers]\nworker-2\nworker-3\n[all:vars]\nansible_connection=local\n"

    run = every_ansible.play(
        before + gate_play(**case) + SCALEUP + ELSEWHERE, inventory, *case["options"], preflight_skip="typo"
    )

    assert run.rc != 0
    assert RAN not in run.output
    # With serial, a batch that lost all its hosts ends the playbook before the role.
    assert "Preflight BLOCKED" in run.output or (case["lost"].endswith("during") and case["serial"] == 1)


@FORMS
def test_a_host_that_an_earlier_play_lost_neither_opens_a_block_nor_closes_a_pass(small_site, every_ansible, gate):
    playbook, inventory = LOSES.format("worker-2") + gate + ELSEWHERE, "bystander\n" + small_site.inventory()

    passed = every_ansible.play(playbook, inventory)
    small_site.cut_off(small_site.workers[1])
    blocked = every_ansible.play(playbook, inventory)

    assert (passed.output.count(RAN), blocked.output.count(RAN)) == (2, 0)
    assert "Preflight blocked the scale-up" in blocked.output


@FORMS
def test_the_recap_blames_the_host_at_fault(small_site, any_ansible, gate):
    small_site.cut_off(small_site.workers[1])

    run = any_ansible.play(gate + SCALEUP, small_site.inventory())

    assert re.findall(r"^(\S+) +:.* failed=1", run.output, re.MULTILINE) == ["worker-3"]
    assert RAN not in run.output


ROLE = "scaleup.preflight.preflight"
FIRST, NOT_FIRST = "inventory_hostname == ansible_play_hosts[0]", "inventory_hostname == 'worker-2'"
SOME_HOSTS = {
    "included once": {"tasks": [{"include_role": {"name": ROLE}, "run_once": True}]},
    "on the first host": {"roles": [{"role": ROLE, "when": FIRST}]},
    "on another host": {"tasks": [{"import_role": {"name": ROLE}, "when": NOT_FIRST}]},
    "included on another host": {"tasks": [{"include_role": {"name": ROLE}, "when": NOT_FIRST}]},
    "included on another host, freely": {
        "strategy": "free",
        "tasks": [{"include_role": {"name": ROLE}, "when": NOT_FIRST}],
    },
    "on another host, after a loss": {
        "pre_tasks": [{"fail": {}, "when": "inventory_hostname == 'worker-3'"}],
        "roles": [{"role": ROLE, "when": NOT_FIRST}],
    },
}
# worker-3 is at fault, which takes no login to see.
LOCAL = "bystander\n[new_workers]\nworker-2\nworker-3\n[workers]\nworker-3\n[all:vars]\nansible_connection=local\n"


@pytest.mark.parametrize("form", SOME_HOSTS)
def test_a_block_holds_when_the_host_at_fault_does_not_run_the_role(any_ansible, form):
    play = yaml.safe_dump([{"hosts": "all", "gather_facts": False, **SOME_HOSTS[form]}])

    run = any_ansible.play(play + SCALEUP + ELSEWHERE, LOCAL, preflight_only="inventory", preflight_strict=True)

    assert (run.output.count("Preflight BLOCKED"), run.rc != 0, RAN in run.output) == (1, True, False)


def test_a_when_on_the_playbook_switches_it_off_only_if_it_is_false_for_all_hosts(any_ansible):
    playbook = f"{PLAYBOOK}  when: run_gate | default(false) | bool\n{SCALEUP}"
    for_some = f"{LOCAL}[new_workers:vars]\nrun_gate=true\n"

    off, passed, blocked = (
        any_ansible.play(playbook, inventory, preflight_only="inventory", preflight_strict=strict)
        for inventory, strict in ((LOCAL, True), (for_some, False), (for_some, True))
    )

    assert [(run.rc, run.output.count(RAN)) for run in (off, passed, blocked)] == [(0, 2), (0, 2), (2, 0)]
    assert [run.output.count("Preflight PASSED") for run in (off, passed)] == [0, 1]
