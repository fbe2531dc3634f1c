import json
import pickle
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.scaleup.preflight.plugins.module_utils.core.findings import Stop
from ansible_collections.scaleup.preflight.plugins.plugin_utils.gate.policy import Policy, Waiver, parse_policy

CODES = {
    "csr_backlog": ["csr_backlog.stale", "csr_backlog.api_timeout"],
    "etcd_ca": ["etcd_ca.wrong_host", "etcd_ca.absent"],
    "mcs_endpoint": ["mcs_endpoint.timeout"],
}
STORED = Path(__file__).parent / "report/samples/waivers-1.yml"
WAIVER = {"code": "etcd_ca.absent", "reason": "CHG-1042"}
UTC = timezone.utc


class Tagged(str):
    """Like Ansible's unsafe text, it survives str()."""

    def __str__(self):
        return self


def parse(**given):
    return parse_policy(
        **{**dict.fromkeys(["only", "skip", "waive", "strict", "timeout", "require"]), **given}, codes=CODES
    )


def refusal(**given):
    with pytest.raises(Stop) as stop:
        parse(**given)
    finding = stop.value.finding
    assert finding.name == "bad_input"
    return f"{finding.summary} {finding.remedy}"


@pytest.mark.parametrize("unset", [None, "", " "])
def test_nothing_set_is_the_default_policy(unset):
    assert parse(only=unset, skip=unset, waive=unset, strict=unset, timeout=unset) == Policy()


@pytest.mark.parametrize(
    "names",
    [
        ["etcd_ca", "csr_backlog"],
        ("etcd_ca", "csr_backlog", "etcd_ca"),
        ["etcd_ca,csr_backlog"],
        "etcd_ca,csr_backlog",
        " etcd_ca, csr_backlog, ",
        "etcd_ca csr_backlog",
        '["etcd_ca",\t"csr_backlog"]',
        "[etcd_ca, csr_backlog]",
        "- etcd_ca\r\n- csr_backlog\r\n",
        Tagged("etcd_ca,csr_backlog"),
    ],
)
def test_check_names_are_read_however_they_arrive(names):
    assert parse(only=names).only == parse(skip=names).skip == ("etcd_ca", "csr_backlog")


def test_a_check_that_is_left_out_says_by_which_variable():
    policy = parse(only="etcd_ca,csr_backlog", skip="csr_backlog")
    assert policy.left_out("etcd_ca") is None
    assert "preflight_skip" in policy.left_out("csr_backlog")
    assert "preflight_only" in policy.left_out("mcs_endpoint")
    assert Policy().left_out("etcd_ca") is None


@pytest.mark.parametrize("value", [True, "true", "True", "yes", "on", 1, "1"])
def test_strict_is_on(value):
    assert parse(strict=value).strict is True


@pytest.mark.parametrize("value", [False, "false", "False", "no", "off", 0, "0"])
def test_strict_is_off(value):
    assert parse(strict=value).strict is False


@pytest.mark.parametrize(("value", "seconds"), [(2, 2.0), (0.5, 0.5), (" 30 ", 30.0), (3600, 3600.0)])
def test_timeout_is_a_number_or_its_text(value, seconds):
    assert parse(timeout=value).timeout == seconds


@pytest.mark.parametrize("value", [0, -1, 3601, "5s", "nan", "inf", True, [5]])
def test_a_timeout_that_is_no_sensible_number_is_refused(value):
    assert "preflight_timeout is" in refusal(timeout=value)


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"only": "etcd-ca"}, "preflight_only: there is no check named 'etcd-ca'. Did you mean etcd_ca?"),
        ({"skip": ["zzz"]}, "Choose from: csr_backlog, etcd_ca, mcs_endpoint."),
        ({"skip": "etcd_ca.absent"}, "is a finding's code, not a check"),
        ({"only": "[etcd_ca,"}, "preflight_only cannot be read as JSON or YAML"),
        ({"require": "etcd_ca", "skip": "etcd_ca"}, "preflight_require names etcd_ca. Left out by preflight_skip."),
        ({"strict": "maybe"}, "preflight_strict is 'maybe'"),
        ({"waive": "etcd_ca"}, "'etcd_ca' is not a waiver with a reason"),
        ({"waive": '[{"code":'}, "ends at the first space"),
        ({"waive": "- expires: 2027-02-30"}, "preflight_waive cannot be read as JSON or YAML: day"),
        ({"waive": "[" * 5000}, "preflight_waive cannot be read"),
        ({"waive": [WAIVER, {"check": "etcd_ca"}]}, "entry 2: the waiver of etcd_ca has no reason"),
        ({"waive": {"reason": "x"}}, "neither a check nor a code"),
        ({"waive": {"check": "gate", "reason": "x"}}, "cannot be waived"),
    ],
)
def test_a_bad_setting_names_its_cause(given, told):
    assert told in refusal(**given)


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"code": "etcd_ca.wrong-host"}, "Did you mean etcd_ca.wrong_host?"),
        ({"code": "wrong_host"}, "Did you mean etcd_ca.wrong_host?"),
        ({"code": "etcd_ca"}, "Write check: etcd_ca."),
        ({"code": "gate.bad_input"}, "cannot be waived"),
        ({"check": "csr_backlog"}, "etcd_ca.absent is not a full code of csr_backlog"),
        ({"expiry": "2027-01-01"}, "Did you mean expires?"),
        ({"hosts": "master-1"}, "Did you mean host?"),
        ({"reason": " "}, "reason is empty"),
        ({"reason": True}, "reason must be one piece of text"),
        ({"host": ""}, "host is empty"),
        ({"host": None}, "host is empty"),
        ({"host": ["master-1", "master-2"]}, "write one waiver for each"),
        ({"host": "master-1, master-2"}, "write one waiver for each"),
        ({"expires": None}, "expires is empty"),
        ({"expires": "01/02/2027"}, "ambiguous"),
        ({"expires": "tomorrow"}, "YYYY-MM-DD"),
        ({"expires": "2027-02-30"}, "Write a real date"),
        ({"expires": "9999-12-31T23:00-05:00"}, "Write a real date"),
    ],
)
def test_a_bad_waiver_names_its_cause(change, told):
    assert told in refusal(waive=[{**WAIVER, **change}])


