# GNU General Public License v3.0+ (see LICENSE)
"""The options that say which cluster to read."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The path of a kubeconfig on the controller, several paths joined as in C(KUBECONFIG), or a kubeconfig as a
        dictionary.
      - Or set C(K8S_AUTH_KUBECONFIG). By default C(preflight_kubeconfig), C(openshift_node_kubeconfig_path) or
        C(openshift_kubeconfig_path), else C(KUBECONFIG), else C(~/.kube/config).
    type: raw
  context:
    description: The context to use instead of the current one. Or set C(K8S_AUTH_CONTEXT).
    type: str
  host:
    description: The API server's URL, instead of the kubeconfig's. Or set C(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token, instead of the kubeconfig's user. Or set C(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description: The path of the CA that signed the API server's certificate. Or set C(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The path of a client certificate. Or set C(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of that certificate's key. Or set C(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  validate_certs:
    description: Whether the controller verifies the API server's certificate. Or set C(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  proxy:
    description:
      - The URL of a proxy between the controller and the API server. Or set C(K8S_AUTH_PROXY).
      - By default the kubeconfig's C(proxy-url) is used, then C(HTTPS_PROXY) and C(NO_PROXY).
    type: str
  no_proxy:
    description: Comma-separated names, domains and CIDRs that bypass the proxy. Or set C(K8S_AUTH_NO_PROXY).
    type: str
  must_gather:
    description:
      - A must-gather to read instead of a live cluster. The check uses no network, and judges the cluster as it was
        when the must-gather was made.
      - Give the folder that
        C(oc adm must-gather) or C(oc adm inspect) wrote, or a C(.tar), C(.tar.gz) or
        C(.tar.xz) of it.
      - By default C(preflight_must_gather), unless other options name a cluster.
    type: path
    version_added: 1.1.0
requirements:
  - urllib3, cryptography and PyYAML, on the controller
"""
