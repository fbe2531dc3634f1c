"""Fleets for tests and benchmarks. One API server stands in for all of a fleet's live clusters."""

import json

from tests.lab import tools

PLAYBOOK = tools.REPO / "playbooks/fleet.yml"


def merged_kubeconfig(configs):
    """Return one kubeconfig with a context for each of these, by name. The first is the current one."""
    return {
        "current-context": next(iter(configs)),
        "clusters": [{**config["clusters"][0], "name": name} for name, config in configs.items()],
        "users": [{**config["users"][0], "name": name} for name, config in configs.items()],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in configs],
    }


def inventory(folder, clusters, **groups):
    """Write an inventory whose group `clusters` has these hosts, each with its variables. Return its path."""
    path = folder / "fleet-inventory.json"
    path.write_text(json.dumps({"clusters": {"hosts": clusters}, **groups}, default=str))
    return path


def overview(run):
    return json.loads((run.report_dir / "fleet.json").read_text())


def results(run):
    """Return each cluster's result, in the order of the table."""
    return [(entry["name"], entry["result"]) for entry in overview(run)["clusters"]]
