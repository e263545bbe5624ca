"""Drives one headless Chromium through its debugging pipe."""

import json
import os
import select
import subprocess

_HELPERS = """
const $ = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => $(selector).map((element) => element.textContent.trim());
const cells = (selector) => $(selector).map((row) => [...row.cells].map((c) => c.textContent));
const fire = (node, name) => node.dispatchEvent(new MouseEvent(name, {bubbles: true}));
const set = (id, value, event = "input") =>
  fire(Object.assign($(id)[0], {[typeof value === "boolean" ? "checked" : "value"]: value}), event);
const until = (name) => new Promise((done) => addEventListener(name, done, {once: true}));
const visible = () => $("article").filter((own) => !own.hidden).map((own) => +own.dataset.number);
"""
_SECONDS = 120


class Browser:
    def __init__(self, program, profile):
        flags = ["--headless", "--no-first-run", "--remote-debugging-pipe"]
        unwanted = ("gpu", "quic", "background-networking", "component-update", "sync")
        flags += [f"--user-data-dir={profile}", *(f"--disable-{name}" for name in unwanted)]
        # Without its cache of live pages, Back has to rebuild the page from the history.
        flags += ["--disable-back-forward-cache", *["--no-sandbox"] * (os.geteuid() == 0)]
        pipes = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        command = ["sh", "-c", pipes, "sh", program, *flags]
        self.process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.session, self.unread, self.events = {}, b"", []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime"):
            self.send(f"{domain}.enable")

    def close(self):
        self.process.terminate()
        self.process.communicate()

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (answer := self._receive()):
            pass
        assert "result" in answer, answer
        return answer["result"]

    def load(self, method, **params):
        """Send a command that loads a page, and wait for the page."""
        self.events.clear()
        self.send(method, **params)
        while "Page.loadEventFired" not in (event["method"] for event in self.events):
            self._receive()

    def open(self, path, width=1280, media="screen"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.send("Emulation.setEmulatedMedia", media="screen")
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=path.as_uri())
        if media == "print":
            self.run('dispatchEvent(new Event("beforeprint"))')
            self.send("Emulation.setEmulatedMedia", media=media)
        return self

    def run(self, script):
        """What the body of an async function returns on the page, which must have had no error."""
        options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
        body = f"(async () => {{ {_HELPERS} {script} }})()"
        answer = self.send("Runtime.evaluate", expression=body, **options)
        assert "exceptionDetails" not in answer, answer
        assert not [own for own in self.events if own["method"] == "Runtime.exceptionThrown"]
        return answer["result"].get("value")

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], _SECONDS)[0], "Chromium is silent"
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "Chromium has stopped"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        if "method" in (message := json.loads(text)):
            self.events.append(message)
        return message
