"""Saved chats at usual size and ten times that: import, start-up, opening, search and backup.

Times are taken in the page, from the person's action until the result is in the document.
"""

import json
import random
from collections.abc import Iterator

from bench.rows import OURS, Row
from bench.stage import Stage
from bench.tabs import Tab

_SHAPES = ((1000, 10), (10_000, 10), (1, 10_000), (1, 100_000))
"""Chats, and messages in each."""
_WORDS = "the a harbour train letter Straße über garden winter 東京 の 旅行 code list because"
_NEEDLE = "marmalade"

_UNTIL = """async ([selector, event, value, wanted]) => {
    const target = document.querySelector(selector);
    if (!event) await new Promise((go) => addEventListener("change", go, { capture: true }));
    const start = performance.now();
    if (value) target.value = value;
    if (event) target.dispatchEvent(new MouseEvent(event, { bubbles: true, cancelable: true }));
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""


def measure(stage: Stage) -> Iterator[Row]:
    for chats, messages in _SHAPES:
        chats, messages = (stage.size(chats), messages) if chats > 1 else (1, stage.size(messages))
        file = stage.scratch / "backup.json"
        file.write_text(_backup(chats, messages), "utf-8")
        size = f"{chats:,} chats" if chats > 1 else f"{messages:,} messages in one chat"
        rows: dict[str, Row] = {}
        for _ in range(stage.rounds):
            tab = stage.tertulia(scripted={})
            for name, value in _round(tab, str(file)):
                rows.setdefault(name, Row(f"{name}, {size}", "ms")).add(OURS, value)
            tab.close()
        yield from rows.values()


def _round(tab: Tab, file: str) -> Iterator[tuple[str, float]]:
    page = tab.page

    def timed(selector: str, event: str, wanted: str, value: str = "") -> float:
        tab.settle()
        return float(page.evaluate(_UNTIL, [selector, event, value, wanted]))

    page.evaluate(f"() => {{ window.importing = ({_UNTIL})(['body', '', '', '.toast']); }}")
    page.locator(".saved-data input").set_input_files(file)
    yield "Import", float(page.evaluate("() => window.importing"))
    page.locator(".saved-new .button").click()
    tab.settle()
    yield "Warm start in a new chat", tab.visit(page.url.partition("#")[0])
    page.wait_for_selector(".saved a")
    yield "Open", timed(".saved a", "click", "[role=log] article")
    yield "Search", timed(".saved-search input", "input", ".saved mark", _NEEDLE)
    yield "Back up", timed(".saved-data .button", "click", ".toast")
    tab.settle()
    yield "Warm start in the open chat", tab.visit(page.url.partition("#")[0])


def _backup(chats: int, messages: int) -> str:
    """Messages of about 250 characters. Only the very last holds what is searched for."""
    choose, words = random.Random(1).choices, _WORDS.split()

    def item(chat: int, n: int) -> dict[str, object]:
        text = " ".join(choose(words, k=15 if n % 2 == 0 else 80))
        said = {"role": "assistant", "model": "Model", "speed": 30.0} if n % 2 else {"role": "user"}
        place = {"id": f"{n:016x}", "parent": f"{n - 1:016x}" if n else None, "created": 1.7e9 + n}
        last = (chat, n) == (chats - 1, messages - 1)
        return {**place, **said, "text": f"{text} {_NEEDLE}" if last else text}

    conversations = [
        {"id": f"{c:016x}", "kind": "chat", "items": [item(c, n) for n in range(messages)]}
        for c in range(chats)
    ]
    data = {"format": "tertulia", "version": 1, "conversations": conversations}
    return json.dumps(data, ensure_ascii=False)
