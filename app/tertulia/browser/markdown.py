"""Draws Markdown. Highlighting and maths are fetched when a text first needs them."""

from tertulia import tasks
from tertulia.browser import ffi
from tertulia.browser.ffi import Js

_MOST_HIGHLIGHTED = 20_000  # characters; more would hold up the page
_FORMULAS = ".maths:not([data-done])"
_CODE = "pre > code[class^=language-]:not([data-done])"


class Markdown:
    def __init__(self, library: Js) -> None:
        self._library = library

    @classmethod
    async def load(cls) -> "Markdown":
        return cls(await ffi.load("markdown"))

    def render(self, text: str) -> Js:
        """A fragment of sanitised elements."""
        return self._library.render(text)

    def outline(self, text: str) -> list[tuple[str, int]]:
        """The kind and first line of each outermost block or list item."""
        return [(kind, line) for kind, line in self._library.outline(text).to_py()]

    def embellish(self, root: Js) -> None:
        """Colour the code and set the formulas under `root`."""
        if blocks := list(root.querySelectorAll(_CODE)):
            tasks.spawn(_highlight(blocks))
        if formulas := list(root.querySelectorAll(_FORMULAS)):
            tasks.spawn(_typeset(formulas))


async def _highlight(blocks: list[Js]) -> None:
    for block in blocks:
        block.toggleAttribute("data-done", True)
    hljs = (await ffi.load("highlight")).hljs
    for block in blocks:
        known = hljs.getLanguage(block.className.removeprefix("language-"))
        if known and len(block.textContent) <= _MOST_HIGHLIGHTED:
            hljs.highlightElement(block)


async def _typeset(formulas: list[Js]) -> None:
    for formula in formulas:
        formula.toggleAttribute("data-done", True)
    temml = (await ffi.load("maths")).temml
    for formula in formulas:
        source = formula.textContent
        options = {"displayMode": formula.classList.contains("display"), "throwOnError": True}
        try:
            temml.render(source, formula, ffi.to_js(options | {"maxSize": [10, 100]}))
        except ffi.JsException:
            formula.textContent = source
