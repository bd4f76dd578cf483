"""Who speaks next.

Whoever the visitor names answers. Otherwise nobody speaks twice running, whoever has waited too
long comes first, and then whoever was just spoken to. Muted personas are passed over.
"""

from collections.abc import Sequence
from random import Random

from tertulia.room.lines import Line
from tertulia.room.persona import Persona
from tertulia.room.text import addressed


def next_speaker(personas: Sequence[Persona], recent: Sequence[Line], chance: Random) -> Persona:
    """At least one of the personas must not be muted."""
    spoken = [line.persona for line in reversed(recent) if line.kind == "persona"]

    def waited(persona: Persona) -> int:
        return spoken.index(persona.id) if persona.id in spoken else len(spoken) + len(personas)

    queue = sorted((p for p in personas if not p.muted), key=waited, reverse=True)
    last = recent[-1] if recent else None
    if last and last.kind == "human" and (named := _named(last, queue)):
        return named
    queue = [persona for persona in queue if waited(persona)] or queue
    if waited(queue[0]) > len(queue):
        return queue[0]
    return (last and _named(last, queue)) or chance.choice(queue[:2])


def _named(line: Line, personas: Sequence[Persona]) -> Persona | None:
    name = addressed(line.text, [persona.name for persona in personas])
    return next((persona for persona in personas if persona.name == name), None)
