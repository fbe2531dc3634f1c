"""The playbook scaleup.preflight.fleet, and preflight_context, against a real API server."""

import json
import socket

import pytest

from tests.integration.machines.runs import RULES
from tests.lab import fleets, machines, processes, tools
from tests.lab.addresses import LOOPBACK
from tests.lab.api_front import Front

FROZEN = [{"kind": "clusteroperator", "absent": True}]
ODD_NAME = 'default/api-"lab"\\:6443/<b>kube:admin'


@pytest.fixture
def cluster(kube4):
    machines.install(kube4)
    return kube4


@pytest.fixture
def silent():
    """The URL of a server that accepts connections and never answers."""
    with socket.create_server((LOOPBACK, 0)) as server:
        yield f"https://{LOOPBACK}:{server.getsockname()[1]}"


def test_each_host_is_a_cluster_with_its_own_variables_and_login(cluster, any_ansible, tmp_path, silent):
    with Front(cluster) as first, Front(cluster) as second:
        configs = {
            name: cluster.config(name, RULES, token=True, server=f"https://{front.netloc}")
            for name, front in (("frozen", first), ("healthy", second))
        }
        hosts = {
            "dead": {"preflight_kubeconfig": cluster.kubeconfig(server=silent), "preflight_timeout": 1},
            "frozen": {"preflight_kubeconfig": configs["frozen"], "preflight_rules": FROZEN},
            "healthy": {"preflight_kubeconfig": configs["healthy"]},
            "nameless": {},
            "typo": {"preflight_kubeconfig": "{{ absent }}"},
        }
        # Neither the default kubeconfig nor the environment's token may stand in for a cluster's own.
        any_ansible.env.update(KUBECONFIG=str(cluster.kubeconfig()), K8S_AUTH_API_KEY="a-token-of-another-cluster")
        everyone = {"vars": {"preflight_timeout": 20}}

        run = any_ansible.play(fleets.PLAYBOOK, fleets.inventory(tmp_path, hosts, all=everyone), "-vvv")

    unknown = [(name, "unknown") for name in ("dead", "nameless", "typo")]
    assert (run.rc, fleets.results(run)) == (2, [("frozen", "blocked"), *unknown, ("healthy", "pass")])
    assert "Blocked: frozen. Could not tell: dead, nameless, typo." in run.output.rpartition("TASK [")[2]
    assert "it has no context nameless" in " ".join(run.output.split())
    tokens = [config["users"][0]["user"]["token"] for config in configs.values()]
    sent = [{request.headers["Authorization"] for request in front.requests} for front in (first, second)]
    assert sent == [{f"Bearer {token}"} for token in tokens]
    written = "".join(path.read_text() for path in run.report_dir.rglob("*.*"))
    assert [token for token in tokens if token in run.output + written] == []
    own = json.loads((run.report_dir / "healthy/preflight.json").read_text())
    assert (own["verdict"], own["scope"]["machine_sets"]) == ("pass", [machines.SET])


def test_contexts_make_a_fleet_whose_metrics_promtool_accepts(cluster, ansible, tmp_path):
    path = tmp_path / "kubeconfig"
    path.write_text(json.dumps(fleets.merged_kubeconfig(dict.fromkeys(["prod", ODD_NAME], cluster.config()))))
    ansible.env["KUBECONFIG"] = str(path)

    def fleet(*contexts, **variables):
        return ansible.play(fleets.PLAYBOOK, "", preflight_contexts=contexts, preflight_timeout=20, **variables)

    healthy = fleet("prod", ODD_NAME)
    cluster.apply(machines.controllers(available=0))
    broken = fleet(ODD_NAME, "prd")

    assert (healthy.rc, fleets.results(healthy)) == (0, [(ODD_NAME, "pass"), ("prod", "pass")])
    assert "have the same API server" in " ".join(healthy.output.split())
    assert (broken.rc, fleets.results(broken)) == (2, [(ODD_NAME, "blocked"), ("prd", "unknown")])
    assert "Did you mean prod?" in " ".join(broken.output.split())
    metrics = (broken.report_dir / "fleet.prom").read_text()
    processes.run(
        "sh",
        "-c",
        '"$0" check metrics <"$1"',
        tools.prefix("promtool") / "usr/bin/promtool",
        broken.report_dir / "fleet.prom",
    )
    assert 'preflight_cluster_result{cluster="prd",result="unknown"} 1\n' in metrics
    folder = fleets.overview(broken)["clusters"][0]["folder"]
    assert (broken.report_dir / folder / "preflight.html").is_file()


