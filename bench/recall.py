"""Does a cache setting cost accuracy? The model is told facts, and asked for each, greedily."""

import random
from collections.abc import Iterator

from bench.rows import OURS, Row, Target
from bench.stage import Stage

_PEOPLE = "Anna Boris Clara David Elif Farid Greta Hugo Ines Jonas Keiko Liam"
_KINDS = {
    "lives in": "Oslo Lima Cairo Paris Tokyo Dublin Madrid Sydney Boston Vienna Delhi Rome",
    "keeps a": "cat dog goat horse rabbit parrot turtle duck pig snake frog donkey",
}
_DEFAULT = "f16, wllama's default"
_CACHES = {
    _DEFAULT: {},
    "f32": {"cache_type_k": "f32", "cache_type_v": "f32", "flash_attn": False},
    "q8_0": {"cache_type_k": "q8_0", "cache_type_v": "q8_0", "flash_attn": True},
}
_THROUGH_A_SESSION = """
    from tertulia import main
    from tertulia.session.messages import assistant, user
    from tertulia.session.options import PromptOptions, Sampling, SessionOptions
    replies = []
    for opening in openings:
        session = await main.app.host.engine.create(SessionOptions(sampling=Sampling(top_k=1)))
        asked = [user(told), assistant(opening, prefix=True)]
        replies.append((await session.prompt(asked, PromptOptions(max_tokens=3))).text)
        session.destroy()
    replies
"""


def measure(stage: Stage) -> Iterator[Row]:
    """Greedy replies do not vary, so there is one round."""
    chance = random.Random(1)
    facts = [
        (f"{person} {verb}", value)
        for verb, values in _KINDS.items()
        for person, value in zip(_PEOPLE.split(), values.split(), strict=True)
    ]
    facts = chance.sample(facts, stage.size(len(facts)))
    told = (
        " ".join(f"{opening} {value}." for opening, value in facts) + " Repeat one of these facts."
    )
    openings = [opening for opening, _ in chance.sample(facts, len(facts))]
    row = Row(f"Facts recalled, of {len(facts)}", "count", {}, [Target(_DEFAULT, 1)], True)

    def score(name: str, replies: list[str]) -> None:
        answers = zip(openings, replies, strict=True)
        row.add(name, sum(dict(facts)[opening] in reply for opening, reply in answers))

    ours = stage.tertulia()
    score(OURS, ours.py(_THROUGH_A_SESSION, told=told, openings=openings))
    threads = ours.load_options()["n_threads"]
    with stage.plain_page() as tab:
        for name, cache in _CACHES.items():
            stage.load_wllama(tab, {"n_threads": threads, **cache})
            chats = (
                [{"role": "user", "content": told}, {"role": "assistant", "content": opening}]
                for opening in openings
            )
            score(name, [tab.complete(chat, max_tokens=3, top_k=1)["text"] for chat in chats])
    yield row
