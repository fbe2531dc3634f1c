"""Report what cannot be checked on a hosted cluster, because it is in the management cluster."""

from __future__ import annotations

from ...core.findings import Finding, untestable


def in_management_cluster() -> Finding:
    """Return the finding for a hosted cluster. Every check uses the same text, so the summary prints it once."""
    return untestable(
        "The control plane, the NodePool and its Ignition",
        "this is a hosted cluster, so they are in its management cluster.",
        "Check the NodePool on the management cluster, as the collection's docs/hosted-clusters.md shows. For its "
        "conditions, run: oc describe nodepools.hypershift.openshift.io --all-namespaces",
    )
