"""The usual way to make two personas talk, on wllama's defaults.

Each has a session, and on every turn is sent the last eight lines, which that session already
holds. A session is renewed at 65% of its window, and both are after every 16 turns.
"""

import time
from typing import Any

from bench.tabs import Peer
from tertulia.room import casts

WINDOW = 4096
_RESENT, _BOTH_RENEWED, _FULL = 8, 16, 0.65


def talk(peer: Peer, turns: int, seed: int) -> list[dict[str, Any]]:
    """Lines, with the seconds at which each `began` and `ended`."""
    room = casts.ready(casts.DEFAULT, "en")
    topic = casts.phrasebook("en").topics(room.cast)[seed]
    sessions: dict[str, list[dict[str, str]]] = {}
    lines: list[dict[str, Any]] = []
    for turn in range(turns):
        if turn % _BOTH_RENEWED == 0:
            sessions.clear()
        me, other = room.personas[turn % 2], room.personas[1 - turn % 2]
        role = f"You are {me.name}. {me.personality} Chat with {other.name} in short replies."
        session = sessions.setdefault(me.name, [{"role": "system", "content": role}])
        heard = "\n".join(f"{line['speaker']}: {line['text']}" for line in lines[-_RESENT:])
        session.append({"role": "user", "content": heard or topic})
        asked = time.monotonic()
        reply = peer.complete(session, max_tokens=80, temperature=0.8, seed=seed * 1000 + turn)
        ended = time.monotonic()
        session.append({"role": "assistant", "content": reply["text"]})
        if reply["used"] > _FULL * WINDOW:
            del sessions[me.name]
        began = asked + reply["first"] / 1000 if reply["first"] else ended
        lines.append({"speaker": me.name, "text": reply["text"], "began": began, "ended": ended})
    return lines
