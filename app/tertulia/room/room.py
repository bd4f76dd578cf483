"""A room: its settings, two to six personas with different names, and what they have said.

Every change goes through a method here, which signals it to whoever draws or saves the room.
"""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from tertulia.chats.chat import new_id
from tertulia.errors import Problem
from tertulia.room.lines import Line, Lines
from tertulia.room.persona import COLOURS, NAME_LIMIT, Persona, checked_name
from tertulia.room.text import fold
from tertulia.signals import Signal

FEWEST, MOST = 2, 6


@dataclass(eq=False)
class Room:
    language: str
    cast: str
    """Which ready cast it began with. That sets the scene and the topics."""
    personas: tuple[Persona, ...]
    visitor: str
    topic: str = ""
    wander: bool = True
    """Whether the talk moves on to a new topic now and then."""
    pace: str = "natural"
    draft: str = ""
    id: str = field(default_factory=new_id)
    title: str = ""
    """Empty until the visitor names the room."""
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    lines: Lines = field(default_factory=Lines)

    def __post_init__(self) -> None:
        self.changed: Signal[[]] = Signal()
        """Something other than the lines changed."""
        self.line_added: Signal[[int, Line]] = Signal()

    @property
    def name(self) -> str:
        return self.title or " · ".join(persona.name for persona in self.personas)

    @property
    def free_colour(self) -> str:
        taken = [persona.colour for persona in self.personas]
        return min(COLOURS, key=taken.count)

    def persona(self, persona_id: str) -> Persona | None:
        return next((persona for persona in self.personas if persona.id == persona_id), None)

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self.changed.emit()

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.updated = line.created
        self.line_added.emit(len(self.lines) - 1, line)
        if line.kind == "topic":
            self.update(topic=line.text)

    def seat(self, persona: Persona) -> None:
        """Add a persona, or replace the one with its id."""
        persona = replace(persona, name=self.own_name(persona.name, persona.id))
        if self.persona(persona.id):
            self.update(personas=tuple(persona if p.id == persona.id else p for p in self.personas))
        elif len(self.personas) < MOST:
            self.update(personas=(*self.personas, persona))
        else:
            raise Problem("room.full", limit=MOST)

    def remove(self, persona_id: str) -> None:
        if len(self.personas) <= FEWEST:
            raise Problem("room.too_few", limit=FEWEST)
        self.update(personas=tuple(p for p in self.personas if p.id != persona_id))

    def name_visitor(self, name: str) -> None:
        self.update(visitor=self.own_name(name, None))

    def free_name(self, name: str) -> str:
        """The name, with a number after it if somebody here has it already."""
        numbered = (f"{name[: NAME_LIMIT - 2]} {number}" for number in range(2, MOST + 3))
        return next(free for free in (name, *numbered) if fold(free) not in self._names(""))

    def own_name(self, typed: str, owner: str | None) -> str:
        """The name as it will be kept for a persona's id or, for None, for the visitor."""
        name = checked_name(typed)
        if fold(name) in self._names(owner):
            raise Problem("room.name_taken", name=name)
        return name

    def _names(self, but: str | None) -> set[str]:
        """Everyone's name but one persona's or, for None, the visitor's."""
        names = {None: self.visitor} | {persona.id: persona.name for persona in self.personas}
        return {fold(name) for owner, name in names.items() if owner != but}
