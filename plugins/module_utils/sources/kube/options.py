"""The options that say which cluster to read, named as in kubernetes.core."""

from __future__ import annotations

import os
from typing import Any, Mapping

from ...core.values import to_bool

CLUSTER_OPTIONS: dict[str, dict[str, Any]] = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "ca_cert": {"type": "path", "aliases": ["ssl_ca_cert"]},
    "client_cert": {"type": "path", "aliases": ["cert_file"]},
    "client_key": {"type": "path", "aliases": ["key_file"], "no_log": False},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"]},
    "proxy": {"type": "str", "no_log": True},
    "no_proxy": {"type": "str"},
    "must_gather": {"type": "path"},
}


def with_environment(params: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in missing cluster options from K8S_AUTH_*."""
    options = dict(params)
    for name, spec in CLUSTER_OPTIONS.items():
        variables = [f"K8S_AUTH_{spelling.upper()}" for spelling in (name, *spec.get("aliases", ()))]
        variable = next((variable for variable in variables if os.environ.get(variable)), None)
        if options.get(name) in (None, "") and variable and name != "must_gather":
            value = os.environ[variable]
            options[name] = to_bool(value, variable) if spec["type"] == "bool" else value
    return options


def names_a_cluster(options: Mapping[str, Any]) -> bool:
    """Whether the options choose a cluster. As in kubernetes.core, `host` with credentials needs no kubeconfig."""
    return bool(
        options.get("kubeconfig") or (options.get("host") and (options.get("api_key") or options.get("client_cert")))
    )
