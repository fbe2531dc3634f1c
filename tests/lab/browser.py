"""Headless Chromium, for the HTML report.

`python -m tests.lab.browser PAGE.html PICTURE.png [HEIGHT]` takes a screenshot.
"""

from __future__ import annotations

import base64
import itertools
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE = 120
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    "--hide-scrollbars",
    # Left alone, Chromium calls home.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


def chromium():
    """The program, or None."""
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class Tab:
    """One tab, driven by the DevTools protocol over a pipe, which needs neither a driver nor a port."""

    def __init__(self, process):
        self._process = process
        self._ids = itertools.count(1)
        self._unread = b""
        self._session = {}
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        self._call("Page.enable")

    def open(self, page, width=1100, media="screen"):
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=200, deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setEmulatedMedia", media=media)
        self._call("Page.navigate", url=Path(page).resolve().as_uri())
        self.evaluate("new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())")

    def evaluate(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def texts(self, selector):
        """What the matching elements say."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{found}.map(element => element.textContent.trim().replace(/\\s+/g, ' '))")

    def png(self, height=None):
        """The whole page, or its top `height` pixels."""
        size = self._call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**size, "height": height or size["height"], "scale": 1}
        return base64.b64decode(self._call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def pdf(self):
        self._call("Emulation.setEmulatedMedia", media="print")
        return base64.b64decode(self._call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"])

    def _call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        answer = next(message for message in iter(self._receive, None) if message.get("id") == request["id"])
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']['message']}")
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE)
            chunk = ready and os.read(self._process.stdout.fileno(), 1 << 20)
            if not chunk:
                raise RuntimeError("Chromium ended or stopped answering.")
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextmanager
def browser():
    program = chromium()
    if not program:
        raise FileNotFoundError("Chromium is not on PATH.")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(prefix="chromium-") as profile:
        # The protocol runs on descriptors 3 and 4, which Popen cannot assign.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *FLAGS, *as_root]
        with subprocess.Popen(
            [*command, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "TMPDIR": profile},
            start_new_session=True,
        ) as process:
            try:
                yield Tab(process)
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def screenshot(page, picture, height=None, width=1100):
    with browser() as tab:
        tab.open(page, width)
        Path(picture).write_bytes(tab.png(height))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    screenshot(*sys.argv[1:3], *map(int, sys.argv[3:]))
