"""What the page itself costs: starting, and drawing a reply."""

from collections.abc import Iterator

from bench import texts
from bench.rows import OURS, Row, Target
from bench.stage import Stage
from bench.tabs import Tab, Tertulia

_EMPTY = "empty PyScript page"
_NEW = "new chat"
_TIMED_TOKENS = 60
_WORDS_A_PARAGRAPH = 50


def start(stage: Stage) -> Iterator[Row]:
    pages = {OURS: stage.url, _EMPTY: f"{stage.server.origin}/plain/empty.html"}
    warm = Row("Warm start to `data-ready`", "ms", targets=[Target(_EMPTY, 1 / 0.7)])
    sent = Row("Bytes before `data-ready`, compressed", "MB", targets=[Target(_EMPTY, 1)])
    with stage.launch(Tab) as ours, stage.launch(Tab) as empty:
        tabs = {OURS: ours, _EMPTY: empty}
        for name, tab in tabs.items():
            stage.server.sent.clear()
            tab.visit(pages[name])
            ready = tab.page.evaluate("probe.ready.then(at => performance.timeOrigin + at)") / 1000
            sent.add(name, sum(size for at, size in stage.server.sent if at < ready) / 1e6)
            for _ in range(2):  # the browser keeps compiled code from the second use on
                tab.settle()
                tab.visit(pages[name])
            tab.settle()
        for _, name, tab in stage.in_turn(tabs):
            for _ in range(2):
                tab.page.goto("about:blank")
                warm.add(name, tab.visit(pages[name]))
                tab.settle()
    yield from (warm, sent)


def drawing(stage: Stage) -> Iterator[Row]:
    """The main thread's processor time for each token of a scripted model, saving included."""
    long_reply, long_chat = stage.size(4000), stage.size(2000)
    cases = {
        _NEW: (0, 0),
        f"end of a {long_reply:,}-token reply": (0, long_reply),
        f"{long_chat:,}-message chat": (long_chat, 0),
    }
    costs: dict[str, list[float]] = {name: [] for name in cases}
    with stage.tertulia(scripted={"contextWindow": 10**7}) as tab:
        _token_cost(tab, 0, 0)
        for _, name, case in stage.in_turn(cases):
            costs[name].append(_token_cost(tab, *case))
    for name in list(cases)[1:]:
        samples = {OURS: costs[name], _NEW: costs[_NEW]}
        yield Row(f"Drawing a token, {name}", "ms", samples, [Target(_NEW, 1 / 1.5)])


def _token_cost(tab: Tertulia, messages: int, written: int) -> float:
    words = " ".join(texts.ENGLISH).split()
    paragraph = f"**{words[0]}** {' '.join(words[1:_WORDS_A_PARAGRAPH])}\n\n"
    before = [paragraph] * (1 + written // _WORDS_A_PARAGRAPH)
    timed = [f"{word} " + "\n\n" * word.endswith(".") for word in words[:_TIMED_TOKENS]]
    script = "changes => Object.assign(scripted, changes)"
    shown = "text => document.querySelector('[aria-busy=true] [data-text]')?.textContent"

    tab.open_chat([texts.turn(number) for number in range(messages // 2)])
    chunks = [*before, "Begin. ", *timed, "End. ", "Over."]
    tab.page.evaluate(script, {"replies": [chunks], "delay": 0, "holdAfter": len(before) + 1})
    tab.write("Go on.")
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_function(f"{shown}.includes(text)", arg="Begin.", polling=100)
    tab.settle()
    began = tab.main_thread_time()
    tab.page.evaluate(script, {"delay": 30, "holdAfter": len(chunks) - 1})
    tab.page.wait_for_timeout(30 * len(timed))
    tab.page.wait_for_function(f"{shown}.includes(text)", arg="End.", polling=100)
    cost = (tab.main_thread_time() - began) / (len(timed) + 1)
    tab.page.evaluate("probe.finish()")
    return 1000 * cost
