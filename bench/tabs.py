"""A tab in a browser of its own, used as a person would: the same way for every contender."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from playwright.sync_api import BrowserContext, CDPSession, Locator
from tests.browser.harness import App

Turns = Sequence[tuple[str, str]]
"""What the user said, and the reply."""

KEYS_A_SECOND = 7
"""84 words a minute: a quick typist, who leaves little time to read ahead."""
BEFORE_ENTER = 0.3
"""Seconds between the last letter and Enter."""

_PROBE = Path(__file__).with_name("pages") / "probe.js"
_PATIENCE_MS = 600_000


@dataclass(frozen=True)
class Timing:
    first: float
    """Milliseconds from Enter to the first text."""
    tokens: int = 0
    speed: float = 0.0
    long_tasks: int = 0


class Tab:
    def __init__(self, context: BrowserContext) -> None:
        assert context.browser
        self.page = context.pages[0]
        self._app = App(self.page)
        self._system = context.browser.new_browser_cdp_session()
        self.page.set_default_timeout(_PATIENCE_MS)
        self.page.add_init_script(path=_PROBE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def visit(self, url: str) -> float:
        """Milliseconds until `data-ready`."""
        self.page.goto(url, wait_until="commit")
        self._app.ready()
        return float(self.page.evaluate("probe.ready"))

    def py(self, code: str, **values: object) -> Any:
        return self._app.py(code, **values)

    def close(self) -> None:
        self.page.context.close()

    def settle(self) -> None:
        """Wait until the browser is idle, so that it takes nothing from the next contender."""
        used, before = self._processor_time(), -1.0
        while used - before > 0.06:
            time.sleep(0.2)
            before, used = used, self._processor_time()

    def peak_megabytes(self) -> float:
        """Of the process that holds the page and its workers. Only Linux tells."""
        peaks = [
            int(line.split()[1])
            for process in self._processes()
            if process["type"] == "renderer"
            for line in Path(f"/proc/{process['id']}/status").read_text().splitlines()
            if line.startswith("VmHWM")
        ]
        return max(peaks) * 1024 / 1e6

    def main_thread_time(self) -> float:
        """Seconds of processor time in the page's tasks, counted from the first call."""
        metrics = self._metrics.send("Performance.getMetrics")["metrics"]
        return float(next(item["value"] for item in metrics if item["name"] == "TaskDuration"))

    @cached_property
    def _metrics(self) -> CDPSession:
        session = self.page.context.new_cdp_session(self.page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        return session

    def _processor_time(self) -> float:
        return float(sum(process["cpuTime"] for process in self._processes()))

    def _processes(self) -> Any:
        return self._system.send("SystemInfo.getProcessInfo")["processInfo"]


class ChatTab(Tab):
    def open_chat(self, turns: Turns = ()) -> None:
        raise NotImplementedError

    def write(self, text: str, *, typed: bool = False) -> None:
        """Paste or type into the message box. A Japanese character takes several keys."""
        self._box.focus()
        if not typed:
            self._box.fill(text)
            return
        began, pace = time.monotonic(), KEYS_A_SECOND / (1 if text.isascii() else 2.5)
        for count, letter in enumerate(text):
            time.sleep(max(0, began + count / pace - time.monotonic()))
            self.page.keyboard.type(letter)

    def send(self, tokens: int = 0) -> Timing:
        """Press Enter, and stop the reply after so many tokens."""
        self.page.evaluate("tokens => probe.expectReply(tokens)", tokens)
        self.page.keyboard.press("Enter")
        timing = Timing(*self.page.evaluate("probe.reply.then(Object.values)"))
        self.page.evaluate("probe.finish()")
        return timing

    def ask(self, text: str, *, typed: bool = False, tokens: int = 0) -> Timing:
        """A pasted message is sent at once, and a typed one after a moment."""
        self.write(text, typed=typed)
        time.sleep(BEFORE_ENTER if typed else 0)
        timing = self.send(tokens)
        self.settle()
        return timing

    def stop(self) -> tuple[float, float]:
        """Milliseconds from the click on Stop until the page shows it, and the engine is free."""
        self.page.evaluate("probe.expectStop()")
        self.page.get_by_role("button", name="Stop", exact=True).click()
        shown, free = self.page.evaluate("probe.stop")
        self._box.fill("")
        self.settle()
        return shown, free

    @property
    def _box(self) -> Locator:
        return self.page.locator('textarea[aria-label="Message"]')


class Tertulia(ChatTab):
    def open_chat(self, turns: Turns = ()) -> None:
        """As if it had been picked in the sidebar."""
        code = """
            from tertulia import main
            from tertulia.chats.chat import Chat, Entry
            chat = Chat()
            for asked, answered in turns:
                chat.add(Entry("user", asked))
                chat.add(Entry("assistant", answered))
            main.shell.view("playground").open(chat)
        """
        self.py(code, turns=list(turns))

    def add_model(self, path: Path, url: str) -> str:
        """Download and check a model that `cached_model` made. Gives its id."""
        code = """
            from tertulia import main
            from tertulia.models.catalog import File, Model
            await main.app.shelf.add(Model(name, name, (File(url, size, sha256),), own=True))
        """
        sha256 = path.with_suffix(".sha256").read_text()
        self.py(code, name=path.stem, url=url, size=path.stat().st_size, sha256=sha256)
        return path.stem

    def load(self, window: int, model: str = "starter") -> None:
        """Download a model if need be, choose it and load it."""
        code = """
            from tertulia import main
            from tertulia.models.settings import ModelSettings
            main.app.shelf.configure(model, ModelSettings(window))
            main.app.host.select(model)
            await main.app.host.open(model)
        """
        self.py(code, window=window, model=model)

    def count(self, text: str) -> int:
        code = """
            from tertulia import main
            from tertulia.session.runtime import Prompt
            await main.app.host.engine.model.runtime.count(Prompt(text))
        """
        return int(self.py(code, text=text))

    def load_options(self) -> dict[str, Any]:
        code = "from tertulia import main; main.app.host.engine.model.runtime.worker.tuning"
        return dict(self.py(f"{code}.load_options()"))


class Peer(ChatTab):
    def load(self, engine: str, settings: dict[str, Any]) -> None:
        self.page.evaluate("args => peer.load(...args)", [engine, settings])

    def open_chat(self, turns: Turns = ()) -> None:
        history = [
            {"role": role, "content": content}
            for turn in turns
            for role, content in zip(("user", "assistant"), turn, strict=True)
        ]
        self.page.evaluate("history => peer.open(history)", history)

    def complete(self, messages: Sequence[dict[str, str]], **options: object) -> dict[str, Any]:
        """The reply's `text`, ms to the `first` of it, tokens `used`, and whether it was `cut`."""
        return dict(self.page.evaluate("args => peer.complete(...args)", [messages, options]))
