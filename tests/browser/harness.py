"""Drives the built site in Chromium. conftest.py hands these out as fixtures."""

import json
import shutil
import textwrap
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tertulia.site import packages

TIMEOUT_MS = 60_000
SCRIPTED_MODEL = (Path(__file__).parent / "scripted_model.js").read_text("utf-8")
FAULTS = ("Traceback (most recent call last)", "Content Security Policy")
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]

# PyScript keeps its exports under this symbol, so that two copies of it can share them.
RUN_PYTHON = """async ([code, values]) => {
    const { interpreter } = await window[Symbol.for("@pyscript/core")].whenDefined("py");
    const globals = (window.testGlobals ??= interpreter.toPy({ __name__: "test" }));
    return await interpreter.runPythonAsync(`
        import json as _json, pyodide.code as _code
        globals().update(_json.loads(_values))
        _json.dumps(await _code.eval_code_async(_source, globals()), default=repr)
    `, { globals: (globals.set("_source", code), globals.set("_values", values), globals) });
}"""

WAIT_UNTIL_SAVED = """async (timeout) => {
    const { assets } = JSON.parse(document.getElementById("tertulia-site").textContent);
    for (const end = Date.now() + timeout; Date.now() < end; ) {
        for (const cacheName of (await caches.keys()).filter((name) => name.endsWith(assets))) {
            if (await caches.match("./", { cacheName })) return;
        }
        await new Promise((resolve) => setTimeout(resolve, 50));
    }
    throw new Error("The page was never saved.");
}"""

expect.set_options(timeout=TIMEOUT_MS / 2)


def program(*names):
    """The first of these on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.fail(f"These tests need {names[0]}: apt-get install {names[0]}")


def launch(*names):
    """Playwright's options for one of these browsers, which then cannot reach the real hub."""
    no_hub = "--host-resolver-rules=MAP huggingface.co ~NOTFOUND"
    return {"executable_path": program(*names), "args": [no_hub]}


class App:
    """One tab. What lands in `errors` fails the test; clear the list where errors are expected."""

    def __init__(self, page):
        self.page = page
        self.errors = []
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", self._heard)
        self.console = []

    def _heard(self, message):
        self.console.append(message.text)
        if message.type == "error" and any(fault in message.text for fault in FAULTS):
            self.errors.append(message.text)

    def ready(self):
        """Wait until Python handles input."""
        outcome = self.page.locator("html[data-ready], #boot-alert").first
        outcome.wait_for(state="attached")
        assert not self.page.locator("#boot-alert").count(), self.page.inner_text("#boot-alert")
        return self

    def reload(self):
        self.page.reload()
        return self.ready()

    def saved(self):
        """Wait until this version is saved for use offline."""
        self.page.evaluate(WAIT_UNTIL_SAVED, TIMEOUT_MS)
        return self

    def forget_http_cache(self):
        self.page.context.new_cdp_session(self.page).send("Network.clearBrowserCache")

    def py(self, code, **values):
        """Run Python in the page, with `await`, and return its last expression through JSON."""
        arguments = [textwrap.dedent(code), json.dumps(values)]
        return json.loads(self.page.evaluate(RUN_PYTHON, arguments))

    def script(self, **changes):
        """Change the scripted model's settings. Returns them, with all that it has been asked."""
        return self.page.evaluate("changes => Object.assign(window.scripted, changes)", changes)

    def violations(self):
        """What axe-core finds against WCAG 2.2 AA."""
        self.page.evaluate((packages.node_modules() / "axe-core/axe.min.js").read_text("utf-8"))
        found = self.page.evaluate("tags => axe.run({runOnly: tags, preload: false})", WCAG_AA)
        return [
            f"{rule['id']}: {node['html']} {node['failureSummary']}"
            for rule in found["violations"]
            for node in rule["nodes"]
        ]


class Opener:
    """Opens tabs, and closes them all at the end."""

    def __init__(self, request):
        self._fixture = request.getfixturevalue
        self._apps = []
        self._closers = []

    def __call__(
        self,
        address="",
        *,
        scripted=None,
        echo=False,
        real=False,
        context=None,
        init=None,
        wait=True,
        **options,
    ):
        """Open `address`, relative to the site unless it is a whole URL.

        By default the tab has a fresh profile, and no service worker, so one thread.
        scripted  settings for scripted_model.js, which then stands in for LanguageModel
        echo      use chromium-headless-shell, with Blink's Prompt API over an echo model
        real      use the run's lasting profile: threads, and weights kept from earlier tests
        context   share this profile, for a second tab
        init      JavaScript to run before the page's own
        options   Playwright's, for a fresh profile: viewport, locale, service_workers="allow"
        """
        if real:
            context = self._lasting_profile()
        elif context is None:
            browser = self._fixture("echo_browser" if echo else "browser")
            context = browser.new_context(**{"service_workers": "block", **options})
            self._closers.append(context.close)
        app = App(context.new_page())
        self._apps.append(app)
        if scripted is not None:
            app.page.add_init_script(f"window.scripted = {json.dumps(scripted)};{SCRIPTED_MODEL}")
        if init:
            app.page.add_init_script(init)
        url = address if "://" in address else self._fixture("site_url") + address
        app.page.goto(url, wait_until="commit")
        return app.ready() if wait else app

    def _lasting_profile(self):
        """Chats and preferences are wiped for each test. Files and the service worker stay."""
        context = self._fixture("profile")
        if not any(app.page.context is context for app in self._apps):
            wipe = {
                "origin": self._fixture("server").origin,
                "storageTypes": "indexeddb,local_storage",
            }
            context.new_cdp_session(context.pages[0]).send("Storage.clearDataForOrigin", wipe)
        return context

    def close(self):
        errors = [error for app in self._apps for error in app.errors]
        for close in [*(app.page.close for app in self._apps), *self._closers]:
            close()
        assert not errors, "\n".join(errors)
