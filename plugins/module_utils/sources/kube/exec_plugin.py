"""Run a kubeconfig's credential plugin, with a time limit."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import selectors
import subprocess
import time
from functools import partial
from typing import IO, Any, Iterator, Mapping, cast

from ...core.findings import Stop
from .errors import EXEC_PLUGIN_FAILED

MOST_BYTES = 1024 * 1024


def credentials_from(plugin: Mapping[str, Any], cluster: Mapping[str, Any], timeout: float) -> dict[str, str]:
    """Run the plugin, and return its credentials as the fields of a kubeconfig user. Its output is never shown."""
    command = str(plugin.get("command"))

    def failure(problem: str) -> Stop:
        return Stop(EXEC_PLUGIN_FAILED.about("controller", command=command, problem=problem))

    spec = {"interactive": False, **({"cluster": cluster} if plugin.get("provideClusterInfo") else {})}
    request = {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}
    with contextlib.ExitStack() as running:
        try:
            environment = {str(item["name"]): str(item.get("value", "")) for item in plugin.get("env") or []}
            environment["KUBERNETES_EXEC_INFO"] = json.dumps(request, default=str)
            process = running.enter_context(_started([command, *map(str, plugin.get("args") or [])], environment))
        except OSError as error:
            raise failure(f"cannot be started: {error.strerror}") from None
        except (AttributeError, KeyError, TypeError, ValueError):
            raise failure("has args or env that are not lists of words and of name and value") from None
        try:
            output = _output(process, timeout)
        except subprocess.TimeoutExpired:
            raise failure(f"did not finish in {timeout:g} s") from None
    if len(output) > MOST_BYTES:
        raise failure(f"printed more than {MOST_BYTES >> 20} MiB")
    if process.returncode:
        raise failure(f"exited with status {process.returncode}")
    try:
        status = json.loads(output)["status"]
        if status.get("token"):
            return {"token": status["token"]}
        return {
            "client-certificate-data": base64.b64encode(status["clientCertificateData"].encode()).decode(),
            "client-key-data": base64.b64encode(status["clientKeyData"].encode()).decode(),
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        raise failure("printed no token or client certificate") from None


@contextlib.contextmanager
def _started(command: list[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """Start the plugin. A helper shell kills its process group when this process closes a pipe or is killed."""
    apart: dict[str, Any] = {"stderr": subprocess.DEVNULL, "start_new_session": True}
    shell = ["/bin/sh", "-c", 'read -r group && { read -r _; kill -KILL "-$group"; }']
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **apart) as guard:
        lifeline = cast("IO[bytes]", guard.stdin)
        with subprocess.Popen(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # The child reports its id before exec, so the helper can always kill it.
            preexec_fn=partial(_announce, lifeline.fileno()),
            **apart,
        ) as process, lifeline:
            yield process


def _announce(pipe: int) -> None:
    os.write(pipe, b"%d\n" % os.getpid())


def _output(process: subprocess.Popen[bytes], timeout: float) -> bytes:
    """Return the plugin's output. Stop reading when it ends or exceeds the size limit."""
    stdout = cast("IO[bytes]", process.stdout)
    deadline, output = time.monotonic() + timeout, b""
    with selectors.DefaultSelector() as selector:
        selector.register(stdout, selectors.EVENT_READ)
        while len(output) <= MOST_BYTES:
            if time.monotonic() > deadline or not selector.select(deadline - time.monotonic()):
                raise subprocess.TimeoutExpired("", timeout)
            chunk = os.read(stdout.fileno(), 65536)
            if not chunk:
                process.wait(deadline - time.monotonic())
                break
            output += chunk
    return output
