"""The baselines: the same questions, asked with kubernetes.core and uri."""

import subprocess
import sys

import yaml

from tests.lab import addresses, config_server, tools

FOLDER = tools.LAB / "stock-collections"
ONE_DEBUG = "- {hosts: all, gather_facts: false, tasks: [{debug: {msg: here}, run_once: true}]}"
POD_SELECTORS = {
    "openshift-kube-apiserver": "app=openshift-kube-apiserver",
    "openshift-kube-controller-manager": "app=kube-controller-manager",
    "openshift-kube-scheduler": "app=openshift-kube-scheduler",
    "openshift-etcd": "k8s-app=etcd",
    "openshift-machine-config-operator": "k8s-app=machine-config-server",
}


def install():
    """kubernetes.core comes inside the `ansible` package, so Galaxy is not needed."""
    if not (FOLDER / "ansible_collections/kubernetes/core").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", FOLDER, "ansible"], check=True)


def list_requests(kubeconfig):
    return yaml.safe_dump([_on("localhost", [_requests(kubeconfig)])])


def first_six_checks(kubeconfig):
    reads = [_requests(kubeconfig), _info(kubeconfig, kind="Node", label_selectors=["node-role.kubernetes.io/master"])]
    for namespace, labels in POD_SELECTORS.items():
        reads.append(_info(kubeconfig, kind="Pod", namespace=namespace, label_selectors=[labels]))
    url = f"https://{addresses.API_INT}:{config_server.PORT}/config/worker"
    probe = {"uri": {"url": url, "method": "HEAD", "validate_certs": False}}
    return yaml.safe_dump([_on("localhost", reads), _on("new_workers", [probe])])


def _requests(kubeconfig):
    return _info(kubeconfig, api_version="certificates.k8s.io/v1", kind="CertificateSigningRequest")


def _info(kubeconfig, **arguments):
    return {"kubernetes.core.k8s_info": {"kubeconfig": str(kubeconfig), **arguments}}


def _on(hosts, tasks):
    return {"hosts": hosts, "gather_facts": False, "tasks": tasks}
