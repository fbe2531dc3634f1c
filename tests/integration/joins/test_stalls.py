"""A real kubelet stalls. The watch names the stage and the cause, its fix is applied, and the node joins."""

import threading

import jwt
import pytest

from tests.integration.joins.conftest import NEW
from tests.integration.kube.tasks import ask
from tests.lab import addresses, kubelet, oc, pki, processes
from tests.lab.kube_signer import CSR, approve, signer
from tests.lab.serving import Relay

NO_CSR = "cannot create certificate signing request"


def said(finding):
    return finding.evidence["stage"], finding.code.partition(".")[2], finding.evidence.get("cause")


def test_a_healthy_join_shows_progress_and_no_fix_and_is_proven_by_its_address(joining):
    def operator():
        processes.wait_for(lambda: any(NEW in log.read_text() for log in joining.ansible.dir.glob("*-output")), "it")
        joining.kubelet.start()
        joining.advance()

    with signer(joining.cluster):
        thread = threading.Thread(target=operator)
        thread.start()
        run, (found,) = joining.play(preflight_wait=100, preflight_interval=0.3)
        thread.join()

    assert (run.rc, "JOINED: 1 of 1" in run.output, "Fix:" in run.output) == (0, True, False)
    assert f"That Node has this host's address, {joining.host.address}." in found.summary
    stages = [span["stage"] for span in found.evidence["timeline"]]
    assert [stages[0], stages[-1], "serving request" in stages] == ["client request", "joined", True]
    assert not (run.report_dir / "preflight.json").exists()


def test_a_host_name_in_capitals_is_no_stall(joining):
    joining.host.set_hostname(NEW.upper())
    joining.start()

    joining.see_it_join()

    assert joining.play()[0].rc == 0


def test_the_kubelet_was_never_started(joining):
    joining.enter_context(signer(joining.cluster))
    joining.kubelet.start_runtime()

    found = joining.stall()
    joining.fix(found)

    assert said(found) == ("client request", "no_request", "kubelet_down")
    joining.see_it_join()


def test_the_runtime_was_never_started(joining):
    joining.enter_context(signer(joining.cluster))

    found = joining.stall()
    joining.fix(found)

    assert said(found) == ("client request", "no_request", "runtime_down")
    joining.see_it_join()


def expired_token(joining):
    claims = jwt.decode(joining.kubelet.token, options={"verify_signature": False})
    key_id = jwt.get_unverified_header(joining.kubelet.token)
    earlier = {name: claims[name] - 3 * 86400 for name in ("exp", "iat", "nbf")}
    return jwt.encode({**claims, **earlier}, joining.cluster.ca.key, key_id["alg"], key_id)


@pytest.mark.parametrize(
    ("fault", "cause", "quote"),
    [
        (lambda _: {"ca": pki.Authority("another-cluster")}, "untrusted", "signed by unknown authority"),
        (lambda joining: {"token": expired_token(joining)}, "unauthorized", "Unauthorized"),
        (lambda joining: {"server": f"https://lb.lab.test:{joining.cluster.port}"}, "wrong_name", "not lb.lab.test"),
    ],
    ids=["wrong CA", "expired token", "wrong server name"],
)
def test_the_bootstrap_kubeconfig_is_wrong(joining, fault, cause, quote):
    joining.host.resolve("lb.lab.test", addresses.CONTROLLER)
    joining.kubelet.bootstrap_with(**fault(joining))
    joining.start()
    joining.kubelet.await_log(NO_CSR)

    found = joining.stall()
    joining.kubelet.bootstrap_with()
    joining.fix(found)

    assert said(found) == ("client request", "no_request", cause)
    assert (quote in found.summary, kubelet.BOOTSTRAP_KUBECONFIG in found.remedy) == (True, True)
    joining.see_it_join()


@pytest.mark.parametrize(("how", "cause"), [("reject", "refused"), ("prohibit", "unreachable")])
def test_a_firewall_stops_the_kubelet(joining, how, cause):
    balancer = joining.hosts["master-0"]
    joining.enter_context(Relay((addresses.LOOPBACK, joining.cluster.port), balancer, port=joining.cluster.port))
    joining.host.resolve(addresses.API_INT, balancer.address)
    balancer.block(joining.cluster.port, how, outsiders_only=False)
    joining.start()
    joining.kubelet.await_log(NO_CSR)

    found = joining.stall()
    balancer.unblock()

    assert said(found) == ("client request", "no_request", cause)
    assert (f"{balancer.address}:{joining.cluster.port}" in found.summary, "firewall" in found.remedy) == (True, True)
    joining.see_it_join()


def test_the_host_cannot_resolve_the_api(joining):
    joining.host.resolve(addresses.API_INT)
    joining.start()
    joining.kubelet.await_log(NO_CSR)

    found = joining.stall()
    joining.host.resolve(addresses.API_INT, addresses.CONTROLLER)

    assert said(found) == ("client request", "no_request", "no_dns")
    assert f"lookup {addresses.API_INT}" in found.summary
    joining.see_it_join()


def test_the_bootstrappers_role_binding_is_missing(joining):
    joining.cluster.delete("ClusterRoleBinding", kubelet.BINDING)
    joining.start()
    joining.kubelet.await_log(NO_CSR)

    found = joining.stall()
    joining.fix(found)

    assert said(found) == ("client request", "no_request", "forbidden")
    joining.see_it_join()


def test_nobody_approves_the_csr(joining):
    joining.start()
    (first,) = joining.await_pending()
    fresh = joining.stall()
    joining.backdate(first, 600)

    found = joining.stall()
    joining.fix(found)

    assert (said(found), found.evidence["request"]) == (("client request", "request_pending", None), first)
    assert (fresh.evidence["overdue"], found.evidence["overdue"]) == (False, True)
    assert "Without a Machine, only a running scaleup.yml or a person will approve it." in found.summary
    joining.see_it_join()