def test_an_empty_fleet_is_an_error_that_replaces_the_last_overview(ansible, tmp_path):
    (tmp_path / "fleet.prom").write_text("preflight_fleet_passed 1\n")

    run = ansible.play(fleets.PLAYBOOK, "[cluster]\nprod", preflight_report_dir=tmp_path)

    assert (run.rc, "The fleet is empty. Fix: Add a host" in run.output) == (2, True)
    assert "preflight_fleet_passed 0\n" in (tmp_path / "fleet.prom").read_text()


@pytest.mark.root
def test_a_limit_chooses_clusters_and_a_cluster_has_its_own_probe_host(site4, ansible, tmp_path):
    machines.install(
        site4.cluster, "BareMetal", customDeploy=None, image={"url": "http://a.invalid/a", "checksum": "1"}
    )
    login = f"preflight_kubeconfig={site4.kubeconfig} preflight_timeout=20"
    lines = ["[clusters]", f"a {login} preflight_probe_host=worker-2", f"b {login}", "left-out", site4.inventory()]
    site4.config_server.status = 503

    run = ansible.play(fleets.PLAYBOOK, "\n".join(lines), "--limit", "a,b")

    assert fleets.results(run) == [("a", "blocked"), ("b", "pass")]
    assert [cause["codes"] for cause in fleets.overview(run)["clusters"][0]["causes"]] == [["mcs_endpoint.bad_status"]]


def test_the_gate_takes_a_context_and_refuses_an_inventory_with_two(cluster, ansible, tmp_path, silent):
    path = tmp_path / "kubeconfig"
    path.write_text(
        json.dumps(fleets.merged_kubeconfig({"dead": cluster.config(server=silent), "b": cluster.config()}))
    )
    ansible.env["KUBECONFIG"] = str(path)
    settings = {"preflight_machine_set": machines.SET, "preflight_timeout": 20}

    chosen = ansible.preflight("", preflight_context="b", **settings)
    both = ansible.preflight("one preflight_context=b\ntwo preflight_context=dead", **settings)

    assert (chosen.rc, both.blocking_codes) == (0, ["gate.bad_input"])
    assert "scaleup.preflight.fleet" in both.output
    assert "Preflight blocked the scale-up: gate.bad_input." in both.output.rpartition("TASK [")[2]


def test_a_mistyped_host_does_not_pass_on_the_current_context(cluster, ansible, tmp_path, silent):
    path = tmp_path / "kubeconfig"
    configs = {"prod": cluster.config(), "edge": cluster.config(server=silent)}
    path.write_text(json.dumps(fleets.merged_kubeconfig(configs)))

    run = ansible.play(fleets.PLAYBOOK, "[clusters]\nedg", preflight_kubeconfig=path)

    assert (fleets.results(run), "Did you mean edge?" in " ".join(run.output.split())) == ([("edg", "unknown")], True)


@pytest.mark.parametrize(
    ("inventory", "arguments", "result"),
    [
        ("[clusters]\nprod", [], "pass"),
        ("[clusters]\nprod\nstage", ["--limit=prod"], "unknown"),
        ("[clusters]\nprod", ["-e", "awx_job_id=7"], "unknown"),
    ],
    ids=["the only cluster", "limited", "a slice"],
)
def test_only_a_fleet_of_one_uses_the_current_context(cluster, ansible, inventory, arguments, result):
    ansible.env["KUBECONFIG"] = str(cluster.kubeconfig())

    run = ansible.play(fleets.PLAYBOOK, inventory, *arguments, preflight_timeout=20)

    assert fleets.results(run) == [("prod", result)]
