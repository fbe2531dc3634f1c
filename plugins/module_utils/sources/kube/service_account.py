"""Log in with the service account of the pod in which the gate runs."""

from __future__ import annotations

import os
from typing import Any, Mapping

from ...core.findings import Stop
from ...core.libraries import require
from .errors import KUBECONFIG_MISSING
from .kubeconfig import DEFAULT_PATH, Kubeconfig

ORIGIN = "of the pod's service account"
NO_LOGIN = KUBECONFIG_MISSING.reworded(
    "There is no kubeconfig at {path}, and this pod has no token of a service account.",
    "Set preflight_kubeconfig. To check the pod's own cluster, set automountServiceAccountToken: true in the pod.",
)


def is_only_login(options: Mapping[str, Any]) -> bool:
    """Whether this is a pod, and nothing names a cluster. A kubeconfig that is named but missing stays an error."""
    is_named = any(options.get(name) for name in ("kubeconfig", "context", "host", "api_key", "client_cert"))
    has_kubeconfig = os.environ.get("KUBECONFIG") or os.path.lexists(os.path.expanduser(DEFAULT_PATH))
    return bool(os.environ.get("KUBERNETES_SERVICE_HOST")) and not (is_named or has_kubeconfig)


def kubeconfig() -> Kubeconfig:
    """Return the service account as a kubeconfig. Raises Stop if the pod has no token."""
    loader = require("kubernetes.config.incluster_config", "kubernetes")
    found = require("kubernetes.client", "kubernetes").Configuration()
    try:
        loader.load_incluster_config(found)
    except (loader.ConfigException, OSError):
        raise Stop(NO_LOGIN.about("controller", path=os.path.expanduser(DEFAULT_PATH))) from None
    cluster = {"server": found.host, "certificate-authority": found.ssl_ca_cert}
    # The kubelet renews this file, so a long watch must be able to read it again.
    user = {"tokenFile": loader.SERVICE_TOKEN_FILENAME}
    return Kubeconfig(ORIGIN, "-", {"-": cluster}, {"-": {"cluster": "-", "user": "-"}}, {"-": user})
