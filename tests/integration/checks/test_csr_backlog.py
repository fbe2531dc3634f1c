"""csr_backlog on real servers: 1.34 has only the v1 API, and 1.17 only v1beta1, without signer names."""

import time

import pytest

from tests.integration.kube.tasks import ask
from tests.lab import openshift, wire
from tests.lab.api_front import Front
from tests.lab.kube_signer import signer
from tests.lab.manifests import csr

CSR = "CertificateSigningRequest"


@pytest.fixture(params=["kube3", "kube4"])
def kube(request):
    return request.getfixturevalue(request.param)


def told(cluster, **params):
    return ask("csr_backlog", cluster.config(), **params)


def test_requests_are_counted_by_state_kind_and_the_node_in_their_subject(kube):
    kube.apply(
        csr("a", "worker-7", age=300),
        csr("b", "worker-7", serving=True),
        csr("c", "master-3", user="system:admin"),
        *(csr(state.lower(), state=state) for state in ("Approved", "Issued", "Denied")),
    )

    result = told(kube)

    assert result.summary == "3 of 6 kubelet certificate requests are pending (limit 105)."
    assert result.evidence["by_state"] == {"pending": 3, "approved": 1, "issued": 1, "denied": 1}
    assert result.evidence["pending_by_kind"] == {"client": 2, "serving": 1}
    assert result.evidence["pending_by_node"] == {"worker-7": 2, "master-3": 1}
    assert result.evidence["oldest_age_s"] >= 298


def test_one_damaged_request_among_thousands_is_named_and_hides_no_other(kube):
    kube.apply(csr("csr"), csr("damaged"))
    kube.clone(CSR, "csr", 2000)
    kube.patch(CSR, "damaged", {"spec": {"request": wire.b64("not PEM")}})

    result = told(kube)

    assert result.codes == ["too_many_pending", "malformed_object"]
    assert result.evidence["pending"] == 2001
    assert result.findings[1].evidence["names"] == ["damaged"]
    assert (
        sum(
            "certificatesigningrequests?continue" in event["requestURI"].replace("limit=500&", "")
            for event in kube.audit()
        )
        == 4
    )


def test_approved_and_never_signed(kube):
    kube.apply(csr("waiting", state="Approved", age=600))

    result = told(kube)

    assert (result.codes, result.status) == (["not_issued"], "fail")
    assert "the oldest approved 10 minutes ago" in result.summary


def test_the_default_limit_grows_with_the_machines(kube4):
    kube4.apply(openshift.machine("machine"))
    kube4.clone("Machine", "machine", 19, "openshift-machine-api")

    assert told(kube4).evidence["max_pending"] == 120


def test_age_goes_by_the_servers_clock(kube4):
    kube4.apply(csr("fresh"))
    with Front(kube4) as front:
        front.now = lambda: time.time() + 3 * 3600

        result = ask("csr_backlog", kube4.config(token=True, server=front.url))

    assert result.codes == ["stale"]
    assert "for up to 3 hours" in result.summary


def test_denied_requests_stop_machines_but_not_the_playbook(kube4, ansible):
    kube4.apply(csr("csr", state="Denied", age=60))
    kube4.clone(CSR, "csr", 102)
    settings = {"preflight_scaleup": "machine", "preflight_kubeconfig": kube4.kubeconfig()}

    run = ansible.preflight("", preflight_machine_count=3, **settings)

    assert run.blocking_codes == ["csr_backlog.approver_cut_off"]
    assert (
        "when more than 105 recent CSRs are unapproved. There are 103"
        in run.finding("csr_backlog.approver_cut_off").summary
    )
    assert told(kube4, new_machines=2).codes == told(kube4).codes == ["ok"]


def test_the_role_warns_of_a_request_in_a_new_hosts_name(site4, ansible):
    site4.cluster.apply(csr("theirs", "worker-2.lab.test"), csr("similar", "worker-20"))

    run = ansible.preflight(site4.inventory(), preflight_only="csr_backlog", preflight_max_pending=2)

    (finding,) = run.result("csr_backlog").findings
    assert (run.rc, finding.code, finding.subject) == (0, "csr_backlog.new_host_pending", "worker-2")
    assert finding.remedy.endswith("oc delete csr theirs")


def test_a_negative_limit_is_refused():
    assert ask("csr_backlog", None, max_pending=-1).codes == ["bad_input"]


@pytest.mark.parametrize("only", ["csr_backlog", "csr_backlog,node_identity"])
def test_a_request_in_a_hosts_real_name_is_found_whichever_other_checks_run(site4, ansible, only):
    site4.workers[0].set_hostname("ip-10-77-16-12")
    site4.cluster.apply(csr("theirs", "ip-10-77-16-12"))

    run = ansible.preflight(site4.inventory(), preflight_only=only)

    assert [finding.code for finding in run.result("csr_backlog").findings] == ["csr_backlog.new_host_pending"]


def test_not_issued_lasts_until_the_real_signer_runs(kube):
    kube.apply(csr("waiting", state="Approved", age=600))
    assert told(kube).codes == ["not_issued"]

    with signer(kube) as signed:
        signed("waiting")

    assert (told(kube).codes, told(kube).evidence["by_state"]) == (["ok"], {"issued": 1})
