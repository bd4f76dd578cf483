"""A reply's Markdown in the page, at a cost for each token that does not grow with the reply.

Blocks that are complete are drawn once and left alone; only the last is drawn again. Plain words,
and the lines of an open code block, are just added to the last text node. The finished text is
drawn once more as a whole, so streaming never changes how a reply ends up.
"""

import asyncio
import re

from tertulia.browser import transfer
from tertulia.browser.dom import Event, el, fill, find, icon
from tertulia.browser.ffi import Js, present
from tertulia.browser.markdown import Markdown
from tertulia.i18n import t
from tertulia.ui import kit

_WORDS = re.compile(r"(?:[^\W_]|[ ,.;?'’、。？！])+")
_AFTER_WORD = re.compile(r"[^\W\d_][,.;?'’、。？！]?")
_FENCE_MARK = re.compile("[`~]")


def draw(markdown: Markdown, node: Js, text: str) -> None:
    node.replaceChildren(_blocks(markdown, text))
    markdown.embellish(node)


def draw_code(markdown: Markdown, node: Js, language: str, code: str) -> None:
    fence = "```" + max(re.findall("`*", code), key=len)
    draw(markdown, node, f"{fence}{language}\n{code.rstrip()}\n{fence}")


class Stream:
    def __init__(self, markdown: Markdown, node: Js) -> None:
        self._markdown = markdown
        self._node = node
        self._settled = self._drawn = 0
        """Lengths of the text: that of the complete blocks, and that which is on the page."""
        self._tail: list[Js] = []
        self._last_text: Js | None = None
        self._in_code = False
        node.replaceChildren()

    def draw(self, text: str) -> None:
        """`text` is all of it so far."""
        added = text[self._drawn :]
        if not added:
            return
        if self._last_text is not None and self._is_plain(text, added):
            self._last_text.appendData(added)
        else:
            self._draw_tail(text)
        self._drawn = len(text)

    def _is_plain(self, text: str, added: str) -> bool:
        if self._in_code:
            return not _FENCE_MARK.search(text, self._drawn - 1)
        before = text[max(0, self._drawn - 2) : self._drawn]
        after_word = _AFTER_WORD.fullmatch(before) or _AFTER_WORD.fullmatch(before[-1])
        return bool(after_word and _WORDS.fullmatch(added))

    def _draw_tail(self, text: str) -> None:
        for block in self._tail:
            block.remove()
        lines = text[self._settled :].split("\n")
        outline = self._markdown.outline("\n".join(lines))
        # A block is complete once the first line of the next one is whole.
        start = max((line for _, line in outline if line < len(lines) - 1), default=0)
        if start:
            complete = "\n".join(lines[:start]) + "\n"
            self._settled += len(complete)
            blocks = _blocks(self._markdown, complete)
            self._markdown.embellish(blocks)
            self._node.append(blocks)
        blocks = _blocks(self._markdown, text[self._settled :])
        self._tail = list(blocks.childNodes)
        self._last_text = _last_text(blocks)
        self._node.append(blocks)
        in_fence = bool(outline) and outline[-1][0] == "fence"
        body = lines[outline[-1][1] + 1 :] if in_fence else []
        self._in_code = bool(body) and not any(_is_fence(line) for line in body)
        if in_fence and not self._in_code:
            self._last_text = None
        elif in_fence:  # the parser may have added a line break, or dropped an empty line
            code = find("code", self._node.lastElementChild)
            code.replaceChildren("\n".join(body))
            self._last_text = code.firstChild


def _is_fence(line: str) -> bool:
    return line.lstrip().startswith(("`", "~"))


def _last_text(fragment: Js) -> Js | None:
    node = fragment
    while (child := present(node.lastChild)) is not None:
        while child is not None and child.nodeValue == "\n":
            child = present(child.previousSibling)
        if child is None:
            return None
        node = child
    return node if node.nodeName == "#text" else None


def _blocks(markdown: Markdown, text: str) -> Js:
    blocks = markdown.render(text)
    for block in blocks.querySelectorAll("pre, table"):
        block.tabIndex = 0  # it may scroll sideways
        if block.localName == "pre":
            frame = el("div.code", kit.icon_button(t("playground.copy_code"), _copy, "copy"))
            frame.dataset.language = block.firstChild.className.removeprefix("language-")
            block.replaceWith(frame)
            frame.append(block)
    return blocks


async def _copy(event: Event) -> None:
    await copy(
        event.target, find("code", event.target.parentElement).textContent.removesuffix("\n")
    )


async def copy(button: Js, text: str) -> None:
    """Copy a text, and show a tick on the button for a moment."""
    await transfer.copy(text)
    fill(button, icon("check"))
    await asyncio.sleep(1.5)
    fill(button, icon("copy"))
