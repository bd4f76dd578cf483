"""Drives a stock Firefox over Marionette, its own protocol. Playwright needs a patched build."""

import contextlib
import json
import os
import socket
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from harness import RUN_PYTHON, program

TIMEOUT = 240
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,  # it reaches 127.0.0.1 and nothing else
    "intl.accept_languages": "en",
    "dom.webgpu.enabled": True,
    "gfx.webgpu.ignore-blocklist": True,
}


def until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, "Firefox never reached the state"
        time.sleep(0.1)
    return result


@contextlib.contextmanager
def launch(profile):
    """Firefox with WebGPU on lavapipe, Mesa's Vulkan driver for the CPU."""
    drivers = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not drivers:
        pytest.fail("These tests need lavapipe: apt-get install mesa-vulkan-drivers")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote"]
    environment = os.environ | {"VK_ICD_FILENAMES": ":".join(map(str, drivers))}
    with subprocess.Popen([*command, "--profile", profile], env=environment) as process:
        try:
            note = profile / "MarionetteActivePort"
            port = int(until(lambda: note.exists() and note.read_text()))
            with socket.create_connection(("127.0.0.1", port), TIMEOUT + 10) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        timeouts = {"script": TIMEOUT * 1000, "implicit": TIMEOUT * 1000}
        self._send("NewSession", timeouts=timeouts)

    def _receive(self):
        length = b""
        while not length.endswith(b":"):
            length += self._stream.read(1) or pytest.fail("Firefox closed the connection")
        return json.loads(self._stream.read(int(length[:-1])))

    def _send(self, command, **parameters):
        packet = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(packet), packet))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value")

    def find(self, xpath):
        """Waits for the element."""
        return next(iter(self._send("FindElement", using="xpath", value=xpath).values()))

    def open(self, url):
        self._send("Navigate", url=url)
        # A search that is under way would not outlast the first visit's reload.
        until(lambda: "data-ready" in self._send("GetPageSource").partition("<head")[0])

    def press(self, name):
        named = f"normalize-space()='{name}' or @aria-label='{name}'"
        button = self.find(
            f"(//button|//a)[{named}][not(@disabled or ancestor-or-self::*[@hidden])]"
        )
        self._send("ElementClick", id=button)

    def type(self, xpath, keys):
        self._send("ElementSendKeys", id=self.find(xpath), text=keys)

    def text(self, xpath):
        return self._send("GetElementText", id=self.find(xpath))

    def py(self, code, **values):
        """As `App.py`."""
        arguments = [textwrap.dedent(code), json.dumps(values)]
        script = f"return ({RUN_PYTHON})(arguments)"
        return json.loads(self._send("ExecuteScript", script=script, args=arguments))