def test_a_kubelet_that_was_restarted_waits_only_for_its_new_csr(joining):
    joining.start()
    (first,) = joining.await_pending()
    joining.backdate(first, 600)
    joining.kubelet.systemctl("restart")
    (second,) = set(joining.await_pending(2)) - {first}

    found = joining.stall()
    joining.fix(found)

    assert (said(found)[:2], found.evidence["request"]) == (("client request", "request_pending"), second)
    assert found.evidence["stage_s"] >= 600
    joining.see_it_join()


def test_a_denied_csr_is_mentioned_and_the_join_goes_on(joining):
    joining.start()
    (first,) = joining.await_pending()
    oc.oc(joining.cluster, "adm", "certificate", "deny", first)
    (second,) = joining.await_pending()

    found = joining.stall()
    joining.fix(found)

    assert (said(found)[1], found.evidence["request"], found.evidence["final"]) == ("request_pending", second, False)
    assert [one.evidence["request"] for one in joining.findings if one.code.endswith("request_refused")] == [first]
    joining.see_it_join()


def test_the_signer_is_down(joining):
    joining.kubelet.start()
    approve(joining.cluster, *joining.await_pending())

    found = joining.stall()
    joining.enter_context(signer(joining.cluster))

    assert (said(found)[:2], "controller manager" in found.remedy) == (("client request", "not_issued"), True)
    joining.see_it_join()


@pytest.mark.parametrize(
    ("name", "why"),
    [("localhost.localdomain", "is only the default name of every host"), ("worker_8", "is not a valid node name")],
)
def test_a_bad_name_is_named_and_no_approval_is_advised(joining, name, why):
    joining.host.set_hostname(name)
    joining.start()
    (first,) = joining.await_pending()

    found = joining.stall()
    joining.fix(found)

    assert (said(found)[:2], found.evidence["request"]) == (("client request", "request_suspect"), first)
    assert (f"{name} {why}" in found.summary, "certificate approve" in str(joining.findings)) == (True, False)
    joining.see_it_join()


def test_an_invalid_name_was_approved_and_the_api_refuses_the_node(joining):
    joining.host.set_hostname("worker_8")
    joining.start()
    approve(joining.cluster, *joining.await_pending())
    joining.kubelet.await_log("Unable to register node")

    found = joining.stall()
    joining.fix(found)

    assert (said(found)[:2], "worker_8 is not a valid node name" in found.summary) == (("node", "not_registered"), True)
    joining.see_it_join()


def test_a_clone_that_kept_another_nodes_name_has_not_joined(joining):
    joining.host.set_hostname("worker-0")
    joining.start()
    joining.await_pending()

    found = joining.stall()
    joining.fix(found)

    assert (said(found)[:2], "certificate approve" in str(joining.findings)) == (
        ("client request", "wrong_node"),
        False,
    )
    assert f"it has the address {addresses.of('worker-0')}, and this one has {joining.host.address}" in found.summary
    joining.see_it_join()


def test_the_node_was_deleted_under_the_running_kubelet(joining):
    joining.start()
    joining.advance()
    oc.oc(joining.cluster, "delete", "node", NEW)

    found = joining.stall()
    before = {csr["metadata"]["name"] for csr in joining.cluster.list(CSR)}
    joining.fix(found)

    assert said(found) == ("node", "not_registered", "node_deleted")
    joining.see_it_join()
    assert {csr["metadata"]["name"] for csr in joining.cluster.list(CSR)} == before


def test_the_kubelet_has_died(joining):
    joining.start("csrsigning,nodelifecycle", ["--node-monitor-grace-period=6s", "--node-monitor-period=1s"])
    joining.advance()
    joining.kubelet.systemctl("stop")
    joining.advance("not_ready")

    found = joining.stall()
    joining.fix(found)

    assert (said(found), joining.told.evidence["cause"]) == (("Ready", "not_ready", "kubelet_down"), "kubelet_down")
    assert ("Kubelet stopped posting" in found.summary, "kubelet is inactive" in found.summary) == (True, True)
    joining.see_it_join()


def test_the_runtime_has_died(joining):
    joining.start()
    joining.advance()
    joining.kubelet.systemctl("stop", "containerd")
    joining.advance("not_ready")

    found = joining.stall()
    joining.fix(found)

    assert (said(found), joining.told.evidence["cause"]) == (("Ready", "not_ready", "runtime_down"), "runtime_down")
    assert "The container runtime containerd is inactive." in found.summary
    joining.see_it_join()


def test_the_node_has_no_pod_network(joining):
    joining.host.path(kubelet.CNI_CONFIG).unlink()
    joining.start()
    joining.advance("not_ready")

    found = joining.stall()
    joining.fix(found)
    joining.kubelet.add_network()

    assert (said(found), "network pods" in found.remedy) == (("Ready", "not_ready", None), True)
    assert "cni plugin not initialized" in found.summary
    joining.see_it_join()


def test_a_superseded_serving_csr_does_not_fail_a_joined_node(joining):
    joining.start()
    joining.advance("request_pending", "serving request")
    (first,) = joining.await_pending(kind="serving")
    joining.backdate(first, 2 * 3600)
    joining.kubelet.systemctl("restart")
    joining.await_pending(2, "serving")
    joining.see_it_join()

    # An hour later the cleaner has deleted the issued CSRs.
    for name in {csr["metadata"]["name"] for csr in joining.cluster.list(CSR)} - {first}:
        joining.cluster.delete(CSR, name)

    assert joining.play()[0].rc == 0
    assert ask("csr_backlog", joining.cluster.config()).codes == ["ok"]
