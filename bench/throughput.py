"""Reading and writing speed, as seen on the page, and the memory that a chat takes."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from bench import texts
from bench.rows import OURS, Row, Target
from bench.stage import Stage
from bench.tabs import ChatTab, Tab, Timing

_LONG, _SHORT = 1000, 250
_PREFILL_TARGETS = [Target("(a)", 1.7), Target("(d)", 1)]


def long_paste(stage: Stage) -> Iterator[Row]:
    """One paste, half Japanese and half English, gives both the prefill and the decode."""
    stage.close()  # a process's peak of memory is for life
    contenders, tokens = stage.contenders("abd"), stage.size(_LONG)
    prefill = Row(f"First token, paste of {tokens:,} tokens", "s", targets=_PREFILL_TARGETS)
    targets = [Target("(a)", 3.5), Target("(b)", 2), Target("(d)", 2)]
    decode = Row(f"Decode at {tokens:,} tokens", "tokens/s", {}, targets, higher_is_better=True)
    tasks = Row("Tasks over 50 ms while streaming", "count", targets=[Target(None, 0)])
    for number, name, tab in stage.in_turn(contenders):
        timing = _story(stage, tab, number, stage.size(48))
        prefill.add(name, timing.first / 1000)
        decode.add(name, timing.speed)
        if name == OURS:
            tasks.add(name, timing.long_tasks)
    yield from (decode, prefill, tasks)
    if sys.platform == "linux":
        yield _memory(stage, contenders)


def short_paste(stage: Stage) -> Iterator[Row]:
    contenders, tokens = stage.contenders("ad"), stage.size(_SHORT)
    count = stage.tertulia().count
    for language, sentences in (("English", texts.ENGLISH), ("Japanese", texts.JAPANESE)):
        row = Row(f"First token, {language} paste of {tokens} tokens", "s", {}, _PREFILL_TARGETS)
        for number, name, tab in stage.in_turn(contenders):
            tab.open_chat()
            text = texts.passage(count, tokens, sentences, (language, number))
            row.add(name, tab.ask(text).first / 1000)
        yield row


def interfaces(stage: Stage) -> Iterator[Row]:
    """What Python costs. Each reads the paste once, and then answers it again from its cache."""
    ours = {"page": stage.tertulia(), "library": stage.peer("library")}
    contenders: dict[str, ChatTab] = {**ours, "drop-in": stage.peer("drop-in")}
    contenders["(c)"] = stage.peer("c")
    speeds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(2):  # the differences are small
        for _, name, tab in stage.in_turn(contenders):
            speeds[name].append(_story(stage, tab, "interfaces", stage.size(64)).speed)
    for name in ("page", "library", "drop-in"):
        samples = {name: speeds[name], "(c)": speeds["(c)"]}
        yield Row(
            f"Decode through the {name}", "tokens/s", samples, [Target("(c)", 0.95)], True, name
        )


def _story(stage: Stage, tab: ChatTab, seed: object, written: int) -> Timing:
    count = stage.tertulia().count
    half = (stage.size(_LONG) - count(texts.STORY)) // 2
    parts = [texts.passage(count, half, s, seed) for s in (texts.JAPANESE, texts.ENGLISH)]
    timings: list[Timing] = []
    while not timings or timings[-1].tokens < written // 3:  # too short a reply to time
        tab.open_chat()
        timings.append(tab.ask("\n\n".join([*parts, texts.STORY]), tokens=written))
    return replace(timings[-1], first=timings[0].first)


def _memory(stage: Stage, contenders: dict[str, ChatTab]) -> Row:
    def peak(url: str) -> float:
        with stage.launch(Tab) as tab:
            tab.visit(url)
            tab.settle()
            return tab.peak_megabytes()

    pages = f"{stage.server.origin}/plain"
    python = peak(f"{pages}/empty.html") - peak(f"{pages}/chat.html")
    samples = {name: [tab.peak_megabytes()] for name, tab in contenders.items()}
    samples[OURS][0] -= python
    name = f"Peak memory in those chats, less Python's own {python:.0f}"
    return Row(name, "MB", samples, [Target("(b)", 1 / 1.1)])
