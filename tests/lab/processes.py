"""Child processes that see nothing of the caller's environment and never outlive it."""

import os
import subprocess
import time

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
BARE_ENVIRONMENT = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8"}
DIE_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")
# When the first process of a PID namespace ends, the kernel ends all the others, daemons included.
OWN_PROCESS_TREE = ("unshare", "--pid", "--fork", "--kill-child")


def environment(home, tmp):
    """No proxy, kubeconfig or cloud credential of whoever runs the tests."""
    own = {"HOME": str(home), "TMPDIR": str(tmp), "AWS_EC2_METADATA_DISABLED": "true"}
    if os.geteuid() != 0:
        # Ansible looks a local module's home up in /etc/passwd, which only root can replace.
        own["ANSIBLE_REMOTE_TEMP"] = f"{home}/.ansible/tmp"
    return {**BARE_ENVIRONMENT, **own}


def run(*argv, stdin="", check=True, env=None, cwd=None, timeout=60):
    done = subprocess.run(
        [str(word) for word in argv],
        input=stdin,
        capture_output=True,
        text=True,
        env={**BARE_ENVIRONMENT, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    if check and done.returncode:
        raise RuntimeError(f"{done.args} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def spawn(*argv, log, env=None, cwd=None):
    """Start a process that writes to the file `log` and is killed when the calling thread ends."""
    with open(log, "ab") as output:
        return subprocess.Popen(
            [*DIE_WITH_PARENT, *(str(word) for word in argv)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**BARE_ENVIRONMENT, **(env or {})},
            cwd=cwd,
            start_new_session=True,
        )


def kill(process):
    # The lab's data is disposable, and only SIGKILL ends a frozen process.
    process.kill()
    process.wait()


def wait_for(condition, what, process=None, log=None, timeout=90, pause=0.02):
    """Poll until `condition` returns something true. An OSError from it means "not yet"."""
    deadline, outcome = time.monotonic() + timeout, None
    while time.monotonic() < deadline and (process is None or process.poll() is None):
        try:
            outcome = condition()
            if outcome:
                return outcome
        except OSError as error:
            outcome = error
        time.sleep(pause)
    tail = log.read_text(errors="replace")[-3000:] if log else ""
    raise TimeoutError(f"Gave up waiting for {what}; last outcome: {outcome!r}\n{tail}")