@pytest.mark.parametrize(
    "waive",
    [
        [WAIVER],
        WAIVER,
        {**WAIVER, "check": "etcd_ca"},
        json.dumps([WAIVER], indent="\t"),
        "\ufeff" + json.dumps(WAIVER),
        yaml.safe_dump([WAIVER]).replace("\n", "\r\n"),
        repr([WAIVER]),
    ],
)
def test_a_waiver_is_read_however_it_arrives(waive):
    assert parse(waive=waive).waivers == (Waiver("etcd_ca.absent", "CHG-1042"),)


@pytest.mark.parametrize(
    ("expires", "last_moment"),
    [
        (date(2027, 3, 4), "2027-03-04T23:59:59"),
        ("2027-03-04", "2027-03-04T23:59:59"),
        ("2027/3/4", "2027-03-04T23:59:59"),
        ("2027-03-04 06:00", "2027-03-04T06:00:00"),
        ("2027-03-04T06:00:00.000Z", "2027-03-04T06:00:00"),
        ("2027-03-04T22:00:00-05:00", "2027-03-05T03:00:00"),
        ("2027-03-04T06:00:00+0530", "2027-03-04T00:30:00"),
        ("2027-03-04 06:00 +02", "2027-03-04T04:00:00"),
        (datetime(2027, 3, 4, 6, tzinfo=timezone(timedelta(hours=9))), "2027-03-03T21:00:00"),
    ],
)
def test_expiry_is_inclusive_and_in_utc(expires, last_moment):
    (waiver,) = parse(waive={**WAIVER, "expires": expires}).waivers
    last = datetime.fromisoformat(f"{last_moment}+00:00").astimezone(timezone(timedelta(hours=13)))
    assert not waiver.has_expired(last)
    assert waiver.has_expired(last + timedelta(seconds=1))


@pytest.mark.parametrize(
    "expires",
    [date(2027, 3, 4), datetime(2027, 3, 4, tzinfo=UTC), datetime(2027, 3, 4, tzinfo=timezone(timedelta(hours=-5)))],
)
def test_a_list_with_a_date_survives_the_templating_of_older_ansibles(expires):
    waivers = [{**WAIVER, "reason": 'It\'s\n"fine"', "expires": expires}]
    assert parse(waive=repr(waivers)) == parse(waive=waivers)


def test_text_that_looks_like_python_is_not_run(tmp_path):
    marker = tmp_path / "ran"
    assert "preflight_waive" in refusal(waive=f"[datetime.date(open({str(marker)!r}, 'w'), 1, 1)]")
    assert not marker.exists()


def test_the_stored_waiver_list_of_format_1_keeps_its_meaning():
    policy = parse(waive=yaml.safe_load(STORED.read_text()))
    assert policy.waivers == (
        Waiver("csr_backlog", "CHG-1042 clears the backlog after the scale-up"),
        Waiver("etcd_ca.wrong_host", "The CA is copied over in step 2", "master-1", date(2027, 3, 14)),
        Waiver("mcs_endpoint.timeout", "The firewall opens at 02:00", None, datetime(2027, 3, 14, 4, tzinfo=UTC)),
    )
    assert parse(waive=policy.to_dict()["waivers"]) == policy


def test_a_policy_holds_none_of_ansibles_types():
    policy = parse(only=[Tagged("etcd_ca")], waive={Tagged(key): Tagged(value) for key, value in WAIVER.items()})
    assert b"Tagged" not in pickle.dumps(policy)
    assert pickle.loads(pickle.dumps(policy)) == policy


WORDS = st.sampled_from(["check", "code", "reason", "host", "expires", "etcd_ca", "etcd_ca.absent", "2027-03-04"])
YAML_PIECES = st.sampled_from([*"[]{}:,-!&*? \n\t\x00", "!!int ", "!!bool ", "!!timestamp ", "<<", "a", "1"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.dates() | WORDS | st.lists(YAML_PIECES, max_size=8).map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(), inner, max_size=4),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(["only", "skip", "waive", "strict", "timeout"]), ANYTHING)
def test_any_value_gives_a_policy_or_an_error_that_names_the_variable(name, value):
    try:
        outcome = parse(**{name: value})
    except Stop as stop:
        outcome = str(stop)
    assert isinstance(outcome, Policy) or outcome.startswith(f"preflight_{name}")
