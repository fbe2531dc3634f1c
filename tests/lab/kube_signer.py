"""The real kube-controller-manager, which by default runs only its signer of CSRs."""

import contextlib

from tests.lab import processes, tools

CSR = "CertificateSigningRequest"


@contextlib.contextmanager
def signer(cluster, controllers="csrsigning", flags=()):
    """Yield a function that waits until the named CSR is signed, or has failed."""
    certificate, key, log = (cluster.dir / f"signer.{suffix}" for suffix in ("crt", "key", "log"))
    certificate.write_text(cluster.ca.cert)
    key.write_text(cluster.ca.key)
    process = processes.spawn(
        tools.prefix(f"kube-{cluster.version}") / "bin/kube-controller-manager",
        f"--kubeconfig={cluster.kubeconfig('signer')}",
        f"--controllers={controllers}",
        *flags,
        f"--cluster-signing-cert-file={certificate}",
        f"--cluster-signing-key-file={key}",
        "--leader-elect=false",
        "--secure-port=0",
        *(["--port=0"] if cluster.version == "1.17" else []),
        log=log,
    )

    def is_settled(name):
        status = cluster.get(CSR, name)["status"]
        return "certificate" in status or any(found["type"] == "Failed" for found in status.get("conditions", ()))

    try:
        yield lambda name: processes.wait_for(lambda: is_settled(name), f"{name} to be signed", process, log)
    finally:
        processes.kill(process)


def approve(cluster, name):
    """As `oc adm certificate approve` does, also where only v1beta1 is served."""
    request = cluster.get(CSR, name)
    request["status"] = {"conditions": [{"type": "Approved", "status": "True", "reason": "Lab"}]}
    cluster.request("PUT", f"{cluster.kinds[CSR].path(name)}/approval", request)
