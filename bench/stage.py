"""Serves the site and the peers' pages, and keeps each contender's browser open between measures.

Tertulia gets no special headers, as on GitHub Pages. Only what is under /isolated/ gets them.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from playwright.sync_api import BrowserType
from tests.browser.harness import SCRIPTED_MODEL

from bench import onnx_peer
from bench.rows import OURS
from bench.tabs import ChatTab, Peer, Tab, Tertulia
from tertulia.models import catalog
from tertulia.models.settings import DEFAULT_CONTEXT
from tertulia.site.serve import Handler, Server

T = TypeVar("T")
TabT = TypeVar("TabT", bound=Tab)

PAGES = Path(__file__).with_name("pages")
GPU_ON_LINUX = (
    "--enable-unsafe-webgpu",
    "--enable-gpu",
    "--enable-features=Vulkan",
    "--use-angle=vulkan",
    "--disable-vulkan-surface",
    "--disable-gpu-compositing",
    "--disable-gpu-sandbox",
    "--ignore-gpu-blocklist",
    "--enable-dawn-features=vulkan_enable_f16_on_nvidia",
)


class _Handler(Handler):
    server: "Site"

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            self.server.sent.append((time.time(), int(value)))
        super().send_header(keyword, value)

    def end_headers(self) -> None:
        if self.path.startswith("/isolated/"):
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


class Site(Server):
    def __init__(self, folder: Path) -> None:
        sites = {"/tertulia/": folder, "/plain/": PAGES, "/isolated/": PAGES}
        sites["/isolated/tertulia/"] = folder  # for the library and the drop-in
        super().__init__(sites, compress=True, handler=_Handler)
        self.sent: list[tuple[float, int]] = []
        """The time and the size of each answer."""


@dataclass
class Stage:
    chromium: BrowserType
    server: Site
    scratch: Path
    rounds: int = 3
    turns: int = 200
    """Of each conversation in the room."""
    quick: bool = False
    """Tiny sizes, which only show that a measure runs."""
    flags: Sequence[str] = ()
    _tabs: dict[str, Any] = field(default_factory=dict)
    _windows: dict[str, int] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"{self.server.origin}/tertulia/"

    @property
    def site(self) -> dict[str, Any]:
        return dict(json.loads((self.server.sites["/tertulia/"] / "site.json").read_bytes()))

    def size(self, usual: int) -> int:
        return max(2, usual // 10) if self.quick else usual

    def in_turn(self, contenders: Mapping[str, T]) -> Iterator[tuple[int, str, T]]:
        """Each contender in each round, and every second round backwards."""
        for number in range(self.rounds):
            for name in list(contenders)[:: -1 if number % 2 else 1]:
                yield number, name, contenders[name]

    def launch(self, kind: type[TabT]) -> TabT:
        """A browser with a fresh profile. The caller closes it."""
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            sys.exit("The benchmarks need Chromium: apt-get install chromium")
        profile = tempfile.mkdtemp(dir=self.scratch)
        return kind(
            self.chromium.launch_persistent_context(
                profile, executable_path=program, args=self.flags
            )
        )

    def contenders(self, peers: str, window: int = DEFAULT_CONTEXT) -> dict[str, ChatTab]:
        """Tertulia and the peers with these letters. (d) takes part only if it is set up."""
        letters = [letter for letter in peers if letter != "d" or onnx_peer.is_set_up()]
        others = {f"({letter})": self.peer(letter, window) for letter in letters}
        return {OURS: self.tertulia(window), **others}

    def tertulia(
        self, window: int = DEFAULT_CONTEXT, scripted: dict[str, Any] | None = None
    ) -> Tertulia:
        """The page with the starter loaded, or a new one on a `scripted` native model."""
        if scripted is not None:
            own = self.launch(Tertulia)
            own.page.add_init_script(f"window.scripted = {json.dumps(scripted)};{SCRIPTED_MODEL}")
            own.visit(f"{self.url}?model=native")
            own.settle()
            return own
        if OURS not in self._tabs:
            self._tabs[OURS] = self.launch(Tertulia)
            self._tabs[OURS].visit(f"{self.url}?model=starter")
        tab: Tertulia = self._tabs[OURS]
        if self._windows.get(OURS) != window:
            tab.load(window)
            self._warm_up(OURS, window)
        return tab

    def peer(self, letter: str, window: int = DEFAULT_CONTEXT) -> Peer:
        """Peer a, b, c or d, or the same page on our "library" or "drop-in"."""
        if letter not in self._tabs:
            self._tabs[letter] = self.plain_page(isolated=letter != "a")
        tab: Peer = self._tabs[letter]
        if self._windows.get(letter) == window:
            return tab
        if letter == "d":
            self.server.sites["/isolated/onnx/"] = onnx_peer.folder()
            folder = f"{self.server.origin}/isolated/onnx/"
            tab.load("transformers", {**self._chat_settings(window), "folder": folder})
        elif letter in ("library", "drop-in"):
            root = f"{self.server.origin}/isolated/tertulia/"
            tab.load(letter, {**self._chat_settings(window), "root": root})
        else:
            options: dict[str, Any] = {"n_ctx": window}
            if letter == "b":
                options["n_threads"] = tab.page.evaluate("navigator.hardwareConcurrency")
            if letter == "c":
                options = self.tertulia(window).load_options() | {"skip_chat_parsing": True}
            self.load_wllama(tab, options, window)
        self._warm_up(letter, window)
        return tab

    def plain_page(self, *, isolated: bool = True) -> Peer:
        tab = self.launch(Peer)
        tab.visit(f"{self.server.origin}/{'isolated' if isolated else 'plain'}/chat.html")
        return tab

    def load_wllama(
        self,
        tab: Peer,
        options: dict[str, Any],
        window: int = DEFAULT_CONTEXT,
        url: str = "",
    ) -> None:
        """Load the model at this address, or else the starter."""
        places = {
            "assets": self.url + self.site["assets"],
            "url": url or self.url + self.site["starter"]["file"],
        }
        tab.load("wllama", {**self._chat_settings(window), **places, "options": options})

    def publish(self, file: Path) -> str:
        """Serve a file, and give its address."""
        folder = f"/files/{file.parent.name}/"
        self.server.sites[folder] = file.parent
        return self.server.origin + folder + file.name

    def close(self) -> None:
        """Close the contenders' browsers. The next measure that needs one opens it afresh."""
        for tab in self._tabs.values():
            tab.close()
        self._tabs.clear()
        self._windows.clear()

    def _chat_settings(self, window: int) -> dict[str, Any]:
        starter = catalog.offered(self.url, self.site["starter"], {})[0]
        return {"window": window, "sampling": dict(starter.sampling)}

    def _warm_up(self, name: str, window: int) -> None:
        """V8 optimises WASM only after it has run for a while."""
        self._windows[name] = window
        self._tabs[name].open_chat()
        self._tabs[name].ask("Describe a harbour.", tokens=12)
