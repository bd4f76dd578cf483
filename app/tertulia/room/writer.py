"""Writes the next turn: picks the speaker, and tries until the guard accepts a line.

After a few refusals the loop is dropped from history and a fresh topic is tried. The visitor's own
topic gets one new beginning first, and their question is kept until it is answered. No line is
ever made up here: a turn that fails raises.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from tertulia.errors import Problem
from tertulia.room import cleaning, guard
from tertulia.room.casts import phrasebook
from tertulia.room.lines import Line
from tertulia.room.order import next_speaker
from tertulia.room.persona import Persona
from tertulia.room.prompts import Script
from tertulia.room.room import Room
from tertulia.room.seat import Seat, Talk
from tertulia.room.text import words
from tertulia.session.errors import QuotaExceededError
from tertulia.session.options import PromptOptions
from tertulia.session.protocol import Engine

ATTEMPTS = 3
TOPIC_TURNS = 10
_HUMAN_TURNS = 5  # the topic stays for this long after the visitor has spoken
_OWN_OPENINGS = 0.7  # the share of turns that begin with a persona's own words
_RUNAWAY = 4000  # characters, reasoning included


class Writer:
    def __init__(self, room: Room) -> None:
        self.chance = Random()
        """Every choice and every sampling seed comes from here."""
        self.refused: Counter[guard.Fault] = Counter()
        self._room = room
        self._engine: Engine | None = None
        self._seats: dict[str, Seat] = {}
        self._topics: list[str] = []
        self._floor = 0

    def speaker(self, ahead: Sequence[Line]) -> Persona:
        return next_speaker(self._room.personas, self._talk(ahead).recent, self.chance)

    async def write(self, engine: Engine, persona: Persona, ahead: Sequence[Line]) -> list[Line]:
        """The persona's line after those `ahead`, with a new topic before it if one is due."""
        if engine is not self._engine:
            self.close()
            self._engine = engine
        for gone in self._seats.keys() - {seated.id for seated in self._room.personas}:
            self._seats.pop(gone).leave()
        for turn in self._approaches(self._talk(ahead)):
            if text := await self._try(engine, persona, self._talk([*ahead, *turn])):
                return [*turn, Line("persona", persona.name, text, persona.id)]
        raise Problem("room.stuck")

    def fresh_topic(self) -> Line:
        """No topic comes again until all the others have."""
        if not self._topics:
            topics = phrasebook(self._room.language).topics(self._room.cast)
            self._topics = [topic for topic in topics if topic != self._room.topic]
            self.chance.shuffle(self._topics)
        return Line("topic", "", self._topics.pop())

    def close(self) -> None:
        while self._seats:
            self._seats.popitem()[1].leave()

    def _talk(self, ahead: Sequence[Line]) -> Talk:
        room = self._room
        topic, floor = room.topic, max(self._floor, room.lines.scene)
        for index, line in enumerate(ahead, len(room.lines) + 1):
            if line.kind == "topic":
                topic, floor = line.text, index
        recent = [*room.lines.last(guard.LOOK_BACK), *ahead]
        return Talk(topic, recent, len(room.lines) + len(ahead), floor, len(ahead))

    def _approaches(self, talk: Talk) -> Iterator[list[Line]]:
        """The topic to put before the line, if any: first as planned, then to escape a loop."""
        if talk.recent and talk.recent[-1].kind == "human":
            yield []
            self._floor = talk.end - 1
            yield []
            return
        joined = any(line.kind == "human" for line in talk.recent[-_HUMAN_TURNS:])
        due = not talk.topic or (self._room.wander and talk.end - talk.floor >= TOPIC_TURNS)
        same = [Line("topic", "", talk.topic)]
        if due and not joined:
            yield [self.fresh_topic()]
        else:
            yield [] if talk.end else same
        if talk.topic and not self._room.wander and talk.end > talk.floor:
            yield same
        yield [self.fresh_topic()]

    async def _try(self, engine: Engine, persona: Persona, talk: Talk) -> str:
        seat = self._seats.setdefault(persona.id, Seat(engine, self._room.language))
        try:
            return await self._attempts(engine, seat, persona, talk)
        except QuotaExceededError:
            if seat.tight:
                raise
            seat.squeeze()
            return await self._attempts(engine, seat, persona, talk)
        except Exception:
            seat.leave()
            raise

    async def _attempts(self, engine: Engine, seat: Seat, persona: Persona, talk: Talk) -> str:
        room, book = self._room, phrasebook(self._room.language)
        script = Script(room, persona, tight=seat.tight)
        names = {room.visitor, *(p.name for p in room.personas), *(s.speaker for s in talk.recent)}
        others = sorted(names - {persona.name, ""})
        steered = "samplers" in engine.info.abilities

        def begun(written: str) -> str:
            return opening + (book.space if opening and written[:1].isalnum() else "") + written

        def plain(written: str) -> str:
            """Without the tag, since the cleaner cannot know what a tag may hold."""
            return book.lead.format(label=persona.name) + begun(written)

        def worn(written: str) -> bool:
            start = begun(written)[:60]
            return len(words(start)) > 2 and guard.worn(start, talk.recent)

        def enough(written: str) -> bool:
            # A grammar ends the line by itself.
            ended = not steered and cleaning.complete(plain(written), persona.name, others)
            return ended or worn(written) or len(written) > _RUNAWAY

        await seat.catch_up(script, talk)
        for attempt in range(ATTEMPTS):
            opening = self._opening(persona, talk, attempt) if steered or attempt else ""
            options = script.options(opening, attempt, self.chance)
            written = await seat.attempt(
                script.lead + opening, options if steered else PromptOptions(), enough
            )
            text = cleaning.clean(plain(written), persona.name, others, book.stop)
            fault = "opening" if worn(written) else guard.fault(text, talk.recent, opening)
            if fault is None:
                return text
            self.refused[fault] += 1
        return ""

    def _opening(self, persona: Persona, talk: Talk, attempt: int) -> str:
        """A few first words that steer a line, or none.

        A first answer to the visitor or to a new topic gets none, so that it can be direct.
        """
        direct = talk.end == talk.floor or talk.recent[-1].kind == "human"
        if direct and attempt < ATTEMPTS - 1:
            return ""
        if not attempt and self.chance.random() > _OWN_OPENINGS:
            return ""
        asked = not direct and talk.recent[-1].text.endswith(("?", "？"))
        common = phrasebook(self._room.language).openings if attempt else []
        for openings in (persona.openings, common):
            # After a question, only words that leave the whole answer open, such as "Well,".
            fitting = (start for start in openings if not (asked and start[-1:].isalnum()))
            if fresh := [start for start in fitting if not guard.worn(start, talk.recent)]:
                return self.chance.choice(fresh)
        return ""
