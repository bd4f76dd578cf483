"""What a persona's model reads.

The talk is put as a dialogue to be continued, since a small model that is spoken to directly
answers as an assistant. Roles strictly alternate, as some chat templates demand. What anyone said
is one line inside quotation marks that it cannot close, so it cannot pass for another's.
"""

import re
from collections.abc import Sequence
from random import Random

from tertulia.room.cards import fill_names
from tertulia.room.casts import phrasebook
from tertulia.room.lines import Line
from tertulia.room.persona import Persona
from tertulia.room.room import Room
from tertulia.room.text import clip, one_line, weight
from tertulia.session.messages import Message, assistant, system, user
from tertulia.session.options import PromptOptions

ROOMY, _TIGHT = 1200, 160  # characters of a personality, or of a line
_TAG = 32
_LONGER = 0.4  # the share of turns that may go on to a second full sentence
_INNER_QUOTES = str.maketrans('"「」', "'『』")
_MOST_TOKENS = {"en": 64}
_MOST_TOKENS_ELSEWHERE = 110

# An optional exclamation and one or two sentences, in plain words, then the closing mark.
_GRAMMAR = r"""root ::= {start} (short gap)? long {more} "{close}"
short ::= first letter{{0,{few}}} end
long ::= first letter{{{enough}}} letter* end
first ::= [^ ,'\x2D{banned}]
letter ::= [^{banned}] | [0-9] [.:] [0-9]
end ::= [.!?。！？]
gap ::= "{space}"
"""
_BANNED = r'.!?。！？"“”「」:;*#_<>()（）\[\]\x00-\x1F\u2600-\u27BF\U0001F000-\U0001FAFF'


class Script:
    """The talk as one persona sees it. `tight` is for a window that is too small otherwise."""

    def __init__(self, room: Room, persona: Persona, *, tight: bool = False) -> None:
        self._room, self._persona = room, persona
        self._book = phrasebook(room.language)
        self._limit = _TIGHT if tight else ROOMY
        self.lead = self._book.lead.format(label=self._tagged(persona))
        """What each of the persona's own lines begins with."""

    def messages(self, topic: str, lines: Sequence[Line]) -> list[Message]:
        """From the system prompt to the user message that the persona is to answer."""
        book = self._book
        messages = [system(self._system())]
        heard = [book.topic.format(topic=self._quoted(topic))] if topic else []
        for line in lines:
            said = self._quoted(line.text) + book.close
            if line.persona == self._persona.id:
                messages += [user("\n".join(heard) or book.go_on), assistant(self.lead + said)]
                heard = []
            else:
                heard.append(book.lead.format(label=line.speaker) + said)
        return [*messages, user("\n".join(heard) or book.go_on)]

    def options(self, opening: str, attempt: int, chance: Random) -> PromptOptions:
        """For an engine with llama.cpp's samplers. Each further attempt is a little wilder."""
        book = self._book
        few = 12 if book.space else 4
        grammar = _GRAMMAR.format(
            start="gap" if opening else "",
            more="(gap long)?" if chance.random() < _LONGER else "",
            close=book.close.replace('"', r"\""),
            few=few,
            enough=few + 1,
            banned=_BANNED,
            space=book.space,
        )
        samplers = {
            "grammar": grammar,
            "seed": chance.randrange(2**31),
            "temperature": 0.55 + 0.15 * attempt,
            "top_k": 40,
            "min_p": 0.05,
            "repeat_penalty": 1.1,
            "repeat_last_n": 96,
            "dry_multiplier": 0.8,
            "dry_penalty_last_n": 512,
        }
        most = _MOST_TOKENS.get(self._room.language, _MOST_TOKENS_ELSEWHERE)
        return PromptOptions(max_tokens=most, samplers=samplers)

    def _system(self) -> str:
        room, me = self._room, self._persona
        others = (self._tagged(other) for other in room.personas if other.id != me.id)
        return self._book.system.format(
            scene=self._book.scene(room.cast),
            name=me.name,
            personality=clip(self._personality(me), self._limit),
            others=self._book.company.join(others),
        )

    def _personality(self, persona: Persona) -> str:
        return one_line(fill_names(persona.personality, persona.name, self._room.visitor))

    def _tagged(self, persona: Persona) -> str:
        """The name with the personality's first few words, which keep a persona from drifting."""
        tag = re.split("[.,;:!?。、]", self._personality(persona), maxsplit=1)[0]
        if not tag or weight(tag) > _TAG + 16 * (not self._book.space) or persona.name in tag:
            return persona.name
        return self._book.label.format(name=persona.name, tag=tag.translate(_INNER_QUOTES))

    def _quoted(self, text: str) -> str:
        return clip(one_line(text), self._limit).translate(_INNER_QUOTES)
