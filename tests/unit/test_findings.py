import json
import shlex
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import (
    ERROR,
    FAIL,
    PASS,
    WARN,
    Code,
    Result,
)
from ansible_collections.scaleup.preflight.plugins.module_utils.core.text import inert
from ansible_collections.scaleup.preflight.plugins.module_utils.core.waiting import Overdue, within

BROKEN = Code("broken", FAIL, "{names} are broken.", "Run: oc delete node {name!q}")


def of(status):
    return Code(status.value, status, status.value).about("x")


def test_a_result_has_the_status_and_message_of_its_worst_finding():
    result = Result.of("c", lambda: [of(PASS), of(ERROR), of(FAIL), of(WARN)]).to_task_result()

    assert (result["status"], result["msg"], result["failed"], result["changed"]) == ("fail", "fail", True, False)


def test_a_judge_that_says_nothing_does_not_pass():
    assert Result.of("c", list).status is ERROR


def test_a_crash_keeps_what_was_found_and_does_not_quote_the_exception():
    def judge():
        yield of(WARN)
        raise ValueError("token abc123")

    result = Result.of("c", judge).to_dict()

    assert [finding["code"] for finding in result["findings"]] == ["c.crashed", "c.warn"]
    assert "ValueError at test_findings.py" in result["msg"]
    assert "abc123" not in json.dumps(result)


def test_text_and_evidence_stay_small():
    finding = BROKEN.about("cluster", names=[f"n{number}" for number in range(5000)], name="n" * 10**6)

    assert finding.summary == "n0, n1, n2, n3, n4 and 4995 more are broken."
    assert len(json.dumps(finding.evidence)) + len(finding.remedy) < 4000


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=30))
def test_any_name_is_one_word_of_a_remedys_command(name):
    assert shlex.split(BROKEN.about("x", names=[], name=name).remedy) == ["Run:", "oc", "delete", "node", name]


@given(st.text(st.characters(max_codepoint=0x9F) | st.sampled_from("\u202e\u2028\ud800")))
def test_inert_text_has_no_control_characters(text):
    assert inert(text).isprintable()


def test_a_wait_ends_although_the_work_does_not():
    release = threading.Event()

    with pytest.raises(Overdue):
        within(0.01, release.wait)
    release.set()
    assert within(60, release.wait) is True
