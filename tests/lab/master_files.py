"""/etc/origin/master as OpenShift 3.11 leaves it."""

import functools

import yaml

from tests.lab import addresses, pki, wire


def write_master_files(root, cluster, first=True):
    """Fill it beneath `root`, for the API server and CA of `cluster`. Only the first master has the CA's serial."""
    folder = root / "etc/origin/master"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in {**_pairs(cluster.ca), **_kubeconfigs(cluster), **_bundles(cluster.ca)}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644 if name.endswith(".crt") else 0o600)
    if first:
        (folder / "ca.serial.txt").write_text("0F\n")


@functools.lru_cache(maxsize=None)
def _pairs(ca):
    front_proxy, service_accounts = pki.Authority("openshift-front-proxy-signer"), pki.rsa_key()
    pairs = {
        "ca": ca,
        "front-proxy-ca": front_proxy,
        "service-signer": pki.Authority("openshift-service-serving-signer"),
        "admin": ca.issue("system:admin", ["system:masters"]),
        "aggregator-front-proxy": front_proxy.issue("aggregator-front-proxy"),
        "master.kubelet-client": ca.issue("system:openshift-node-admin", ["system:node-admins"]),
        "master.proxy-client": ca.issue("system:master-proxy"),
        "master.server": ca.issue(addresses.API_INT, names=[addresses.API, addresses.API_INT]),
        "openshift-master": ca.issue("system:openshift-master", ["system:masters"]),
    }
    return {
        **{f"{name}.crt": pair.cert for name, pair in pairs.items()},
        **{f"{name}.key": pair.key for name, pair in pairs.items()},
        "serviceaccounts.private.key": pki.private_pem(service_accounts),
        "serviceaccounts.public.key": pki.public_pem(service_accounts),
    }


def _bundles(ca):
    return {"ca-bundle.crt": ca.cert, "client-ca-bundle.crt": ca.cert}


def _kubeconfigs(cluster):
    def certificate(name):
        cert, key = (wire.b64(_pairs(cluster.ca)[f"{name}.{suffix}"]) for suffix in ("crt", "key"))
        return {"client-certificate-data": cert, "client-key-data": key}

    internal, both = [cluster.internal_url], [cluster.internal_url, cluster.public_url]
    token = {"token": cluster.token("node-bootstrapper", "openshift-infra")}
    proxy = "aggregator-front-proxy"
    return {
        "admin.kubeconfig": _kubeconfig(cluster.ca, both, "system:admin", certificate("admin")),
        "bootstrap.kubeconfig": _kubeconfig(cluster.ca, internal, "node-bootstrapper", token),
        f"{proxy}.kubeconfig": _kubeconfig(cluster.ca, internal, proxy, certificate(proxy)),
    }


def _kubeconfig(ca, urls, user, credentials):
    """One context for each URL, named as oc names them. The first is current."""
    servers = {url.partition("://")[2].replace(".", "-"): url for url in urls}
    trust = {"certificate-authority-data": wire.b64(ca.cert)}
    contexts = [
        {"name": f"default/{name}/{user}", "context": {"cluster": name, "namespace": "default", "user": user}}
        for name in servers
    ]
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": {"server": url, **trust}} for name, url in servers.items()],
            "users": [{"name": user, "user": credentials}],
            "contexts": contexts,
            "current-context": contexts[0]["name"],
        }
    )
