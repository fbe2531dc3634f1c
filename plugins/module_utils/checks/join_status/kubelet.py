"""Find the cause of a stalled join in a host's services and its kubelet's journal."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Mapping, NamedTuple, Sequence

from ...core.text import CREDENTIALS, redacted
from ...sources.hosts.questions import Question, question

KUBELETS = ("kubelet", "atomic-openshift-node", "origin-node")
RUNTIMES = ("crio", "containerd", "docker")
# On RHCOS the runtime and the kubelet wait for these, in about this order.
FIRST_BOOT = (
    *("nodeip-configuration", "ovs-configuration", "node-valid-hostname"),
    *("machine-config-daemon-pull", "machine-config-daemon-firstboot"),
)
BOOTSTRAP_KUBECONFIG = "the kubelet's bootstrap kubeconfig (/etc/kubernetes/kubeconfig on 4.x)"

_CSR_FAILED = "cannot create certificate signing request"
_CSR_SENT = r"Certificate rotation deadline determined|Certificate expiration is"
_EXITED = r"failed to run Kubelet|Failed to start ContainerManager"
_REGISTERED, _NOT_REGISTERED = "Successfully registered node", "Unable to register node"
_NODE_GONE = r"Error updating node status.*not found"
_STARTED = r'"?Kubelet version|Client rotation is on'
_RESTART = "On the host, run: systemctl restart {unit}"


class Cause(NamedTuple):
    name: str
    text: str
    advice: str


# The first pattern that matches the kubelet's error names the cause.
_WHY_NO_CSR = {
    r"proxyconnect": Cause(
        "proxy",
        "The kubelet sends its requests to a proxy, which does not accept them.",
        "Add the API's internal name to noProxy, or repair the proxy.",
    ),
    r"x509: certificate has expired or is not yet valid": Cause(
        "clock", "The API server's certificate is not valid by the host's clock.", "Correct the host's clock."
    ),
    r"x509: certificate is valid for": Cause(
        "wrong_name",
        "The API server's certificate is not for the name that the kubelet uses.",
        f"Correct the server in {BOOTSTRAP_KUBECONFIG}, or the load balancer. {_RESTART}",
    ),
    r"x509: ": Cause(
        "untrusted",
        "The kubelet does not trust the API server's CA.",
        f"Put this cluster's current CA into {BOOTSTRAP_KUBECONFIG}, and let the load balancer pass TLS through. "
        f"{_RESTART}",
    ),
    r"lookup \S+": Cause(
        "no_dns", "The host cannot resolve the API's name.", "Add that name to the DNS that the host uses."
    ),
    r"connection refused": Cause(
        "refused",
        "The API's port refuses the kubelet's connection.",
        "Open that port in the firewall, and check that the load balancer listens on it.",
    ),
    r"timeout|Timeout|deadline exceeded|no route to host|network is unreachable": Cause(
        "unreachable",
        "The kubelet cannot reach the API.",
        "Let the host reach that address and port: check its routes, the firewall and the security groups.",
    ),
    r'Unauthorized|User \\?"system:anonymous': Cause(
        "unauthorized",
        "The API server rejects the kubelet's bootstrap token, which has expired or belongs to another cluster.",
        f"Put a current token into {BOOTSTRAP_KUBECONFIG}. {_RESTART}",
    ),
    r"is forbidden": Cause(
        "forbidden",
        "The bootstrap user may not create CSRs, because its role binding is missing.",
        "Bind the role again. Run: oc adm policy add-cluster-role-to-user system:node-bootstrapper {user}",
    ),
    r"": Cause("other", "The kubelet cannot file its CSR.", "Correct the cause of that error."),
}


def services_question(timeout: float) -> Question:
    patterns = [_CSR_FAILED, _CSR_SENT, _EXITED, _REGISTERED, _NOT_REGISTERED, _NODE_GONE, _STARTED]
    return question("services.node", KUBELETS, (*RUNTIMES, *FIRST_BOOT), patterns, CREDENTIALS, timeout)


@dataclass(frozen=True)
class Services:
    units: Mapping[str, str]
    """The state of each unit that is installed."""
    lines: Sequence[str] | None
    """The relevant journal lines since the kubelet last started. None if the journal could not be read."""

    @classmethod
    def of(cls, answer: Mapping[str, Any]) -> Services:
        lines = answer["lines"] and [redacted(line, 1000) for line in answer["lines"]]
        start = max((number for number, line in enumerate(lines or ()) if re.search(_STARTED, line)), default=0)
        return cls(answer["units"], lines and lines[start:])

    @property
    def kubelet(self) -> str | None:
        return next((unit for unit in KUBELETS if unit in self.units), None)

    def stopped(self) -> Cause | None:
        """Return the cause if the runtime or the kubelet is not running."""
        if "unknown" in self.units.values():
            return None
        kubelet, runtimes = self.kubelet, [unit for unit in RUNTIMES if unit in self.units]
        if not kubelet:
            advice = "If scaleup.yml is running, let it finish. Otherwise find the task at which it stopped."
            return Cause("not_installed", "The host has no kubelet service yet.", advice)
        if self.units[kubelet] != "active" and (earlier := self._unfinished_boot()):
            return earlier
        exit_error = self._last(_EXITED)
        # An older kubelet exits if it cannot file its CSR.
        if exit_error and _CSR_FAILED in exit_error:
            return self._of_csr_error(exit_error)
        quote = f" The kubelet's journal says: {_error_in(exit_error)}." if exit_error else ""
        # A kubelet without a journal has never run.
        first = "If scaleup.yml is running, let it finish" if self.lines is None else "Read its journal to see why"
        if runtimes and not any(self.units[unit] == "active" for unit in runtimes):
            text = f"The container runtime {runtimes[0]} is {self.units[runtimes[0]]}.{quote}"
            return Cause("runtime_down", text, f"{first}. On the host, run: systemctl restart {runtimes[0]} {kubelet}")
        if self.units[kubelet] != "active":
            advice = f"{'Correct that error' if quote else first}. {_RESTART.format(unit=kubelet)}"
            return Cause("kubelet_down", f"The service {kubelet} is {self.units[kubelet]}.{quote}", advice)
        return None

    def _unfinished_boot(self) -> Cause | None:
        unit = next((unit for unit in FIRST_BOOT if self.units.get(unit) in ("activating", "failed")), None)
        if not unit:
            return None
        text = f"The kubelet waits for the service {unit}, which is {self.units[unit]}."
        return Cause("first_boot", text, f"Correct the error in its journal. On the host, run: journalctl -u {unit}")

    def why_no_csr(self) -> Cause | None:
        line = self._last(f"{_CSR_FAILED}|{_CSR_SENT}")
        return self._of_csr_error(line) if line and _CSR_FAILED in line else None

    def _of_csr_error(self, line: str) -> Cause:
        error = _error_in(line)
        cause = next(cause for pattern, cause in _WHY_NO_CSR.items() if re.search(pattern, error))
        user = re.search(r'User "([\w:.@-]+)"', error)
        advice = cause.advice.format(unit=self.kubelet, user=user[1] if user else "USER")
        return Cause(cause.name, f"{cause.text} Its journal says: {error}.", advice)

    def why_no_node(self) -> Cause | None:
        line = self._last(f"{_REGISTERED}|{_NOT_REGISTERED}|{_NODE_GONE}")
        if not line:
            return None
        if _NOT_REGISTERED in line:
            text = f"The kubelet cannot register. Its journal says: {_error_in(line)}."
            return Cause("cannot_register", text, "Correct the cause of that error.")
        return node_deleted(self.kubelet or KUBELETS[0])

    def _last(self, pattern: str) -> str | None:
        return next((line for line in reversed(self.lines or ()) if re.search(pattern, line)), None)


def node_deleted(unit: str) -> Cause:
    text = "Its Node was deleted, and a running kubelet does not register again."
    return Cause(
        "node_deleted",
        text,
        "Unless the host is being installed again, restart its kubelet. That needs no new CSR. "
        f"{_RESTART.format(unit=unit)}",
    )


def _error_in(line: str) -> str:
    """Return the error of a klog line, which newer kubelets put in err="..."."""
    structured = re.search(r'err="((?:[^"\\]|\\.)*)', line)
    error = structured[1].replace('\\"', '"') if structured else line.partition("] ")[2] or line
    return redacted(error.rpartition(f"{_CSR_FAILED}: ")[2], 400).rstrip(".")
