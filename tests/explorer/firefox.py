"""Debian's Firefox, driven by its own protocol, Marionette. Playwright needs commands that this Firefox lacks."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.explorer.learner import Learner


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert error is None, error
        return result and result.get("value")

    def evaluate(self, script, argument=None):
        """As Playwright's: an expression, or a function that is called."""
        script = f"const value = ({script}); return typeof value === 'function' ? value(arguments[0]) : value;"
        return self.send("ExecuteScript", script=script, args=[argument])

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))


class FirefoxLearner(Learner):
    def press(self, *names):
        for name in names:
            (element,) = self.page.send("FindElement", using="xpath", value=f"//button[.='{name}']").values()
            self.page.send("ElementClick", id=element)
            self.wait()

    def wait_until(self, condition):
        self.page.evaluate(f"async () => {{ while (!({condition})) await new Promise(done => setTimeout(done, 5)); }}")


@contextmanager
def running(program, profile):
    # With port 0, Firefox finds a free one and writes it into the profile.
    (profile / "user.js").write_text('user_pref("marionette.port", 0);', encoding="utf-8")
    port_file = profile / "MarionetteActivePort"
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not (port_file.exists() and (port := port_file.read_text(encoding="utf-8"))):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start."
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port)), 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
